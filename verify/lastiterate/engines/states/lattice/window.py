"""Sets of states near the start, as the bits of one integer, and where one step takes them."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from lastiterate.arithmetic import Number
from lastiterate.arithmetic.quick import quick
from lastiterate.engines.states.lattice.grid import Grid
from lastiterate.engines.states.lattice.timetable import Band
from lastiterate.model import Problem


class Window:
    """The states of the domain that are within `width` of the start. In a set of them, bit i stands
    for the state `low` + i. `divisor` divides every subgradient and noise value."""

    def __init__(
        self, problem: Problem, subgradients: list[Number], divisor: Any, width: int
    ) -> None:
        f, self.divisor = problem.piecewise_linear, divisor
        self.grid = Grid.through(problem.start, problem.fixed_stepsize * divisor, f.domain.ends)
        self.ends = self.grid.span(f.domain.lower)[0], self.grid.span(f.domain.upper)[1]
        self.low, self.high = max(self.ends[0], -width), min(self.ends[1], width)
        self.size: int = self.high - self.low
        cuts = [self.low, *(edge for x in f.corners for edge in self.grid.span(x)), self.high]
        self.pieces: dict[int, int] = {}
        """For each drift, the set of states that have it."""
        for (first, stop), g in zip(pairwise(cuts), subgradients, strict=True):
            drift = self.in_states(g)
            self.pieces[drift] = self.pieces.get(drift, 0) | self.between(first, stop)

    def between(self, first: Any, stop: Any) -> int:
        """The set of states from `first` up to, but not including, `stop`."""
        first, stop = max(first, self.low), min(stop, self.high)
        return int((1 << stop - first) - 1 << first - self.low) if first < stop else 0

    def in_states(self, gradient: Number) -> int:
        """By how many states a subgradient or a noise value moves the run."""
        return int(quick(gradient) / self.divisor) * self.grid.stride


class KnownBands:
    """The bands that have been found so far for one step."""

    def __init__(self, window: Window) -> None:
        self.window = window
        self.bands: list[Band] = []
        self.covered = 0
        self.moves: list[tuple[int, set[int]]] = []
        """For each intersection of a piece and a band: its set of states, and the shift of their
        bits under each noise value."""
        self._has_lower_end = self._has_upper_end = False

    @property
    def are_complete(self) -> bool:
        """Whether the bands cover the whole domain, outside the window too."""
        has_ends = self._has_lower_end and self._has_upper_end
        return has_ends and self.covered.bit_count() == self.window.size

    def add(self, band: Band) -> None:
        window, size = self.window, self.window.size
        first, stop = window.grid.states_in(band.states)
        states, shifts = window.between(first, stop), list(map(window.in_states, band.law.values))
        for drift, piece in window.pieces.items():
            if piece & states:
                offsets = {size - min(max(drift + shift, -size), size) for shift in shifts}
                self.moves.append((piece & states, offsets))
        self.bands.append(band)
        self.covered |= states
        self._has_lower_end |= first <= window.ends[0]
        self._has_upper_end |= stop >= window.ends[1]

    def image(self, states: int) -> tuple[int, bool]:
        """The set of states that one step can lead to from `states`, and whether it can also leave
        the window."""
        window, size, moved = self.window, self.window.size, 0
        for movers, offsets in self.moves:
            if part := states & movers:
                for offset in offsets:
                    moved |= part << offset
        whole = (1 << size) - 1
        is_below, inside, is_above = (
            bool(moved & whole),
            moved >> size & whole,
            bool(moved >> 2 * size),
        )
        at_lower, at_upper = window.low == window.ends[0], window.high == window.ends[1]
        inside |= (is_below and at_lower) | (is_above and at_upper) << size - 1
        return inside, (is_below and not at_lower) or (is_above and not at_upper)
