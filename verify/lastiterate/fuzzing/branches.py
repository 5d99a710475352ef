"""Reading an oracle: z3 names queries until the oracle's branches cover every query, and then looks
in those branches for a query that breaks each assumption. Importing this module imports z3."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from lastiterate.arithmetic import Number
from lastiterate.errors import ImpureError, InputError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.answers import oracle_of
from lastiterate.fuzzing.findings import (
    MEAN,
    NO_MEMORY,
    SAME_IN_STATE,
    SAME_IN_TIME,
    SYMMETRIES,
    VARIANCE,
    Findings,
)
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.placing import examine_queries
from lastiterate.fuzzing.subject import Subject
from lastiterate.model import Interval, Law, PiecewiseLinear, Problem, Process, Query, TracedOracle
from lastiterate.model.noise.branch import Branch
from lastiterate.model.noise.joint_law import JointLaw
from lastiterate.model.noise.oracle import consult_any
from lastiterate.model.noise.stateful import stateful_form
from lastiterate.model.noise.traced_query import TracedQuery
from lastiterate.model.problem import MAX_HORIZON
from lastiterate.proofs.rules.oracles import Questions, Reply, Scope, is_pin
from lastiterate.symbolic import Expression, Guard, Trace
from lastiterate.symbolic.smt import BRIEFLY, THOROUGHLY

_QUERIES, _GUARDS = 40, 400
"""In one unit of effort z3 names at most so many queries, and is told at most so many guards. A
proof gets eight times as many."""
_PINNED_VALUES = 6
_STALLS = 4
_LISTED_NOISES = 12
_WIDENINGS = 3
_CORNERS = 16
_RISES = 3


def read_branches(job: Job, subject: Subject, found: Findings) -> Findings:
    """What is `found` so far, with what the branches show."""
    run = job.problem or runs.own_objective(subject.noise)
    if run is not None and not _can_be_stated(run):
        why = "z3 cannot be told this run's objective and subgradient rule"
        return found.merged(Findings(unproved=why))
    oracle = subject.traced()
    scope = Scope(run, job.problem is not None)
    branches, asked, obstacle = oracle.reliably(
        partial(_cover, job, subject.process(run or runs.SIMPLEST, oracle), scope)
    )
    for query in asked:
        found = found.merged(examine_queries(job, subject, [query], found))
    found = found.merged(Findings(unproved=obstacle))
    if branches is None:
        return found

    def settle(id: str, question: Callable[[], Reply]) -> Findings:
        if found.fault(id) is not None:
            return found
        guess, theorem = question()
        if theorem is not None and not obstacle:
            return found.merged(Findings(theorems={id: theorem}))
        later = found.merged(examine_queries(job, subject, guess, found))
        if guess and later.fault(id) is None and later.largest == found.largest:
            note = {id: f"z3 suspected {guess[-1]}, but no run was found in which it fails there"}
            is_serious = id in SYMMETRIES and _memory_is_shown_to_matter(job, subject, later)
            return later.merged(Findings(doubts=note) if is_serious else Findings(notes=note))
        return later

    def wider() -> Reply:
        return branches.wider_than(job.assumed_variance(found.largest))

    found = settle(MEAN, branches.biased)
    # With no σ stated, each answer raises the least σ seen, and the question is put again.
    for _ in range(_RISES if job.variance is None else 1):
        found = found if VARIANCE in found.theorems else settle(VARIANCE, wider)
    found = settle(NO_MEMORY, branches.differing_in_memory)
    if NO_MEMORY in found.theorems:
        found = settle(SAME_IN_TIME, partial(branches.differing_in_time, False))
        return settle(SAME_IN_STATE, partial(branches.differing_in_state, False))
    found = settle(SAME_IN_TIME, partial(branches.differing_in_time, True))
    found = settle(SAME_IN_STATE, partial(branches.differing_in_state, True))
    if found.fault(NO_MEMORY) is not None:
        return found
    # The memory may only count the steps, and then a law that varies with it breaks Assumption 5.
    return replace(
        found, theorems={id: t for id, t in found.theorems.items() if id not in SYMMETRIES}
    )


def _memory_is_shown_to_matter(job: Job, subject: Subject, found: Findings) -> bool:
    """Then z3's memories are likely to be real ones. That is not so in a given run, which has been
    surveyed widely, or for a state, whose numbers z3 takes to be free."""
    has_path = any(probe.path for fault in found.faults.values() for probe in fault.probes)
    return has_path and job.problem is None and stateful_form(subject.noise) is None


def _can_be_stated(run: Problem) -> bool:
    f = run.objective
    is_plain = isinstance(f, PiecewiseLinear) and len(f.corners) <= _CORNERS
    return is_plain and not callable(run.subgradient)


def _cover(job: Job, process: Process, scope: Scope) -> tuple[Questions | None, list[Query], str]:
    """The branches, a query from each, and why they may not cover the scope."""
    units, effort = (
        min(job.effort, 8) * (8 if job.prove else 1),
        THOROUGHLY if job.prove else BRIEFLY,
    )
    oracle, query = oracle_of(process), process.query(1, process.initial)
    scope = scope._replace(last_noises=())
    known: dict[Branch, Query] = {}
    failed: list[tuple[Query, Sequence[Guard]]] = []
    branches, obstacle, stalls = None, "it has more branches than this effort explores", 0
    for _ in range(_QUERIES * units):
        try:
            law, branch = oracle.ask_any(query)
        except ImpureError:
            raise
        except InputError:
            failed.append((query, _guards_until_error(oracle, query)))
        else:
            if isinstance(law, JointLaw):
                states = scope.states or (process.initial.oracle, law.atoms[0][1])
                law, scope = law.noise, scope._replace(states=states)
            widened = scope._replace(last_noises=_with_values(scope.last_noises, law))
            stalls += branch in known and (widened == scope or "last_noise" not in oracle.reads)
            known.setdefault(branch, query)
            scope = widened
        if not known or stalls + len(failed) > _STALLS or oracle.obstacle:
            obstacle = "z3 could not tell which queries are left"
            break
        guards = [guard for branch in known for guard in branch.guards]
        if len(guards) > _GUARDS * units:
            break
        # A pin rules out a proof, and then hard questions are not worth their work.
        branches = Questions(
            list(known), scope, BRIEFLY[:1] if any(map(is_pin, guards)) else effort
        )
        guess, theorem = branches.close([*_loosened(list(known)), *(g for _, g in failed)])
        if not guess or guess[0].horizon > MAX_HORIZON:
            obstacle = "" if theorem else "z3 could not show that its branches cover every query"
            break
        query = _completed(guess[0], scope, oracle)
    if oracle.changes_something_on(list(known.values())):
        # A trace follows the query alone, so a later call may take a branch that none has shown.
        obstacle = "each call of it changes something that it can see"
    if failed:
        obstacle = f"it gives no exact law on {failed[0][0]}"
    pins = (guard for branch in known for guard in branch.guards if is_pin(guard))
    if (pin := next(pins, None)) is not None:
        fields = " and ".join(sorted({part.field for part in pin.expression.variables}))
        obstacle = f"{fields} is pinned by {pin.why}" if pin.why else f"it reads the {fields}"
    return branches, [*known.values(), *(q for q, _ in failed)], oracle.obstacle or obstacle


def _completed(guess: Query, scope: Scope, oracle: TracedOracle) -> Query:
    """With an objective, and with a possible last noise where z3 had no reason to pick one."""
    if guess.k > 1 and "last_noise" not in oracle.reads and isinstance(scope.last_noises, tuple):
        guess = guess._replace(last_noise=scope.last_noises[0])
    return guess._replace(objective=(scope.run or runs.through(guess)).objective)


def _with_values(noises: tuple[Number, ...] | Interval, law: Any) -> tuple[Number, ...] | Interval:
    """A list of values while that is short, then an interval, and at last the whole line."""
    if not isinstance(law, Law):
        return Interval()
    if isinstance(noises, tuple):
        listed = tuple(dict.fromkeys(noises + law.values))
        if len(listed) <= _LISTED_NOISES:
            return listed
        reach = max(map(abs, listed))
    elif all(value in noises for value in law.values):
        return noises
    elif (reach := max(map(abs, law.values))) > 2**_WIDENINGS:
        return Interval()
    return Interval(-2 * runs.simple_size(reach), 2 * runs.simple_size(reach))


def _loosened(branches: Sequence[Branch]) -> list[Sequence[Guard]]:
    """The guards of each branch that pins a number. A number that has been tried at several values
    is left out, so that z3 turns to other things."""
    values: dict[Expression, set[Any]] = defaultdict(set)
    pinned = [branch for branch in branches if any(map(is_pin, branch.guards))]
    for guard in (guard for branch in pinned for guard in branch.guards if is_pin(guard)):
        values[guard.expression].add(guard.value)
    return [
        [guard for guard in branch.guards if len(values[guard.expression]) < _PINNED_VALUES]
        for branch in pinned
    ]


def _guards_until_error(oracle: TracedOracle, query: Query) -> Sequence[Guard]:
    with suppress(InputError), Trace() as trace:
        consult_any(oracle.oracle, query, TracedQuery.of(query, trace, frozenset()))
    return trace.guards
