"""What one run shows of each assumption."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from lastiterate.arithmetic import Evidence, Number, Rational
from lastiterate.checking.comparison import Comparison
from lastiterate.model import Query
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


class Fault(NamedTuple):
    """A comparison that fails, and the one or two queries that it is about. It
    `is_hypothetical` if it pairs a state with a memory that occurs only at other states."""

    comparison: Comparison
    queries: tuple[Query, ...] = ()
    is_hypothetical: bool = False


@dataclass
class Findings:
    """By assumption: the `cases` that could have failed, the first of the `faults`, and `doubts`
    that say why it is not settled. `largest` is the greatest E[W²] that is certain."""

    evidence: Evidence = Evidence.EXACT
    cases: Counter[str] = field(default_factory=Counter)
    faults: dict[str, Fault] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    largest: Number = Rational(0)
    queries: int = 0
    samples: int = 0
    reads: frozenset[str] = frozenset()
    drift: Fault | None = None
    """Two steps that give one state different laws, each under its own memory. That breaks
    Assumption 5 unless memory is to blame."""


def place(query: Query, reads: Container[str] = ()) -> str:
    """The step, the state, and as much of the memory as the oracle `reads`."""
    remembered = [name for name in sorted(MEMORY) if name in reads and query.k > 1]
    return ", ".join(f"{name} = {_bare(getattr(query, name))}" for name in ("k", "x", *remembered))


def _bare(number: Number) -> str:
    return f"{number:.6g}" if isinstance(number, float) else literal(number).strip('"')
