"""The compiled step on a lattice with one law. It serves both for the masses of an enclosure and
for the digits of an exact law.

Only non-negative numbers are added and multiplied, so every rounding is a small relative error.
Indices are cast to unsigned, which saves a test for negative ones and lets the loops vectorise.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import uint64

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.compiled.memory import aligned
from lastiterate.engines.states.lattice import Lattice, Transition

Array: TypeAlias = np.ndarray[Any, Any]

_TAPS = 3
"""How many noise values are applied in one pass over the states."""
_PASSES = 8
"""How many passes are added up plainly, before their sum is added to a compensated one."""
_GROUP = _TAPS * _PASSES
_TILE = 1024
ZERO: Any = np.int64(0)
"""numba gives the literal 0 a type of its own, so passing it would compile the callee twice."""
_VECTOR = 32
MARGIN = 2 * _VECTOR
"""How many cells past the last state a step may touch."""


class Convolution(NamedTuple):
    """A transition with one law, in arrays. A state takes up `lanes` cells, which move together."""

    boundaries: Array
    drifts: Array
    shifts: Array
    weights: Array
    lanes: int

    @staticmethod
    def of(lattice: Lattice, transition: Transition, total: int, lanes: int) -> Convolution:
        """The arrays for a transition with one law, whose weights are scaled to sum to `total`."""
        law = lattice.laws[transition.laws[0]]
        shifts, weights = law.shifts, [weight * total / law.total for weight in law.weights]
        padding = -len(shifts) % _TAPS
        ends = lattice.lower, *transition.edges, lattice.upper + 1
        rows = ends, transition.drifts, [*shifts, *[shifts[-1]] * padding]
        boundaries, drifts, padded = (np.array([n * lanes for n in row], np.int64) for row in rows)
        return Convolution(
            boundaries, drifts, padded, np.array([*weights, *[0] * padding], float), lanes
        )


def roundings(atoms: int) -> int:
    """The most roundings that one step makes of any mass, for a law with this many atoms: 2 where
    pieces meet, 1 for the probability, 3 in a pass, 1 for each further pass of a group, 2 to add
    the groups, and 2 at an end of the domain."""
    passes = -(-atoms // _TAPS)
    return 7 + min(passes, _PASSES) + 2 * (passes > _PASSES)


class Scratch(NamedTuple):
    """Working arrays. A step reads one half of `cells` and writes the other. `errors` holds the
    rounding errors of compensated sums, and is all 0 between uses. The second half of `tile` does
    the same for its first half."""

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
    """The rounded sum of two floats, and its exact rounding error (Knuth's TwoSum)."""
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
    """Add `count` cells of `source` into `target`, and their rounding errors into `errors`, from
    index `owed` on."""
    for i in range(count):
        j = uint64(to + i)
        target[j], error = two_sum(target[j], source[uint64(at + i)])
        errors[uint64(owed + i)] += error


@kernel(inline=True)
def _add_errors_back(target: Array, to: int, count: int, errors: Array, owed: int) -> None:
    """Add the collected rounding errors into `target`, and clear them."""
    for i in range(count):
        target[uint64(to + i)] += errors[uint64(owed + i)]
        errors[uint64(owed + i)] = 0.0


@kernel(fused=True, allocates=False)
def _pass_over(
    target: Array, to: int, source: Array, at: int, count: int, convolution: Convolution, first: int
) -> None:
    """Convolve with one group of noise values, from number `first` on."""
    shifts, weights = convolution.shifts, convolution.weights
    for t in range(first, min(first + _GROUP, len(shifts)), _TAPS):
        p, q, r = weights[t], weights[t + 1], weights[t + 2]
        a, b, c = at + shifts[t], at + shifts[t + 1], at + shifts[t + 2]
        for i in range(count):
            term = p * source[uint64(a + i)] + q * source[uint64(b + i)] + r * source[uint64(c + i)]
            target[uint64(to + i)] = term if t == first else target[uint64(to + i)] + term


@kernel(allocates=False)
def _convolve(
    scratch: Scratch, to: int, source: Array, at: int, count: int, convolution: Convolution
) -> None:
    """Set cells[to + i] = Σ weight·source[at + i + shift − least shift], one cache-sized tile at a
    time."""
    for done in range(0, count, _TILE):
        size, start = min(_TILE, count - done), at + done - convolution.shifts[0]
        _pass_over(scratch.cells, to + done, source, start, size, convolution, ZERO)
        if len(convolution.shifts) > _GROUP:
            for first in range(_GROUP, len(convolution.shifts), _GROUP):
                _pass_over(scratch.tile, ZERO, source, start, size, convolution, first)
                _add(scratch.cells, to + done, scratch.tile, 0, size, scratch.tile, _TILE)
            _add_errors_back(scratch.cells, to + done, size, scratch.tile, _TILE)


@kernel(allocates=False)
def project(
    cells: Array, lower: int, stop: int, lanes: int, at: int, low: int, count: int
) -> tuple[int, int, int]:
    """Move the mass that lies past an end of the domain onto that end.

    Here and in `step`, the `count` cells from index `at` hold the states from `low` on. The new
    values of those three numbers are returned.
    """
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
def step(
    scratch: Scratch, convolution: Convolution, at: int, low: int, count: int
) -> tuple[int, int, int]:
    """Move each piece by its drift, convolve with the noise, and project. The result goes in the
    other half of the cells."""
    cells, moved, errors = scratch.cells, scratch.moved, scratch.errors
    boundaries, drifts, shifts = convolution.boundaries, convolution.drifts, convolution.shifts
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
            # Where no other piece lands, the convolution reads the old cells directly, which saves
            # a copy.
            left = whole_vectors(shared)
            right = (end - (drifts[stop - 1] - drifts[piece]) - spread) // _VECTOR * _VECTOR
            alone = right - left > spread + _VECTOR
            if convolving:
                _add_errors_back(moved, to, shared - to, errors, to)
                if alone:
                    _convolve(scratch, out + done, moved, done, left - done, convolution)
                    _convolve(scratch, out + left, cells, offset + left, right - left, convolution)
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
    _convolve(scratch, out + done, moved, done, whole_vectors(filled) - done, convolution)
    return project(
        cells, boundaries[0], boundaries[-1], convolution.lanes, out, base - shifts[-1], filled
    )
