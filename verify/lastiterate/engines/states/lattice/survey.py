"""Fills the timetable of an oracle that reads x, by asking it only at states that the run can
reach.

The set of reachable states is carried forward step by step, as the bits of one integer. Whenever
one of them lies in no known band, the oracle is asked there, which gives a new band. So a law that
no path meets is never seen, and neither is an error that no path would raise.

Only the states within a window around the start are followed. If some leave it, the result still
stands provided that the bands found cover the whole domain. Otherwise the window is widened.
"""

from __future__ import annotations

from functools import cache

from lastiterate.arithmetic import Number
from lastiterate.arithmetic.quick import common_divisor
from lastiterate.arithmetic.work import spend
from lastiterate.engines.states.lattice.timetable import Band, Timetable
from lastiterate.engines.states.lattice.window import KnownBands, Window
from lastiterate.model import Point
from lastiterate.model.noise.oracle import MEMORY
from lastiterate.progress import task

_FIRST_WIDTH, _MAX_WIDTH = 2**12, 2**24
# These are estimates in nanoseconds. The survey gives up once it has cost more than a graph would.
_QUESTION_COST = 100_000
_NODE_COST = 10_000
_HEAD_START = 2e6
_MAX_COST = 1e10


class _StartAgainError(Exception):
    """The grid must be finer, the window wider, or the period longer."""


class _GiveUpError(Exception):
    """The run is on no lattice, or a graph is cheaper."""


class Survey:
    """One search for the bands. `reached` holds the states of the window that the run can be in at
    step `k`."""

    def __init__(self, timetable: Timetable, subgradients: list[Number]) -> None:
        self.timetable, self.subgradients = timetable, subgradients
        self.problem, self.steps = timetable.problem, timetable.steps
        self.divisor, self.width = common_divisor(subgradients), _FIRST_WIDTH
        self.work = self.most_nodes = 0.0
        self._ask = cache(self._ask_afresh)

    def fill(self) -> bool:
        """Fill the timetable, and return whether that succeeded."""
        while self.width <= _MAX_WIDTH:
            self.window = Window(self.problem, self.subgradients, self.divisor, self.width)
            self.k, self.nodes, self.has_lost_states = 1, 0, False
            self.reached = self.seen = self.window.between(0, 1)
            self.timetable.entries.clear()
            try:
                with task("asking the oracle", self.steps) as report:
                    while self.k <= self.steps:
                        self._add_entry()
                        report(self.k)
                return True
            except _StartAgainError:
                continue
            except _GiveUpError:
                break
        return False

    def _add_entry(self) -> None:
        """Add one entry to the timetable, by following the run for as long as the bands that it
        meets stay the same."""
        first, self.stop = self.k, self.steps + 1
        cycle = [
            KnownBands(self.window) for _ in range(min(self.timetable.period, self.stop - first))
        ]
        saved, saved_at = 0, first - 1
        while self.k < self.stop:
            known = cycle[(self.k - first) % len(cycle)]
            while missing := self.reached & ~known.covered:
                known.add(self._band_at(self.window.low + (missing & -missing).bit_length() - 1))
            if self.stop > self.steps and all(known.are_complete for known in cycle):
                self.k = self.stop
                break
            # Brent's cycle detection: once the set of states repeats, whole laps can be skipped.
            lap = self.k - saved_at
            if self.reached == saved and lap % len(cycle) == 0:
                self.k += (self.stop - 1 - self.k) // lap * lap
            if lap > saved_at - first:
                saved, saved_at = self.reached, self.k
            self._advance(known)
        cycle = cycle[: self.stop - first]
        if self.has_lost_states and not all(known.are_complete for known in cycle):
            self.width *= 16
            raise _StartAgainError
        self.timetable.add(self.stop - first, [tuple(known.bands) for known in cycle])
        if len(self.timetable.entries) > 64 and self.work * self.steps / self.k > _MAX_COST:
            raise _GiveUpError

    def _band_at(self, state: int) -> Band:
        """Ask the oracle for the band around a state, at the present step."""
        period, window = self.timetable.period, self.window
        band, stop = self._ask(self.k, window.grid.point(state), period)
        if not band.law.ratios:
            raise _GiveUpError
        divisor = common_divisor([self.divisor, *band.law.values])
        if divisor != self.divisor and self.timetable.pointwise_answers > 2:
            # A law that is a formula in x makes the grid finer with every step.
            raise _GiveUpError
        if divisor != self.divisor or period != self.timetable.period:
            self.divisor = divisor
            raise _StartAgainError
        self.stop = min(self.stop, stop)
        # This answer will serve many queries, so the real function is checked at the farthest of
        # them.
        first, past = window.grid.states_in(band.states)
        last_k = self.k + (stop - 1 - self.k) // period * period
        for k, far in {(self.k, max(first, window.low)), (last_k, min(past, window.high) - 1)}:
            if (k, far) != (self.k, state):
                self.timetable.confirm(k, window.grid.point(far), band.law)
        return band

    def _ask_afresh(self, k: int, x: Point, period: int) -> tuple[Band, int]:
        self._spend(_QUESTION_COST)
        if (
            answer := self.timetable.ask(k, x, MEMORY)
        ) is None or self.timetable.oracle.is_untraceable:
            raise _GiveUpError
        return answer

    def _advance(self, known: KnownBands) -> None:
        """Take one step, and keep count of the nodes that a graph would have needed so far."""
        self.reached, has_left = known.image(self.reached)
        self.has_lost_states |= has_left
        self.seen |= self.reached
        is_timed = "k" in self.timetable.oracle.reads
        self.nodes = self.nodes + self.reached.bit_count() if is_timed else self.seen.bit_count()
        self.k += 1
        self._spend((10 + 4 * len(known.moves)) * (40 + self.window.size / 100))

    def _spend(self, cost: float) -> None:
        spend(cost)
        self.work, self.most_nodes = self.work + cost, max(self.most_nodes, self.nodes)
        if self.work > min(_HEAD_START + _NODE_COST * self.most_nodes, _MAX_COST):
            raise _GiveUpError
