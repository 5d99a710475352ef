"""Running error analysis: numbers that carry a bound on how far floats may be from them.

A method's function is run on these numbers, so the allowance for a step follows the method's own
arithmetic. For example, Adam divides by √v, so near x = 0 it may be off by far more than a fixed
share of |x|.
"""

from __future__ import annotations

import math
import operator
from numbers import Number as AnyNumber
from typing import Any

from lastiterate.arithmetic import exp, log, sqrt
from lastiterate.arithmetic.number import Operators, Relation
from lastiterate.errors import InputError
from lastiterate.model.noise.draws.outcome import ChoicePath

_OWN_ROUNDING = 2.0**-51
"""The share that each operation adds to cover our own rounding of the values and the radii."""
_LARGEST_EXACT = 2**24
_NARROW = 2.0**-30


class UnboundedError(BaseException):
    """Rounding could give any result. This is not an `Exception`, so a method cannot swallow it."""


class Arithmetic:
    """A model of floats in which each operation and constant has a relative error of `rounding`."""

    def __init__(self, rounding: float) -> None:
        self.share = rounding + _OWN_ROUNDING
        self.underflow = 2.0**-126 if rounding > _NARROW else 2.0**-1022
        self._outcome, self._signs = ChoicePath((), 1), dict[tuple[float, float], list[int]]()

    def follow(self, outcome: ChoicePath) -> None:
        """Start a new evaluation, in which `outcome` answers the comparisons that rounding
        decides."""
        self._outcome, self._signs = outcome, {}

    def relates_to_zero(self, value: float, radius: float, relation: Relation) -> bool:
        """Compare `value` ± `radius` with 0. Two comparisons of one number get consistent
        answers."""
        if abs(value) > radius or not radius:
            return bool(relation(value, 0))
        signs = self._signs.get((value, radius), [-1, 0, 1])
        answers = sorted({relation(sign, 0) for sign in signs})
        answer: bool = answers[self._outcome.choose_evenly(len(answers))]
        self._signs[value, radius] = [sign for sign in signs if relation(sign, 0) == answer]
        return answer

    def result(self, value: float, inherited: float = 0.0) -> Rounded:
        """The result of one operation, given the error that it `inherited` from its operands.

        Small whole numbers, such as k, are exact in any floats.
        """
        if not inherited and abs(value) <= _LARGEST_EXACT and value.is_integer():
            return Rounded(self, value, 0.0)
        radius = inherited * (1 + 4 * _OWN_ROUNDING) + self.share * abs(value) + self.underflow
        if not radius < math.inf:
            raise UnboundedError
        return Rounded(self, value, radius)

    def between(self, least: float, most: float) -> Rounded:
        """A number that may lie anywhere from `least` to `most`."""
        return self.result(least / 2 + most / 2, most / 2 - least / 2)


class Rounded(Operators):
    """A number that the user's floats hold to within `radius` of `value`."""

    __slots__ = ("arithmetic", "radius", "value")

    def __init__(self, arithmetic: Arithmetic, value: float, radius: float) -> None:
        self.arithmetic, self.value, self.radius = arithmetic, value, radius

    def of(self, value: Any) -> Rounded | None:  # type: ignore[override]
        if isinstance(value, Rounded):
            return value
        if isinstance(value, AnyNumber) or getattr(value, "shape", None) == ():
            return self.arithmetic.result(float(value))
        return None

    @property
    def ends(self) -> tuple[float, float]:
        return self.value - self.radius, self.value + self.radius

    def _plus(self, other: Rounded) -> Rounded:
        return self.arithmetic.result(self.value + other.value, self.radius + other.radius)

    def _times(self, other: Rounded) -> Rounded:
        spread = self.radius * (abs(other.value) + other.radius) + other.radius * abs(self.value)
        # A product that underflows to 0 is not exact.
        if not spread and (self.value or self.radius) and other.radius:
            spread = self.arithmetic.underflow
        return self.arithmetic.result(self.value * other.value, spread)

    def _reciprocal(self) -> Rounded:
        if (nearest_to_zero := abs(self.value) - self.radius) <= 0:
            raise UnboundedError
        spread = self.radius / nearest_to_zero / abs(self.value)
        return self.arithmetic.result(1 / self.value, spread)

    def __neg__(self) -> Rounded:
        return Rounded(self.arithmetic, -self.value, self.radius)

    def __abs__(self) -> Rounded:
        return Rounded(self.arithmetic, abs(self.value), self.radius)

    def __pow__(self, exponent: Any) -> Any:
        if (that := self.of(exponent)) is None:
            return NotImplemented
        if not that.radius and that.value.is_integer():
            return super().__pow__(int(that.value))
        return sqrt(self) if that.value == 0.5 else exp(that * log(self))

    def __rpow__(self, base: Any) -> Any:
        return NotImplemented if (that := self.of(base)) is None else that**self

    def _compare(self, other: Rounded, relation: Relation) -> bool:
        gap, radius = self.value - other.value, self.radius + other.radius
        return self.arithmetic.relates_to_zero(gap, radius, relation)

    def image(self, increasing: Any, least: float = -math.inf) -> Rounded:
        """The result of an `increasing` function that is defined from `least` upward."""
        try:
            value, low, high = (increasing(max(x, least)) for x in (self.value, *self.ends))
        except (ValueError, OverflowError) as error:
            raise UnboundedError from error
        return self.arithmetic.result(value, max(value - low, high - value))

    def __floor__(self) -> int:
        floor = math.floor(self.ends[0])
        while self >= floor + 1:
            floor += 1
        return floor

    def __floordiv__(self, other: Any) -> Any:
        if (that := self.of(other)) is not None and not (self.radius or that.radius):
            return self.of(self.value // that.value)
        return super().__floordiv__(other)

    def __index__(self) -> int:
        if self.radius or not self.value.is_integer():
            raise TypeError(f"{self} is not a whole number")
        return int(self.value)

    def __hash__(self) -> int:
        return hash(operator.index(self))

    def __float__(self) -> float:
        if self.radius:
            raise InputError(
                "the method turns a number into a float, so its rounding cannot be bounded; use "
                "the sqrt, exp and log of NumPy, and not those of math"
            )
        return self.value

    def __repr__(self) -> str:
        return repr(self.value)


sqrt.register(Rounded, lambda x: x.image(math.sqrt, least=0.0))
exp.register(Rounded, lambda x: x.image(math.exp))
log.register(Rounded, lambda x: x.image(math.log))
