"""Cells of states. Cell i of width h is [ih, (i + 1)h), and exact arithmetic says which cell holds
each kink, so no float decides which slope a state meets."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from lastiterate.arithmetic import Number
from lastiterate.arithmetic.number import is_infinite
from lastiterate.engines.tails import Array
from lastiterate.model import PiecewiseLinear

LOWER, UPPER = 0, 1
"""The rows of an array of bounds. The lower bounds are negated, so that in both rows the safe
choice among several values is the largest."""


class Move(NamedTuple):
    """A subgradient that some state may have in each of the cells from `first` up to but without
    `stop`, which are counted from the start of the window."""

    first: int
    stop: int
    subgradient: Number


class Grid(NamedTuple):
    """A window of `count` cells from cell number `first` on, each of which meets the domain."""

    objective: PiecewiseLinear
    width: Fraction
    first: int
    count: int  # type: ignore[assignment]

    @classmethod
    def covering(cls, f: PiecewiseLinear, width: Fraction, low: Number, high: Number) -> Grid:
        first, last = (int(math.floor(f.domain.project(x) / width)) for x in (low, high))  # noqa: RUF046
        return cls(f, width, first, last - first + 1)

    @property
    def stop(self) -> int:
        return self.first + self.count

    def place(self, x: Number) -> int:
        """The cell that holds x, counted from the start of the window."""
        return int(math.floor(x / self.width)) - self.first  # noqa: RUF046

    def moves(self, at_corners: Mapping[Number, Sequence[Number]]) -> list[Move]:
        """A cell that holds a corner has several: one for each side, and the corner's own."""
        f = self.objective
        firsts = [0, *map(self.place, f.kinks)]
        stops = [*(int(math.ceil(x / self.width)) - self.first for x in f.kinks), self.count]  # noqa: RUF046
        moves = list(map(Move, firsts, stops, f.slopes))
        for corner, subgradients in at_corners.items():
            moves += [Move(place := self.place(corner), place + 1, g) for g in subgradients]
        inside = (Move(max(first, 0), min(stop, self.count), g) for first, stop, g in moves)
        return [move for move in inside if move.first < move.stop]

    def gaps(self) -> Array:
        """Bounds on f − f⋆ over each cell. As f is convex, it is the largest of its lines."""
        f, offsets = self.objective, np.arange(self.count + 1)
        least, largest = np.zeros((2, self.count))
        for slope, intercept in zip(f.slopes, f.intercepts, strict=True):
            height = float(slope * self.first * self.width + intercept)
            rise = float(slope * self.width)
            line, error = height + rise * offsets, (abs(height) + abs(rise) * self.count) * 2.0**-48
            np.maximum(least, np.minimum(line[:-1], line[1:]) - error, out=least)
            np.maximum(largest, np.maximum(line[:-1], line[1:]) + error, out=largest)
        return np.array([-least, largest])

    def bordered(self, bounds: Array, ceiling: float) -> Array:
        """With one more column on each side, for every point beyond the window. Past an end of the
        domain a point is projected into the last cell. Elsewhere only 0 and `ceiling` are known."""
        bordered = np.empty((2, self.count + 2))
        bordered[:, 1:-1] = bounds
        for side, is_closed in zip((0, -1), self.closed_sides(), strict=True):
            bordered[:, side] = bounds[:, side] if is_closed else (0, ceiling)
        return bordered

    def closed_sides(self) -> tuple[bool, bool]:
        """Whether the first cell holds the lower end of the domain, and the last the upper."""
        domain = self.objective.domain
        return (
            not is_infinite(domain.lower) and self.place(domain.lower) == 0,
            not is_infinite(domain.upper) and self.place(domain.upper) == self.count - 1,
        )

    def taken_from(self, other: Grid, bounds: Array, ceiling: float) -> Array:
        """Bounds over these cells, from those over another grid's. One width divides the other."""
        edges = np.arange(self.count + 1)
        if self.width >= other.width:
            parts = int(self.width / other.width)
            edges = edges * parts + (self.first * parts - other.first)
            firsts, lasts = edges[:-1], edges[1:] - 1
        else:
            parts = int(other.width / self.width)
            firsts = lasts = (edges[:-1] + (self.first - other.first * parts)) // parts
        firsts, lasts = (np.clip(cells + 1, 0, other.count + 1) for cells in (firsts, lasts))
        known = other.bordered(bounds, ceiling)[:, : lasts[-1] + 1]
        taken = np.maximum(np.maximum.reduceat(known, firsts, axis=1), known[:, lasts])
        return np.ascontiguousarray(taken)
