"""Backward induction over cells, for any rule that takes bounds one step back.

This module chooses the grid for each stretch of steps, and decides when to stop. Most runs forget
where they were: after some steps back, the bounds hardly depend on the state. A bound on the tails
of that iterate then stands in for all the earlier steps.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from lastiterate.arithmetic import Estimate, Evidence, Number, Rational
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.work import spend
from lastiterate.engines.cells.grid import LOWER, UPPER, CellGrid, Move
from lastiterate.engines.cells.kernels import OPEN
from lastiterate.engines.cells.windows import Windows
from lastiterate.engines.pieces import SlopeGrowth, as_pieces
from lastiterate.engines.stepsizes import float_stepsizes, moderate_float, sum_from
from lastiterate.engines.tails import Array, Side, Tail
from lastiterate.errors import TooLargeError
from lastiterate.model import Problem
from lastiterate.progress import task

MAX_CELLS = 2**21

_FORGOTTEN = 0.25
"""Skipping the early steps may widen the answer by this share of its width, or of the aim."""
_FIRST_RESOLUTION = 2.0
_LARGEST_REFINEMENT = 3.0
_HIGH_RESOLUTION = 16
"""From this resolution on, a refinement that hardly helps is the last."""
_LARGEST_BOUND = 1e150
_STRETCH_COST = 4e5
_TAIL_COST = 1e6


def corner_subgradients(problem: Problem) -> dict[Number, tuple[Number, ...]]:
    """The subgradient that the problem's rule takes at each kink and each end of the domain."""
    f = as_pieces(problem.objective)
    assert f is not None
    return {x: (problem.subgradient_at(1, x),) for x in sorted((*f.kinks, *f.domain.ends))}


class GridSteps(NamedTuple):
    """Consecutive steps that share a grid."""

    steps: range
    """Their numbers, counted from 0."""
    steps_left: int
    """The number of steps from the first of these to the end of the run."""
    grid: CellGrid
    strides: Array
    """Each stepsize, divided by the width of a cell."""
    distance: float
    """A bound on the root mean square of the last iterate's distance to the minimisers, from any
    point that these steps can reach from the window."""
    ceiling: float
    """A bound on the expected final error, from the same points."""
    start: Number | None
    """x₁, if this is the first step, which is a stretch by itself."""

    def moves(self, at_corners: Mapping[Number, Sequence[Number]]) -> list[Move]:
        if self.start is None:
            return self.grid.moves(at_corners)
        choices = at_corners.get(self.start) or [self.grid.objective.subgradient(self.start)]
        return [Move(0, self.grid.count, subgradient) for subgradient in choices]


class CellInduction:
    """Plain SGD on a convex piecewise quadratic, where `noise` is one law or a class of laws.

    A step that is j steps from the end follows no value of the noise above `largest_noise(j)` in
    size. All passes together may spend `budget` estimated nanoseconds.
    """

    def __init__(
        self,
        problem: Problem,
        steps: int,
        noise: object,
        largest_noise: Callable[[int], float],
        budget: float,
    ) -> None:
        self.problem, self.steps, self.budget, self.work = problem, steps, budget, 0.0
        self.stepsizes = float_stepsizes(problem, steps)
        self._sides = Side.both(problem, self.stepsizes, noise)
        f = as_pieces(problem.objective)
        if f is None or not self._sides or not any((*f.slopes, *f.curvatures)):
            raise TooLargeError("the run is not known to be drawn toward a minimum of a convex f")
        self.objective, self._largest_noise = f, largest_noise
        for x in (*f.slopes, *(x - problem.start for x in (*f.kinks, *f.domain.ends))):
            moderate_float(x)
        # At the distance d from the minimisers, no subgradient is steeper than slope + curvature·d.
        self._slope, self._curvature = 0.0, 0.0
        if is_infinite(problem.objective.lipschitz):
            jump, curvature = SlopeGrowth.of(f)
            self._slope = moderate_float(jump + abs(f.subgradient(f.nearest_minimiser(0))))
            self._curvature = moderate_float(curvature)
        else:
            self._slope = moderate_float(problem.objective.lipschitz)
        tails = self._sides[0].noise
        self._bias, self._deviation = abs(float(tails.mean)), math.sqrt(tails.variance)
        self._gentlest_speed = self._speed_to_resolve(tails.mean)
        self._is_smooth = not is_infinite(problem.objective.smoothness)
        self._tails_at = cache(self._tails_after)
        self._windows = Windows(f, self._sides, self._tails_at)
        self._aim = 0.0
        """The wanted value of log(upper/lower)."""
        self._costs: list[tuple[range, float]] = []
        """For each stretch of the last pass, the part of its cost that grows with finer cells."""

    def _speed_to_resolve(self, mean: Number) -> float:
        """The shortest move that matters, divided by the stepsize. On a linear piece that is the
        drift, and where the drift can vanish it is the noise."""
        f = self.objective
        pieces = zip(f.curvatures, f.slopes, strict=True)
        drifts = [0 if curvature else abs(float(slope + mean)) for curvature, slope in pieces]
        speeds = filter(None, (drift or self._deviation for drift in drifts))
        return min(speeds, default=self._slope or 1.0)

    def charge(self, nanoseconds: float, ahead: float = 0) -> None:
        """Account for work that is about to be done, and is likely to be followed by `ahead`."""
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
        self._aim = wanted = math.log(ratio)
        resolution, order = _FIRST_RESOLUTION, 2.0
        found = at(resolution)
        while (width := _log_ratio(found)) > wanted:
            # The width falls as the resolution to the power `order`, which is at best 2.
            needed = (1.15 * width / wanted) ** (1 / order)
            factor = min(max(needed, 1.3), _LARGEST_REFINEMENT)
            while factor > 1.2 and not self._can_afford(resolution, factor, power):
                factor *= 0.95
            is_hopeless = width < 1 and not self._can_afford(resolution, needed / 2, power)
            if factor <= 1.2 or (is_hopeless and not is_only_way):
                break
            try:
                finer = at(resolution := resolution * factor)
            except TooLargeError:
                break
            found = Estimate.between(max(found.lower, finer.lower), min(found.upper, finer.upper))
            order = math.log(width / max(_log_ratio(found), 1e-9), factor)
            if order < 0.5 and resolution > _HIGH_RESOLUTION:
                break
            order = min(max(order, 1.5), 2)
        return found

    def _can_afford(self, resolution: float, factor: float, power: int) -> bool:
        """Whether the last pass, which had this resolution, can be made `factor` times finer."""
        cost = 0.0
        for steps, spent in self._costs:
            old, new = (self._cells_per_move(r, steps) for r in (resolution, resolution * factor))
            cost += spent * (new / old) ** power
        return self.work + 1.1 * cost <= self.budget

    def _cells_per_move(self, resolution: float, steps: range) -> float:
        """How many cells the shortest move that matters should cross, at these steps.

        If f has kinks, so has the expected error, and a step loses the width of a cell there and
        not its square. The noise that is still to come smooths them. So the steps with little of it
        get finer cells. On a smooth f only the first steps do, which are long and few.
        """
        if self._is_smooth:
            return 2 * resolution if steps.start < 64 else resolution
        largest = self.stepsizes[steps.start : steps.stop].max()
        steps_of_noise = sum_from(self.stepsizes, steps.start, 2) / largest**2 if largest else 1
        return float(resolution * max(32 * resolution / max(steps_of_noise, 8) ** (2 / 3), 1))

    def run(
        self,
        resolution: float,
        step_back: Callable[[GridSteps, Array], Array],
        step_cost: Callable[[GridSteps], float],
    ) -> Estimate:
        """One pass, which returns the bounds at x₁. The shortest move that matters crosses about
        `resolution` cells. `step_back` gives the bounds before a stretch from those after it."""
        stop, grid, bounds = self.steps, None, np.empty(0)
        self._costs = []
        with task("bounding over cells", self.steps) as report:
            while stop:
                done = self.steps - stop
                length = min(8 + done // 4, stop // 4 + 1, 4096)
                steps = range(max(stop - length, stop > 1), stop)
                later, stretch = grid, self._stretch(steps, resolution, grid)
                grid, cost = stretch.grid, step_cost(stretch)
                # Earlier steps may have coarser cells, which cost less by up to this factor.
                cells_per_move = stretch.strides.max() * self._gentlest_speed
                saving = (resolution / max(cells_per_move, resolution)) ** 2
                ahead = saving * cost * self._least_steps_to_come(stretch)
                self.charge(_STRETCH_COST + 60 * grid.count + cost * len(steps), ahead)
                self._costs.append((steps, cost * len(steps) + 60 * grid.count))
                if later is None:
                    bounds = grid.gaps()
                else:
                    bounds = grid.taken_from(later, bounds, stretch.ceiling)
                bounds, stop = step_back(stretch, bounds), steps.start
                if not (np.abs(bounds) < _LARGEST_BOUND).all():
                    raise TooLargeError("the bounds over cells grow without limit")
                if stop and (found := self._skipping_earlier_steps(stretch, bounds)) is not None:
                    return _estimate(*map(Rational, found.tolist()))
                report(self.steps - stop)
        assert grid is not None
        return _estimate(*grid.at(bounds, self.problem.start))

    def _least_steps_to_come(self, stretch: GridSteps) -> float:
        """A guess at how many more steps back must be taken. No run forgets its state before it
        has had the time to cross a good part of the window, and to reach the minimum."""
        f, steps = self.objective, stretch.steps
        low, high = stretch.grid.ends
        if not low <= f.nearest_minimiser(low) <= high:
            return steps.start
        away = max(float(abs(x - f.nearest_minimiser(x))) for x in (low, high))
        speed = self._slope + self._curvature * away + self._bias
        left_to_travel = (away and away / 2 / speed) - sum_from(self.stepsizes, steps.start)
        stepsize = self.stepsizes[steps.start // 2] or math.inf
        return float(min(max(left_to_travel / stepsize, 0), steps.start))

    def _stretch(self, steps: range, resolution: float, later: CellGrid | None) -> GridSteps:
        """Choose the grid for these steps, and bound the error from outside it. The width of its
        cells is that of the `later` grid times a power of 2."""
        f, sizes = self.objective, self.stepsizes[steps.start : steps.stop]
        left = self.steps - steps.start
        noise_jump = sizes.max() * self._largest_noise(left)
        low, high = self._windows.over(steps, noise_jump)
        move = (sizes.mean() or self.stepsizes.mean()) * self._gentlest_speed
        # Where a schedule ends in tiny steps, the spread of the run sets the scale instead.
        most_cells = 64 * resolution * (1 if self._is_smooth else 32 * resolution) * math.sqrt(left)
        most_cells = min(most_cells, MAX_CELLS / 2)
        wanted = max(move / self._cells_per_move(resolution, steps), float(high - low) / most_cells)
        if later is None:
            exponent = math.frexp(wanted)[1] - 4
            width = int(math.ldexp(wanted, -exponent)) * Rational(2) ** exponent
        else:
            doublings = math.floor(math.log2(1.3 * wanted / float(later.width)))
            width = later.width * Rational(2) ** min(max(doublings, -20), 20)
        grid = CellGrid.covering(f, width, low, high)

        # By Minkowski's inequality, a step adds at most η(slope + ‖W‖₂) to the root mean square of
        # the distance. The curvature adds nothing, as long as η·curvature ≤ 2.
        if sizes.max() * self._curvature > 1.999:
            raise TooLargeError("stepsize: f is not Lipschitz, and a step may be unstable")
        away = max(float(abs(x - f.nearest_minimiser(x))) for x in grid.ends)
        jump = noise_jump + sizes.max() * (self._slope + self._curvature * away)
        if grid.count + jump / float(width) > MAX_CELLS:
            raise TooLargeError(f"the run needs more than the limit of {MAX_CELLS} cells at a step")
        speed = self._slope + self._bias + self._deviation
        distance = 1.001 * float(away + jump + sum_from(self.stepsizes, steps.start) * speed)
        ceiling = distance * (self._slope + self._curvature * distance / 2)
        ceiling = 1.001 * min(ceiling, float(f.largest_gap))
        start = None if steps.start else self.problem.start
        return GridSteps(steps, left, grid, sizes / float(width), distance, ceiling, start)

    def _tails_after(self, steps: int) -> list[Tail]:
        self.charge(_TAIL_COST + 20 * steps * (not self.problem.has_fixed_stepsize))
        return [side.after(steps, steps) for side in self._sides]

    def _skipping_earlier_steps(self, stretch: GridSteps, bounds: Array) -> Array | None:
        """The bounds at x₁, from those before this stretch and the tails of that iterate. Returns
        None while the bounds still depend too much on the state.

        Each row is replaced by a staircase above it, which rises at the points of the tail bound.
        The staircase's mean is at most its floor plus each rise times the chance of passing it.
        """
        grid, known = stretch.grid, stretch.grid.sealed(bounds, stretch.ceiling)
        last, (kinds, _) = grid.count - 1, grid.borders()
        below = [math.floor(grid.position(x)) for x in self._sides[0].points]
        above = [math.ceil(grid.position(x)) for x in self._sides[1].points]
        below, above = ([min(max(int(i), 0), last) for i in nodes] for nodes in (below, above))
        core = known[:, below[0] : above[0] + 1]
        total = (floor := core.max(axis=1)).copy()
        size = np.abs(floor)
        tails = self._tails_at(stretch.steps.start)
        for sign, nodes, tail, kind in zip((-1, 1), (below, above), tails, kinds, strict=True):
            nodes.append(end := last if sign > 0 else 0)
            highest = np.maximum.accumulate(known[:, nodes[0] :: sign], axis=1)
            outward = np.abs(np.subtract(nodes[1:], nodes[0]))
            stairs = np.maximum(highest[:, outward], floor[:, None])
            rises = np.diff(stairs, prepend=floor[:, None]) @ tail.chance
            if kind == OPEN:
                rises[UPPER] += self._rise_of_ceiling(stretch, tail, nodes.index(end) - 1)
            total, size = total + rises, size + rises
        total += 1e-12 * size
        # The sum of the two rows is the width, which no earlier step could bring below its least.
        allowed = core.sum(axis=0).min()
        allowed += _FORGOTTEN * max(allowed, -self._aim * total[LOWER])
        return total if total.sum() <= allowed else None

    def _rise_of_ceiling(self, stretch: GridSteps, tail: Tail, point: int) -> float:
        """The ceiling's mean rise beyond the window. `point` is the tail's last point inside."""
        if point < 0:
            return math.inf
        rise = (self._slope + self._curvature * stretch.distance) * tail.mean[point]
        return float(rise + (self._curvature and self._curvature / 2 * tail.square[point]))


def _estimate(negated_lower: Number, upper: Number) -> Estimate:
    lower = max(-rigorous(negated_lower).upper, Rational(0))
    return Estimate(lower, rigorous(upper).upper, Evidence.ENCLOSURE)


def _log_ratio(estimate: Estimate) -> float:
    """log(upper/lower), and no more than 10."""
    return -math.log(max(float(estimate.lower / estimate.upper), 5e-5)) if estimate.upper else 0
