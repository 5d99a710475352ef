"""The exact moments of common `scipy.stats` laws, which scipy itself gives only as floats."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.spelling import recorded_value
from lastiterate.errors import InputError
from lastiterate.model import ContinuousLaw, Laplace, Normal, StudentT, Uniform

_STANDARD: dict[str, Callable[..., tuple[Any, Any]]] = {
    "norm": lambda: (0, 1),
    "uniform": lambda: (Rational(1, 2), Rational(1, 12)),
    "laplace": lambda: (0, 2),
    "expon": lambda: (1, 1),
    "cauchy": lambda: (None, math.inf),
    "t": lambda df: (0 if df > 1 else None, df / (df - 2) if df > 2 else math.inf),
    "gamma": lambda a: (a, a),
    "chi2": lambda df: (df, 2 * df),
    "beta": lambda a, b: (a / (a + b), a * b / ((a + b) ** 2 * (a + b + 1))),
    "triang": lambda c: ((1 + c) / 3, (1 - c + c**2) / 18),
    "pareto": lambda b: (
        b / (b - 1) if b > 1 else None,
        b / ((b - 1) ** 2 * (b - 2)) if b > 2 else math.inf,
    ),
    "bernoulli": lambda p: (p, p * (1 - p)),
    "binom": lambda n, p: (n * p, n * p * (1 - p)),
    "poisson": lambda mu: (mu, mu),
    "skellam": lambda mu1, mu2: (mu1 - mu2, mu1 + mu2),
    "randint": lambda low, high: ((low + high - 1) / 2, ((high - low) ** 2 - 1) / 12),
}
"""The mean (None where there is none) and the variance, at loc = 0 and scale = 1."""


def exact_moments(frozen: Any) -> tuple[Number | None, Number] | None:
    """E[W] and E[W²], with each parameter read as the decimal that it prints as. None for a law
    that is not in the table."""
    if (parts := _parts(frozen)) is None:
        return None
    family, shapes, loc, scale = parts
    mean, variance = _STANDARD[family](**shapes)
    if mean is None:
        return None, math.inf
    mean = loc + scale * mean
    return mean, math.inf if variance == math.inf else scale**2 * variance + mean**2


def named_law(frozen: Any) -> ContinuousLaw | None:
    """The model's own law, which is sampled much faster, if it has this one."""
    match _parts(frozen):
        case "norm", _, 0, scale:
            return Normal(scale)
        case "laplace", _, 0, scale:
            return Laplace(scale)
        case "t", shapes, 0, scale if shapes["df"] > 1:
            return StudentT(shapes["df"], scale)
        case "uniform", _, loc, scale if 2 * loc + scale == 0:
            return Uniform(scale / 2)
    return None


def _arguments(frozen: Any) -> dict[str, Any]:
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    return dict(zip(names, frozen.args, strict=False), **frozen.kwds)


def _parts(frozen: Any) -> tuple[str, dict[str, Fraction], Fraction, Fraction] | None:
    if (family := getattr(getattr(frozen, "dist", None), "name", None)) not in _STANDARD:
        return None
    from scipy import stats

    if type(frozen.dist) is not type(getattr(stats, family)):
        return None
    typed = _arguments(frozen)
    if any(isinstance(value, float) and math.isinf(value) for value in typed.values()):
        return None
    shapes = {name: recorded_value(value, f"{family}: {name}") for name, value in typed.items()}
    if math.isnan(frozen.support()[0]):
        raise InputError(f"{family}: scipy does not allow the parameters {typed}")
    loc, scale = shapes.pop("loc", Rational(0)), shapes.pop("scale", Rational(1))
    return family, shapes, loc, scale
