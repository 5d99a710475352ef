"""What every kind of number can do, so that a statement is written once for all of them."""

from __future__ import annotations

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, Protocol, Self, TypeAlias

from gmpy2 import mpq, mpz

RATIONAL_TYPES = (int, Fraction, mpq, mpz)
Relation: TypeAlias = Callable[[Any, Any], Any]


class Number(Protocol):
    """A rational, a surd, an estimate, a ratio of mpmath numbers or a term of a proof."""

    def __add__(self, other: Any, /) -> Number: ...
    def __radd__(self, other: Any, /) -> Number: ...
    def __sub__(self, other: Any, /) -> Number: ...
    def __rsub__(self, other: Any, /) -> Number: ...
    def __mul__(self, other: Any, /) -> Number: ...
    def __rmul__(self, other: Any, /) -> Number: ...
    def __truediv__(self, other: Any, /) -> Number: ...
    def __rtruediv__(self, other: Any, /) -> Number: ...
    def __pow__(self, exponent: int, /) -> Number: ...
    def __neg__(self) -> Number: ...
    def __abs__(self) -> Number: ...
    def __float__(self) -> float: ...
    def __lt__(self, other: Any, /) -> bool: ...
    def __le__(self, other: Any, /) -> bool: ...
    def __gt__(self, other: Any, /) -> bool: ...
    def __ge__(self, other: Any, /) -> bool: ...


NumberLike: TypeAlias = Number | Decimal | str


def fraction(value: Any) -> Fraction:
    """A gmpy2 rational as a `Fraction` of plain integers."""
    return Fraction(int(value.numerator), int(value.denominator))


def is_infinite(value: object) -> bool:
    """±∞ is the only float that may meet an exact number: it stands for a missing end."""
    return isinstance(value, float) and math.isinf(value)


class Operators(ABC):
    """Python's operators, derived from a sum, a product, a reciprocal and a comparison."""

    __slots__ = ()
    # Makes NumPy's integers defer to the reflected operators below.
    __array_ufunc__ = None

    @classmethod
    @abstractmethod
    def of(cls, value: Any) -> Self | None:
        """`value` as this kind of number, or None where that would not be exact."""

    @abstractmethod
    def _plus(self, other: Self) -> Number: ...
    @abstractmethod
    def _times(self, other: Self) -> Number: ...
    @abstractmethod
    def _reciprocal(self) -> Number: ...
    @abstractmethod
    def _compare(self, other: Self, relation: Relation) -> bool: ...
    @abstractmethod
    def __float__(self) -> float: ...

    def __add__(self, other: Any) -> Number:
        return NotImplemented if (that := self.of(other)) is None else self._plus(that)

    def __mul__(self, other: Any) -> Number:
        return NotImplemented if (that := self.of(other)) is None else self._times(that)

    def __radd__(self, other: Any) -> Number:
        return self.__add__(other)

    def __rmul__(self, other: Any) -> Number:
        return self.__mul__(other)

    def __neg__(self) -> Number:
        return self * -1

    def __sub__(self, other: Any) -> Number:
        return NotImplemented if (that := self.of(other)) is None else self + -that

    def __rsub__(self, other: Any) -> Number:
        return NotImplemented if (that := self.of(other)) is None else that + -self

    def __truediv__(self, other: Any) -> Number:
        return NotImplemented if (that := self.of(other)) is None else self * that._reciprocal()

    def __rtruediv__(self, other: Any) -> Number:
        return NotImplemented if (that := self.of(other)) is None else that * self._reciprocal()

    def __pow__(self, exponent: int) -> Number:
        if not isinstance(exponent, int):
            raise TypeError(f"the exponent {exponent!r} is not an int; use sqrt, or exp and log")
        if exponent < 0:
            return self._reciprocal() ** -exponent
        if exponent < 2:
            return self if exponent else self * 0 + 1
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def __abs__(self) -> Number:
        return -self if self < 0 else self

    def _relate(self, other: Any, relation: Relation) -> Any:
        if is_infinite(other):
            return relation(0, other)
        return NotImplemented if (that := self.of(other)) is None else self._compare(that, relation)

    def __lt__(self, other: Any) -> Any:
        return self._relate(other, operator.lt)

    def __le__(self, other: Any) -> Any:
        return self._relate(other, operator.le)

    def __gt__(self, other: Any) -> Any:
        return self._relate(other, operator.gt)

    def __ge__(self, other: Any) -> Any:
        return self._relate(other, operator.ge)

    def __eq__(self, other: object) -> Any:
        # Python's fallback would answer False, which may be wrong.
        if isinstance(other, float) and not is_infinite(other):
            raise TypeError(f"the float {other!r} cannot be compared with an exact number")
        return self._relate(other, operator.eq)

    def __bool__(self) -> bool:
        return bool(self != 0)
