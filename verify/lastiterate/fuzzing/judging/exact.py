"""Judging the exact laws that an oracle gave in one run. No comparison here rounds.

Assumption 3 is checked on each law by itself. For Assumptions 4, 5 and 6 the answers are put into
groups that must share one law, such as all those at one state. Laws are compared only within one
run, because they may depend on its stepsize and its horizon.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.checking.comparison import Comparison, at_most, equal
from lastiterate.fuzzing.findings import (
    ASSUMPTIONS,
    MEAN,
    NO_MEAN,
    NO_MEMORY,
    NO_VARIANCE,
    SAME_IN_STATE,
    SAME_IN_TIME,
    VARIANCE,
    Fault,
    Findings,
    describe_query,
    noise_name,
    ranges_of,
)
from lastiterate.fuzzing.noise.asking import OracleAnswer, oracle_of
from lastiterate.fuzzing.runs import parts_of, without_noise
from lastiterate.model import Law, Mixture, Problem, Query
from lastiterate.model.noise.laws.mixture import difference
from lastiterate.model.noise.oracle import PAST
from lastiterate.model.process import Process
from lastiterate.model.space.vector import coordinates_of
from lastiterate.model.value import literal


class _Invariance(NamedTuple):
    """A kind of group whose answers must share one law, by the assumption `id`.

    If `is_certain`, the answers also share their memory, so a difference can have no other cause.
    """

    id: str
    is_certain: bool


class _Tally(NamedTuple):
    """What one pass over the answers keeps of them."""

    queries: int
    cases: Counter[str]
    distinct: list[OracleAnswer]
    """The first answer with each law."""
    differing: dict[_Invariance, tuple[OracleAnswer, OracleAnswer]]
    """For each kind of group, the first two answers in one group that have different laws."""
    doubts: dict[str, str]
    spanning: list[Query]
    """One query for each step and each state that was asked."""


def judge(
    process: Process, answers: Iterable[OracleAnswer], variance: Number | None, breadth: int
) -> Findings:
    """Check all five assumptions on the answers. `variance` is the σ² that the user stated.

    Each fault is confirmed on the real function, and not only on its trace.
    """

    def fault(comparison: Comparison, *blamed: OracleAnswer) -> Fault:
        for answer in blamed:
            oracle_of(process).confirm(answer.query, answer.given)
        asked, probes = zip(*((answer.query, answer.probe) for answer in blamed), strict=True)
        return Fault(comparison, without_noise(process.problem), asked, probes, breadth)

    queries, cases, distinct, differing, doubts, spanning = _tally(process, answers)
    faults: dict[str, Fault] = {}
    unless_memory: dict[str, Fault] = {}
    for answer in distinct:
        for name, comparison in _broken_moments(answer, variance, faults):
            faults[name] = fault(comparison, answer)
    for (name, is_certain), pair in differing.items():
        if (differs := _difference(*pair)) is None:
            doubt = f"the laws {_places(*pair)} are written differently, and may be equal"
            doubts.setdefault(name, doubt)
        else:
            (faults if is_certain else unless_memory)[name] = fault(differs, *pair)
    if breadth and not differing and any(distinct[0].differs_from(other) for other in distinct):
        doubt = "the law varies, but no two paths were seen to share a step or a state"
        doubts = dict.fromkeys((SAME_IN_TIME, SAME_IN_STATE), doubt) | doubts
    return Findings(
        cases,
        faults,
        unless_memory,
        doubts,
        max((answer.law.second_moment for answer in distinct), default=Rational(0)),
        queries=queries,
        horizon=process.problem.horizon,
        ranges=ranges_of(spanning),
        first_noisy_query=next((a.query for a in distinct if a.law.second_moment), None),
        most_atoms=max((len(parts_of(answer.given)) for answer in distinct), default=0),
        remembers=not PAST.isdisjoint(oracle_of(process).reads),
    )


def _tally(process: Process, answers: Iterable[OracleAnswer]) -> _Tally:
    """Compare each answer with the first of each group that it belongs to."""
    queries, cases = 0, Counter[str]()
    first_with_law: dict[int, OracleAnswer] = {}
    first_in_group: dict[tuple[_Invariance, Hashable], OracleAnswer] = {}
    differing: dict[_Invariance, tuple[OracleAnswer, OracleAnswer]] = {}
    doubts: dict[str, str] = {}
    for answer in answers:
        queries += 1
        if not answer.can_occur:
            # Its memory is only supposed, so it can raise a doubt but cannot refute.
            here = _Invariance(NO_MEMORY, True), (answer.query.k, answer.position.state.x)
            if (first := first_in_group.get(here, answer)).differs_from(answer):
                doubts.setdefault(NO_MEMORY, _unmet_paths(first, answer))
            continue
        cases.update((MEAN, VARIANCE, NO_MEMORY) if answer.query.k > 1 else (MEAN, VARIANCE))
        first_with_law.setdefault(id(answer.given), answer)
        for invariance, shared in _groups(process, answer):
            if (first := first_in_group.setdefault((invariance, shared), answer)) is not answer:
                if not invariance.is_certain:
                    cases[invariance.id] += first.query[:2] != answer.query[:2]
                if invariance not in differing and first.differs_from(answer):
                    differing[invariance] = first, answer
    spanning = [first.query for (kind, _), first in first_in_group.items() if not kind.is_certain]
    return _Tally(queries, cases, list(first_with_law.values()), differing, doubts, spanning)


def judge_moments(
    mean: Number | None, second_moment: Number, run: Problem, variance: Number | None
) -> Findings:
    """Judge a continuous i.i.d. law by its moments. `mean` is None if E[W] does not exist."""
    broken = {}
    if mean is None:
        broken[MEAN] = at_most(1, 0, NO_MEAN)
    elif mean != 0:
        rounded = not is_infinite(second_moment) and mean**2 * 10**24 < second_moment
        hint = "; this looks like rounding in a decimal parameter" if rounded else ""
        broken[MEAN] = equal(mean, 0, "E[W]" + hint)
    if exceeds(second_moment, variance):
        broken[VARIANCE] = _too_large(second_moment, variance)
    faults = {name: Fault(comparison, run) for name, comparison in broken.items()}
    return Findings(Counter(ASSUMPTIONS), faults, largest_variance=second_moment, queries=1)


def _groups(process: Process, answer: OracleAnswer) -> Iterator[tuple[_Invariance, Hashable]]:
    """The groups that an answer belongs to, each as its kind and what its members have in
    common."""
    k, state = answer.query.k, answer.position.state
    reads = oracle_of(process).reads
    memory = [getattr(state, name) for name in ("last_noise", "last_subgradient") if name in reads]
    if answer.remembers:
        yield _Invariance(NO_MEMORY, True), (k, state.x)
    for name, held in ((SAME_IN_TIME, state.x), (SAME_IN_STATE, k)):
        yield _Invariance(name, False), held
        yield _Invariance(name, True), (held, state.oracle, *memory)


def _broken_moments(
    answer: OracleAnswer, variance: Number | None, known: Iterable[str]
) -> Iterator[tuple[str, Comparison]]:
    """The parts of Assumption 3 that this answer breaks, other than those already `known` to
    fail."""
    law = answer.law
    if MEAN not in known and is_biased(law):
        axis, mean = next(pair for pair in enumerate(coordinates_of(law.mean)) if pair[1] != 0)
        name = noise_name(law.mean, axis)
        hint = law.rounding_hint() if isinstance(law, Law) else ""
        yield MEAN, equal(mean, 0, f"E[{name}] at {_place(answer)}{hint}")
    if VARIANCE not in known and exceeds(law.second_moment, variance):
        yield VARIANCE, _too_large(law.second_moment, variance, f" at {_place(answer)}")


def is_biased(law: Law | Mixture) -> bool:
    return any(mean != 0 for mean in coordinates_of(law.mean))


def exceeds(second_moment: Number, variance: Number | None) -> bool:
    """Whether E[W²] is above σ². With no σ stated, only an infinite E[W²] is."""
    return is_infinite(second_moment) or (variance is not None and second_moment > variance)


def _too_large(second_moment: Number, variance: Number | None, where: str = "") -> Comparison:
    if variance is None or is_infinite(second_moment):
        return at_most(2, 1, NO_VARIANCE + where)
    return at_most(second_moment, variance, f"E[W²]{where}, against σ²")


def _difference(first: OracleAnswer, second: OracleAnswer) -> Comparison | None:
    """A failing comparison that shows the two laws to differ.

    It is None for continuous laws that are written differently, but may still be equal.
    """
    if isinstance(first.law, Law) and isinstance(second.law, Law):
        value = min(set(first.law.atoms) ^ set(second.law.atoms))[0]
        name = f"P(W = {literal(value)})".replace('"', "")
        found: Any = name, first.law.probability(value), second.law.probability(value)
    elif (found := difference(first.law, second.law)) is None:
        return None
    name, this, that = found
    if is_infinite(this) or is_infinite(that):
        name = f"whether {name} is infinite"
        this, that = int(is_infinite(this)), int(is_infinite(that))
    return equal(this, that, f"{name} {_places(first, second)}")


def _place(answer: OracleAnswer) -> str:
    return describe_query(answer.query, answer.reads, answer.position.state.oracle)


def _places(first: OracleAnswer, second: OracleAnswer) -> str:
    return ", and ".join(f"at {_place(answer)}" for answer in (first, second))


def _unmet_paths(reached: OracleAnswer, supposed: OracleAnswer) -> str:
    return f"the laws {_places(reached, supposed)} differ, but no path to the second was found"
