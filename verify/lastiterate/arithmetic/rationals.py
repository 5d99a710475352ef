"""The rationals and whole numbers that a user's function is given.

Under a `Watch` no operation on them rounds, so `0.1 * x`, `1 / n` and `x ** 1.5` are all exact.
"""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeVar

from gmpy2 import mpq, mpz

from lastiterate.arithmetic.elementary import power
from lastiterate.arithmetic.floats import typed_ratio
from lastiterate.arithmetic.number import NumPyMethods, Operators
from lastiterate.arithmetic.watch import WATCH, noted_float
from lastiterate.arithmetic.work import spend_on_power, spend_on_product

Handed = TypeVar("Handed")

_SHORT = 1 << 256
"""For denominators above this, `Fraction`'s way of cancelling before it multiplies is faster than
ours."""
_SHORT_POWER = 8


def fraction(value: Any) -> Rational:
    """Any type of rational, such as gmpy2's, as a `Rational`."""
    if type(value) is Rational:
        return value
    return Rational(int(value.numerator), int(value.denominator))


def as_rational(value: Any, name: str = "") -> Rational | None:
    """The value as a `Rational`, if it is a rational, a NumPy scalar, or a finite float that the
    rule of `floats.py` accepts. None for anything else, such as a surd or a stand-in."""
    if type(value) in _PLAIN:
        return value if type(value) is Rational else Rational(*value.as_integer_ratio())
    if isinstance(value, Operators):
        return value.as_rational()  # type: ignore[no-any-return]
    if isinstance(value, numbers.Rational):
        return fraction(value)
    if isinstance(value, Decimal):
        return Rational(value) if value.is_finite() else None
    if isinstance(value, numbers.Real):
        return Rational(*typed_ratio(value, name)) if math.isfinite(value) else None
    return as_rational(value.item(), name) if getattr(value, "shape", None) == () else None


def handed(number: Handed) -> Handed:
    """The number as a user's function should receive it: under a watch an int becomes a `Whole`."""
    watch = WATCH.get()
    return Whole(number) if watch and not watch.plain_ints and type(number) is int else number  # type: ignore[return-value]


def _mixed(operation: Callable[[Any, Any], Any], ours: Any, other: Any) -> Any:
    """`operation(ours, other)`, where the other operand is not a plain int or rational."""
    if isinstance(other, float) and not math.isfinite(other):
        # Beside an infinity only the sign matters, and that needs no rounding.
        return operation((ours > 0) - (ours < 0), other)
    if isinstance(other, complex) or (isinstance(other, float) and WATCH.get() is None):
        return operation(Fraction(*ours.as_integer_ratio()), other)
    if type(other) in (mpq, mpz):
        return operation(mpq(*ours.as_integer_ratio()), other)
    if isinstance(other, Operators):
        return NotImplemented
    if isinstance(other, numbers.Integral):
        return operation(ours, int(other))
    return NotImplemented if (read := as_rational(other)) is None else operation(ours, read)


def _both_ways(
    operation: Callable[[Any, Any], Any], compute: Callable[[int, int, int, int], Any]
) -> tuple[Any, Any]:
    """An operator and its reflection. `compute(p, q, r, s)` is its result for p/q and r/s."""

    def forward(a: Any, b: Any) -> Any:
        if type(b) in _PLAIN:
            (p, q), (r, s) = a.as_integer_ratio(), b.as_integer_ratio()
            spend_on_product((abs(p) | q).bit_length(), (abs(r) | s).bit_length())
            if q < _SHORT > s:
                return compute(p, q, r, s)
            return _ours(operation(Fraction(a), Fraction(b)))
        return _mixed(operation, a, b)

    def reflected(b: Any, a: Any) -> Any:
        if type(a) in _PLAIN:
            return forward(a, b)
        return _mixed(lambda ours, other: operation(other, ours), b, a)

    return forward, reflected


def _ours(result: Any) -> Any:
    """A result of Python's arithmetic as a `Rational` or a `Whole`."""
    return Rational(result) if type(result) is Fraction else handed(result)


def _comparison(relation: Callable[[Any, Any], Any]) -> Any:
    def compare(a: Any, b: Any) -> Any:
        if type(b) in _PLAIN:
            (p, q), (r, s) = a.as_integer_ratio(), b.as_integer_ratio()
            return relation(p, r) if q == s else relation(p * s, r * q)
        if type(b) is float and math.isinf(b):
            return relation(0, b)
        return _mixed(relation, a, b)

    return compare


def _power(base: Any, exponent: Any) -> Any:
    if type(base) in _PLAIN and type(exponent) in _PLAIN and exponent.denominator == 1:
        (p, q), n = base.as_integer_ratio(), exponent.numerator
        spend_on_power((p, q), n)
        is_short = 0 <= n <= _SHORT_POWER and q < _SHORT
        return Rational(p**n, q**n) if is_short else Rational(Fraction(p, q) ** n)
    if isinstance(exponent, Operators) or not all(
        isinstance(part, numbers.Number) for part in (base, exponent)
    ):
        return NotImplemented
    if WATCH.get() is None and (isinstance(base, float) or isinstance(exponent, float)):
        return float(base) ** float(exponent)
    return power(base, exponent)


class _Exactly(NumPyMethods):
    """The operators that rationals and whole numbers share."""

    __slots__ = ()

    # To a type checker, a `Rational` is simply a `Fraction`.
    if not TYPE_CHECKING:
        __add__, __radd__ = _both_ways(
            operator.add, lambda p, q, r, s: Rational(p * s + r * q, q * s)
        )
        __sub__, __rsub__ = _both_ways(
            operator.sub, lambda p, q, r, s: Rational(p * s - r * q, q * s)
        )
        __mul__, __rmul__ = _both_ways(operator.mul, lambda p, q, r, s: Rational(p * r, q * s))
        __truediv__, __rtruediv__ = _both_ways(
            operator.truediv, lambda p, q, r, s: Rational(p * s, q * r)
        )
        __floordiv__, __rfloordiv__ = _both_ways(
            operator.floordiv, lambda p, q, r, s: handed(p * s // (q * r))
        )
        __mod__, __rmod__ = _both_ways(
            operator.mod, lambda p, q, r, s: Rational(p * s % (q * r), q * s)
        )
        __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
        __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
        __eq__ = _comparison(operator.eq)
        __pow__ = _power

        def __rpow__(self, base):
            return _power(base, self)

        def __divmod__(self, other):
            return self // other, self % other

        def __rdivmod__(self, other):
            return other // self, other % self

        def __pos__(self):
            return self

        def __abs__(self):
            return -self if self.numerator < 0 else self

        def __floor__(self):
            return handed(self.numerator // self.denominator)

        def __ceil__(self):
            return handed(-(-self.numerator // self.denominator))

        def __float__(self):
            return noted_float(self.numerator / self.denominator, self.as_integer_ratio())


class Rational(_Exactly, Fraction):
    """A `Fraction` that stays exact where it meets a float in a user's function."""

    __slots__ = ()
    __hash__ = Fraction.__hash__

    def __neg__(self) -> Fraction:
        p, q = self.as_integer_ratio()
        return Rational(-p, q) if q < _SHORT else Rational(Fraction.__neg__(self))

    def __round__(self, digits: Any = None) -> Any:
        return _ours(round(Fraction(self), digits and int(digits)))

    def __mpq__(self) -> Any:
        return mpq(*self.as_integer_ratio())

    def __format__(self, specification: str) -> str:
        return (
            format(self.numerator / self.denominator, specification) if specification else str(self)
        )

    def __repr__(self) -> str:
        return f"Fraction({self.numerator}, {self.denominator})"


def _closed(operation: Callable[[int, int], int], name: str) -> tuple[Any, Any]:
    """An operator under which whole numbers stay whole, and its reflection."""

    def one_way(apply: Callable[[int, int], int], method: str) -> Any:
        otherwise = getattr(_Exactly, method, lambda a, b: NotImplemented)
        return lambda a, b: (
            Whole(apply(a.numerator, b.numerator)) if type(b) in _WHOLE else otherwise(a, b)
        )

    return one_way(operation, f"__{name}__"), one_way(lambda a, b: operation(b, a), f"__r{name}__")


@numbers.Integral.register
class Whole(_Exactly):
    """An integer whose quotients are exact. It works in `range`, in `Fraction`, as an index and as
    a key.

    It is not a subclass of `int`, because Python would then compute `0.1 * n` in floats without
    calling any method of `n`.
    """

    __slots__ = ("numerator",)
    numerator: int
    denominator, imag = 1, 0

    def __new__(cls, value: Any) -> Whole:
        if type(value) is not int:
            # `statistics.mean` makes its answer with the type of its data.
            return cls(int(value)) if value == int(value) else fraction(value)  # type: ignore[return-value]
        made = object.__new__(cls)
        made.numerator = value
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return Whole, (self.numerator,)

    __add__, __radd__ = _closed(operator.add, "add")
    __sub__, __rsub__ = _closed(operator.sub, "sub")
    __mul__, __rmul__ = _closed(operator.mul, "mul")
    __floordiv__, __rfloordiv__ = _closed(operator.floordiv, "floordiv")
    __mod__, __rmod__ = _closed(operator.mod, "mod")
    __and__, __rand__ = _closed(operator.and_, "and")
    __or__, __ror__ = _closed(operator.or_, "or")
    __xor__, __rxor__ = _closed(operator.xor, "xor")
    __lshift__, __rlshift__ = _closed(operator.lshift, "lshift")
    __rshift__, __rrshift__ = _closed(operator.rshift, "rshift")

    def __pow__(self, exponent: Any, modulus: Any = None) -> Any:
        if type(exponent) in _WHOLE and (exponent >= 0 or modulus):
            spend_on_power(self.as_integer_ratio(), 1 if modulus else int(exponent))
            return Whole(pow(self.numerator, int(exponent), modulus and int(modulus)))
        return _power(self, exponent)

    def __rpow__(self, base: Any) -> Any:
        return Whole(int(base)) ** self if type(base) in _WHOLE else _power(base, self)

    def __neg__(self) -> Whole:
        return Whole(-self.numerator)

    def __invert__(self) -> Any:
        return -1 - self

    def __round__(self, digits: Any = None) -> Whole:
        return Whole(round(self.numerator, digits))

    def __index__(self) -> int:
        return self.numerator

    __int__ = __trunc__ = __index__

    def as_integer_ratio(self) -> tuple[int, int]:
        return int(self), 1

    def bit_length(self) -> Whole:
        return Whole(int(self).bit_length())

    def bit_count(self) -> Whole:
        return Whole(int(self).bit_count())

    def conjugate(self) -> Whole:
        return self

    real = property(conjugate)

    def is_integer(self) -> bool:
        return True

    def __mpz__(self) -> Any:
        return mpz(int(self))

    def __bool__(self) -> bool:
        return bool(self.numerator)

    def __hash__(self) -> int:
        return hash(self.numerator)

    def __format__(self, specification: str) -> str:
        return format(int(self), specification)

    def __repr__(self) -> str:
        return repr(int(self))


_WHOLE = frozenset({Whole, int, bool})
_PLAIN = _WHOLE | {Rational, Fraction}
