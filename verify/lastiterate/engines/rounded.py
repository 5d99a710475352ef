"""Sums and products rounded outward, for loops too long for `Estimate` and its exact ends."""

from __future__ import annotations

from typing import Any

import gmpy2
from gmpy2 import mpfr

from lastiterate.arithmetic import Estimate, Number
from lastiterate.arithmetic.surd import bracket

LARGEST_EXPONENT = 2**16


class Rounding:
    """Turns exact numbers into `Rounded` ones. Past 2^LARGEST_EXPONENT their arithmetic raises
    `gmpy2.OverflowResultError`, so no end is ever infinite."""

    def __init__(self, bits: int) -> None:
        limits = {"emax": LARGEST_EXPONENT, "emin": -LARGEST_EXPONENT, "trap_overflow": True}
        self.bits = bits
        self.down = gmpy2.context(precision=bits, round=gmpy2.RoundDown, **limits)
        self.up = gmpy2.context(precision=bits, round=gmpy2.RoundUp, **limits)

    def __call__(self, number: Number) -> Rounded:
        low, high = bracket(number, self.bits)
        return Rounded(mpfr(low, self.bits, self.down), mpfr(high, self.bits, self.up), self)


class Rounded:
    __slots__ = ("high", "low", "rounding")

    def __init__(self, low: Any, high: Any, rounding: Rounding) -> None:
        self.low, self.high, self.rounding = low, high, rounding

    def __add__(self, other: Rounded) -> Rounded:
        down, up = self.rounding.down, self.rounding.up
        return Rounded(down.add(self.low, other.low), up.add(self.high, other.high), self.rounding)

    def __mul__(self, other: Rounded) -> Rounded:
        down, up = self.rounding.down.mul, self.rounding.up.mul
        a, b, c, d = self.low, self.high, other.low, other.high
        if a >= 0 and c >= 0:
            return Rounded(down(a, c), up(b, d), self.rounding)
        low = min(down(a, c), down(a, d), down(b, c), down(b, d))
        return Rounded(low, max(up(a, c), up(a, d), up(b, c), up(b, d)), self.rounding)

    def estimate(self) -> Estimate:
        return Estimate.between(self.low, self.high)
