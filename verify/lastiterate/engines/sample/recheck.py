"""Runs a path again when the lane kernel could not tell which side of a kink it was on.

The path gets the same draws. It runs in ordinary floats where those suffice, and in 256-bit floats
up to each state that they leave in doubt. A state that is still in doubt is computed exactly.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import cache, lru_cache
from typing import Any

import gmpy2
import numpy as np

from lastiterate.arithmetic import Number, Surd
from lastiterate.arithmetic.surd import bracket
from lastiterate.engines.sample.atoms import cumulative_weights
from lastiterate.engines.sample.confidence import Floats, as_float
from lastiterate.engines.sample.generator import LANES
from lastiterate.engines.sample.kernels import Noise, redraw, redraw_lanes, walk_until_unsure
from lastiterate.engines.sample.lanes import Batch
from lastiterate.engines.sample.tables import Tables, centre_of, split
from lastiterate.model import Law, Point, Process
from lastiterate.model.problem import update
from lastiterate.model.space.interval import REALS
from lastiterate.model.value import lift

_BITS = 256
_TRIAL_PATHS = 32
"""They fit in one group of lanes, and so need no threads."""
_MOST_REPAIRS = 64
"""The most distinct sequences of draws whose exact states are computed at one step."""
# What a path costs, and each of its steps in long floats and in exact numbers, in compiled steps.
_PATH, _LONG, _EXACT = 2**15, 2**11, 2**14


class Recheck:
    """Reruns the doubtful paths of one set of guarded tables, and counts the `work` that takes."""

    def __init__(self, process: Process, law: Law, tables: Tables) -> None:
        problem = process.problem
        self.problem, self.law, self.tables, self.centre = problem, law, tables, centre_of(problem)
        assert tables.guards is not None
        self.guards = tables.guards
        self.stepsizes = np.resize(self.guards.stepsizes, tables.steps)
        self.values = np.array([as_float(value) for value in law.values])
        cumulative = cumulative_weights([mass for _, mass in law.atoms])
        self.indices = Noise.finite(cumulative, range(len(law.atoms)))
        self.work = 0
        f = problem.piecewise_linear
        self.corners = [_long(x - self.centre) for x in f.corners]
        self.domain = lift(f.domain, lambda end: _long(end - self.centre))
        self.slopes = list(map(_long, process.subgradient_table(1)[::2]))
        self.pieces = np.array(self.corners, float), np.array(self.slopes, float)
        self.long_values = list(map(_long, law.values))
        self.long_stepsize = cache(lambda k: _long(problem.stepsize_at(k)))
        # Long floats have 203 more bits than those of the tables' bound, so this is generous.
        self.doubt = _long(gmpy2.mpq(tables.error) / 2 ** (_BITS // 2))
        # Most exact steps are among the first few, which many paths share.
        self.step = lru_cache(2**16)(self._step)

    def mean_work(self, source: np.random.Generator) -> int:
        """What rechecks add to a path's cost, judged on a few paths that are then thrown away."""
        batch = Batch(self.tables, _TRIAL_PATHS, source, self.repair)
        deque(batch.run(Executor()), 0)
        before = self.work
        deque(self.paths(batch), 0)
        return (self.work - before) // _TRIAL_PATHS

    def repair(self, batch: Batch, steps: int) -> None:
        """Give the lanes that are in doubt after the first few `steps` their exact states, so that
        they can go on in floats. Many paths land right on a kink then, in only a few ways."""
        if not len(lanes := np.flatnonzero(np.isnan(batch.states))):
            return
        drawn = np.empty((len(lanes), steps))
        redraw_lanes(batch.seeds.copy(), lanes, self.indices, drawn)
        rows = drawn.astype(np.int32).view(f"V{4 * steps}").ravel()
        _, examples, which = np.unique(rows, return_index=True, return_inverse=True)
        if len(examples) <= _MOST_REPAIRS:
            ends = (_PreciseRun(self, drawn[i].astype(np.intp)).exactly(steps) for i in examples)
            parts = np.array([split(x - self.centre, self.guards.unit) for x in ends])
            batch.set_states(lanes, parts[which])

    def paths(self, batch: Batch) -> Iterator[tuple[int, Floats]]:
        """Yield each lane that ended in doubt, with its whole path."""
        for lane in np.flatnonzero(np.isnan(batch.states)).tolist():
            yield lane, self.path(batch, lane)

    def path(self, batch: Batch, lane: int) -> Floats:
        """The lane's X_k − x⋆ for each k, within the tables' error."""
        steps, slopes = len(self.stepsizes), self.guards.slopes
        ends = tuple(np.add(self.tables.ends[:2], self.tables.ends[2:]).tolist())
        drawn, path = np.empty(steps), np.full(steps + 1, sum(self.tables.start))
        redraw(batch.seeds[lane // LANES], lane % LANES, self.indices, drawn)
        atoms = drawn.astype(np.intp)
        noise, run = self.values[atoms], _PreciseRun(self, atoms)
        doubtful, error = 0, float(self.doubt)
        with gmpy2.context(precision=_BITS):
            while doubtful < steps:
                known = doubtful + 1
                path[known] = float(run.after(known))
                doubtful = walk_until_unsure(
                    path, known, self.stepsizes, noise, slopes, self.pieces, ends, error
                )
        self.work += _PATH + 16 * steps + _LONG * run.done
        return path

    def _step(self, k: int, x: Point, atom: int) -> Point:
        self.work += _EXACT * (len(x.terms) if isinstance(x, Surd) else 1)
        return self.problem.step(k, x, self.law.atoms[atom][0])


class _PreciseRun:
    """One path in higher precision. `near` is x − x⋆ in long floats after `done` steps, and `x` is
    the exact state after `known` steps."""

    def __init__(self, recheck: Recheck, atoms: Any) -> None:
        self.recheck, self.atoms, self.x = recheck, atoms, recheck.problem.start
        self.near, self.done, self.known = _long(self.x - recheck.centre), 0, 0

    def after(self, steps: int) -> Any:
        """x − x⋆ in long floats, after this many steps."""
        shared, near = self.recheck, self.near
        corners, doubt, ends = shared.corners, shared.doubt, shared.problem.piecewise_linear.domain
        for k, atom in enumerate(self.atoms[self.done : steps].tolist(), self.done + 1):
            piece = bisect_left(corners, near - doubt)
            if piece < len(corners) and corners[piece] <= near + doubt:
                g = _long(shared.problem.subgradient_at(k, self.exactly(k - 1)))
            else:
                g = shared.slopes[piece]
            moved = update(REALS, near, shared.long_stepsize(k), g, shared.long_values[atom])
            if abs((near := shared.domain.project(moved)) - moved) > doubt:
                self.x, self.known = ends.lower if moved < near else ends.upper, k
        self.near, self.done = near, steps
        return near

    def exactly(self, steps: int) -> Point:
        """The exact state after this many steps."""
        for k, atom in enumerate(self.atoms[self.known : steps].tolist(), self.known + 1):
            self.x = self.recheck.step(k, self.x, atom)
        self.known = steps
        self.recheck.work += _EXACT
        return self.x


def _long(number: Number) -> Any:
    return gmpy2.mpfr(bracket(number, _BITS)[0], _BITS)
