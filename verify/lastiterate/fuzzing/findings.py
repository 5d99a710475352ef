"""What has been learnt about each assumption. `Findings` never change: two are merged into a
third."""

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

IID_ASSUMPTIONS = (NO_MEMORY, SAME_IN_TIME, SAME_IN_STATE)
"""Assumptions 4, 5 and 6. Each says that certain laws are equal, and together they mean i.i.d."""
ASSUMPTIONS = (MEAN, VARIANCE, *IID_ASSUMPTIONS)

# The report recognises a finding by these first words.
NOT_IID = "the recording is not i.i.d."
NO_MEAN = "E[W] does not exist"
NO_VARIANCE = "E[W²] is infinite"


class Probe(NamedTuple):
    """A step and a state of a run, at which to ask the oracle.

    If the oracle's memory matters there, `path` has the outcomes of steps 1 to k − 1 that lead to
    it.
    """

    k: int
    x: Point
    path: tuple[Any, ...] = ()


class Inspection(NamedTuple):
    """The queries of one `run` to check: first its `probes`, and then a survey of the run.

    The survey asks at about `breadth` of the states that the run reaches, and is skipped if that is
    0. `cited` has the queries of a witness that stores no probes.
    """

    run: Problem
    breadth: int = 0
    probes: Sequence[Probe] = ()
    cited: Sequence[Query] = ()


class Fault(NamedTuple):
    """A failure of an assumption: the `comparison` that fails, at one or two `queries` of a `run`.

    If the comparison is exact, asking at the `probes` shows the failure again. A replay then goes
    on to survey the run at this `breadth`.
    """

    comparison: Comparison
    run: Problem
    queries: tuple[Query, ...] = ()
    probes: tuple[Probe, ...] = ()
    breadth: int = 0
    evidence: Evidence = Evidence.EXACT


@dataclass(frozen=True)
class Findings:
    """The evidence on the assumptions so far. Each mapping is keyed by the id of an assumption."""

    cases: Counter[str] = field(default_factory=Counter)
    """How many queries could have broken the assumption."""
    faults: Mapping[str, Fault] = field(default_factory=dict)
    """The first failure that was found."""
    faults_unless_memory: Mapping[str, Fault] = field(default_factory=dict)
    """Two steps, or two states, with different laws but also different memories. They break
    Assumption 5 or 6 unless the memory is the cause, which would break Assumption 4."""
    doubts: Mapping[str, str] = field(default_factory=dict)
    """Why the assumption cannot pass, though it has not been refuted."""
    largest_variance: Number = Rational(0)
    """The largest E[W²] that some query is known to reach."""
    evidence: Evidence = Evidence.EXACT
    queries: int = 0
    samples: int = 0
    """How many confidence intervals were computed."""
    horizon: int = 0
    """The longest run that was surveyed."""
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """For each field of the queries, the least and the greatest magnitude other than 0."""
    first_noisy_query: Query | None = None
    """The first query at which the noise was not 0."""
    most_atoms: int = 0
    """The most atoms, or components of a mixture, that any law had."""
    remembers: bool = False
    """Whether the noise was seen to depend on the past."""
    error: InputError | None = None
    """The first error that the oracle raised at an unusual query."""
    theorems: Mapping[str, OracleTheorem] = field(default_factory=dict)
    """z3's proof that no query breaks the assumption."""
    proof_obstacle: str = ""
    """Why the oracle's traced branches are not known to cover every query."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """A remark to show if the assumption passes."""

    def merged(self, later: Findings) -> Findings:
        """Both sets of findings together. Where only one can be kept, the earlier one is."""
        return Findings(
            self.cases + later.cases,
            {**later.faults, **self.faults},
            {**later.faults_unless_memory, **self.faults_unless_memory},
            {**later.doubts, **self.doubts},
            max(self.largest_variance, later.largest_variance),
            max(self.evidence, later.evidence),
            self.queries + later.queries,
            self.samples + later.samples,
            max(self.horizon, later.horizon),
            _joined(self.ranges, later.ranges),
            self.first_noisy_query or later.first_noisy_query,
            max(self.most_atoms, later.most_atoms),
            self.remembers or later.remembers,
            self.error or later.error,
            {**later.theorems, **self.theorems},
            self.proof_obstacle or later.proof_obstacle,
            {**later.notes, **self.notes},
        )

    def fault(self, id: str) -> Fault | None:
        """The failure that refutes this assumption, if there is one."""
        if id in self.faults or NO_MEMORY in self.faults or NO_MEMORY in self.doubts:
            return self.faults.get(id)
        return self.faults_unless_memory.get(id)

    def doubt(self, id: str) -> str:
        """Why an assumption with no fault does not pass, or "" if it passes."""
        if id in self.faults_unless_memory and NO_MEMORY not in self.faults:
            return "the law varies, but it is not settled whether that is due to the past"
        return self.doubts.get(id, "" if self.cases[id] else "no query could have broken it")

    @property
    def unrefuted(self) -> tuple[str, ...]:
        return tuple(id for id in ASSUMPTIONS if self.fault(id) is None)


def ranges_of(queries: Collection[Query]) -> dict[str, tuple[float, float]]:
    """For each numeric field, the least and the greatest magnitude other than 0 in the queries."""
    ranges = {}
    for name in ("k", "x", "subgradient", "stepsize"):
        values = {id(value): value for query in queries for value in [getattr(query, name)]}
        if sizes := [abs(as_float(c)) for v in values.values() for c in coordinates_of(v) if c]:
            ranges[name] = min(sizes), max(sizes)
    return ranges


def noise_name(like: Point, axis: int) -> str:
    """How a message names one coordinate of the noise, for points like this one."""
    return f"W[{axis}]" if isinstance(like, Vector) else "W"


def numbers_and_label(case: Mapping[str, Any]) -> tuple[str, str]:
    """The two parts of the `sides` of a stored case, which read "1/2 ≠ 0 (E[W] at k = 1)"."""
    numbers, _, label = case["sides"].partition(" (")
    return numbers, label.removesuffix(")")


def _joined(*ranges: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    ends: dict[str, list[float]] = {}
    for name, pair in (item for each in ranges for item in each.items()):
        ends.setdefault(name, []).extend(pair)
    return {name: (min(sizes), max(sizes)) for name, sizes in ends.items()}


def describe_query(
    query: Query, reads: Container[str], state: Memory = None, rounded: bool = False
) -> str:
    """A query in words: k and x, and those other fields that the oracle `reads`."""

    def bare(value: Any) -> str:
        if isinstance(value, tuple | Vector):
            return f"({', '.join(map(bare, value))})"
        return f"{as_float(value):.6g}" if rounded else literal(value).strip('"')

    names = ["subgradient", *(sorted(MEMORY) if query.k > 1 else ())]
    shown = {name: getattr(query, name) for name in ("x", *(n for n in names if n in reads))}
    shown |= {"state": state} if state is not None and query.k > 1 else {}
    return ", ".join([f"k = {query.k}", *(f"{name} = {bare(v)}" for name, v in shown.items())])
