"""Exact rational arithmetic in mpmath. Pointwise claims are computed in it, so that their verdicts
do not rest on our own rationals alone."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from gmpy2 import mpq

# These are mpmath's operations on its raw numbers. Given no precision, they are exact.
from mpmath.libmp import fone, from_int, fzero, mpf_add, mpf_cmp, mpf_mul, mpf_neg, mpf_sub, to_int

from lastiterate.arithmetic.number import Operators, Relation
from lastiterate.arithmetic.rationals import Rational, as_rational, handed
from lastiterate.arithmetic.watch import WATCH
from lastiterate.arithmetic.work import spend

_LONG = 1024


def _binary(operation: Callable[[MpRatio, MpRatio], Any]) -> Any:
    """An operator of `MpRatio`. It bypasses the generic methods of `Operators`, since most of a
    pointwise case's time is spent here."""

    def apply(a: MpRatio, b: Any) -> Any:
        if type(b) is not MpRatio and (b := MpRatio.of(b)) is None:
            return NotImplemented
        return operation(a, b)

    return apply


def _sum(combine: Callable[[Any, Any], Any]) -> Callable[[MpRatio, MpRatio], MpRatio]:
    """Addition or subtraction of two ratios, with shortcuts for the commonest denominators."""

    def operation(a: MpRatio, b: MpRatio) -> MpRatio:
        q, s = a.below, b.below
        if b.above == fzero:
            return a
        if q == s:
            return MpRatio(combine(a.above, b.above), q)
        if q is fone:
            return MpRatio(combine(mpf_mul(a.above, s), b.above), s)
        if s is fone:
            return MpRatio(combine(a.above, mpf_mul(b.above, q)), q)
        return MpRatio(combine(mpf_mul(a.above, s), mpf_mul(b.above, q)), mpf_mul(q, s))

    return operation


def _ordering(relation: Relation) -> Any:
    def compare(a: MpRatio, b: Any) -> Any:
        if type(b) is not MpRatio:
            if type(b) is float and math.isinf(b):
                return relation(0, b)
            if (b := MpRatio.of(b)) is None:
                return NotImplemented
        if a.below == b.below or b.above == fzero or a.above == fzero:
            return relation(mpf_cmp(a.above, b.above), 0)
        return relation(mpf_cmp(mpf_mul(a.above, b.below), mpf_mul(b.above, a.below)), 0)

    return compare


class MpRatio(Operators):
    """The ratio `above`/`below` of two of mpmath's binary numbers, with `below` positive. mpmath
    adds and multiplies them exactly, and the ratio makes division exact too. A root or a logarithm
    of one is a surd or an interval.

    >>> (MpRatio.of(1) / 3 * 3).as_exact()
    Fraction(1, 1)
    """

    __slots__ = ("above", "below")

    def __init__(self, above: Any, below: Any) -> None:
        self.above, self.below = above, below

    @classmethod
    def of(cls, value: Any) -> MpRatio | None:
        if type(value) is int:
            return _ratio(value, 1)
        if isinstance(value, Operators):
            return value if type(value) is MpRatio else None
        return None if (read := as_rational(value)) is None else _ratio(*read.as_integer_ratio())

    def _plus(self, other: MpRatio) -> Any:
        return self + other

    def _times(self, other: MpRatio) -> MpRatio:
        if self.above == fzero or other.above == fzero:
            return _ZERO
        q, s = self.below, other.below
        # The last field of a raw number is its length in bits. Only long ones are worth counting.
        if (bits := self.above[3] + q[3]) > _LONG:
            spend(10 * bits)
        below = s if q is fone else q if s is fone else mpf_mul(q, s)
        return MpRatio(mpf_mul(self.above, other.above), below)

    def _reciprocal(self) -> MpRatio:
        if (sign := mpf_cmp(self.above, fzero)) == 0:
            raise ZeroDivisionError("division by zero")
        if sign < 0:
            return MpRatio(mpf_neg(self.below), mpf_neg(self.above))
        return MpRatio(self.below, self.above)

    def _compare(self, other: MpRatio, relation: Relation) -> bool:
        return bool(relation(self, other))

    __add__ = __radd__ = _binary(_sum(mpf_add))
    __sub__ = _binary(_sum(mpf_sub))
    __mul__ = __rmul__ = _binary(_times)
    __lt__, __le__ = _ordering(operator.lt), _ordering(operator.le)
    __gt__, __ge__ = _ordering(operator.gt), _ordering(operator.ge)
    __eq__ = _ordering(operator.eq)

    def __neg__(self) -> MpRatio:
        return MpRatio(mpf_neg(self.above), self.below)

    def __bool__(self) -> bool:
        return bool(self.above != fzero)

    def as_integer_ratio(self) -> tuple[int, int]:
        return self.as_exact().as_integer_ratio()

    def as_exact(self) -> Rational:
        # Every mpf made here is a whole number.
        return Rational(int(to_int(self.above)), int(to_int(self.below)))

    as_rational = as_exact

    def __mpq__(self) -> Any:
        return mpq(to_int(self.above), to_int(self.below))

    @property
    def numerator(self) -> int:
        return self.as_exact().numerator

    @property
    def denominator(self) -> int:
        return self.as_exact().denominator

    def __floor__(self) -> int:
        return handed(int(to_int(self.above) // to_int(self.below)))

    def __float__(self) -> float:
        above, below = int(to_int(self.above)), int(to_int(self.below))
        return above / below if WATCH.get() is None else float(self.as_exact())

    def __hash__(self) -> int:
        return hash(self.as_exact())

    def __repr__(self) -> str:
        return repr(self.as_exact())

    def __str__(self) -> str:
        return str(self.as_exact())


@lru_cache(maxsize=4096)
def _ratio(above: int, below: int) -> MpRatio:
    return MpRatio(from_int(above), fone if below == 1 else from_int(below))


_ZERO = _ratio(0, 1)
