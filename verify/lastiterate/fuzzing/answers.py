"""Putting one query to an oracle, at a place in a run that is known to be possible.

The paper's Q_k(x, ·) is the law that the oracle *would* use at x, so it may be asked at a state
that the run does not reach. A memory is different: an answer that depends on one counts only if
some path of the run leads to that state with that memory.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from lastiterate.arithmetic.quick import quick
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.findings import Probe
from lastiterate.fuzzing.outcomes import Outcome, noise_of, outcomes
from lastiterate.model import Law, Mixture, Point, Query, TracedOracle, Vector
from lastiterate.model.noise.oracle import MEMORY, PAST
from lastiterate.model.process import Process, State
from lastiterate.model.space.box import check_dimension


@dataclass(frozen=True, slots=True, eq=False)
class Position:
    """A state at step k. One that `is_reached` lies on a path, and knows the position `before` and
    the `label` of the outcome that led from there."""

    k: int
    state: State
    before: Position | None = None
    label: Any = None
    is_reached: bool = True

    def moved(self, k: int, x: Point) -> Position:
        """Another place, with the same memory."""
        return Position(k, self.state._replace(x=quick(x)), is_reached=False)

    @property
    def path(self) -> tuple[Any, ...]:
        labels, position = [], self
        while position.before is not None:
            labels.append(position.label)
            position = position.before
        return tuple(reversed(labels))


class Answer(NamedTuple):
    """What the oracle has `given` at a position, and the fields of the query that it `reads` there.
    For an oracle with a state, that is the joint law of the noise and the next state."""

    position: Position
    query: Query
    given: Any
    reads: frozenset[str]

    @property
    def law(self) -> Law | Mixture:
        return noise_of(self.given)

    @property
    def remembers(self) -> bool:
        return self.query.k > 1 and not PAST.isdisjoint(self.reads)

    @property
    def counts(self) -> bool:
        return self.position.is_reached or not self.remembers

    @property
    def probe(self) -> Probe:
        return Probe(self.query.k, self.query.x, self.position.path if self.remembers else ())

    def differs_from(self, other: Answer) -> bool:
        return self.given is not other.given and self.law != other.law


def oracle_of(process: Process) -> TracedOracle:
    assert process.oracle is not None
    return process.oracle


def ask(process: Process, position: Position) -> Answer:
    query = process.query(position.k, position.state)
    law, branch = oracle_of(process).ask_any(query)
    if isinstance(value := runs.parts_of(law)[0][0], Vector) or isinstance(query.x, Vector):
        check_dimension(value, process.problem.objective.domain, f"the noise on {query}")
    return Answer(position, query, law, branch.reads)


def advance(process: Process, position: Position, outcome: Outcome) -> Position:
    state = process.step(position.k, position.state, outcome.noise, outcome.state)
    return Position(
        position.k + 1, state, position, outcome.label, position.is_reached and outcome.can_occur
    )


def follow(process: Process, probes: Iterable[Probe]) -> Iterator[Answer]:
    """The answer at each probe, confirmed on the real function. A path is followed only as far as
    the oracle allows it."""
    oracle, first = oracle_of(process), Position(1, process.initial)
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
    process: Process, surveyed: Iterable[Answer], cited: Sequence[Query]
) -> Iterator[Answer]:
    """For a witness that lists its queries, and no paths to them. The `cited` queries come first,
    each if its memory occurs at its step in the survey."""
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
