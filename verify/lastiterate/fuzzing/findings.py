"""What has been found out about each assumption. Findings never change; they are merged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lastiterate.arithmetic import Evidence, Number, Rational
from lastiterate.checking.comparison import Comparison
from lastiterate.model import Point, Problem, Query
from lastiterate.model.noise.oracle import MEMORY
from lastiterate.model.value import literal

MEAN = "assumption-3.mean"
VARIANCE = "assumption-3.variance"
NO_MEMORY = "assumption-4"
SAME_IN_TIME = "assumption-5"
SAME_IN_STATE = "assumption-6"
BOUND = "theorem-2"

SYMMETRIES = (NO_MEMORY, SAME_IN_TIME, SAME_IN_STATE)
ASSUMPTIONS = (MEAN, VARIANCE, *SYMMETRIES)

NOT_IID = "the recording is not i.i.d."


class Probe(NamedTuple):
    """A place in a run at which to ask the oracle. If the oracle's memory matters there, `path` has
    the outcomes of steps 1 to k − 1 that lead to it."""

    k: int
    x: Point
    path: tuple[Any, ...] = ()


class Fault(NamedTuple):
    """A comparison that fails, and the one or two `queries` of a `run` that it is about. Where the
    comparison is exact, asking at the `probes` is enough to see it again. A replay then goes on
    to survey the run at this `breadth`."""

    comparison: Comparison
    run: Problem
    queries: tuple[Query, ...] = ()
    probes: tuple[Probe, ...] = ()
    breadth: int = 0
    evidence: Evidence = Evidence.EXACT


@dataclass(frozen=True)
class Findings:
    """By assumption: the `cases` that could have failed, the first of the `faults`, and `doubts`
    that say why it is not settled."""

    cases: Counter[str] = field(default_factory=Counter)
    faults: Mapping[str, Fault] = field(default_factory=dict)
    faults_unless_memory: Mapping[str, Fault] = field(default_factory=dict)
    """Two steps, or two states, with different laws and also different memories. They break
    Assumption 5 or 6, unless the memory is to blame."""
    doubts: Mapping[str, str] = field(default_factory=dict)
    largest: Number = Rational(0)
    """The greatest E[W²] that is certain."""
    evidence: Evidence = Evidence.EXACT
    queries: int = 0
    samples: int = 0
    horizon: int = 0
    """The longest among the runs in which queries were put."""

    def merged(self, later: Findings) -> Findings:
        return Findings(
            self.cases + later.cases,
            {**later.faults, **self.faults},
            {**later.faults_unless_memory, **self.faults_unless_memory},
            {**later.doubts, **self.doubts},
            max(self.largest, later.largest),
            max(self.evidence, later.evidence),
            self.queries + later.queries,
            self.samples + later.samples,
            max(self.horizon, later.horizon),
        )

    def fault(self, id: str) -> Fault | None:
        if id in self.faults or NO_MEMORY in self.faults or NO_MEMORY in self.doubts:
            return self.faults.get(id)
        return self.faults_unless_memory.get(id)

    def doubt(self, id: str) -> str:
        """Why an assumption that has no fault does not pass; empty if it does."""
        if id in self.faults_unless_memory and NO_MEMORY not in self.faults:
            return "the law varies, and it is not settled whether the memory is to blame"
        return self.doubts.get(id, "" if self.cases[id] else "no query could have broken it")

    @property
    def unrefuted(self) -> tuple[str, ...]:
        return tuple(id for id in ASSUMPTIONS if self.fault(id) is None)


def place(query: Query, reads: Container[str] = ()) -> str:
    """The step, the state, and as much of the memory as the oracle `reads`."""
    remembered = [name for name in sorted(MEMORY) if name in reads and query.k > 1]
    return ", ".join(f"{name} = {_bare(getattr(query, name))}" for name in ("k", "x", *remembered))


def _bare(number: Number) -> str:
    return f"{number:.6g}" if isinstance(number, float) else literal(number).strip('"')
