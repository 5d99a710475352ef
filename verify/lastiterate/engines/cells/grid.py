"""A window of cells. Node i is the point ih, for a rational width h. Exact arithmetic says which
cell holds each kink, so no float decides which slope a state meets."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.engines.cells.kernels import CLOSED, FLAT, OPEN, seal
from lastiterate.engines.tails import Array
from lastiterate.model import PiecewiseQuadratic

LOWER, UPPER = 0, 1
"""The rows of an array of bounds. The lower bound is stored negated, so that both rows are upper
bounds on something, and the same code serves for both."""

_ROUNDING = 2.0**-48


class Move(NamedTuple):
    """A formula for the subgradient, which some state may follow between the nodes of
    `range(first, stop)`. Nodes are counted from the start of the window."""

    first: int
    stop: int
    subgradient: Number
    """The value at node `first`."""
    curvature: Number = 0


def flat_sides(f: PiecewiseQuadratic) -> list[bool]:
    """Whether f is constant on a half-line to the left, and on one to the right."""
    ends = (f.domain.lower, 0), (f.domain.upper, -1)
    return [is_infinite(end) and not (f.curvatures[i] or f.slopes[i]) for end, i in ends]


class CellGrid(NamedTuple):
    """The `count` nodes from number `first` on. Every cell between them meets the domain. On a side
    where f ends in a flat half-line, the window must reach into that half-line."""

    objective: PiecewiseQuadratic
    width: Fraction
    first: int
    count: int  # type: ignore[assignment]

    @classmethod
    def covering(
        cls, f: PiecewiseQuadratic, width: Fraction, low: Number, high: Number
    ) -> CellGrid:
        """The smallest window that holds these two points of the domain."""
        first, last = int(math.floor(low / width)), int(math.ceil(high / width))  # noqa: RUF046
        if first == last:
            first, last = (first, last + 1) if high < f.domain.upper else (first - 1, last)
        return cls(f, width, first, last - first + 1)

    @property
    def ends(self) -> tuple[Number, Number]:
        """The first node and the last."""
        return self.first * self.width, (self.first + self.count - 1) * self.width

    def position(self, x: Number) -> Number:
        """How many cells x lies past the first node."""
        return x / self.width - self.first

    def nodes_round(self, low: Number, high: Number) -> tuple[int, int]:
        """The range of the window's nodes that bound the cells meeting [low, high]."""
        first = 0 if is_infinite(low) else max(math.floor(self.position(low)), 0)
        stop = self.count if is_infinite(high) else math.ceil(self.position(high)) + 1
        return int(first), int(min(stop, self.count))

    def _pieces(self) -> Iterator[tuple[Move, Number]]:
        """The move of each piece of f that meets the window, and a point of that piece."""
        f = self.objective
        pieces = pairwise((f.domain.lower, *f.kinks, f.domain.upper))
        for (low, high), curvature, slope in zip(pieces, f.curvatures, f.slopes, strict=True):
            first, stop = self.nodes_round(low, high)
            if first < stop:
                x = (self.first + first) * self.width
                yield Move(first, stop, curvature * x + slope, curvature), min(max(x, low), high)

    def moves(self, at_corners: Mapping[Number, Sequence[Number]]) -> list[Move]:
        """One move for each piece of f, and one for each subgradient that a corner may take."""
        moves = [move for move, _ in self._pieces()]
        for corner, subgradients in at_corners.items():
            first, stop = self.nodes_round(corner, corner)
            moves += [Move(first, stop, g) for g in subgradients if first < stop]
        return moves

    def gaps(self) -> Array:
        """Bounds on f − f⋆. Over a cell, a convex piece lies under its chord by at most
        curvature·h²/8."""
        bounds, h = np.full((2, self.count), -np.inf), self.width
        for (first, stop, slope, curvature), point in self._pieces():
            back = point - (self.first + first) * h
            height = float(self.objective.gap(point) - back * (slope + curvature * back / 2))
            cells, bend = np.arange(stop - first, dtype=float), float(curvature * h * h)
            linear, square = float(slope * h) * cells, bend / 2 * cells**2
            values = height + linear + square
            error = _ROUNDING * (abs(height) + np.abs(linear) + square + bend)
            found = bounds[:, first:stop]
            np.maximum(found, [bend / 8 - values + error, values + error], out=found)
        return bounds

    def borders(self) -> tuple[Array, Array]:
        """The `kinds` and `insets` that `seal` takes."""
        domain, (low, high) = self.objective.domain, self.ends
        kinds, insets = np.where(flat_sides(self.objective), FLAT, OPEN), np.zeros(2)
        for side, (end, node) in enumerate(((domain.lower, low), (domain.upper, high))):
            if end >= node if side == 0 else end <= node:
                kinds[side], insets[side] = CLOSED, float(abs(end - node) / self.width)
        return kinds, insets

    def sealed(self, bounds: Array, ceiling: float, reach: int = 0) -> Array:
        """A copy whose end nodes also hold beyond the window, wherever `ceiling` does."""
        bounds, borders = bounds.copy(), self.borders()
        seal(bounds[LOWER], *borders, 0.0, reach)
        seal(bounds[UPPER], *borders, ceiling, reach)
        return bounds

    def taken_from(self, other: CellGrid, bounds: Array, ceiling: float) -> Array:
        """Bounds on this grid, from those on another whose width differs by a power of 2."""
        known, width, first = other.sealed(bounds, ceiling), other.width, other.first
        while width < self.width:
            known, width, first = _on_even_nodes(known, first), 2 * width, first // 2 - 1
        parts = int(width / self.width)
        nodes, rest = np.divmod(np.arange(self.count) + (self.first - first * parts), parts)
        left, right = (known.take(nodes + side, axis=1, mode="clip") for side in (0, 1))
        left, right = left * (1 - rest / parts), right * (rest / parts)
        taken: Array = left + right + _ROUNDING * (np.abs(left) + np.abs(right))
        # At a flat end, the last node has to answer for all the nodes that are dropped.
        dropped = (
            known[:, : max(nodes[0], 0) + 1],
            known[:, np.clip(nodes[-1], 0, known.shape[1] - 1) :],
        )
        for end, is_flat, beyond in zip((0, -1), flat_sides(self.objective), dropped, strict=True):
            if is_flat:
                taken[:, end] = np.maximum(taken[:, end], beyond.max(axis=1))
        return taken

    def at(self, bounds: Array, x: Number) -> tuple[Number, Number]:
        """The two rows' exact values at a point of the window."""
        node = min(int(math.floor(position := self.position(x))), self.count - 2)  # noqa: RUF046
        lower, upper = (
            Rational(left) + (position - node) * (Rational(right) - Rational(left))
            for left, right in bounds[:, node : node + 2].tolist()
        )
        return lower, upper


def _on_even_nodes(sealed: Array, first: int) -> Array:
    """The bounds on cells of twice the width, whose first node has the number first // 2 − 1. Each
    new cell is raised by as much as the node in its middle lay above its chord."""
    before = 2 + first % 2
    after = 2 + (before + sealed.shape[1] + 1) % 2
    nodes = np.pad(sealed, ((0, 0), (before, after)), mode="edge")
    even, odd = nodes[:, ::2], nodes[:, 1::2]
    left, right = even[:, :-1], even[:, 1:]
    error = _ROUNDING * (np.abs(left) + np.abs(odd) + np.abs(right))
    excess = np.pad(np.maximum(odd - (left + right) / 2, 0) + error, ((0, 0), (1, 1)))
    return even + np.maximum(excess[:, :-1], excess[:, 1:])  # type: ignore[no-any-return]
