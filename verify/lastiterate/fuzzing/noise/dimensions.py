"""Whether noise is meant for numbers or for vectors, and in which dimensions.

NumPy code often takes both. It is then judged on numbers, as Theorem 2 is about those, unless it
makes no noise there: a compressor such as top-k or QSGD leaves a lone number as it is.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from lastiterate.arithmetic import Rational
from lastiterate.errors import ImpureError, InputError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.noise.drawing import Site, draws
from lastiterate.model import ContinuousLaw, Law, Vector
from lastiterate.model.noise.laws.continuous import BlackBox
from lastiterate.model.space.vector import dimension_of

MAX_DIMENSION = 8
_SLOPES = [Rational(hundredths, 100) for hundredths in (137, -37, 61, -83, 19, 113, -7, 47)]


def dimensions_to_try(noise: Any, stated: int | None) -> tuple[int, ...]:
    """The dimensions in which to judge the noise, where 0 stands for plain numbers.

    An oracle that works in none is judged on numbers, so that the user sees its error.
    """
    if isinstance(noise, Law | ContinuousLaw) and not isinstance(noise, BlackBox):
        return (dimension_of(noise.mean) if stated is None else stated,)
    if stated is not None or isinstance(noise, runs.BringsObjective):
        return (stated or 0,)
    on_numbers = _is_noisy(noise, 0)
    if on_numbers or (on_numbers is False and not _is_noisy(noise, MAX_DIMENSION)):
        return (0,)
    working = [d for d in range(2, MAX_DIMENSION + 1) if _is_noisy(noise, d) is not None]
    if working:
        return tuple(working)
    return (1,) if on_numbers is None and _is_noisy(noise, 1) is not None else (0,)


def _is_noisy(noise: Any, dimension: int) -> bool | None:
    """Whether a few draws in this dimension differ from 0 by more than rounding.

    The answer is None if the noise raises an error there, or returns another dimension.
    """
    slopes = [Vector(_SLOPES[:dimension])] if dimension else [*_SLOPES[:2], 3 * _SLOPES[0]]
    for slope in slopes:
        run = runs.run_through(runs.usual_query(dimension)._replace(subgradient=slope))
        try:
            drawn = draws(noise, np.random.default_rng(0), 4, Site.first(noise, run))
        except ImpureError:
            raise
        except InputError:
            return None
        if drawn.shape[1:] != ((dimension,) if dimension else ()):
            return None
        if np.abs(drawn).max() > 1e-12:
            return True
    return False
