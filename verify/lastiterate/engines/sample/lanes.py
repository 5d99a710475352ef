"""Running the lane kernel: many paths side by side, a wave at a time, on several threads."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np

from lastiterate.engines.compiled.memory import aligned
from lastiterate.engines.compiled.threads import thread_count
from lastiterate.engines.sample.confidence import Floats
from lastiterate.engines.sample.generator import LANES, seeded
from lastiterate.engines.sample.kernels import advance
from lastiterate.engines.sample.tables import Block, Tables
from lastiterate.progress import LISTENER, task

_WAVE = 256 * LANES
_STEPS_BETWEEN_REPORTS = 2048
_STEPS_FOR_A_THREAD = 2**21
_LONG_RUN, _MENDED_STEPS = 256, 20

Mender: TypeAlias = Callable[["Wave", int], None]


class Wave:
    """Paths that start together. Each lane has its own generator. In a long run, `mend` is
    called after each of the first steps, with their number."""

    def __init__(
        self, tables: Tables, size: int, source: np.random.Generator, mend: Mender | None = None
    ):
        self._mend = mend if sum(block.steps for block in tables.blocks) > _LONG_RUN else None
        self.tables, self.size, self.source = tables, size, source
        groups = -(-size // LANES)
        self.generators = seeded(source, groups)
        self.seeds: Any = self.generators.copy() if tables.is_guarded else None
        self._states = aligned((groups, LANES))
        self._states[...] = tables.start

    @property
    def states(self) -> Floats:
        return self._states.ravel()[: self.size]  # type: ignore[no-any-return]

    def run(self, pool: Executor, every_step: bool) -> Iterator[int]:
        """Yields the number of steps done: now and then, or after every one."""
        done = 0
        for block in self.tables.blocks:
            stop = done + block.steps
            while done < stop:
                if self._mend is not None and done < _MENDED_STEPS:
                    self._advance(pool, block, done, 1)
                    self._mend(self, done := done + 1)
                    yield done
                    continue
                if not (every_step or block.is_random):
                    # With no noise, a step that moves no path is followed by more of the same.
                    before = self._states.copy()
                    self._advance(pool, block, done, 1)
                    done = stop if np.array_equal(before, self._states) else done + 1
                if count := min(1 if every_step else _STEPS_BETWEEN_REPORTS, stop - done):
                    self._advance(pool, block, done, count)
                yield (done := done + count)

    def _advance(self, pool: Executor, block: Block, done: int, count: int) -> None:
        stepsizes, noise = self.tables.stepsizes_from(done, count), block.noise

        def work(rows: slice) -> None:
            states, generators = self._states[rows], self.generators[rows]
            scratch = aligned((2, LANES))
            advance(states, generators, stepsizes, block.slopes, noise, self.tables.ends, scratch)

        groups = len(self._states)
        parts = min(thread_count(), groups, self.size * count // _STEPS_FOR_A_THREAD)
        if parts < 2:
            work(slice(None))
        else:
            cuts = [groups * part // parts for part in range(parts + 1)]
            list(pool.map(work, map(slice, cuts, cuts[1:])))


def waves(
    tables: Tables,
    paths: int,
    source: np.random.Generator,
    shares: Floats,
    summand: Callable[[Floats], Floats],
    mend: Mender | None = None,
) -> Iterator[tuple[Wave, Floats]]:
    """Each finished wave, with its last states or, given `shares`, Σ shares[k]·summand(X_{k+1})."""
    steps = sum(block.steps for block in tables.blocks)
    weights = shares.tolist()
    # The pool lives for this call alone, so that a process may fork at any other time.
    # Its threads may be the first to compile, and need the listener to say so.
    threads = ThreadPoolExecutor(thread_count(), "", LISTENER.set, (LISTENER.get(),))
    with threads as pool, task("sampling", paths * steps) as report:
        for first in range(0, paths, _WAVE):
            wave = Wave(tables, min(_WAVE, paths - first), source, mend)
            total = weights[0] * summand(wave.states) if weights else wave.states
            for done in wave.run(pool, every_step=bool(weights)):
                if weights and weights[done]:
                    total += weights[done] * summand(wave.states)
                report(first * steps + wave.size * done)
            yield wave, total
