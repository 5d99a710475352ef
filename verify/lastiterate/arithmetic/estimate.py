"""An interval that is known to contain a number. Every engine returns one, and so do `log` and
`exp`."""

from __future__ import annotations

import math
import operator
from fractions import Fraction
from functools import cache
from itertools import starmap
from typing import TYPE_CHECKING, Any

import gmpy2
from gmpy2 import mpfr, mpq

from lastiterate.arithmetic.attempt import Attempt, Evidence
from lastiterate.arithmetic.number import Number, Operators, Relation
from lastiterate.arithmetic.rationals import Rational, as_rational, fraction, handed
from lastiterate.arithmetic.spelling import brief
from lastiterate.arithmetic.surd import Exact, Surd, bracket
from lastiterate.arithmetic.watch import UndecidedError, noted_float, recorded
from lastiterate.arithmetic.work import spend
from lastiterate.notebook import html_table

_ENGINES = {
    Evidence.EXACT: "exact",
    Evidence.ENCLOSURE: "enclosure",
    Evidence.STATISTICAL: "sample",
}
_EXACT, _ENCLOSURE = Evidence.EXACT, Evidence.ENCLOSURE
_ZERO = mpfr(0)
_LARGEST_EXPONENT = 1 << 22


class Estimate(Operators):
    """A number in [`lower`, `upper`], and the `evidence` for that.

    The ends are exact numbers, or ±inf where there is no valid bound; `note` then says why.
    Arithmetic rounds outward, and a comparison that the ends do not settle raises.

    >>> third = Estimate.between(0.25, 0.5)
    >>> third * 2 <= 1
    True
    """

    __slots__ = ("_floats", "evidence", "lower", "note", "upper")

    def __init__(self, lower: Number, upper: Number, evidence: Evidence, note: str = "") -> None:
        self.lower, self.upper, self.evidence, self.note = lower, upper, evidence, note
        self._floats: tuple[Any, Any] | None = None

    @staticmethod
    def _of_floats(low: Any, high: Any, evidence: Evidence, note: str) -> Estimate:
        """An estimate whose ends are two of MPFR's floats. They are converted to rationals only if
        they are read, which in a long calculation is seldom."""
        made = object.__new__(Estimate)
        made._floats, made.evidence, made.note = (low, high), evidence, note
        return made

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name not in ("lower", "upper"):
                raise AttributeError(f"an Estimate has no attribute {name!r}")
            self.lower, self.upper = map(_end, self._floats)
            return getattr(self, name)

    @staticmethod
    def around(number: Any) -> Estimate:
        """An exact number, enclosed in an interval of fixed precision so that its digits cannot
        keep growing."""
        bits = _bits_relying_on(Evidence.ENCLOSURE)
        (down, up), (low, high) = _contexts(bits), bracket(number, bits)
        return Estimate._of_floats(mpfr(low, bits, down), mpfr(high, bits, up), _ENCLOSURE, "")

    @classmethod
    def exactly(cls, value: Any) -> Estimate:
        value = value if isinstance(value, Surd) else fraction(value)
        return cls(value, value, Evidence.EXACT)

    @classmethod
    def between(
        cls, lower: Any, upper: Any, evidence: Evidence = Evidence.ENCLOSURE, note: str = ""
    ) -> Estimate:
        """The estimate with these proven ends. Here a float means its binary value, since that is
        what a floating-point kernel has bounded."""
        low, high = _end(lower), _end(upper)
        if not low <= high or low == math.inf or high == -math.inf:
            raise ArithmeticError(f"the interval [{lower}, {upper}] holds no number")
        Attempt.current().rely_on(evidence)
        return cls(low, high, evidence, note)

    @classmethod
    def of(cls, value: Any) -> Estimate | None:
        if isinstance(value, Estimate):
            return value
        if not isinstance(value, Surd) and (value := as_rational(value)) is None:
            return None
        return cls(value, value, Evidence.EXACT)

    @property
    def exact(self) -> Exact | None:
        """The value itself if it is known exactly, and otherwise None."""
        known = self.evidence is Evidence.EXACT and isinstance(self.lower, Fraction | Surd)
        return self.lower if known else None  # type: ignore[return-value]

    def as_exact(self) -> Exact | None:
        return self.exact

    @property
    def engine(self) -> str:
        """The name of the engine that gives this kind of evidence."""
        return _ENGINES[self.evidence]

    def floats(self) -> tuple[float, float]:
        """The ends as floats, rounded outward."""
        low, high = self._ends(53)
        return _outward(low, -math.inf), _outward(high, math.inf)

    def is_within(self, ratio: float) -> bool:
        """Whether the ends are within this factor of each other. It is computed in floats, so it
        may guide a search but not decide a verdict."""
        low, high = self.floats()
        return high - low <= (ratio - 1) * max(low, -high)

    def increasing(self, function: str) -> Estimate:
        """The image of the interval under an increasing function, given by its name in MPFR."""
        bits = Attempt.current().bits
        down, up = _contexts(bits)
        low, high = self._ends(bits)
        return self._derived(self, getattr(down, function)(low), getattr(up, function)(high))

    def maximum(self, other: Estimate) -> Estimate:
        lower, upper = max(self.lower, other.lower), max(self.upper, other.upper)
        return Estimate(lower, upper, max(self.evidence, other.evidence), self.note or other.note)

    def _ends(self, bits: int) -> tuple[Any, Any]:
        """The ends as MPFR's floats of this precision, rounded outward."""
        if self._floats is not None and self._floats[0].precision <= bits:
            return self._floats
        down, up = _contexts(bits)
        low = self.lower.bracket(bits)[0] if isinstance(self.lower, Surd) else self.lower
        high = self.upper.bracket(bits)[1] if isinstance(self.upper, Surd) else self.upper
        return _rounded(low, down), _rounded(high, up)

    def _derived(self, other: Estimate, lower: Any, upper: Any) -> Estimate:
        evidence = max(self.evidence, other.evidence, Evidence.ENCLOSURE)
        return Estimate.between(lower, upper, evidence, self.note or other.note)

    def _plus(self, other: Estimate) -> Estimate:
        if (evidence := max(self.evidence, other.evidence)) <= _EXACT:
            return Estimate.exactly(self.lower + other.lower)
        bits = _bits_relying_on(evidence)
        (down, up), (a, b), (c, d) = _contexts(bits), self._ends(bits), other._ends(bits)
        return self._of_floats(down.add(a, c), up.add(b, d), evidence, self.note or other.note)

    def _times(self, other: Estimate) -> Estimate:
        if (evidence := max(self.evidence, other.evidence)) <= _EXACT:
            return Estimate.exactly(self.lower * other.lower)
        bits = _bits_relying_on(evidence)
        (down, up), (a, b), (c, d) = _contexts(bits), self._ends(bits), other._ends(bits)
        if a > 0 and c > 0:
            low, high = down.mul(a, c), up.mul(b, d)
        else:
            # The numbers themselves are finite, so 0 times an infinite end is 0.
            corners = [(x, y) if x and y else (_ZERO, _ZERO) for x in (a, b) for y in (c, d)]
            low, high = min(starmap(down.mul, corners)), max(starmap(up.mul, corners))
        return self._of_floats(low, high, evidence, self.note or other.note)

    def __neg__(self) -> Estimate:
        return Estimate(-self.upper, -self.lower, self.evidence, self.note)

    def __abs__(self) -> Estimate:
        return self.maximum(-self).maximum(Estimate.exactly(0))

    def __pow__(self, exponent: Any) -> Number:
        is_even = type(exponent) is int and exponent % 2 == 0
        return Operators.__pow__(abs(self) if is_even else self, exponent)

    def _reciprocal(self) -> Estimate:
        if self.evidence is Evidence.EXACT:
            inverse = 1 / self.lower
            return inverse if isinstance(inverse, Estimate) else Estimate.exactly(inverse)
        if self.lower <= 0 <= self.upper:
            raise recorded(UndecidedError(f"the divisor {self} may be 0"))
        bits = Attempt.current().bits
        (down, up), (low, high) = _contexts(bits), self._ends(bits)
        return self._derived(self, down.div(1, high), up.div(1, low))

    def _compare(self, other: Estimate, relation: Relation) -> bool:
        Attempt.current().rely_on(max(self.evidence, other.evidence))
        if self.upper < other.lower or self.lower > other.upper:
            return bool(relation(self.lower, other.upper))
        answer = relation(self.lower, other.upper)
        if relation is operator.eq:
            settled = self.lower == self.upper == other.lower == other.upper
        else:
            settled = answer == relation(self.upper, other.lower)
        if not settled:
            raise recorded(UndecidedError(f"{self} and {other} overlap"))
        return bool(answer)

    def __floor__(self) -> int:
        if math.inf in (-self.lower, self.upper) or (
            (floor := math.floor(self.lower)) != math.floor(self.upper)
        ):
            raise recorded(UndecidedError(f"{self} has no single floor"))
        return handed(floor)

    def __float__(self) -> float:
        """The midpoint, for plots and for guiding a search. No verdict may rest on it."""
        low, high = self.floats()
        ratio = exact.as_integer_ratio() if isinstance(exact := self.exact, Fraction) else None
        return noted_float(low / 2 + high / 2, ratio)

    def __str__(self) -> str:
        if self.evidence is Evidence.EXACT:
            return brief(self.lower)
        return "[{!r}, {!r}]".format(*self.floats())

    def __repr__(self) -> str:
        return f"<Estimate {self}, {self.evidence}{'; ' * bool(self.note)}{self.note}>"

    def _repr_html_(self) -> str:
        return html_table((), [("value", self), ("evidence", self.evidence), ("note", self.note)])


def _bits_relying_on(evidence: Evidence) -> int:
    """Record that the present attempt relies on this `evidence`, and return its precision."""
    attempt = Attempt.current()
    if evidence > attempt.evidence:
        attempt.rely_on(evidence)
    return attempt.bits


@cache
def _contexts(bits: int) -> tuple[Any, Any]:
    """MPFR's contexts for rounding down and for rounding up."""
    limits = {"precision": bits, "emax": _LARGEST_EXPONENT, "emin": -_LARGEST_EXPONENT}
    return (
        gmpy2.context(round=gmpy2.RoundDown, **limits),
        gmpy2.context(round=gmpy2.RoundUp, **limits),
    )


def _rounded(end: Any, context: Any) -> Any:
    return mpfr(end) if isinstance(end, float) else mpfr(mpq(end), context.precision, context)


def _end(value: Any) -> Number:
    """An end of an interval as an exact number, or as ±inf."""
    if type(value) is Rational or isinstance(value, Surd):
        return value
    if isinstance(value, float | mpfr) and not gmpy2.is_finite(value):
        return float(value)
    spend(15_000 + (4 * abs(gmpy2.get_exp(value)) if isinstance(value, mpfr) else 0))
    return fraction(mpq(value))


def _outward(end: Any, direction: float) -> float:
    """One of MPFR's 53-bit numbers as a float, rounded towards `direction`. The conversion is
    inexact only where a float overflows or underflows."""
    nearest = float(end)
    inward = nearest > end if direction < 0 else nearest < end
    return math.nextafter(nearest, direction) if inward else nearest + 0.0
