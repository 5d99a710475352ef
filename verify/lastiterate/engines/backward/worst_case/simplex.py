"""One state's linear programme: the largest E[v(J)] over laws on the whole numbers within ±reach
with E[J] = 0 and E[J²] ≤ s.

A law is feasible when its atoms, placed at (j, j²), average to (0, s), with an atom at infinity
taking up unused variance. So a basis is a triangle around (0, s), which whole numbers decide
exactly, and its dual is the parabola through v at the three atoms. Floats choose the pivots, but
the bound that comes out is checked against every j, and is valid wherever the pivots stop.
docs/worst-case.md proves the rounding allowance.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.model.noise.laws.noise_limits import centred_masses

Array: TypeAlias = NDArray[Any]

BITS = 21
MASK = (1 << BITS) - 1
MAX_REACH = (1 << (BITS - 1)) - 1
INFINITY = 1 << 41
"""The atom at infinity. INFINITY·j is beyond ±s for every whole j but 0, and cannot overflow."""

SILENT = 0
"""The code of the law that is always 0."""

ALLOWANCE = 2.0**-48
TINY = 2.0**-600
"""Covers all underflow, and keeps the values that are not 0 clear of slow subnormal arithmetic."""

_TOLERANCE = 2.0**-47
_MAX_PIVOTS = 200


class Variance(NamedTuple):
    """The limit s on E[J²], in the forms that the kernels need. It must be at most reach²."""

    ceiling: int
    above: float
    """A float that is at least s."""
    mean_size: float
    """A bound on E|J|, which is at most √s, and also at most s because J is whole."""

    @classmethod
    def of(cls, s: Fraction) -> "Variance":
        above = max(math.nextafter(float(s), math.inf), 2.0**-200)
        return cls(math.ceil(s), above, min(above, math.nextafter(math.sqrt(above), math.inf)))


@kernel
def solve(
    landings: Array, centres: Array, first_moves: Array, reach: int, variance: Variance
) -> tuple[Array, Array, Array]:
    """For each state, return a proven bound over all its moves and laws, the best move, and the
    code of that move's best law.

    A state's moves run from `first_moves[state]` to the next state's first. After a move, the noise
    j leads to the value `landings[centres[move] + j]`, which must not be negative.
    """
    count = len(first_moves) - 1
    bounds, moves = np.full(count, -1.0), np.empty(count, np.int32)
    codes = np.full(count, SILENT, np.int64)
    offsets = np.arange(-reach, reach + 1).astype(np.float64)
    # Neighbouring states have nearly the same optimum, so each starts from the last one's.
    basis = (-1, 0, INFINITY)
    for state in range(count):
        for move in range(first_moves[state], first_moves[state + 1]):
            row = landings[centres[move] - reach : centres[move] + reach + 1]
            bound = row[reach]
            if reach:
                bound, basis = _maximise(row, offsets, variance, basis)
            if bound > bounds[state]:
                bounds[state], moves[state], codes[state] = bound, move, _encode(basis)
    return bounds, moves, codes


@kernel(inline=True)
def _maximise(row: Array, offsets: Array, variance: Variance, basis: Any) -> tuple[float, Any]:
    """Pivot from `basis` until no atom improves it. Returns a proven bound, and the last basis."""
    s, reach = variance.above, len(row) // 2
    for _ in range(_MAX_PIVOTS):
        a, b, c = _parabola(row, basis)
        if c < 0:
            basis = _pivot(basis, INFINITY, variance.ceiling)
            a, b, c = _parabola(row, basis)
        size = abs(a) + abs(b) * variance.mean_size + c * s
        # Lifting the parabola a little keeps rounding from passing for a better atom.
        a, c = a + _TOLERANCE * size, c + _TOLERANCE * size / s
        excess, place = _largest_excess(row, offsets, a, b, c)
        bound = 0.0
        if a != 0 or b != 0 or c != 0 or excess != 0:
            size = abs(a) + abs(b) * variance.mean_size + c * s + excess
            bound = a + c * s + excess + ALLOWANCE * size + TINY
        if excess == 0 or place - reach in basis:
            break
        basis = _pivot(basis, place - reach, variance.ceiling)
    return bound, basis


@kernel(inline=True)
def _parabola(row: Array, basis: Any) -> tuple[float, float, float]:
    """The a + bj + cj² that meets the row at the atoms: a line, if one is at infinity."""
    (i, j, k), reach = basis, len(row) // 2
    left = (row[reach + j] - row[reach + i]) / (j - i)
    c = 0.0 if k == INFINITY else ((row[reach + k] - row[reach + j]) / (k - j) - left) / (k - i)
    slope = left + c * (j - i)
    return row[reach + j] - j * (slope - c * j), slope - 2 * c * j, c


@kernel(fused=True)
def _largest_excess(row: Array, offsets: Array, a: float, b: float, c: float) -> tuple[float, int]:
    """A bound ≥ 0 on how far the row rises above the parabola, and the place where it does.

    Positive floats are ordered like their bits, so one integer maximum, which the compiler can
    vectorise, finds both: each excess is rounded up, and its place rides in the bits so freed.
    """
    best: Any = 0
    for place in range(len(row)):
        j = offsets[place]
        bits = np.float64(row[place] - (a + j * (b + c * j))).view(np.int64)
        best = max(best, (bits + MASK) & ~MASK | place)
    return np.int64(best & ~MASK).view(np.float64), best & MASK


@kernel(inline=True)
def _pivot(basis: Any, entering: int, ceiling: int) -> tuple[int, int, int]:
    """The other triangle around (0, s) among four atoms.

    (0, s) is above the chord between p and q when −pq < s. Ties count as below, as if the point
    had moved a little, so no basis is degenerate.
    """
    i, j, k = basis
    for p, q in ((i, j), (j, k), (i, k)):
        low, middle, high = min(p, entering), max(p, min(q, entering)), max(q, entering)
        if -low * middle < ceiling and -middle * high < ceiling <= -low * high:
            return low, middle, high
    raise ArithmeticError("no triangle holds the moments")


@kernel(inline=True)
def _encode(basis: Any) -> int:
    """The code of a basis: its atoms packed into one integer, as `decode` reads them."""
    i, j, k = basis
    if k == INFINITY and j == 0:
        return SILENT
    return int(-i << 2 * BITS | (j + MAX_REACH) << BITS | (0 if k == INFINITY else k))


@kernel(inline=True)
def decode(code: int) -> tuple[int, int, int]:
    """The atoms i < j < k of a law that is not silent. k is 0 where there are only two."""
    return -(code >> 2 * BITS), (code >> BITS & MASK) - MAX_REACH, code & MASK


_centred_masses = kernel(inline=True)(centred_masses)


@kernel
def spread(
    masses: Array, codes: Array, centres: Array, targets: Array, count: int, s: float
) -> Array:
    """Take the law of X_k one step forward under the chosen laws. No bound rests on the result."""
    following = np.zeros(count)
    for state in range(len(masses)):
        mass, centre = masses[state], centres[state]
        if codes[state] == SILENT:
            following[targets[centre]] += mass
            continue
        i, j, k = decode(codes[state])
        p, q, r = _centred_masses(i, j, k, s) if k else (j / (j - i), i / (i - j), 0.0)
        following[targets[centre + i]] += mass * max(p, 0.0)
        following[targets[centre + j]] += mass * max(q, 0.0)
        following[targets[centre + k]] += mass * max(r, 0.0)
    return following
