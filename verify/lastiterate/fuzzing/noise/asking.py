"""Putting one query to an oracle that has exact laws, and following its outcomes along a path.

The paper's Q_k(x, ·) is the law that the oracle *would* use at x, so it may be asked at a state
that the run does not reach. Memory is different: an answer that depends on the past counts only if
some path of the run leads to that state with that past.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from lastiterate.arithmetic.quick import quick
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.findings import Probe
from lastiterate.fuzzing.noise.outcomes import WeightedNoise, noise_of, outcomes
from lastiterate.model import Law, Mixture, Point, Query, TracedOracle, Vector
from lastiterate.model.noise.oracle import MEMORY, PAST
from lastiterate.model.process import Process, State
from lastiterate.model.space.box import check_dimension


@dataclass(frozen=True, slots=True, eq=False)
class Position:
    """The state of a run at step k.

    If it `is_reached`, it lies on a path that can occur. `before` is then the previous position,
    and `label` names the outcome that led from there.
    """

    k: int
    state: State
    before: Position | None = None
    label: Any = None
    is_reached: bool = True

    def moved(self, k: int, x: Point) -> Position:
        """The same memory at another step and state, which no path is known to reach."""
        return Position(k, self.state._replace(x=quick(x)), is_reached=False)

    @property
    def path(self) -> tuple[Any, ...]:
        """The labels of the outcomes that lead here from step 1."""
        labels, position = [], self
        while position.before is not None:
            labels.append(position.label)
            position = position.before
        return tuple(reversed(labels))


class OracleAnswer(NamedTuple):
    """The law that the oracle has `given` to a query, and the fields of the query that it `reads`.

    For an oracle with a state, `given` is the joint law of the noise and the next state.
    """

    position: Position
    query: Query
    given: Any
    reads: frozenset[str]

    @property
    def law(self) -> Law | Mixture:
        """The law of the noise alone."""
        return noise_of(self.given)

    @property
    def remembers(self) -> bool:
        """Whether this answer may depend on the past."""
        return self.query.k > 1 and not PAST.isdisjoint(self.reads)

    @property
    def can_occur(self) -> bool:
        """Whether the answer may refute an assumption: it needs no past, or its past is a real
        one."""
        return self.position.is_reached or not self.remembers

    @property
    def probe(self) -> Probe:
        """What a witness stores in order to ask this query again."""
        return Probe(self.query.k, self.query.x, self.position.path if self.remembers else ())

    def differs_from(self, other: OracleAnswer) -> bool:
        return self.given is not other.given and self.law != other.law


def oracle_of(process: Process) -> TracedOracle:
    assert process.oracle is not None
    return process.oracle


def ask(process: Process, position: Position) -> OracleAnswer:
    query = process.query(position.k, position.state)
    law, branch = oracle_of(process).ask_any(query)
    if isinstance(value := runs.parts_of(law)[0][0], Vector) or isinstance(query.x, Vector):
        check_dimension(value, process.problem.objective.domain, f"the noise on {query}")
    return OracleAnswer(position, query, law, branch.reads)


def first_answer(process: Process) -> OracleAnswer:
    """Ask the oracle at the first step of the run."""
    return process.reliably(lambda: ask(process, Position(1, process.initial)))


def advance(process: Process, position: Position, outcome: WeightedNoise) -> Position:
    """The position at the next step, after this outcome."""
    state = process.step(position.k, position.state, outcome.noise, outcome.state)
    return Position(
        position.k + 1, state, position, outcome.label, position.is_reached and outcome.can_occur
    )


def follow(process: Process, probes: Iterable[Probe]) -> Iterator[OracleAnswer]:
    """Ask at each probe, and confirm each answer on the real function.

    A probe's path is followed only while the oracle gives its outcomes a positive chance.
    """
    oracle, first = oracle_of(process), Position(1, process.initial)
    # A probe past step 1 that has no path borrows the memory of the first outcome of step 1.
    second = cache(lambda: advance(process, first, outcomes(ask(process, first).given)[0]))
    for k, x, path in probes:
        position = second() if k > 1 and not path else first
        for label in path:
            possible = {
                outcome.label: outcome for outcome in outcomes(ask(process, position).given)
            }
            if label not in possible:
                break
            position = advance(process, position, possible[label])
        if k < process.problem.horizon and x in process.problem.objective.domain:
            is_there = (position.k, position.state.x) == (k, x)
            if is_there or (position.k > 1) == (k > 1):
                calls = oracle.calls
                answer = ask(process, position if is_there else position.moved(k, x))
                if oracle.calls == calls:
                    oracle.confirm(answer.query, answer.given)
                yield answer


def with_cited(
    process: Process, surveyed: Iterable[OracleAnswer], cited: Sequence[Query]
) -> Iterator[OracleAnswer]:
    """The `surveyed` answers, preceded by answers to the `cited` queries of a witness.

    Such a witness stores no paths. So a cited memory is used only if the survey met it at that
    step.
    """
    answers = list(surveyed)
    reads = MEMORY & oracle_of(process).reads
    for query in cited:
        for answer in answers if reads else ():
            if all(getattr(answer.query, name) == getattr(query, name) for name in {"k", *reads}):
                state = answer.position.state._replace(x=quick(query.x))
                yield ask(process, replace(answer.position, state=state))
                break
        else:
            yield from follow(process, [Probe(query.k, query.x)])
    yield from answers
