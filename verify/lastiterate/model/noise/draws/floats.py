"""Which exact number a float means, inside a sampler.

NumPy code rounds where we cannot see it, as in `1 - 0.7`, `np.sqrt(2)` or an array made by
`np.zeros`. So two more kinds of float are accepted here, beyond the rule for typed floats: one of
our own numbers that was stored as a float, and a float within a few roundings of a simple fraction
or of its square root. With any other float there is no exact law, and the sampler becomes a black
box.
"""

import math
from fractions import Fraction
from numbers import Real
from typing import Any

from lastiterate.arithmetic import Rational, Surd
from lastiterate.arithmetic.floats import is_single_precision, ratio_if_typed
from lastiterate.arithmetic.functions import unrounded
from lastiterate.arithmetic.watch import Watch, recorded
from lastiterate.errors import UnfollowedError

_DIGITS, _SIZE, _CLOSENESS = 6, 10**6, 1e-14
"""What counts as simple, and as close. An unrelated float passes less than once in 10⁷ times."""


class SamplerWatch(Watch):
    """A `Watch` that also recognises those two kinds of float."""

    __slots__ = ("_stored",)

    def __init__(self) -> None:
        super().__init__()
        self._stored: dict[float, tuple[int, int]] = {}

    def note_float(self, nearest: float, ratio: tuple[int, int]) -> None:
        if (ratio_if_typed(nearest) or self.recognise(nearest) or ratio) != ratio:
            raise recorded(UnfollowedError.here(f"a float loses part of {Fraction(*ratio)}"))
        self._stored[nearest] = ratio

    def recognise(self, value: Any) -> tuple[int, int] | None:
        if is_single_precision(value):
            return float(value).as_integer_ratio()
        return self._stored.get(value) or _simple_ratio(value)


def meant(value: Any) -> Any:
    """The exact number that a parameter or a result stands for."""
    if isinstance(value, float) and math.isfinite(value) and ratio_if_typed(value) is None:
        if ratio := _simple_ratio(value):
            return Rational(*ratio)
        if ratio := _simple_ratio(float(value) * float(value)):
            return Surd.root(Rational(*ratio)) * (1 if value > 0 else -1)
    elif isinstance(value, Real) and getattr(value, "itemsize", 8) < 8 and math.isfinite(value):
        return Rational(float(value))
    return unrounded(value)


def _simple_ratio(value: float) -> tuple[int, int] | None:
    """The short decimal or the small fraction that the float is very close to, if there is one."""
    if not value or math.isinf(value):
        return None
    guesses = [Fraction(f"{value:.{_DIGITS}g}")]
    if 1 / _SIZE <= abs(value) <= _SIZE:
        guesses.append(Fraction(value).limit_denominator(math.isqrt(int(_SIZE / abs(value)))))
    close = (guess for guess in guesses if math.isclose(guess, value, rel_tol=_CLOSENESS))
    return next((guess.as_integer_ratio() for guess in close), None)
