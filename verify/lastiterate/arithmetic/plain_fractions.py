"""Extends the rule for floats to a `Fraction` that the user has made.

Python holds `Fraction(1, 10) < 0.1` to be true, because the float is slightly above 1/10. Neither
side is one of our numbers, so only `Fraction`'s own operators can put that right. They are wrapped
here, and behave as before except under a `Watch`.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import wraps
from typing import Any

from lastiterate.arithmetic.number import ARITHMETIC, COMPARISONS
from lastiterate.arithmetic.rationals import Rational
from lastiterate.arithmetic.watch import WATCH, noted_float


def _may_round(other: object) -> bool:
    """Whether an operation of a `Fraction` with this operand may go through floats."""
    return math.isfinite(other) if isinstance(other, float) else type(other) is Fraction


def _deferring(name: str) -> Callable[..., Any]:
    """The operator of this name, which under a watch defers to that of `Rational`."""
    original, ours = getattr(Fraction, name), getattr(Rational, name)
    never_rounds = (int,) if "pow" in name else (int, Fraction, Rational)

    @wraps(original)
    def method(fraction: Fraction, other: Any, *more: Any) -> Any:
        if type(other) not in never_rounds and WATCH.get() and _may_round(other) and not more:
            return ours(Rational(fraction), other)
        return original(fraction, other, *more)

    return method


def extend_the_rule_to_fractions() -> None:
    for name in (*ARITHMETIC, *(f"r{name}" for name in ARITHMETIC), *COMPARISONS):
        setattr(Fraction, f"__{name}__", _deferring(f"__{name}__"))
    nearest = Fraction.__float__
    Fraction.__float__ = lambda self: noted_float(nearest(self))  # type: ignore[method-assign]
