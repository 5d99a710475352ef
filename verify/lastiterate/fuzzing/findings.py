"""What has been found out about each assumption. Findings never change; they are merged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from lastiterate.arithmetic import Evidence, Number, Rational
from lastiterate.checking.comparison import Comparison
from lastiterate.engines.sample.confidence import as_float
from lastiterate.errors import InputError
from lastiterate.model import Point, Problem, Query, Vector
from lastiterate.model.memory import Memory
from lastiterate.model.noise.oracle import MEMORY
from lastiterate.model.space.vector import coordinates_of
from lastiterate.model.value import literal

if TYPE_CHECKING:
    from lastiterate.proofs.rules.oracles import OracleTheorem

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


class Inspection(NamedTuple):
    """Where to look: at the `probes` of a `run`, and then in a survey of it, unless its `breadth`
    is 0. `cited` has the queries of a witness that stores no probes."""

    run: Problem
    breadth: int = 0
    probes: Sequence[Probe] = ()
    cited: Sequence[Query] = ()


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
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """By field, the least and the greatest size other than 0 that was asked."""
    noisy: Query | None = None
    """The first query at which the noise was not 0."""
    atoms: int = 0
    """The most that any law had."""
    remembers: bool = False
    """Whether the noise was seen to read its memory."""
    error: InputError | None = None
    """The first that the oracle raised at a value that no ordinary run had asked."""
    theorems: Mapping[str, OracleTheorem] = field(default_factory=dict)
    unproved: str = ""
    """Why the oracle's branches are not known to cover every query."""
    notes: Mapping[str, str] = field(default_factory=dict)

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
            _joined(self.ranges, later.ranges),
            self.noisy or later.noisy,
            max(self.atoms, later.atoms),
            self.remembers or later.remembers,
            self.error or later.error,
            {**later.theorems, **self.theorems},
            self.unproved or later.unproved,
            {**later.notes, **self.notes},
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


def ranges_of(queries: Collection[Query]) -> dict[str, tuple[float, float]]:
    ranges = {}
    for name in ("k", "x", "subgradient", "stepsize"):
        values = {id(value): value for query in queries for value in [getattr(query, name)]}
        if sizes := [abs(as_float(c)) for v in values.values() for c in coordinates_of(v) if c]:
            ranges[name] = min(sizes), max(sizes)
    return ranges


def _joined(*ranges: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    ends: dict[str, list[float]] = {}
    for name, pair in (item for each in ranges for item in each.items()):
        ends.setdefault(name, []).extend(pair)
    return {name: (min(sizes), max(sizes)) for name, sizes in ends.items()}


def place(query: Query, reads: Container[str], state: Memory = None, rounded: bool = False) -> str:
    """The step and the state, and the subgradient and the memory if the oracle `reads` them."""

    def bare(value: Any) -> str:
        if isinstance(value, tuple | Vector):
            return f"({', '.join(map(bare, value))})"
        return f"{as_float(value):.6g}" if rounded else literal(value).strip('"')

    names = ["subgradient", *(sorted(MEMORY) if query.k > 1 else ())]
    shown = {name: getattr(query, name) for name in ("x", *(n for n in names if n in reads))}
    shown |= {"state": state} if state is not None and query.k > 1 else {}
    return ", ".join([f"k = {query.k}", *(f"{name} = {bare(v)}" for name, v in shown.items())])
