"""How far from the minimum the paths of a long run are likely to be, step by step.

Rounding grows with the size of a state. A path that is stopped when it crosses a fence has had only
small states, so its error is far below the bound for all paths, and it is far less often in doubt
at a kink. No bound rests on where the fences stand, as a stopped path is run again.
"""

from contextlib import suppress

import numpy as np

from lastiterate.arithmetic import Number
from lastiterate.engines.sample.confidence import Floats
from lastiterate.engines.tails import Side
from lastiterate.errors import TooLargeError
from lastiterate.model import Problem

_LONG_RUN = 2048
_CROSSING = 1e-6
"""A bound on the probability that one iterate is beyond its fence."""


def fences(problem: Problem, stepsizes: Floats, centre: Number) -> list[tuple[int, int, float]]:
    """From the second step on, ranges of steps that are counted from 0, each with a distance from
    the `centre`. There are none for a short run, or where the tails are not known."""
    found, first, steps = [], 1, len(stepsizes)
    with suppress(TooLargeError):
        if steps > _LONG_RUN and (sides := Side.both(problem, stepsizes, problem.noise)):
            while first < steps:
                stop = min(2 * first, steps)
                reach = max(_reach(side, time, centre) for side in sides for time in (first, stop))
                found.append((first, stop, reach))
                first = stop
            return found
    return []


def _reach(side: Side, steps: int, centre: Number) -> float:
    is_unlikely = side.after(steps, steps).chance <= _CROSSING
    return abs(float(side.points[is_unlikely.argmax()] - centre)) if is_unlikely.any() else np.inf
