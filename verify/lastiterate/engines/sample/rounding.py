"""Bounds on the rounding error of a run in floats: proven where possible, and otherwise assumed."""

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
    """A bound on a state's error after this many steps, if no number exceeds `size` and no step
    magnifies an error. It also covers an average of the states."""
    return float((steps + 16) * ROUNDING * size)


def in_range(*sizes: float) -> bool:
    return all(SIZES[0] <= size <= SIZES[1] for size in sizes)


class Trust(NamedTuple):
    """What a run on arrays takes for granted about its rounding errors. By default, nothing."""

    error: float | None = None
    """A bound on the error in x. No error is then tracked, and a possible tie counts as a tie."""
    tie: float | None = None
    """A possible tie counts as a tie if the tracked error is well below this."""


def assumed_error(problem: Problem, steps: int, largest_step: float) -> float:
    """An allowance for a state's error. It is no proof, as continuous noise can go anywhere."""
    f, start, noise = problem.objective, problem.start, problem.noise
    size = _size(start - f.nearest_minimiser(start)) + _stride(problem, largest_step)
    if isinstance(noise, NAMED_LAWS):
        return rounding(steps, size + largest_step * as_float(noise.scale))
    return rounding(steps, size) + assumed_tie(problem, largest_step)


def assumed_tie(problem: Problem, largest_step: float) -> float:
    """The distance within which a state counts as on a kink, for noise that may have atoms."""
    return _BLUR * (_stride(problem, largest_step) or largest_step)


def _stride(problem: Problem, stepsize: float) -> float:
    """About how far the subgradient alone moves a state in one step."""
    if is_infinite(lipschitz := problem.objective.lipschitz):
        return stepsize * _size(problem.subgradient_at(1, problem.start))
    return stepsize * as_float(lipschitz)


def error_on_stable_quadratic(question: Question, stepsizes: Sequence[Number]) -> float | None:
    """A proven bound on a state's error, for SGD on a quadratic with one finite law. Returns None
    unless each η_k·L ≤ 2, so that no step pulls two states apart, and the bound is far below what a
    sample can resolve."""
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
    """Raise `TooLargeError` if the continuous noise is so faint that rounding could lose it.

    A state might then stay exactly on a kink, or on a jump of the observable, where the true state
    never is. That is harmless only for the gap of a run that meets no kink.
    """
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
