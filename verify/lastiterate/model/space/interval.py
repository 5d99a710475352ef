"""Closed intervals: bounded ones, half-lines, the line and single points."""

from __future__ import annotations

import math

from lastiterate.arithmetic import Number, NumberLike, brief, extended
from lastiterate.arithmetic.number import is_infinite
from lastiterate.errors import InputError
from lastiterate.model.value import Value, literal


class Interval(Value):
    """[lower, upper] ∩ ℝ. With no arguments, the whole line.

    >>> Interval(0, "inf").project(-3)
    Fraction(0, 1)
    """

    lower: Number
    upper: Number

    def __init__(self, lower: NumberLike = -math.inf, upper: NumberLike = math.inf) -> None:
        low, high = extended(lower, "domain"), extended(upper, "domain")
        if low > high or low == math.inf or high == -math.inf:
            raise InputError(f"domain: [{brief(low)}, {brief(high)}] is empty")
        self._store(lower=low, upper=high)

    @classmethod
    def unchecked(cls, lower: Number, upper: Number) -> Interval:
        """An interval from ends that are known to be in order. They are not converted or
        checked."""
        interval = object.__new__(cls)
        interval._store(lower=lower, upper=upper)
        return interval

    @property
    def ends(self) -> tuple[Number, ...]:
        """The finite ends."""
        return tuple(dict.fromkeys(e for e in (self.lower, self.upper) if not is_infinite(e)))

    @property
    def is_bounded(self) -> bool:
        return not (is_infinite(self.lower) or is_infinite(self.upper))

    @property
    def diameter(self) -> Number:
        return self.upper - self.lower if self.is_bounded else math.inf

    def __contains__(self, x: Number) -> bool:
        return self.lower <= x <= self.upper

    def project(self, x: Number) -> Number:
        """Π(x), the nearest point of the interval."""
        return self.lower if x < self.lower else self.upper if x > self.upper else x

    def widened(self, radius: Number) -> Interval:
        """The points within `radius` ≥ 0 of the interval."""
        return Interval.unchecked(
            self.lower if is_infinite(self.lower) else self.lower - radius,
            self.upper if is_infinite(self.upper) else self.upper + radius,
        )

    def __str__(self) -> str:
        return f"[{brief(self.lower)}, {brief(self.upper)}]"

    def __repr__(self) -> str:
        return f"Interval({literal(self.lower)}, {literal(self.upper)})"


REALS = Interval()


def as_interval(typed: object) -> Interval:
    """An interval, or its two ends."""
    if isinstance(typed, Interval):
        return typed
    if not isinstance(typed, list | tuple) or len(typed) != 2:
        raise InputError(f"domain: {literal(typed)} must have two ends")
    return Interval(*typed)
