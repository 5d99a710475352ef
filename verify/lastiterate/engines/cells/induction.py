"""Backward induction over cells, for any rule that takes bounds one step back.

A run forgets where it was. So after some steps back the bounds hardly depend on the state, and a
bound on the tails of that iterate stands in for all the earlier steps.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from lastiterate.arithmetic import Estimate, Evidence, Number, Rational
from lastiterate.arithmetic.work import spend
from lastiterate.engines.cells.grid import LOWER, UPPER, Grid, Move
from lastiterate.engines.stepsizes import float_stepsizes, moderate_float
from lastiterate.engines.tails import Array, Side, Tail
from lastiterate.errors import TooLargeError
from lastiterate.model import Problem
from lastiterate.progress import task

MAX_CELLS = 2**21

_ESCAPE = 1e-7
"""A bound on the probability that an iterate lies outside its window. No answer rests on it."""
_FORGOTTEN = 0.25
"""The tail bound may widen the answer by this share."""
_FIRST_RESOLUTION = 12.0
_LARGEST_REFINEMENT = 16.0
_UNDERFLOW = Rational(1, 2**600)
"""More than all that underflow can lose, as no value is above 2⁴³⁰."""
_STRETCH_COST = 3e5
_TAIL_COST = 1e6


class Stretch(NamedTuple):
    """Consecutive steps that share a grid."""

    steps: range
    """Counted from 0."""
    grid: Grid
    strides: Array
    """Each stepsize, divided by the width of a cell."""
    ceiling: float
    """A bound on the final error, from any point that these steps can reach from the window."""
    start: Number | None
    """x₁, if this is the first step, which is a stretch by itself."""

    def moves(self, at_corners: Mapping[Number, Sequence[Number]]) -> list[Move]:
        if self.start is None:
            return self.grid.moves(at_corners)
        choices = at_corners.get(self.start) or [self.grid.objective.subgradient(self.start)]
        return [Move(0, self.grid.count, subgradient) for subgradient in choices]


class CellInduction:
    """Plain SGD on a piecewise-linear objective, under one law or a class of laws. No step follows
    a value of the noise that is larger than `largest_noise`. All passes together may spend
    `budget` nanoseconds."""

    def __init__(
        self, problem: Problem, steps: int, noise: object, largest_noise: float, budget: float
    ) -> None:
        self.problem, self.steps, self.budget, self.work = problem, steps, budget, 0.0
        self.objective = f = problem.piecewise_linear
        self.stepsizes = float_stepsizes(problem, steps)
        self._sides = Side.both(problem, self.stepsizes, noise)
        if not self._sides or not f.lipschitz:
            raise TooLargeError("the run never descends, so its cells have no scale")
        for x in (*f.slopes, *(corner - problem.start for corner in f.corners)):
            moderate_float(x)
        tails, lipschitz = self._sides[0].noise, moderate_float(f.lipschitz)
        self._speed = lipschitz + abs(float(tails.mean)) + math.sqrt(tails.variance)
        self._top_speed = lipschitz + largest_noise
        pulls = (abs(slope + tails.mean) for slope in f.slopes)
        self._pull = moderate_float(min(filter(None, pulls), default=f.lipschitz))
        self._tails_at = cache(self._tails_after)
        self._stepping = 1.0
        """What the last pass spent on its steps, which is the part that finer cells multiply."""

    def charge(self, nanoseconds: float, ahead: float = 0) -> None:
        """Call this before the work is done. At least `ahead` more is sure to follow."""
        if self.work + nanoseconds + ahead > self.budget:
            raise TooLargeError(
                f"horizon: {self.steps + 1} needs more cells than {self.budget / 1e9:.2g} s allow"
            )
        spend(nanoseconds)
        self.work += nanoseconds

    def refined(
        self, at: Callable[[float], Estimate], ratio: float, power: int, is_only_way: bool
    ) -> Estimate:
        """Call `at` with higher resolutions until upper ≤ `ratio`·lower, or finer cells stop
        helping, or cost too much. Their cost grows as this `power` of the resolution. If this
        `is_only_way` to an answer, the budget is spent even where it cannot reach the ratio."""
        resolution, wanted = _FIRST_RESOLUTION, 1 - 1 / ratio
        found = at(resolution)
        while (width := _relative_width(found)) > wanted:
            # The width falls in proportion to the cells.
            factor = min(max(1.25 * width / wanted, 1.5), _LARGEST_REFINEMENT)
            affordable = ((self.budget - self.work) / self._stepping) ** (1 / power)
            if is_only_way:
                factor = min(factor, 0.7 * affordable)
            if not 1.5 <= factor <= affordable:
                break
            try:
                finer = at(resolution := resolution * factor)
            except TooLargeError:
                break
            found = Estimate.between(max(found.lower, finer.lower), min(found.upper, finer.upper))
            if _relative_width(found) > width / factor**0.3:
                break
        return found

    def run(
        self,
        resolution: float,
        step_back: Callable[[Stretch, Array], Array],
        step_cost: Callable[[Stretch], float],
    ) -> Estimate:
        """The bounds at x₁. The gentlest slope moves a state by about `resolution`
        cells. `step_back` gives the bounds before a stretch from those after it."""
        stop, grid, bounds = self.steps, None, np.empty(0)
        self._stepping = 1.0
        with task("bounding over cells", self.steps) as report:
            while stop:
                done = self.steps - stop
                length = min(8 + done // 4, stop // 4 + 1, 4096)
                steps = range(max(stop - length, stop > 1), stop)
                later, grid = grid, self._grid(steps, resolution, grid)
                strides = self.stepsizes[steps.start : stop] / float(grid.width)
                start = None if steps.start else self.problem.start
                stretch = Stretch(steps, grid, strides, self._ceiling(grid, steps), start)
                # Nothing is forgotten before a state has had the time to cross much of the window.
                ahead = min(steps.start, grid.count / resolution / 8 - done - len(steps))
                cost = step_cost(stretch)
                self.charge(
                    _STRETCH_COST + 30 * grid.count + cost * len(steps), cost * max(ahead, 0)
                )
                self._stepping += cost * len(steps)
                if later is None:
                    bounds = grid.gaps()
                else:
                    bounds = grid.taken_from(later, bounds, stretch.ceiling)
                bounds, stop = step_back(stretch, bounds), steps.start
                if stop and (found := self._forgetting(stretch, bounds)) is not None:
                    return _estimate(found)
                report(self.steps - stop)
        assert grid is not None
        return _estimate(bounds[:, grid.place(self.problem.start)])

    def _grid(self, steps: range, resolution: float, later: Grid | None) -> Grid:
        """Its width is the later one's times a power of 2."""
        sizes = self.stepsizes[steps.start : steps.stop]
        wanted = (sizes.mean() or self.stepsizes.mean()) * self._pull / resolution
        if later is None:
            exponent = math.frexp(wanted)[1] - 4
            width = int(math.ldexp(wanted, -exponent)) * Rational(2) ** exponent
        else:
            doublings = math.floor(math.log2(1.2 * wanted / float(later.width)))
            width = later.width * Rational(2) ** min(max(doublings, -20), 20)
        low, high = self._window(steps)
        jump = sizes.max() * self._top_speed
        if (float(high - low) + jump) / float(width) > MAX_CELLS:
            raise TooLargeError(f"the run needs more than the limit of {MAX_CELLS} cells at a step")
        return Grid.covering(self.objective, width, low, high)

    def _tails_after(self, steps: int) -> list[Tail]:
        self.charge(_TAIL_COST + 20 * steps * (not self.problem.has_fixed_stepsize))
        return [side.after(steps, steps) for side in self._sides]

    def _window(self, steps: range) -> tuple[Number, Number]:
        """It holds the minimum, and is likely to hold the run before and after these steps."""
        ends = [] if steps.start else [self.problem.start]
        for time in (steps.start, steps.stop):
            for side, tail in zip(self._sides, self._tails_at(time), strict=True):
                if not (is_unlikely := tail.chance <= _ESCAPE).any():
                    raise TooLargeError("the run is not known to stay near enough to the minimum")
                ends.append(side.points[min(int(is_unlikely.argmax()) + 1, len(side.points) - 1)])
        return self.objective.domain.project(min(ends)), self.objective.domain.project(max(ends))

    def _ceiling(self, grid: Grid, steps: range) -> float:
        """A step moves a state by at most η(L + σ) on average, whatever has happened."""
        f = self.objective
        ends = (f.domain.project(cell * grid.width) for cell in (grid.first, grid.stop))
        jump = self.stepsizes[steps.start : steps.stop].max() * self._top_speed
        travel = jump + self.stepsizes[steps.start :].sum() * self._speed
        ceiling = max(float(f.gap(x)) for x in ends) + float(f.lipschitz) * travel
        return 1.001 * float(min(ceiling, float(f.largest_gap)))

    def _forgetting(self, stretch: Stretch, bounds: Array) -> Array | None:
        """The bounds at x₁, from those before this stretch and the tails of that iterate. None
        while the bounds still depend too much on the state."""
        grid, time = stretch.grid, stretch.steps.start
        bordered = grid.bordered(bounds, stretch.ceiling)
        places = [
            [min(max(grid.place(x) + 1, 0), grid.count + 1) for x in side.points]
            for side in self._sides
        ]
        core = bordered[:, places[0][0] : places[1][0] + 1]
        total = (level := core.max(axis=1)).copy()
        for side, tail, outward in zip(self._sides, self._tails_at(time), places, strict=True):
            outward.append(grid.count + 1 if side.sign > 0 else 0)
            ahead = np.maximum.accumulate(bordered[:, outward[0] :: side.sign], axis=1)
            reached = np.maximum(
                ahead[:, np.abs(np.subtract(outward[1:], outward[0]))], level[:, None]
            )
            total += np.diff(reached, prepend=level[:, None]) @ tail.chance
            # Past the window the ceiling rises no faster than f can.
            inside = [not 0 < place <= grid.count for place in outward].index(True)
            beyond = tail.mean[inside - 1] if inside else math.inf
            if not grid.closed_sides()[side.sign > 0]:
                total[UPPER] += float(self.objective.lipschitz) * beyond
        total += 1e-12 * (np.abs(total) + np.abs(level))
        return total if total.sum() <= (1 + _FORGOTTEN) * core.sum(axis=0).min() else None


def _estimate(bounds: Array) -> Estimate:
    lower, upper = -Rational(float(bounds[LOWER])), Rational(float(bounds[UPPER]))
    return Estimate(max(lower - _UNDERFLOW, Rational(0)), upper + _UNDERFLOW, Evidence.ENCLOSURE)


def _relative_width(estimate: Estimate) -> float:
    return float(1 - estimate.lower / estimate.upper) if estimate.upper else 0
