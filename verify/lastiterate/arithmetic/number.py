"""The interface that every kind of number shares, so that a claim is written once for all of
them."""

from __future__ import annotations

import math
import numbers
import operator
from abc import abstractmethod
from collections.abc import Callable
from decimal import Decimal
from typing import Any, Protocol, Self, TypeAlias

from lastiterate.arithmetic.elementary import exp, log, power, sqrt

Relation: TypeAlias = Callable[[Any, Any], Any]
RELATIONS: dict[str, Relation] = {"≤": operator.le, "<": operator.lt, "=": operator.eq}

ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
COMPARISONS = ("lt", "le", "gt", "ge", "eq")
"""Python's names for the operators, as in `__add__` and `__lt__`."""


class Number(Protocol):
    """A rational, a surd, an estimate, a ratio of mpmath numbers or a traced value."""

    def __add__(self, other: Any, /) -> Number: ...
    def __radd__(self, other: Any, /) -> Number: ...
    def __sub__(self, other: Any, /) -> Number: ...
    def __rsub__(self, other: Any, /) -> Number: ...
    def __mul__(self, other: Any, /) -> Number: ...
    def __rmul__(self, other: Any, /) -> Number: ...
    def __truediv__(self, other: Any, /) -> Number: ...
    def __rtruediv__(self, other: Any, /) -> Number: ...
    def __pow__(self, exponent: Any, /) -> Number: ...
    def __neg__(self) -> Number: ...
    def __abs__(self) -> Number: ...
    def __float__(self) -> float: ...
    def __lt__(self, other: Any, /) -> bool: ...
    def __le__(self, other: Any, /) -> bool: ...
    def __gt__(self, other: Any, /) -> bool: ...
    def __ge__(self, other: Any, /) -> bool: ...


NumberLike: TypeAlias = Number | Decimal | str


def is_infinite(value: object) -> bool:
    """Whether the value is ±inf, which stands for a missing end or bound."""
    return isinstance(value, float) and math.isinf(value)


class NumPyMethods:
    """The methods through which NumPy code stays exact on our numbers. For an object that it does
    not know, a function such as `np.sqrt` calls the method of the same name."""

    __slots__ = ()

    def sqrt(self: Any) -> Number:
        return sqrt(self)

    def exp(self: Any) -> Number:
        return exp(self)

    def expm1(self: Any) -> Number:
        return exp(self) - 1

    def log(self: Any) -> Number:
        return log(self)

    def log1p(self: Any) -> Number:
        return log(self + 1)

    def log2(self: Any) -> Any:
        return _logarithm_to(2, self)

    def log10(self: Any) -> Any:
        return _logarithm_to(10, self)

    def tanh(self: Any) -> Number:
        return 1 - 2 / (exp(2 * self) + 1)

    def rint(self: Any) -> Any:
        return round(self)

    def fabs(self: Any) -> Any:
        return abs(self)

    def sin(self: Any) -> float:
        return math.sin(self)

    def cos(self: Any) -> float:
        return math.cos(self)


def _logarithm_to(base: int, x: Any) -> Any:
    """The logarithm of x to this base. It is exact at a power of the base, where an interval could
    never settle its floor."""
    quotient: Any = log(x) / log(base)
    nearest = round(quotient)
    return nearest if x == base**nearest else quotient


@numbers.Number.register
class Operators(NumPyMethods):
    """A base class that derives Python's operators from a sum, a product, a reciprocal, a
    comparison and a floor.

    It is not an `ABC`, since that would make each `isinstance` several times slower.
    """

    __slots__ = ()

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

    def as_rational(self) -> Any:
        """The number as a `Rational`, if it is a rational in another form, and otherwise None."""
        return None

    @property
    def has_value(self) -> bool:
        """False only for a stand-in in a proof, which stands for every number at once."""
        return True

    def as_exact(self) -> Number | None:
        """The number in an exact form that a model object can store, or None if it has none."""
        return self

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

    def __pos__(self) -> Number:
        return self

    def __rpow__(self, base: Any) -> Number:
        return power(base, self)

    def __pow__(self, exponent: Any) -> Number:
        if type(exponent) is not int:
            return NotImplemented if self.of(exponent) is None else power(self, exponent)
        if exponent < 0:
            return self._reciprocal() ** -exponent
        if exponent < 2:
            return self if exponent else self * 0 + 1
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def __abs__(self) -> Number:
        return -self if self < 0 else self

    @abstractmethod
    def __floor__(self) -> Any: ...

    def __ceil__(self) -> Any:
        return -math.floor(-self)

    def __trunc__(self) -> Any:
        return math.ceil(self) if self < 0 else math.floor(self)

    def __int__(self) -> int:
        return operator.index(math.trunc(self))

    def __round__(self, digits: int | None = None) -> Any:
        """Ties go to the even neighbour, as for Python's own numbers."""
        if digits is not None:
            scale = power(10, digits)
            return round(self * scale) / scale  # type: ignore[call-overload]
        raised = (2 * self + 1) / 2
        nearest = math.floor(raised)
        return nearest - nearest % 2 if raised == nearest else nearest

    def __floordiv__(self, other: Any) -> Any:
        return math.floor(self / other)

    def __rfloordiv__(self, other: Any) -> Any:
        return math.floor(other / self)

    def __mod__(self, other: Any) -> Any:
        return NotImplemented if (that := self.of(other)) is None else self - that * (self // that)

    def __rmod__(self, other: Any) -> Any:
        return NotImplemented if (that := self.of(other)) is None else that % self

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self

    def __format__(self, specification: str) -> str:
        return format(float(self), specification) if specification else str(self)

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
        return self._relate(other, operator.eq)

    def __bool__(self) -> bool:
        return bool(self != 0)
