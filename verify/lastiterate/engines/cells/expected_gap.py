"""Bounds on E[f(X_n) − f⋆] under one law, with cells as fine as the wanted width needs."""

import numpy as np

from lastiterate.arithmetic import Estimate, Rational
from lastiterate.engines.cells.bins import BinnedLaw
from lastiterate.engines.cells.grid import LOWER, UPPER
from lastiterate.engines.cells.induction import CellInduction, GridSteps, corner_subgradients
from lastiterate.engines.cells.kernels import steps_back
from lastiterate.engines.pieces import slopes_at_kinks
from lastiterate.engines.stepsizes import moderate_float
from lastiterate.engines.tails import Array
from lastiterate.model import Law, Problem


class ExpectedGap:
    """Plain SGD on a convex piecewise quadratic, with a subgradient rule that ignores k. All
    passes together may spend `budget` estimated nanoseconds."""

    def __init__(self, problem: Problem, steps: int, budget: float) -> None:
        self.problem, self._at_corners = problem, corner_subgradients(problem)
        self.induction = CellInduction(
            problem, steps, problem.noise, lambda left: self._law(left).largest, budget
        )
        f = self.induction.objective
        # At a sharp minimum a finite law gives the error large jumps, which chords do not follow.
        is_sharp = any(left < 0 < right for left, right in slopes_at_kinks(f))
        self._by_chords = not (is_sharp and isinstance(problem.noise, Law))
        self._binned: set[tuple[int, float]] = set()
        """The ways of binning the law that have been paid for."""

    def narrowed(self, ratio: float) -> Estimate:
        """Refine the cells until upper ≤ `ratio`·lower, if that can be afforded."""
        # Finer cells also need more bins of a continuous law.
        power = 1 if isinstance(self.problem.noise, Law) else 2
        return self.induction.refined(self.at, ratio, power, is_only_way=False)

    def at(self, resolution: float) -> Estimate:
        """The bounds from one pass, as in `CellInduction.run`."""
        self._left_out = 0.0
        found = self.induction.run(resolution, self._step_back, self._step_cost)
        upper = min(found.upper + Rational(self._left_out), self.problem.objective.largest_gap)
        return Estimate.between(found.lower, upper)

    def _law(self, steps_left: int) -> BinnedLaw:
        """The bins for a step that has so many steps from it to the end. Each such step is charged
        for the tails that they leave out, at a ceiling that also grows with that number."""
        return BinnedLaw(self.problem.noise, 1e-4 / (steps_left + 8) ** 2.5)

    def _step_cost(self, stretch: GridSteps) -> float:
        """In nanoseconds. A window that outgrows the processor's cache costs more for each node."""
        law, nodes, f = self._law(stretch.steps_left), stretch.grid.count, stretch.grid.objective
        atoms, crossed = law.count(_widest_bin(stretch)), stretch.strides.max() * law.largest
        terms = min(2 * atoms, 2 * crossed + 2)
        passes = (1.5 if nodes < 2**14 else 3 if nodes < 2**18 else 8) + 0.5 * any(f.curvatures)
        moves = 2 * len(self._at_corners) + 1
        rows = 2 if self._by_chords and isinstance(law.law, Law) else 1
        return float(rows * (nodes * (passes + 0.07 * terms) + moves * (15 * atoms + 400)))

    def _step_back(self, stretch: GridSteps, bounds: Array) -> Array:
        grid, law = stretch.grid, self._law(stretch.steps_left)
        if (size := (law.count(_widest_bin(stretch)), law.largest)) not in self._binned:
            self.induction.charge(3000 * size[0])
            self._binned.add(size)
        moves, atoms = stretch.moves(self._at_corners), law.atoms(_widest_bin(stretch))
        extents = np.array([(move.first, move.stop) for move in moves])
        lines = [(move.subgradient, move.curvature * grid.width) for move in moves]
        tables = extents, np.array([list(map(moderate_float, line)) for line in lines])
        for row, outside in ((LOWER, 0.0), (UPPER, stretch.ceiling)):
            ends = (*grid.borders(), outside)
            steps_back(bounds[row], ends, stretch.strides, tables, atoms, self._by_chords)
        self._left_out += len(stretch.steps) * law.left_out * stretch.ceiling
        return bounds


def _widest_bin(stretch: GridSteps) -> float:
    """A width that none of these steps stretches over more than half a cell."""
    return 0.49 / max(float(stretch.strides.max()), 1e-30)
