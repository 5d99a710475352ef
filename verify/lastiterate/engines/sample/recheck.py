"""Paths of a guarded plan that came within rounding error of a kink."""

from functools import lru_cache

import numpy as np

from lastiterate.engines.sample.atoms import cumulative_weights
from lastiterate.engines.sample.confidence import Floats, as_float
from lastiterate.engines.sample.generator import LANES
from lastiterate.engines.sample.kernels import Noise, redraw, walk_until_unsure
from lastiterate.engines.sample.lanes import Wave
from lastiterate.engines.sample.plans import Plan, centre_of
from lastiterate.model import Law, Point, Problem


class Recheck:
    """Runs such a path again on the same draws, with exact numbers up to each doubtful state."""

    def __init__(self, problem: Problem, law: Law, plan: Plan) -> None:
        self.problem, self.law, self.plan, self.centre = problem, law, plan, centre_of(problem)
        self.stepsizes = plan.stepsizes_from(0, sum(stage.steps for stage in plan.stages))
        self.values = np.array([as_float(value) for value in law.values])
        cumulative = cumulative_weights([mass for _, mass in law.atoms])
        self.indices = Noise.finite(cumulative, range(len(law.atoms)))
        # Most doubts come in the first few steps, which many paths share.
        self.step = lru_cache(2**16)(self._step)

    def path(self, wave: Wave, lane: int) -> Floats:
        """X_k − x⋆ for each k, within the plan's error."""
        steps, slopes = len(self.stepsizes), self.plan.stages[-1].slopes
        drawn, path = np.empty(steps), np.full(steps + 1, self.plan.start)
        redraw(wave.seeds[lane // LANES], lane % LANES, self.indices, drawn)
        atoms = drawn.astype(np.intp)
        noise = self.values[atoms]
        x, known, doubtful = self.problem.start, 0, 0
        while doubtful < steps:
            for k in range(known + 1, doubtful + 2):
                x, path[k] = self.step(k, x, int(atoms[k - 1]))
            known = doubtful + 1
            doubtful = walk_until_unsure(path, known, self.stepsizes, noise, slopes, self.plan.ends)
        return path

    def _step(self, k: int, x: Point, atom: int) -> tuple[Point, float]:
        following = self.problem.step(k, x, self.law.atoms[atom][0])
        return following, as_float(following - self.centre)
