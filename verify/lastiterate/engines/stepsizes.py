"""A run's stepsizes as floats, for bounds that allow for their rounding."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lastiterate.arithmetic import Number, brief
from lastiterate.arithmetic.work import spend
from lastiterate.engines.question import check_schedule_length
from lastiterate.errors import TooLargeError
from lastiterate.model import PowerLaw, Problem

_SMALLEST, _LARGEST = 1e-40, 1e40
"""Products of a few numbers in this range neither overflow nor underflow."""


def moderate_float(number: Number) -> float:
    """The nearest float. Raises `TooLargeError` for a number that is huge, or tiny but not 0."""
    try:
        size = abs(nearest := float(number))
    except OverflowError:
        size = np.inf
    if number and not _SMALLEST <= size <= _LARGEST:
        raise TooLargeError(f"the size of {brief(number)} is outside [{_SMALLEST}, {_LARGEST}]")
    return nearest


def float_stepsizes(problem: Problem, steps: int) -> NDArray[np.float64]:
    """η_1, ..., η_steps as floats, each with a relative error below 2⁻⁴⁵. A fixed step takes no
    memory, however many steps there are."""
    schedule: Any = problem.stepsize
    if problem.has_fixed_stepsize:
        return np.broadcast_to(moderate_float(schedule), steps)
    check_schedule_length(problem, steps)
    if type(schedule) is not PowerLaw or not schedule.is_exact or not steps:
        spend(5000 * steps)
        return np.array([moderate_float(problem.enclosed_stepsize_at(k + 1)) for k in range(steps)])
    for k in (1, steps):
        moderate_float(schedule(k))
    # The base has 3 roundings, and at most 32 factors of its root have 4 each.
    root = np.sqrt(np.arange(steps) + moderate_float(1 + schedule.offset))
    stepsizes = np.full(steps, moderate_float(schedule.scale))
    for _ in range(int(2 * schedule.exponent)):
        stepsizes /= root
    return stepsizes


def sum_from(stepsizes: NDArray[np.float64], first: int, power: int = 1) -> float:
    """The sum of this power of `stepsizes[first:]`, which takes no time for a fixed step."""
    if not stepsizes.strides[0]:
        return float(stepsizes[0] ** power * (len(stepsizes) - first))
    return float((stepsizes[first:] ** power).sum())
