"""Rational arithmetic in mpmath, with no rounding: a second opinion on every pointwise claim."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache
from typing import Any

from gmpy2 import mpq
from mpmath import fadd, fmul, mpf

from lastiterate.arithmetic import exp, log, sqrt
from lastiterate.arithmetic.number import Number, Operators, Relation
from lastiterate.arithmetic.rationals import Rational


class WouldRoundError(ArithmeticError):
    """The operation has no exact result in mpmath."""


class MpRatio(Operators):
    """A ratio of two `mpf`s, the lower one positive. mpmath adds and multiplies exactly on
    request, and the ratio makes division exact too.

    >>> (MpRatio.of(1) / 3 * 3).as_fraction()
    Fraction(1, 1)
    """

    __slots__ = ("above", "below")

    def __init__(self, above: Any, below: Any) -> None:
        self.above, self.below = above, below

    @classmethod
    def of(cls, value: Any) -> MpRatio | None:
        if isinstance(value, MpRatio):
            return value
        if isinstance(value, (int, Fraction, mpq)):
            return cls(_whole(int(value.numerator)), _whole(int(value.denominator)))
        if isinstance(value, float | mpf):
            raise WouldRoundError(f"{value!r} may have been rounded already")
        return None

    def _plus(self, other: MpRatio) -> MpRatio:
        if self.below == other.below:
            return MpRatio(_sum(self.above, other.above), self.below)
        above = _sum(_product(self.above, other.below), _product(other.above, self.below))
        return MpRatio(above, _product(self.below, other.below))

    def _times(self, other: MpRatio) -> MpRatio:
        return MpRatio(_product(self.above, other.above), _product(self.below, other.below))

    def _reciprocal(self) -> MpRatio:
        if not self.above:
            raise ZeroDivisionError("division by zero")
        sign = _whole(1 if self.above > 0 else -1)
        return MpRatio(_product(self.below, sign), _product(self.above, sign))

    def _compare(self, other: MpRatio, relation: Relation) -> bool:
        return bool(relation(_product(self.above, other.below), _product(other.above, self.below)))

    def as_fraction(self) -> Fraction:
        # Every mpf made here is a whole number.
        return Rational(int(self.above), int(self.below))

    def __floor__(self) -> int:
        raise WouldRoundError

    def __float__(self) -> float:
        raise WouldRoundError(f"{self.as_fraction()} would round as a float")

    def __hash__(self) -> int:
        return hash(self.as_fraction())

    def __repr__(self) -> str:
        return f"MpRatio.of({self.as_fraction()!r})"


@lru_cache(maxsize=4096)
def _whole(number: int) -> Any:
    return _sum(number, 0)


def _sum(a: Any, b: Any) -> Any:
    return fadd(a, b, exact=True)


def _product(a: Any, b: Any) -> Any:
    return a if b is _whole(1) else b if a is _whole(1) else fmul(a, b, exact=True)


@sqrt.register(MpRatio)
@log.register(MpRatio)
@exp.register(MpRatio)
def _would_round(x: MpRatio) -> Number:
    raise WouldRoundError(f"sqrt, log and exp would round at {x.as_fraction()}")
