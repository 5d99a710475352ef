"""Runs the traced step on arrays of paths, a batch at a time.

A path stops when its formulas cannot say what happens next. If it has met a branch that is not yet
known, that branch is traced, and the batch starts again on the same draws. Otherwise floats could
not decide a comparison, and the path is lost: it counts as the worst value for each end of the
interval.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, repeat
from typing import Any

import numpy as np

from lastiterate.arithmetic import Rational
from lastiterate.engines.compiled.memory import aligned
from lastiterate.engines.sample.confidence import LARGEST, Floats, as_float
from lastiterate.engines.sample.draws import (
    DrawName,
    black_box_rows,
    fill_reshuffled,
    filler,
    floats_of,
    simplest_near,
    table_of,
)
from lastiterate.engines.sample.generator import LANES
from lastiterate.engines.sample.program import Program
from lastiterate.engines.sample.rounding import Trust, in_range
from lastiterate.engines.sample.substeps import TracedRun
from lastiterate.engines.sample.traced_step import (
    UntraceableError,
    map_parts,
    number_like,
    parts_of,
)
from lastiterate.engines.sample.translation import LOST_AT, TIMETABLE, VALUE, RunPrograms, Segment
from lastiterate.model import Query, Reshuffled, Vector
from lastiterate.model.fingerprint import fingerprint
from lastiterate.model.noise.draws.showing import as_plain, shown
from lastiterate.model.noise.tracing.traced_query import Part
from lastiterate.progress import task

_BATCH, _COMPILED_BATCH = 16 * LANES, 64 * LANES
_DRAWS_AT_ONCE = 2**17
"""This many draws fit in the second-level cache."""
_QUIET_STEPS = 12
_LOST_PATHS_TRACED = 4
_WORTH_COMPILING = 2**29
"""NumPy takes about as long for this many operations as the compiler does for a program."""


class _NewBranch(Exception):
    """A branch has been traced, so the programs must be made again."""


class ArraySimulation:
    """Simulates a traced run. Any of its methods may raise `UntraceableError`."""

    def __init__(self, run: TracedRun, trust: Trust) -> None:
        self.run, self._trust, self._space = run, trust, np.empty(0)
        self._schedules = {
            Part(name): np.array(list(map(as_float, numbers)))
            for name, numbers in run.schedules.items()
        }
        if not all(in_range(as_float(x)) for row in run.schedules.values() for x in row if x):
            raise UntraceableError("its numbers are past the range of floats")
        self._translate()

    @property
    def operations(self) -> int:
        """The number of operations in one step of one path."""
        return len(self.code.later.program)

    def values(self, paths: int, source: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
        """For each batch, yield the observable's value on each path and a bound on its error."""
        self._work, done, lost = paths * self.run.steps, 0, 0
        with task("sampling", paths) as report:
            while done < paths:
                # Most branches are found in the first batch, so that one is kept small.
                size = _BATCH if not self._is_long() else _COMPILED_BATCH if done else 2 * LANES
                size = min(size, paths - done)
                spare = min(16, paths // 256) + (done + size) // 4096 - lost
                values, errors = self._finished(size, int(source.integers(2**63)), spare, not done)
                lost += int(np.isinf(errors).sum())
                report(done := done + size)
                yield values, errors

    def timetable(self, first: int, count: int) -> Floats:
        """The numbers that depend only on k: a row for each of `count` steps from `first` on."""
        table = np.zeros((count, len(TIMETABLE)))
        table[:, 0] = steps = np.arange(first, first + count)
        for part, numbers in self._schedules.items():
            table[:, TIMETABLE.index(part)] = numbers.take(steps - 1, mode="clip")
        return table

    def space_for_draws(self, shape: tuple[int, ...]) -> Floats:
        if self._space.size < (size := math.prod(shape)):
            self._space = aligned(size)
        return self._space[:size].reshape(shape)

    def count_steps(self, count: int) -> None:
        """Note that steps were taken. A long job is compiled once it stops meeting new branches."""
        self._quiet_steps += count
        if self._quiet_steps >= _QUIET_STEPS and self._is_long():
            self.code.later.program.compile()

    def _is_long(self) -> bool:
        return self._work * self.operations > _WORTH_COMPILING

    def _translate(self) -> None:
        try:
            self.code, self._quiet_steps = RunPrograms(self.run, self._trust), 0
        except OverflowError as error:
            raise UntraceableError("its numbers are past the range of floats") from error

    def _finished(self, size: int, seed: int, spare: int, is_first: bool) -> tuple[Floats, Floats]:
        """Run one batch, and start it again each time that it meets a new branch."""
        while True:
            try:
                return _Batch(self, size, seed, spare).finished(is_first)
            except _NewBranch:
                self._translate()


class _Batch:
    """Paths that start together. If more than `spare` are lost, the run cannot use arrays."""

    def __init__(self, arrays: ArraySimulation, size: int, seed: int, spare: int) -> None:
        self.arrays, self.run, self.code = arrays, arrays.run, arrays.code
        self.size, self.seed, self.spare = size, seed, spare
        self.paths = aligned((-(-size // LANES), (self.code.slots[VALUE] + 2) * LANES))
        self.memory: list[Any] = [repeat(None)] * 2

    def finished(self, is_first: bool) -> tuple[Floats, Floats]:
        """Take all the steps, and return each path's value and a bound on its error."""
        code, steps = self.code, self.run.steps
        self._advance(code.first, self._drawer(code.first), 1, 1)
        k, draw = 2, self._drawer(code.later)
        while k <= steps:
            # The first few steps of a job go singly, as that is where new branches are met.
            count = min(k // 2 if is_first else steps, _DRAWS_AT_ONCE // self.size, steps + 1 - k)
            count = 1 if code.later.showing else count
            if is_first and k + count > steps:
                self._trace(code.later, 0, k, {})
            self._advance(code.later, draw, k, count)
            self.arrays.count_steps(count)
            k += count
        self._advance(code.last, self._drawer(code.last), k, 1)
        values, errors = (self._slot(code.slots[VALUE] + i) for i in range(2))
        sizes = sum(abs(self._slot(code.slots[part])) for part in code.state) + abs(values) + errors
        is_kept = (self._slot(LOST_AT) == 0) & (sizes < LARGEST / 4)
        values, errors = np.where(is_kept, values, 0), np.where(is_kept, errors, np.inf)
        # A proven error that would widen the interval is no better than a lost path.
        is_loose = ~is_kept if code.trust.error else errors > abs(values).mean() / 2**14
        self._allow_losses(int(is_loose.sum()))
        return values, errors

    def _slot(self, number: int) -> Floats:
        lanes: Floats = self.paths[:, number * LANES : (number + 1) * LANES]
        return lanes.ravel()[: self.size]

    def _advance(
        self, segment: Segment, draw: Callable[[int, int], Floats], k: int, count: int
    ) -> None:
        """Take `count` steps from step k on, and trace the branches of a few paths that stopped."""
        draws = draw(k, count)
        segment.program(self.paths, draws, self.arrays.timetable(k, count))
        if self.paths[:, LOST_AT * LANES :][:, :LANES].max() < k:
            return
        lost_at = self._slot(LOST_AT)
        for lane in np.flatnonzero(lost_at >= k)[:_LOST_PATHS_TRACED].tolist():
            when = int(lost_at[lane])
            numbers = draws[:, lane // LANES, when - k, lane % LANES].tolist()
            self._trace(segment, lane, when, dict(zip(segment.draws, numbers, strict=True)))
        self._allow_losses(int(np.count_nonzero(lost_at)))

    def _allow_losses(self, lost: int) -> None:
        if lost > self.spare:
            raise UntraceableError("floats cannot settle its comparisons")

    def _trace(self, segment: Segment, lane: int, k: int, drawn: dict[Any, float]) -> None:
        """Trace step k at the simplest exact state that the lane may be in, which is the tie if it
        is near one. Raises `_NewBranch` if that branch was not known."""
        slots, centre = self.code.slots, parts_of({"x": self.run.centre})

        def in_lane(part: Part, otherwise: Any) -> Any:
            if part not in self.code.state:
                return otherwise
            value, error = (float(self._slot(slots[part] + i)[lane]) for i in range(2))
            if not abs(value) + error < LARGEST:
                raise UntraceableError("its numbers are past the range of floats")
            offset = simplest_near(value, error or self.code.trust.error or 0)
            return number_like(otherwise, centre.get(part, 0) + offset)

        known = sum(map(len, segment.substeps))
        fields = self.run.initial if k == 1 else map_parts(self.run.second, in_lane)
        exact = {name: simplest_near(value) for name, value in drawn.items()}
        exact |= {name._replace(is_rounded=True): Rational(drawn[name]) for name in drawn}
        self.run.visit(segment.substeps, k, fields, exact)
        if sum(map(len, segment.substeps)) > known:
            raise _NewBranch

    def _drawer(self, segment: Segment) -> Callable[[int, int], Floats]:
        """A function of k and a count, which gives the draws for that many steps from step k on."""
        fillers, first = [], 0
        for key, group in groupby(
            segment.draws, lambda d: DrawName("noise") if d.source == "noise" else d
        ):
            rows = slice(first, first := first + len(list(group)))
            fillers.append((rows, self._filler(segment, key)))

        def draw(k: int, count: int) -> Floats:
            draws = self.arrays.space_for_draws((len(segment.draws), len(self.paths), count, LANES))
            for rows, fill in fillers:
                fill(k, draws[rows])
            return draws

        return draw

    def _filler(self, segment: Segment, key: DrawName) -> Callable[[int, Floats], None]:
        """A function that fills an array with one source's draws. Each source has its own
        generator, so that a new branch changes the draws of no other source."""
        source: Any = self.run.process.noise if key.source == "noise" else key.source
        if isinstance(source, Reshuffled):
            return partial(fill_reshuffled, table_of(source.values), self.seed)
        label = fingerprint(self.seed, segment is self.code.first, *key)
        rng = np.random.default_rng(int.from_bytes(label))
        if segment.showing:
            return partial(self._ask, segment.showing, rng)
        fill = filler(source, rng)
        return lambda _, out: fill(out.reshape(len(out), -1))

    def _ask(self, showing: Program, rng: np.random.Generator, k: int, out: Floats) -> None:
        """Fill `out` with the draws at step k of a black box that reads the query."""
        problem, timetable = self.run.problem, self.arrays.timetable(k, 1)
        showing(self.paths, np.empty(0), timetable)

        def listed(rows: Any) -> list[Any]:
            return (
                list(np.transpose(rows)) if isinstance(problem.start, Vector) else rows[0].tolist()
            )

        x, g = (
            np.array([self._slot(self.code.slots[p]) for p in parts_of({name: problem.start})])
            for name in ("x", "subgradient")
        )
        x += floats_of(problem.start if k == 1 else self.run.centre)[:, None]
        fixed = repeat(float(timetable[0, 1])), repeat(problem.horizon)
        objective = shown(problem.objective, as_plain)
        fields = repeat(k), listed(x), listed(g), *fixed, *self.memory, repeat(objective)
        box: Any = self.run.process.noise
        drawn = black_box_rows(box, rng, len(x), self.size, list(map(Query, *fields)))
        self.memory = [listed(drawn), listed(g)]
        out[...] = np.pad(drawn, [(0, 0), (0, -self.size % LANES)]).reshape(out.shape)
