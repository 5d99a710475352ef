"""Frozen `scipy.stats` laws, as laws of the model."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

from lastiterate.arithmetic import Estimate, Number, Rational, UndecidedError
from lastiterate.arithmetic.watch import unwatched
from lastiterate.errors import InputError, RoundedError
from lastiterate.model.noise.draws.floats import meant
from lastiterate.model.noise.draws.outcome import MAX_OUTCOMES
from lastiterate.model.noise.laws.continuous import BlackBox, ContinuousLaw
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.laws.mixture import Mixture
from lastiterate.model.noise.laws.standard import MAX_TRIALS, MEAN_AND_VARIANCE, binomial_chances

_ROUNDING = Rational(1, 10**13)
"""The relative error that is allowed for in a parameter that was computed in floats."""


class _Parts(NamedTuple):
    family: str
    shapes: tuple[Any, ...]
    loc: Any
    scale: Any


def scipy_law(frozen: Any) -> Law | ContinuousLaw:
    """An exact law for the families whose moments are known, and otherwise a black box.

    >>> from scipy import stats
    >>> scipy_law(stats.norm(0, math.sqrt(2)))
    Normal(scale="sqrt(2)")
    """
    if (parts := _parts(frozen)) is None:
        return BlackBox.because("its family has no exact moments here", frozen)
    family, shapes, loc, scale = parts
    if any(isinstance(number, Estimate) for number in (*shapes, loc, scale)):
        return BlackBox.because("one of its parameters is a float that has been rounded", frozen)
    match family, shapes:
        case "bernoulli", [chance]:
            return Law([(loc, 1 - chance), (loc + 1, chance)])
        case "binom", [trials, chance] if trials <= MAX_TRIALS:
            return Law((loc + j, p) for j, p in enumerate(binomial_chances(int(trials), chance)))
        case "randint", [low, high] if high - low <= MAX_OUTCOMES:
            return Law.uniform(loc + j for j in range(int(low), int(high)))
    if (mean := MEAN_AND_VARIANCE[family](*shapes)[0]) is None:
        return BlackBox.because("it has no mean", frozen)
    return Mixture([(loc + scale * mean, [(family, shapes, scale)], 1)]).simplest()


def exact_moments(frozen: Any) -> tuple[Number | None, Number] | None:
    """E[W], or None where there is none, and E[W²]. A parameter that has been rounded makes them
    narrow intervals. None for a law that is not in the table."""
    if (parts := _parts(frozen)) is None:
        return None
    family, shapes, loc, scale = parts
    with suppress(UndecidedError):
        mean, variance = MEAN_AND_VARIANCE[family](*shapes)
        if mean is None:
            return None, math.inf
        mean = loc + scale * mean if isinstance(mean, Estimate) or mean else loc
        return mean, math.inf if variance == math.inf else scale**2 * variance + mean**2
    return None


@unwatched
def _parts(frozen: Any) -> _Parts | None:
    """The family and parameters of a frozen scalar law whose moments we know, and otherwise
    None."""
    if (family := getattr(getattr(frozen, "dist", None), "name", None)) not in MEAN_AND_VARIANCE:
        return None
    import numpy as np
    from scipy import stats

    if type(frozen.dist) is not type(getattr(stats, family)):
        return None
    names = (frozen.dist.shapes or "").replace(",", " ").split()
    typed = dict(zip([*names, "loc", "scale"], frozen.args, strict=False), **frozen.kwds)
    if any(np.ndim(value) or value in (-math.inf, math.inf) for value in typed.values()):
        return None
    lowest, _ = frozen.dist.support(*(float(typed[name]) for name in names))
    loc, scale = typed.get("loc", 0), typed.get("scale", 1)
    if math.isnan(lowest) or not (scale > 0 and loc < math.inf):
        raise InputError(f"{family}: scipy does not allow the parameters {typed}")
    return _Parts(family, tuple(_read(typed[name]) for name in names), _read(loc), _read(scale))


def _read(parameter: Any) -> Any:
    """A parameter as an exact number, or as a narrow interval if it is a rounded float."""
    try:
        return meant(parameter)
    except RoundedError:
        value = Rational(float(parameter))
        return Estimate.between(value - abs(value) * _ROUNDING, value + abs(value) * _ROUNDING)
