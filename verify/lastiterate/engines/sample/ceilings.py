"""Heights that the gap seldom exceeds, from the tails of the iterate."""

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
"""So few steps cannot take a run much further than its second moment already says."""


def gap_ceilings(question: Question) -> list[tuple[float, float]]:
    """Pairs (B, e) with E(Y − B)₊ ≤ e, where Y is the gap that the question asks for. There are
    none where no tail is established."""
    problem = question.problem
    is_needless = question.steps <= _SHORT_RUN and not is_infinite(problem.objective.lipschitz)
    if question.of.function != problem.objective.gap or is_needless:
        return []
    with suppress(TooLargeError):
        if sides := Side.both(problem, float_stepsizes(problem, question.steps), problem.noise):
            return _ceilings(question, sides)
    return []


def _ceilings(question: Question, sides: list[Side]) -> list[tuple[float, float]]:
    """As f is convex, an average of pairs for its iterates is a pair for an average. At each price
    of height, every group of iterates takes the pair that costs it least."""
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
    """For each of the side's points, a bound on what the iterates beyond it add to its gap."""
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
    """The least and the most steps before each group of iterates, and at least its share."""
    if (shares := question.average or question.mixture) is None:
        yield (question.steps, question.steps), 1.0
        return
    first = 0
    while first < len(shares):
        stop = min(first + first // 2 + 1, len(shares))
        if any(group := shares[first:stop]):
            yield (first, stop - 1), math.fsum(map(float, group)) + 1e-100
        first = stop
