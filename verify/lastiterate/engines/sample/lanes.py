"""Runs the lane kernel. A lane holds one path, and a batch of lanes is shared among threads."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lastiterate.engines.compiled.memory import aligned
from lastiterate.engines.compiled.threads import thread_count
from lastiterate.engines.sample.confidence import Floats
from lastiterate.engines.sample.generator import LANES, seeded
from lastiterate.engines.sample.kernels import HIGH, LOW, TOTAL, advance
from lastiterate.engines.sample.tables import Block, Tables
from lastiterate.progress import LISTENER, task

_BATCH = 256 * LANES
_STEPS_BETWEEN_REPORTS = 2048
_STEPS_FOR_A_THREAD = 2**21
_LONG_RUN, _REPAIRED_STEPS = 256, 20

Repair: TypeAlias = Callable[["Batch", int], None]


class Averaging(NamedTuple):
    """Each path is to add up Σ shares[k]·summand(X_{k+1})."""

    shares: Floats
    summand: Callable[[Floats], Floats] | None = None
    """None stands for the state itself, which the kernel can add up without stopping."""

    def of_path(self, path: Floats) -> float:
        return float(self.shares @ (self.summand(path) if self.summand else path))


class Batch:
    """Paths that start together, each with its own generator. In a long run, `repair` is called
    after each of the first steps, with the number of steps done."""

    def __init__(
        self,
        tables: Tables,
        size: int,
        source: np.random.Generator,
        repair: Repair | None = None,
        averaging: Averaging | None = None,
    ) -> None:
        self._repair = repair if tables.steps > _LONG_RUN else None
        self.tables, self.size, self.averaging = tables, size, averaging
        groups = -(-size // LANES)
        self.generators = seeded(source, groups)
        self.seeds: Any = self.generators.copy() if tables.needs_rechecks else None
        self._lanes = aligned((groups, 3, LANES))
        self._lanes[...] = np.array([*tables.start, 0.0])[:, None]

    @property
    def states(self) -> Floats:
        states: Floats = self._lanes[:, HIGH] + self._lanes[:, LOW]
        return states.ravel()[: self.size]

    @property
    def results(self) -> Floats:
        """Each path's sum if there is an `averaging`, and otherwise its state."""
        return self._lanes[:, TOTAL].flatten()[: self.size] if self.averaging else self.states

    def set_states(self, lanes: Any, parts: Floats) -> None:
        """Give each of these lanes the high and low parts in its row of `parts`."""
        self._lanes[lanes // LANES, :TOTAL, lanes % LANES] = parts

    def run(self, pool: Executor) -> Iterator[int]:
        """Take all the steps. Now and then this yields the number that are done."""
        done, averaging = 0, self.averaging
        self._add_to_totals(done)
        for block in self.tables.blocks:
            stop = done + block.steps
            while done < stop:
                repair = self._repair if done < _REPAIRED_STEPS else None
                if repair or (averaging and averaging.summand):
                    self._advance(pool, block, done, 1)
                    done += 1
                    if repair:
                        repair(self, done)
                    self._add_to_totals(done)
                    yield done
                    continue
                if not (averaging or block.is_random):
                    # With no noise, a step that moves no path is followed by more of the same.
                    before = self.states
                    self._advance(pool, block, done, 1)
                    done = stop if np.array_equal(before, self.states) else done + 1
                if count := min(_STEPS_BETWEEN_REPORTS, stop - done):
                    self._advance(pool, block, done, count, averaging)
                yield (done := done + count)

    def _add_to_totals(self, done: int) -> None:
        if self.averaging and (share := self.averaging.shares[done]):
            states, summand = self._lanes[:, HIGH] + self._lanes[:, LOW], self.averaging.summand
            self._lanes[:, TOTAL] += share * (summand(states) if summand else states)

    def _advance(
        self, pool: Executor, block: Block, done: int, count: int, summed: Averaging | None = None
    ) -> None:
        stepsizes = self.tables.stepsizes_from(done, count)
        shares = summed.shares[done + 1 : done + 1 + count] if summed else np.empty(0)
        step = stepsizes, shares, block.slopes, block.noise, self.tables.ends

        def work(rows: slice) -> None:
            advance(self._lanes[rows], self.generators[rows], *step, aligned((3, LANES)))

        groups = len(self._lanes)
        parts = min(thread_count(), groups, self.size * count // _STEPS_FOR_A_THREAD)
        if parts < 2:
            work(slice(None))
        else:
            cuts = [groups * part // parts for part in range(parts + 1)]
            list(pool.map(work, map(slice, cuts, cuts[1:])))


def batches(
    tables: Tables,
    paths: int,
    source: np.random.Generator,
    repair: Repair | None = None,
    averaging: Averaging | None = None,
) -> Iterator[Batch]:
    """Run this many paths, and yield each batch of them when it is finished."""
    # The pool lives for this call alone, so that a process may fork at any other time.
    # Its threads may be the first to compile, and need the listener to say so.
    threads = ThreadPoolExecutor(thread_count(), "", LISTENER.set, (LISTENER.get(),))
    with threads as pool, task("sampling", paths * tables.steps) as report:
        for first in range(0, paths, _BATCH):
            batch = Batch(tables, min(_BATCH, paths - first), source, repair, averaging)
            for done in batch.run(pool):
                report(first * tables.steps + batch.size * done)
            yield batch
