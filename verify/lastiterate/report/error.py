"""An expected error beside bound (2), for people and for programs."""

import math
from fractions import Fraction
from typing import Any

from lastiterate.arithmetic import Estimate, Number, spell
from lastiterate.arithmetic.functions import rigorous


def error_document(
    estimate: Estimate, bound: Number | None, bound_applies: bool, seconds: float
) -> dict[str, Any]:
    """The JSON of `error` and `worst-case`. Floats are rounded outward, and the bound upward."""
    lower, upper = estimate.floats()
    return {
        "engine": estimate.engine,
        "lower": _finite(lower),
        "upper": _finite(upper),
        "exact": spell(estimate.exact) if isinstance(estimate.exact, Fraction) else None,
        "bound": None if bound is None else _finite(rigorous(bound).floats()[1]),
        "bound_applies": bound_applies,
        "seconds": seconds,
        "note": estimate.note or None,
    }


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
