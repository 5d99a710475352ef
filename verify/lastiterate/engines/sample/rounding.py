"""What rounding does to a run in floats, where that is known beforehand or has to be assumed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lastiterate.arithmetic import Number, brief, sqrt
from lastiterate.arithmetic.number import is_infinite
from lastiterate.engines.question import Question
from lastiterate.engines.sample.confidence import as_float
from lastiterate.engines.sample.draws import NAMED_LAWS, floats_of
from lastiterate.engines.sample.kernels import ROUNDING
from lastiterate.errors import TooLargeError
from lastiterate.model import Law, PiecewiseLinear, Point, Problem, Quadratic, squared_norm

SIZES = (1e-100, 1e100)
"""Products of a few numbers in this range neither overflow nor underflow."""
_BLUR = 2.0**-30
_RESOLUTION = 2.0**-32


def rounding(steps: int, size: float) -> float:
    """A state's error where no number exceeds `size`, with room for an average and its gap."""
    return float((steps + 16) * ROUNDING * size)


def in_range(*sizes: float) -> bool:
    return all(SIZES[0] <= size <= SIZES[1] for size in sizes)


class Trust(NamedTuple):
    """What is taken for granted of a run on arrays. By default, nothing is."""

    error: float | None = None
    """That x is this near the truth. No error is then tracked, and what may be a tie is one."""
    tie: float | None = None
    """That what may be a tie is one, if the tracked error is well below this."""


def assumed_error(problem: Problem, steps: int, largest_step: float) -> float:
    """An allowance, and no proof: continuous noise can take a run anywhere."""
    f, start, noise = problem.objective, problem.start, problem.noise
    size = _size(start - f.nearest_minimiser(start)) + _stride(problem, largest_step)
    if isinstance(noise, NAMED_LAWS):
        return rounding(steps, size + largest_step * as_float(noise.scale))
    return rounding(steps, size) + assumed_tie(problem, largest_step)


def assumed_tie(problem: Problem, largest_step: float) -> float:
    """Noise with atoms may land on a kink but for rounding, which should stay below this."""
    return _BLUR * (_stride(problem, largest_step) or largest_step)


def _stride(problem: Problem, stepsize: float) -> float:
    if is_infinite(lipschitz := problem.objective.lipschitz):
        return stepsize * _size(problem.subgradient_at(1, problem.start))
    return stepsize * as_float(lipschitz)


def error_on_stable_quadratic(question: Question, stepsizes: Sequence[Number]) -> float | None:
    """A proven bound for SGD with one finite law. None unless it is far below what a sample can
    resolve, and each η_k·L ≤ 2, so that no step pulls two states apart."""
    problem, f, law = question.problem, question.problem.objective, question.problem.noise
    if not (isinstance(f, Quadratic) and isinstance(law, Law) and question.of.function == f.gap):
        return None
    if problem.method is not None or max(stepsizes) * f.smoothness > 2:
        return None
    best = f.nearest_minimiser(problem.start)
    stride = as_float(max(stepsizes)) * (_size(f.subgradient(best)) + max(map(_size, law.values)))
    travel = min(_size(problem.start - best) + question.steps * stride, as_float(f.domain.diameter))
    # Each of d coordinates sums d products, none of which exceeds twice the size of a state.
    error = rounding(question.steps, 4 * len(f.eigenvalues) ** 3 * (travel + stride))
    return error if in_range(stride, travel + stride) and error < 1e-6 * stride else None


def refuse_swallowed_noise(question: Question, scale: Number, stepsizes: np.ndarray) -> None:
    """Noise that rounding swallows would leave a state exactly on a kink, or on a jump of the
    function, where the true state never is. Only the gap away from every kink forgives that."""
    problem, f = question.problem, question.problem.objective
    is_gap, largest = question.of.function == f.gap, float(stepsizes.max())
    if not largest or (is_gap and not is_infinite(f.smoothness)):
        return
    slope = as_float(sqrt(squared_norm(problem.subgradient_at(1, problem.start))))
    if isinstance(f, PiecewiseLinear) and problem.method is None:
        slope = as_float(f.lipschitz)
        reach = 2 * question.steps * largest * slope
        if is_gap and all(as_float(abs(x - problem.start)) > reach for x in f.corners):
            return
    size = as_float(sqrt(f.squared_distance(problem.start))) + largest * slope
    # Small steps after the last of the largest cannot change what that one did.
    early = stepsizes[: len(stepsizes) - int(stepsizes[::-1].argmax())]
    if early[early > 0].min() * as_float(scale) < _RESOLUTION * size:
        raise TooLargeError(
            f"scale: {brief(scale)} times the stepsize is below 2⁻³² of the size of a state, "
            f"{size:.3g}, so floats would lose the noise; give it as a finite law, for plain SGD"
        )


def _size(x: Point) -> float:
    return float(abs(floats_of(x)).sum())
