"""What a claim returns: two sides and a relation, so that its slack can be measured."""

from __future__ import annotations

import math
import operator
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic import Estimate, Number, Rational, Surd, brief
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.surd import bracket

RELATIONS = {"≤": operator.le, "<": operator.lt, "=": operator.eq}
_NEGATIONS = {"≤": ">", "<": "≥", "=": "≠"}
_PLAIN = {int, Rational, Fraction, mpq}


class Comparison:
    """lhs ≤ rhs, lhs < rhs or lhs = rhs. `ceiling` is the most that lhs could ever be."""

    __slots__ = ("ceiling", "label", "lhs", "relation", "rhs")

    def __init__(
        self, lhs: Number, relation: str, rhs: Number, label: str, ceiling: Number = math.inf
    ) -> None:
        self.lhs, self.relation, self.rhs = lhs, relation, rhs
        self.label, self.ceiling = label, ceiling

    def _sides(self) -> tuple[Any, Any]:
        if type(self.lhs) in _PLAIN and type(self.rhs) in _PLAIN:
            return self.lhs, self.rhs
        return rigorous(self.lhs), rigorous(self.rhs)

    def holds(self) -> bool:
        """Raises `UndecidedError` where the sides are intervals that overlap."""
        return bool(RELATIONS[self.relation](*self._sides()))

    def cannot_fail(self) -> bool:
        if is_infinite(self.ceiling):
            return False
        return rigorous(self.ceiling).upper <= rigorous(self.rhs).lower

    def measure(self, holds: bool) -> tuple[float, float | None]:
        """The excess (lhs − rhs)/(|lhs| + |rhs|), which steers the search, and lhs/rhs where that
        means something. Of an interval, the end that speaks least for the verdict is taken."""
        if self.relation == "=" and holds:
            return -1.0, None
        lhs, rhs = self._sides()
        if isinstance(lhs, Estimate):
            lhs, rhs = (lhs.upper, rhs.lower) if holds else (lhs.lower, rhs.upper)
        if is_infinite(lhs) or is_infinite(rhs) or not (size := abs(lhs) + abs(rhs)):
            return -1.0, None
        if isinstance(size, Surd) or isinstance(lhs, Surd):
            # Dividing by a surd exactly is dear, and these figures decide nothing.
            lhs, rhs = bracket(lhs, 96)[0], bracket(rhs, 96)[0]
            size = abs(lhs) + abs(rhs)
        excess = float((lhs - rhs) / size)
        if self.relation == "=" or lhs < 0 or rhs < 0:
            return abs(excess) if self.relation == "=" else excess, None
        return excess, float(lhs / rhs) if lhs < rhs * 10**300 else math.inf

    def __bool__(self) -> bool:
        raise TypeError("a comparison is not a bool: return it, or yield several")

    def describe(self, holds: bool) -> str:
        lhs, rhs = (str(s) if isinstance(s, Estimate) else brief(s) for s in (self.lhs, self.rhs))
        relation = self.relation if holds else _NEGATIONS[self.relation]
        return f"{lhs} {relation} {rhs}" + (f" ({self.label})" if self.label else "")


def at_most(lhs: Number, rhs: Number, label: str = "", *, ceiling: Number = math.inf) -> Comparison:
    """lhs ≤ rhs. Where lhs can never pass `ceiling`, a case with rhs ≥ ceiling is vacuous."""
    return Comparison(lhs, "≤", rhs, label, ceiling)


def at_least(lhs: Number, rhs: Number, label: str = "") -> Comparison:
    """lhs ≥ rhs. It is reported as rhs ≤ lhs, so that tightness is at most 1 where it holds."""
    return Comparison(rhs, "≤", lhs, label)


def less_than(lhs: Number, rhs: Number, label: str = "") -> Comparison:
    """lhs < rhs."""
    return Comparison(lhs, "<", rhs, label)


def equal(lhs: Number, rhs: Number, label: str = "") -> Comparison:
    """lhs = rhs. Only exact numbers can confirm it."""
    return Comparison(lhs, "=", rhs, label)


class Unmet(BaseException):
    """A hypothesis is false here. It is no `Exception`, so that a claim cannot swallow it."""


DROPPED: ContextVar[dict[str, bool] | None] = ContextVar("dropped", default=None)
"""The hypotheses that the running variant does without, and whether each has been met with."""


def assuming(condition: bool, hypothesis: str = "") -> None:
    """State a hypothesis. A case that does not meet it is neither a pass nor a failure."""
    if (dropped := DROPPED.get()) and hypothesis in dropped:
        dropped[hypothesis] = True
    elif not condition:
        raise Unmet(hypothesis)
