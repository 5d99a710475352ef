"""Noise that ignores the run, on an objective with a `Shape`: many paths at once, in floats."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from lastiterate.arithmetic import Number, Rational
from lastiterate.engines.sample.confidence import LARGEST, Floats, as_float
from lastiterate.engines.sample.general import DIVERGES, row
from lastiterate.engines.sample.plans import BLUR, in_range, offset, rounding
from lastiterate.engines.sample.shapes import Shape, shape_of
from lastiterate.errors import TooLargeError
from lastiterate.model import Law, Point, Problem, Quadratic
from lastiterate.model.noise.continuous import BlackBox
from lastiterate.model.space.box import sides_of
from lastiterate.model.space.vector import coordinates_of, shaped_like
from lastiterate.progress import task

_BATCH = 4096


def gap_error(problem: Problem, f: Quadratic, law: Law, steps: int) -> float | None:
    """A bound on what rounding does to the gap in `Batches`. None unless that is far below
    what a sample can resolve, and each η_k·L ≤ 2, so that no step pulls two states apart."""
    stepsizes = [problem.stepsize_at(k) for k in range(1, steps + 1)]
    if max(stepsizes) * f.smoothness > 2:
        return None
    best = f.nearest_minimiser(problem.start)
    distance, slope, *kicks = (
        float(abs(row(x)).sum()) for x in (problem.start - best, f.subgradient(best), *law.values)
    )
    curvature, push = as_float(f.smoothness), slope + max(kicks)
    stride = as_float(max(stepsizes)) * push
    size = min(distance + steps * stride, as_float(f.domain.diameter)) + stride
    if not in_range(curvature, push, stride, size):
        return None
    # Each of d coordinates sums d products, none of which exceeds 2·size once times η.
    error = rounding(steps, 4 * len(f.eigenvalues) ** 3 * size) * (slope + 2 * curvature * size)
    return error if error < 1e-6 * stride * push else None


class Batches:
    """A state is a row x − x⋆, where x⋆ is the minimiser nearest to the start."""

    def __init__(self, problem: Problem, best: Point, shape: Shape) -> None:
        domain: Any = problem.objective.domain
        self.problem, self.best, self.shape, self.domain = problem, best, shape, domain
        sides = zip(sides_of(domain), *map(coordinates_of, (problem.start, best)), strict=True)
        self.marks = [
            {offset(mark, c): mark for mark in (start, side.lower, side.upper)}
            for side, start, c in sides
        ]

    @staticmethod
    def of(problem: Problem) -> Batches | None:
        """None for an objective of the user's own."""
        f = problem.objective
        shape = shape_of(f, best := f.nearest_minimiser(problem.start))
        return None if shape is None else Batches(problem, best, shape)

    def run(
        self,
        paths: int,
        steps: int,
        draw: Callable[[int], Floats],
        shares: Sequence[Number] | None,
        summand: Callable[[Floats], Floats],
    ) -> Iterator[Floats]:
        """The last states or, given `shares`, Σ shares[k]·summand(X_{k+1})."""
        stepsizes = [as_float(self.problem.stepsize_at(k)) for k in range(1, steps + 1)]
        blur = BLUR * max(stepsizes) * isinstance(self.problem.noise, BlackBox)
        lower, upper = (np.array(list(map(pick, self.marks))) for pick in (min, max))
        with task("sampling", paths * steps) as report:
            for first in range(0, paths, _BATCH):
                x = np.tile(row(self.problem.start - self.best), (min(_BATCH, paths - first), 1))
                total = float(shares[0]) * summand(x) if shares else x
                with np.errstate(all="ignore"):
                    for k, stepsize in enumerate(stepsizes, 1):
                        direction = self._subgradients(x, blur if k > 1 else 0) + draw(len(x))
                        x = np.minimum(np.maximum(x - stepsize * direction, lower), upper)
                        total = total + float(shares[k]) * summand(x) if shares else x
                        report(first * steps + len(x) * k)
                if not (abs(total) < LARGEST).all():
                    raise TooLargeError(DIVERGES)
                yield total

    def gaps(self, states: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.shape.gaps(states)

    def _subgradients(self, states: Floats, blur: float) -> Floats:
        found = self.shape.gradients(states, blur)
        if (unsure := np.isnan(found[:, 0])).any():
            if not np.isfinite(states).all():
                raise TooLargeError(DIVERGES)
            distinct, which = np.unique(states[unsure], axis=0, return_inverse=True)
            points = map(self.point, distinct.tolist())
            found[unsure] = np.array([row(self.problem.objective.subgradient(x)) for x in points])[
                which
            ]
        return found

    def point(self, state: Iterable[float]) -> Point:
        """A coordinate is exactly at its end if projected, and at its start if it never moved."""
        sides = zip(state, coordinates_of(self.best), self.marks, strict=True)
        exact = (marks.get(y, c + Rational(y)) for y, c, marks in sides)
        return self.domain.project(shaped_like(self.best, exact))
