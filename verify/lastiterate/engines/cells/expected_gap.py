"""Bounds on E[f(X_n) − f⋆] under one law, with cells as fine as the wanted width needs."""

import numpy as np

from lastiterate.arithmetic import Estimate, Rational
from lastiterate.engines.cells.bins import BinnedLaw
from lastiterate.engines.cells.grid import LOWER, UPPER
from lastiterate.engines.cells.induction import CellInduction, Stretch
from lastiterate.engines.cells.kernels import steps_back
from lastiterate.engines.forward.enclosure import relative_error
from lastiterate.engines.tails import Array
from lastiterate.model import Law, Problem


class ExpectedGap:
    """Plain SGD on a piecewise-linear objective, with a subgradient rule that ignores k."""

    def __init__(self, problem: Problem, steps: int, budget: float) -> None:
        self.problem, self.law = problem, BinnedLaw(problem.noise)
        self.induction = CellInduction(problem, steps, problem.noise, self.law.largest, budget)
        corners = problem.piecewise_linear.corners
        self._at_corners = {x: [problem.subgradient_at(1, x)] for x in corners}

    def narrowed(self, ratio: float) -> Estimate:
        """The aim is upper ≤ `ratio`·lower."""
        # Finer cells also need more bins of a continuous law.
        power = 1 if isinstance(self.problem.noise, Law) else 2
        return self.induction.refined(self.at, ratio, power, is_only_way=False)

    def at(self, resolution: float) -> Estimate:
        self._roundings, self._left_out = 0, 0.0
        found = self.induction.run(resolution, self._step_back, self._step_cost)
        error = relative_error(self._roundings)
        lower, upper = found.lower * (1 - error), found.upper * (1 + error)
        upper += Rational(self._left_out)
        return Estimate.between(lower, min(upper, self.problem.objective.largest_gap))

    def _step_cost(self, stretch: Stretch) -> float:
        """In nanoseconds. A window that outgrows the processor's cache costs more for each cell."""
        cells, bins = stretch.grid.count, self.law.count(_widest_bin(stretch))
        passes = cells * (1.5 if cells < 2**15 else 4 if cells < 2**18 else 10)
        return (0.1 * cells + 30 * len(self._at_corners) + 10) * bins + passes + 200

    def _step_back(self, stretch: Stretch, bounds: Array) -> Array:
        self.induction.charge(3000 * self.law.count(_widest_bin(stretch)))
        moves, bins = stretch.moves(self._at_corners), self.law.bins(_widest_bin(stretch))
        extents = np.array([move[:2] for move in moves])
        gradients = np.array([self.law.gradients(move.subgradient, bins) for move in moves])
        closed, noise = stretch.grid.closed_sides(), (gradients, bins.radius, bins.chances)
        for row, outside in ((LOWER, 0.0), (UPPER, stretch.ceiling)):
            steps_back(bounds[row], outside, closed, stretch.strides, extents, *noise)
        self._roundings += len(stretch.steps) * (len(bins.chances) + 4)
        self._left_out += len(stretch.steps) * self.law.left_out * stretch.ceiling
        return bounds


def _widest_bin(stretch: Stretch) -> float:
    """No step stretches it over more than a cell."""
    return 1 / max(float(stretch.strides.max()), 1e-30)
