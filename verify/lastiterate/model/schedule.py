"""Schedules of stepsizes, as data."""

from fractions import Fraction

from lastiterate.arithmetic import Number, NumberLike, brief, exact, exp, log, rational, sqrt
from lastiterate.errors import InputError
from lastiterate.model.value import Value

MAX_EXPONENT = 16


class PowerLaw(Value):
    """η_k = scale/(k + offset)^exponent, for k from 1. Its steps are exact where the exponent is a
    multiple of 1/2, and narrow intervals otherwise.

    >>> PowerLaw(2, offset=1)(3), PowerLaw(1, "3/4").is_square_summable
    (Fraction(1, 2), True)
    """

    scale: Number
    exponent: Fraction
    offset: Fraction

    def __init__(
        self, scale: NumberLike = 1, exponent: NumberLike = 1, offset: NumberLike = 0
    ) -> None:
        self._store(
            scale=exact(scale, "scale"),
            exponent=rational(exponent, "exponent"),
            offset=rational(offset, "offset"),
        )
        if self.scale <= 0:
            raise InputError(f"scale: {brief(self.scale)} is not positive")
        if not 0 <= self.exponent <= MAX_EXPONENT:
            raise InputError(f"exponent: {brief(self.exponent)} is outside [0, {MAX_EXPONENT}]")
        if self.offset <= -1:
            raise InputError(f"offset: {brief(self.offset)} is not above -1")

    def __call__(self, k: Number) -> Number:
        if not self.is_exact:
            return self.scale * exp(-self.exponent * log(k + self.offset))
        power = (k + self.offset) ** self.exponent.numerator
        return self.scale / (power if self.exponent.denominator == 1 else sqrt(power))

    @property
    def is_exact(self) -> bool:
        """Whether every step is a rational or a surd. Otherwise steps are known only as
        intervals."""
        return self.exponent.denominator <= 2

    @property
    def is_summable(self) -> bool:
        """Whether Σ η_k < ∞."""
        return self.exponent > 1

    @property
    def is_square_summable(self) -> bool:
        """Whether Σ η_k² < ∞."""
        return 2 * self.exponent > 1
