"""One compiled step on a lattice, for the masses of an enclosure and for exact digits alike.

Only non-negative numbers are added and multiplied, so every rounding is a small relative error.
Indices are cast to unsigned, which spares a test for negative ones and lets the loops vectorise.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import uint64

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.compiled.memory import aligned
from lastiterate.engines.states.lattice import Lattice, Stage

Array: TypeAlias = np.ndarray[Any, Any]

_TAPS = 3
"""Noise values applied in one pass."""
_PASSES = 8
"""Passes that are added up plainly, before their sum joins a compensated one."""
_GROUP = _TAPS * _PASSES
_TILE = 1024
ZERO: Any = np.int64(0)
"""A plain 0 has a type of its own in numba, and would compile a callee twice."""
_VECTOR = 32
MARGIN = 2 * _VECTOR
"""Cells past the last state that a step may touch."""


class Rule(NamedTuple):
    """One law's step in arrays. Each state has `lanes` cells, which move together."""

    boundaries: Array
    drifts: Array
    shifts: Array
    weights: Array
    lanes: int

    @staticmethod
    def of(lattice: Lattice, stage: Stage, total: int, lanes: int) -> Rule:
        """For a stage with one law, whose weights are to sum to `total`."""
        law = lattice.laws[stage.laws[0]]
        shifts, weights = law.shifts, [weight * total / law.total for weight in law.weights]
        padding = -len(shifts) % _TAPS
        ends = lattice.lower, *stage.edges, lattice.upper + 1
        rows = ends, stage.drifts, [*shifts, *[shifts[-1]] * padding]
        boundaries, drifts, padded = (np.array(row, np.int64) * lanes for row in rows)
        return Rule(boundaries, drifts, padded, np.array([*weights, *[0] * padding], float), lanes)


def roundings(atoms: int) -> int:
    """The most that a step rounds any one share of mass: 2 where pieces meet, 1 for the chance,
    3 in a pass, 1 for each further pass of a group, 2 to add the groups, and 2 at an end."""
    passes = -(-atoms // _TAPS)
    return 7 + min(passes, _PASSES) + 2 * (passes > _PASSES)


class Scratch(NamedTuple):
    """Working space. Errors are 0 between uses; the second half of `tile` holds the first's."""

    cells: Array
    moved: Array
    errors: Array
    tile: Array

    @staticmethod
    def of(cells: int) -> Scratch:
        half = (cells + MARGIN + 7) // 8 * 8
        return Scratch(*map(aligned, (2 * half, half, half, 2 * _TILE)))


@kernel(inline=True)
def two_sum(a: float, b: float) -> tuple[float, float]:
    """Knuth's rounded sum and its exact error."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


@kernel(inline=True)
def whole_vectors(cells: int) -> int:
    """A number of cells, rounded up to what a vectorised loop takes with no remainder."""
    return (cells + _VECTOR - 1) // _VECTOR * _VECTOR


@kernel(inline=True)
def fill(cells: Array, first: int, stop: int) -> None:
    for i in range(stop - first):
        cells[uint64(first + i)] = 0.0


@kernel(inline=True)
def copy(target: Array, to: int, source: Array, at: int, count: int) -> None:
    for i in range(count):
        target[uint64(to + i)] = source[uint64(at + i)]


@kernel(inline=True)
def _add(
    target: Array, to: int, source: Array, at: int, count: int, errors: Array, owed: int
) -> None:
    for i in range(count):
        j = uint64(to + i)
        target[j], error = two_sum(target[j], source[uint64(at + i)])
        errors[uint64(owed + i)] += error


@kernel(inline=True)
def _repay(target: Array, to: int, count: int, errors: Array, owed: int) -> None:
    for i in range(count):
        target[uint64(to + i)] += errors[uint64(owed + i)]
        errors[uint64(owed + i)] = 0.0


@kernel(fused=True, allocates=False)
def _pass_over(
    target: Array, to: int, source: Array, at: int, count: int, rule: Rule, first: int
) -> None:
    """Apply one group of noise values, from number `first` on."""
    shifts, weights = rule.shifts, rule.weights
    for t in range(first, min(first + _GROUP, len(shifts)), _TAPS):
        p, q, r = weights[t], weights[t + 1], weights[t + 2]
        a, b, c = at + shifts[t], at + shifts[t + 1], at + shifts[t + 2]
        for i in range(count):
            term = p * source[uint64(a + i)] + q * source[uint64(b + i)] + r * source[uint64(c + i)]
            target[uint64(to + i)] = term if t == first else target[uint64(to + i)] + term


@kernel(allocates=False)
def _convolve(scratch: Scratch, to: int, source: Array, at: int, count: int, rule: Rule) -> None:
    """cells[to + i] = Σ weight·source[at + i + shift − least shift], a cached tile at a time."""
    for done in range(0, count, _TILE):
        size, start = min(_TILE, count - done), at + done - rule.shifts[0]
        _pass_over(scratch.cells, to + done, source, start, size, rule, ZERO)
        if len(rule.shifts) > _GROUP:
            for first in range(_GROUP, len(rule.shifts), _GROUP):
                _pass_over(scratch.tile, ZERO, source, start, size, rule, first)
                _add(scratch.cells, to + done, scratch.tile, 0, size, scratch.tile, _TILE)
            _repay(scratch.cells, to + done, size, scratch.tile, _TILE)


@kernel(allocates=False)
def project(
    cells: Array, lower: int, stop: int, lanes: int, at: int, low: int, count: int
) -> tuple[int, int, int]:
    """Pile what lies past an end onto it. Here and below, the `count` cells from index `at` hold
    the states from `low` on, and these three numbers are returned anew."""
    below = min(max(lower - low, 0), count - lanes)
    above = min(max(low + count - stop, 0), count - lanes)
    last = at + count - above - lanes
    for first, extra, onto in ((at, below, at + below), (last, above, last)):
        for lane in range(lanes if extra else 0):
            total = errors = 0.0
            for i in range(first + lane, first + extra + lanes, lanes):
                total, error = two_sum(total, cells[uint64(i)])
                errors += error
            cells[onto + lane] = total + errors
    return at + below, min(max(low, lower), stop - lanes), count - below - above


@kernel(allocates=False)
def step(scratch: Scratch, rule: Rule, at: int, low: int, count: int) -> tuple[int, int, int]:
    """Move each piece by its drift, add the noise and project, into the cells' other half."""
    cells, moved, errors = scratch.cells, scratch.moved, scratch.errors
    boundaries, drifts, shifts = rule.boundaries, rule.drifts, rule.shifts
    out, first = len(moved) if at < len(moved) else 0, 0
    while boundaries[first + 1] <= low:
        first += 1
    stop, base = first, low - drifts[first]
    while boundaries[stop] < low + count:
        base, stop = min(base, max(boundaries[stop], low) - drifts[stop]), stop + 1

    # Drifts never decrease, so a piece lands on or next to those before it and leaves no gap.
    spread = shifts[-1] - shifts[0]
    front, done = spread + low - drifts[first] - base, 0
    fill(moved, 0, front)
    for convolving in range(2):
        filled = front
        for piece in range(first, stop):
            begin = max(boundaries[piece], low)
            to = spread + begin - drifts[piece] - base
            end, offset = (
                to + min(boundaries[piece + 1], low + count) - begin,
                at + begin - low - to,
            )
            shared = min(filled, end)
            # Where no other piece lands, the noise is applied in place of a copy.
            left = whole_vectors(shared)
            right = (end - (drifts[stop - 1] - drifts[piece]) - spread) // _VECTOR * _VECTOR
            alone = right - left > spread + _VECTOR
            if convolving:
                _repay(moved, to, shared - to, errors, to)
                if alone:
                    _convolve(scratch, out + done, moved, done, left - done, rule)
                    _convolve(scratch, out + left, cells, offset + left, right - left, rule)
                    done = right
            else:
                _add(moved, to, cells, offset + to, shared - to, errors, to)
                copy(
                    moved,
                    shared,
                    cells,
                    offset + shared,
                    (left + spread if alone else end) - shared,
                )
                if alone:
                    copy(moved, right, cells, offset + right, end - right)
            filled = max(filled, end)
        fill(moved, filled, filled + spread + _VECTOR)
    _convolve(scratch, out + done, moved, done, whole_vectors(filled) - done, rule)
    return project(cells, boundaries[0], boundaries[-1], rule.lanes, out, base - shifts[-1], filled)
