"""Using z3 to find failing queries in the traced branches of an oracle.

Tracing the oracle at one query gives a branch: a formula for the law, and the guards under which
that formula holds. z3 names a query outside all known branches, the oracle is traced there, and so
on until the branches cover every query. z3 is then asked for a query that breaks each assumption.
Its answer is only a guess until the real function fails there. If it shows that there is none, the
result is a theorem.

Importing this module imports z3.
"""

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
from lastiterate.fuzzing.findings import (
    IID_ASSUMPTIONS,
    MEAN,
    NO_MEMORY,
    SAME_IN_STATE,
    SAME_IN_TIME,
    VARIANCE,
    Findings,
)
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.noise.asking import oracle_of
from lastiterate.fuzzing.noise.subject import Subject
from lastiterate.fuzzing.queries.placing import examine_queries
from lastiterate.model import Interval, Law, PiecewiseLinear, Problem, Process, Query, TracedOracle
from lastiterate.model.noise.laws.joint_law import JointLaw
from lastiterate.model.noise.oracle import consult_any
from lastiterate.model.noise.stateful import stateful_form
from lastiterate.model.noise.tracing.branch import OracleBranch
from lastiterate.model.noise.tracing.traced_query import TracedQuery
from lastiterate.model.problem import MAX_HORIZON
from lastiterate.proofs.purity import outside_input
from lastiterate.proofs.rules.oracles import Questions, Reply, is_pin
from lastiterate.proofs.rules.queries import QueryScope
from lastiterate.symbolic import Expression, Guard, Trace
from lastiterate.symbolic.smt import BRIEFLY, THOROUGHLY

_QUERIES, _GUARDS = 40, 400
"""In one unit of effort, the most queries that z3 names and the most guards that it is given. A
proof gets eight times as many."""
_PINNED_VALUES = 6
"""After this many values of one pinned number, z3 is no longer asked for others."""
_STALLS = 4
"""The search gives up after this many queries that fail, or that show nothing new."""
_LISTED_NOISES = 12
"""The most values of the last noise that are listed, before an interval replaces them."""
_WIDENINGS = 3
_CORNERS = 16
_RISES = 3
"""With no σ stated, how many times z3 is asked for a larger E[W²] than any seen."""


def read_branches(job: Job, subject: Subject, found: Findings) -> Findings:
    """Add what z3 finds in the oracle's branches to what is `found` so far."""
    run = job.run or runs.run_on_own_objective(subject.noise)
    if run is not None and not _can_be_stated(run):
        why = (
            f"z3 needs a piecewise-linear objective with at most {_CORNERS} kinks and ends, and a "
            "subgradient rule that is not a function"
        )
        return found.merged(Findings(proof_obstacle=why))
    oracle = subject.traced()
    scope = QueryScope(run, job.run is not None)
    branches, asked, obstacle = oracle.reliably(
        partial(_cover, job, subject.process(run or runs.SIMPLEST, oracle), scope)
    )
    for query in asked:
        found = found.merged(examine_queries(job, subject, [query], found))
    found = found.merged(Findings(proof_obstacle=obstacle))
    if branches is None:
        return found

    def settle(id: str, question: Callable[[], Reply]) -> Findings:
        """Put one question to z3, and keep its theorem or test its guess."""
        if found.fault(id) is not None:
            return found
        guess, theorem = question()
        if theorem is not None and not obstacle:
            return found.merged(Findings(theorems={id: theorem}))
        later = found.merged(examine_queries(job, subject, guess, found))
        if guess and later.fault(id) is None and later.largest_variance == found.largest_variance:
            note = {id: f"z3 suspected {guess[-1]}, but no run was found in which it fails there"}
            is_serious = id in IID_ASSUMPTIONS and _memory_is_shown_to_matter(job, subject, later)
            return later.merged(Findings(doubts=note) if is_serious else Findings(notes=note))
        return later

    def wider() -> Reply:
        return branches.wider_than(job.assumed_variance(found.largest_variance))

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
        found, theorems={id: t for id, t in found.theorems.items() if id not in IID_ASSUMPTIONS}
    )


def _memory_is_shown_to_matter(job: Job, subject: Subject, found: Findings) -> bool:
    """Whether a memory that z3 suspects is likely to be one that a path can reach.

    It is likely once some fault has needed a path. That does not apply to the user's own run, which
    has been surveyed widely, or to a `Stateful`, whose state z3 treats as arbitrary numbers.
    """
    has_path = any(probe.path for fault in found.faults.values() for probe in fault.probes)
    return has_path and job.run is None and stateful_form(subject.noise) is None


def _can_be_stated(run: Problem) -> bool:
    """Whether z3 can be given the run's objective and subgradient rule as a formula."""
    f = run.objective
    is_plain = isinstance(f, PiecewiseLinear) and len(f.corners) <= _CORNERS
    return is_plain and not callable(run.subgradient)


def _cover(
    job: Job, process: Process, scope: QueryScope
) -> tuple[Questions | None, list[Query], str]:
    """Trace the oracle at queries that z3 names, until its branches cover the scope.

    Returns the questions that can be put to z3 about those branches, the queries that were asked,
    and the reason why the branches may not cover the scope, or "" if they do.
    """
    units, effort = (
        min(job.effort, 8) * (8 if job.prove else 1),
        THOROUGHLY if job.prove else BRIEFLY,
    )
    oracle, query = oracle_of(process), process.query(1, process.initial)
    scope = scope._replace(last_noises=())
    known: dict[OracleBranch, Query] = {}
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
        # A pinned number rules out a proof, so z3 then gets little time.
        branches = Questions(
            list(known), scope, BRIEFLY[:1] if any(map(is_pin, guards)) else effort
        )
        guess, theorem = branches.close([*_loosened(list(known)), *(g for _, g in failed)])
        if not guess or guess[0].horizon > MAX_HORIZON:
            obstacle = "" if theorem else "z3 could not show that its branches cover every query"
            break
        query = _completed(guess[0], scope, oracle)
    obstacle = outside_input(oracle.oracle) or obstacle
    if oracle.changes_something_on(list(known.values())):
        # A trace follows the query alone, so a later call may take a branch that none has shown.
        obstacle = "each call changes something that the oracle can read, such as a counter"
    if failed:
        obstacle = f"it gives no exact law on {failed[0][0]}"
    pins = (guard for branch in known for guard in branch.guards if is_pin(guard))
    if (pin := next(pins, None)) is not None:
        fields = " and ".join(sorted({part.field for part in pin.expression.variables}))
        obstacle = f"{fields} is pinned by {pin.why}" if pin.why else f"it reads the {fields}"
    return branches, [*known.values(), *(q for q, _ in failed)], oracle.obstacle or obstacle


def _completed(guess: Query, scope: QueryScope, oracle: TracedOracle) -> Query:
    """z3's query with the fields that z3 left open: the objective, and perhaps the last noise."""
    if guess.k > 1 and "last_noise" not in oracle.reads and isinstance(scope.last_noises, tuple):
        guess = guess._replace(last_noise=scope.last_noises[0])
    return guess._replace(objective=(scope.run or runs.run_through(guess)).objective)


def _with_values(noises: tuple[Number, ...] | Interval, law: Any) -> tuple[Number, ...] | Interval:
    """Widen the set of possible last noises so that it holds every value of this law.

    The set is a list while that is short, then an interval, and finally the whole line.
    """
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
    return Interval(-2 * runs.nearest_power_of_two(reach), 2 * runs.nearest_power_of_two(reach))


def _loosened(branches: Sequence[OracleBranch]) -> list[Sequence[Guard]]:
    """The guards of each branch that pins a number, without the pins that have had many values.

    z3 avoids all queries that meet these guards, and so turns to other fields.
    """
    values: dict[Expression, set[Any]] = defaultdict(set)
    pinned = [branch for branch in branches if any(map(is_pin, branch.guards))]
    for guard in (guard for branch in pinned for guard in branch.guards if is_pin(guard)):
        values[guard.expression].add(guard.value)
    return [
        [guard for guard in branch.guards if len(values[guard.expression]) < _PINNED_VALUES]
        for branch in pinned
    ]


def _guards_until_error(oracle: TracedOracle, query: Query) -> Sequence[Guard]:
    """The guards that lead to the oracle's error, so that z3 can avoid such queries."""
    with suppress(InputError), Trace() as trace:
        consult_any(oracle.oracle, query, TracedQuery.of(query, trace, frozenset()))
    return trace.guards
