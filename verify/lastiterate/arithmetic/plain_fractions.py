"""The float rule for a `Fraction` that the user has made, as in `Fraction(1, n) < 0.1`.

Python holds that to be true at n = 10, and neither side is a number of ours, so no operator of
ours is asked. The only way to a right answer is through `Fraction`'s own operators. They are
wrapped here, and behave as before except under a `Watch`.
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
    return math.isfinite(other) if isinstance(other, float) else type(other) is Fraction


def _deferring(name: str) -> Callable[..., Any]:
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
