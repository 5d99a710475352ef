"""Ceilings that the gap seldom exceeds, from the bound on the tails of the iterate.

An upper confidence bound needs a bounded variable. So the sampler cuts the gap at a ceiling, and
adds back a proven bound on the mean of what was cut off.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.engines.pieces import SlopeGrowth
from lastiterate.engines.question import Question
from lastiterate.engines.stepsizes import float_stepsizes, moderate_float
from lastiterate.engines.tails import Array, Side
from lastiterate.errors import TooLargeError
from lastiterate.model import PiecewiseLinear

_PRICES = 2.0 ** -np.arange(36)
_SHORT_RUN = 32
"""In a run this short, the tail bound adds little to the bound from the second moment."""


def gap_ceilings(question: Question) -> list[tuple[float, float]]:
    """Pairs (B, e) with E(Y − B)₊ ≤ e, where Y is the gap that the question asks for. The list is
    empty if no tail bound applies."""
    problem = question.problem
    is_needless = question.steps <= _SHORT_RUN and not is_infinite(problem.objective.lipschitz)
    if question.of.function != problem.objective.gap or is_needless:
        return []
    with suppress(TooLargeError):
        if sides := Side.both(problem, float_stepsizes(problem, question.steps), problem.noise):
            return _ceilings(question, sides)
    return []


def _ceilings(question: Question, sides: list[Side]) -> list[tuple[float, float]]:
    """As f is convex, averaging one pair for each iterate gives a pair for the averaged iterate.
    For each price p, every group of iterates takes the pair with the least pB + e."""
    f, pairs = question.problem.objective, np.zeros((2, len(_PRICES)))
    heights = [
        np.array([rigorous(f.gap(f.domain.project(x))).floats()[1] for x in side.points])
        for side in sides
    ]
    levels = np.unique(heights)
    for times, share in _iterates(question):
        # Each side takes the best of its own heights that is not above the common one.
        excess: Any = sum(
            np.where(own <= levels[:, None], _excess(side, *times), np.inf).min(axis=1)
            for own, side in zip(heights, sides, strict=True)
        )
        best = (_PRICES[:, None] * levels + excess).argmin(axis=1)
        pairs += 1.001 * share * np.array([levels[best], excess[best]])
    return [(height, e) for height, e in pairs.T.tolist() if math.isfinite(height + e)]


def _excess(side: Side, first: int, last: int) -> Array:
    """For each of the side's points x, a bound on E(gap − gap(x))₊ on that side, which holds for
    every iterate after `first` to `last` steps."""
    f = side.problem.objective
    steepest = f.lipschitz
    if isinstance(f, PiecewiseLinear):
        steepest = max(side.sign * f.slopes[-1 if side.sign > 0 else 0], 0)
    if not steepest:
        return np.zeros(len(side.points))
    tail = side.after(first, last)
    if not is_infinite(steepest):
        return moderate_float(steepest) * tail.mean
    jump, curvature = SlopeGrowth.of(f)
    slopes = np.array(
        [moderate_float(jump + abs(f.subgradient(f.domain.project(x)))) for x in side.points]
    )
    with np.errstate(invalid="ignore"):
        excess = slopes * tail.mean + moderate_float(curvature) / 2 * tail.square
    return np.where(np.isnan(excess), np.inf, excess)


def _iterates(question: Question) -> Iterator[tuple[tuple[int, int], float]]:
    """Split the iterates that matter into groups. For each group, yield its least and its largest
    number of steps, and an upper bound on its weight."""
    if (shares := question.average or question.mixture) is None:
        yield (question.steps, question.steps), 1.0
        return
    first = 0
    while first < len(shares):
        stop = min(first + first // 2 + 1, len(shares))
        if any(group := shares[first:stop]):
            yield (first, stop - 1), math.fsum(map(float, group)) + 1e-100
        first = stop
