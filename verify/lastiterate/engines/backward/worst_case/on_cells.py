"""The worst case over cells of states, for schedules under which the exact states are too many.

The upper bound lets the adversary pick the law, and also shift the state within its cell. The lower
bound is the error of an oracle with one law for each cell, if that shift always works against it.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from lastiterate.arithmetic import Estimate, Number, Rational
from lastiterate.engines.backward.induction import Array
from lastiterate.engines.backward.worst_case.simplex import SILENT, Variance, solve
from lastiterate.engines.backward.worst_case.strategy import law_from_code
from lastiterate.engines.cells.grid import LOWER, UPPER, CellGrid, Move
from lastiterate.engines.cells.induction import CellInduction, GridSteps, corner_subgradients
from lastiterate.engines.cells.kernels import margin_for, padded_table, shifted_bounds
from lastiterate.engines.stepsizes import moderate_float
from lastiterate.errors import TooLargeError
from lastiterate.model import Interval, Problem
from lastiterate.model.noise.laws.noise_limits import NoiseLimits
from lastiterate.model.oracles.tabulated import Subgradients, Tabulated

TARGET_RATIO = 1.03

_BUDGET = 2e10
_MAX_LANDINGS = 2**25
_NEGLIGIBLE_GAIN = 1e-6
"""The oracle is silent where noise would add less than this share, which keeps its table short."""


class _Play(NamedTuple):
    """The laws of one step: the cells at which the law changes, and the codes of the laws."""

    width: Fraction
    edges: list[int]
    codes: Array


class CellGame:
    """The adversary's game over cells. `solve` bounds its value, and sets `oracle` to one whose
    error is at least the lower bound."""

    oracle: Tabulated
    window: Interval

    def __init__(
        self,
        problem: Problem,
        limits: NoiseLimits,
        grid: dict[Number, tuple[Number, ...]] | None,
        budget: float = _BUDGET,
    ) -> None:
        if grid is None and callable(problem.subgradient):
            raise TooLargeError("subgradient: bounds over cells need a rule that is not a function")
        self.problem, self.limits, self._chooses = problem, limits, grid is not None
        self._offered = grid or corner_subgradients(problem)
        # A cell cannot tell whether a state is on a corner, so the oracle keeps to one choice.
        least = problem.objective.subgradient
        self._played = {
            x: (min(gs, key=lambda g: abs(g - least(x))),) for x, gs in self._offered.items()
        }
        self._variance = Variance.of(limits.lattice_variance)
        self._places: dict[int, list[tuple[float, float]]] = {}
        self._values = np.arange(limits.reach, -limits.reach - 1, -1) * moderate_float(
            limits.spacing
        )
        steps, largest = problem.horizon - 1, float(self._values[0])
        self.induction = CellInduction(problem, steps, limits, lambda _: largest, budget)

    def solve(self) -> Estimate:
        self._best: tuple[Number, dict[int, _Play]] = Rational(-1), {}
        found = self.induction.refined(self._at, TARGET_RATIO, 1, is_only_way=True)
        self.oracle = self._tabulated(self._best[1])
        return found

    def _at(self, resolution: float) -> Estimate:
        self._plays: dict[int, _Play] = {}
        # The simplex method allows for its own rounding, and so does `padded_table`.
        found = self.induction.run(resolution, self._step_back, self._step_cost)
        if found.lower > self._best[0]:
            self._best = found.lower, self._plays
        return found

    def _step_cost(self, stretch: GridSteps) -> float:
        landings = stretch.grid.count * (2 * self.limits.reach + 1)
        if landings > _MAX_LANDINGS:
            raise TooLargeError(
                f"bound: {stretch.grid.count} cells times {2 * self.limits.reach + 1} values of "
                f"the noise are past the limit of {_MAX_LANDINGS}; lower it, or widen the spacing"
            )
        return 2e5 + 80 * stretch.grid.count + 14 * landings

    def _step_back(self, stretch: GridSteps, bounds: Array) -> Array:
        grid = stretch.grid
        if stretch.steps.stop == self.induction.steps:
            self.window = Interval.unchecked(*map(grid.objective.domain.project, grid.ends))
        offered, played = stretch.moves(self._offered), stretch.moves(self._played)
        for step, stride in zip(stretch.steps[::-1], stretch.strides[::-1], strict=True):
            later = grid.sealed(bounds, stretch.ceiling, int(stride * self._values[0]) + 2)
            bounds = np.zeros_like(bounds)
            # The simplex method takes only values ≥ 0, and an upper bound may always be raised.
            for move, rows in self._landings(np.maximum(later[UPPER], 0), stride, offered):
                found = bounds[UPPER, move.first : move.stop]
                np.maximum(found, self._best_laws(rows)[0], out=found)
            least = np.full((grid.count, len(self._values)), np.inf)
            for move, rows in self._landings(later[LOWER], stride, played):
                np.minimum(least[move.first : move.stop], -rows, out=least[move.first : move.stop])
            bounds[LOWER] = -self._play(step, grid, least)
        return bounds

    def _landings(
        self, later: Array, stride: float, moves: Sequence[Move]
    ) -> Iterator[tuple[Move, Array]]:
        """For each move, a row for each of its nodes: the bound after each value of the noise."""
        steepest = max(abs(moderate_float(move.subgradient)) for move in moves)
        margin = margin_for(stride, steepest, self._values[0])
        table = padded_table(later, margin)
        for move in moves:
            shifts = -stride * (float(move.subgradient) + self._values)
            yield move, shifted_bounds(table, margin + move.first, move.stop - move.first, shifts)

    def _best_laws(self, rows: Array) -> tuple[Array, Array]:
        """For each row, a proven bound on its mean under every law, and the code of the best."""
        count, reach = len(rows), self.limits.reach
        centres = np.arange(reach, rows.size, rows.shape[1], dtype=np.int32)
        first_moves = np.arange(count + 1, dtype=np.int32)
        bounds, _, codes = solve(rows.ravel(), centres, first_moves, reach, self._variance)
        return bounds, codes

    def _play(self, step: int, grid: CellGrid, rows: Array) -> Array:
        """Choose a law for each cell at this step, from the `rows` of lower bounds at its nodes.
        Returns each node's lower bound, which must hold under the laws of both its cells."""
        middles = np.maximum(rows[:-1] + rows[1:], 0)
        best, codes = self._best_laws(middles)
        codes[best <= middles[:, self.limits.reach] * (1 + _NEGLIGIBLE_GAIN)] = SILENT
        changes = np.flatnonzero(np.diff(codes)) + 1
        used = codes[np.append(0, changes)]
        self._plays[step] = _Play(grid.width, [grid.first + i for i in changes.tolist()], used)
        distinct, which = np.unique(used, return_inverse=True)
        atoms = np.array([self._atoms(code) for code in distinct.tolist()])
        atoms = np.repeat(atoms[which], np.diff(changes, prepend=0, append=len(codes)), axis=0)
        places, chances = atoms[..., 0].astype(np.int64), atoms[..., 1]
        left, right = (
            (np.take_along_axis(ends, places, axis=1) * chances).sum(axis=1)
            for ends in (rows[:-1], rows[1:])
        )
        least: Array = np.minimum(np.append(left, np.inf), np.append(np.inf, right))
        return least

    def _atoms(self, code: int) -> list[tuple[float, float]]:
        """The law's three atoms, each as its place in a row and its probability."""
        if code not in self._places:
            law = law_from_code(code, self.limits)
            reach, spacing = self.limits.reach, self.limits.spacing
            atoms = [(float(reach - w / spacing), float(chance)) for w, chance in law.atoms]
            self._places[code] = atoms + [(0, 0)] * (3 - len(atoms))
        return self._places[code]

    def _tabulated(self, plays: dict[int, _Play]) -> Tabulated:
        """The oracle that makes these plays. It is silent at the early steps that were skipped."""
        unit = min(play.width for play in plays.values())
        index_of = {SILENT: 0}
        steps: list[tuple[list[int], list[int]]] = [([], [0])] * self.induction.steps
        for step, (width, edges, codes) in plays.items():
            parts = int(width / unit)
            choices = [index_of.setdefault(code, len(index_of)) for code in codes.tolist()]
            steps[step] = [edge * parts for edge in edges], choices
        laws = [law_from_code(code, self.limits) for code in index_of]
        row = [g for (g,) in self._played.values()]
        subgradients = Subgradients(self._played, [row] * len(steps)) if self._chooses else None
        return Tabulated(laws, unit, steps, subgradients)
