"""A quadratic under noise that ignores the run: many paths at once, in floats."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction

import numpy as np

from lastiterate.arithmetic import Number
from lastiterate.engines.sample.confidence import LARGEST, Floats, as_float
from lastiterate.engines.sample.general import DIVERGES, row
from lastiterate.engines.sample.plans import in_range, offset, rounding
from lastiterate.errors import TooLargeError
from lastiterate.model import Law, Point, Problem, Quadratic
from lastiterate.model.box import sides_of
from lastiterate.model.vector import coordinates_of, shaped_like
from lastiterate.progress import task

_BATCH = 4096


def gap_error(problem: Problem, f: Quadratic, law: Law, steps: int) -> float | None:
    """A bound on what rounding does to the gap in a `QuadraticRun`. None unless that is far below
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


class QuadraticRun:
    """A state is a row x − x⋆, where x⋆ is the minimiser nearest to the start."""

    def __init__(self, problem: Problem, f: Quadratic) -> None:
        self.problem, self.domain = problem, f.domain
        self.best = best = f.nearest_minimiser(problem.start)
        self.slope = row(f.subgradient(best))
        identity = np.eye(len(self.slope), dtype=int).tolist()
        units = (shaped_like(best, unit) for unit in identity)
        self.hessian = np.array([row(f.subgradient(f.centre + unit)) for unit in units])
        self.ends = [
            {offset(end, c): end for end in (side.lower, side.upper)}
            for side, c in zip(sides_of(f.domain), coordinates_of(best), strict=True)
        ]

    def batches(
        self,
        paths: int,
        steps: int,
        draw: Callable[[int], Floats],
        shares: Sequence[Number] | None,
        summand: Callable[[Floats], Floats],
    ) -> Iterator[Floats]:
        """The last states or, given `shares`, Σ shares[k]·summand(X_{k+1})."""
        stepsizes = [as_float(self.problem.stepsize_at(k)) for k in range(1, steps + 1)]
        lower, upper = (np.array(list(map(pick, self.ends))) for pick in (min, max))
        with task("sampling", paths * steps) as report:
            for first in range(0, paths, _BATCH):
                x = np.tile(row(self.problem.start - self.best), (min(_BATCH, paths - first), 1))
                total = float(shares[0]) * summand(x) if shares else x
                with np.errstate(all="ignore"):
                    for k, stepsize in enumerate(stepsizes, 1):
                        direction = self.slope + x @ self.hessian + draw(len(x))
                        x = np.minimum(np.maximum(x - stepsize * direction, lower), upper)
                        total = total + float(shares[k]) * summand(x) if shares else x
                        report(first * steps + len(x) * k)
                if not (abs(total) < LARGEST).all():
                    raise TooLargeError(DIVERGES)
                yield total

    def gaps(self, states: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values: Floats = (states * (self.slope + states @ self.hessian / 2)).sum(axis=1)
        return values

    def point(self, state: Iterable[float]) -> Point:
        """A coordinate that was projected is exactly at its end."""
        sides = zip(state, coordinates_of(self.best), self.ends, strict=True)
        exact = (ends.get(y, c + Fraction(y)) for y, c, ends in sides)
        return self.domain.project(shaped_like(self.best, exact))
