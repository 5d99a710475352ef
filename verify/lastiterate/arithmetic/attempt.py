"""The precision that one evaluation of a claim works at, and the evidence that it has relied on."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction

RISK_PER_SAMPLE = Fraction(1, 10**20)
"""The probability that any one sampled interval misses its value."""

RISK_PER_RUN = Fraction(1, 10**9)
"""The probability that any sampled interval of a whole run misses. By a union bound this allows
10¹¹ intervals, and a run is stopped when it has drawn that many."""


class Evidence(IntEnum):
    """What a number or a verdict rests on, from the strongest kind to the weakest."""

    SMT = 0
    EXACT = 1
    ENCLOSURE = 2
    STATISTICAL = 3

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(slots=True)
class Attempt:
    """One try at deciding a case, as a context manager. An undecided case is tried again with a
    higher `refinement`, which means more bits, more sampled paths and costlier engines. `evidence`
    is the weakest kind that has been used so far, and `samples` counts the confidence intervals."""

    seed: int = 0
    refinement: int = 0
    evidence: Evidence = Evidence.EXACT
    samples: int = 0
    is_awaited: bool = False
    """Whether the user asked for this one answer directly, outside any search. An engine may then
    spend seconds on it."""
    _outer: Attempt | None = None

    @staticmethod
    def current() -> Attempt:
        return _CURRENT.get() or Attempt(is_awaited=True)

    @property
    def bits(self) -> int:
        """The working precision of interval arithmetic."""
        return 128 << 2 * self.refinement

    def rely_on(self, evidence: Evidence) -> None:
        self.evidence = max(self.evidence, evidence)

    def spend_sample(self) -> Fraction:
        """Account for one more confidence interval, and return the risk that it may take."""
        self.samples += 1
        self.rely_on(Evidence.STATISTICAL)
        return RISK_PER_SAMPLE

    def __enter__(self) -> Attempt:
        self._outer = _CURRENT.get()
        _CURRENT.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _CURRENT.set(self._outer)
        if self._outer is not None:
            self._outer.samples += self.samples
            self._outer.rely_on(self.evidence)


_CURRENT: ContextVar[Attempt | None] = ContextVar("attempt", default=None)
