"""One step back over a window of cells. Every cell on one piece of f is moved by the same length,
so each value of the noise costs one pass over an array."""

import math

import numpy as np

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.tails import Array

_SHIFT_ERROR = 2.0**-44
"""Covers the rounding of a stepsize, a gradient, a width, and their product."""
_SPANS = 3
_TILE = 1024


@kernel
def margin_for(strides: Array, gradients: Array, radius: float) -> int:
    """More cells than any state can cross in one step."""
    return int(strides.max() * (np.abs(gradients).max() + radius)) + 4


@kernel
def fill_table(table: Array, bounds: Array, left: float, right: float) -> None:
    """Row s of `table` gets the largest of s + 1 neighbouring `bounds`, which lie in its middle and
    are continued by `left` and `right`."""
    length = len(table) // _SPANS
    margin = (length - len(bounds)) // 2
    one, two, three = table[:length], table[length : 2 * length], table[2 * length :]
    middle, following = one[margin:], one[1:]
    one[:margin], one[length - margin :] = left, right
    for i in range(len(bounds)):
        middle[i] = bounds[i]
    for i in range(length - 1):
        two[i] = max(one[i], following[i])
    following = two[1:]
    for i in range(length - 2):
        three[i] = max(two[i], following[i])


@kernel
def new_table(count: int, margin: int) -> Array:
    return np.zeros(_SPANS * (count + 2 * margin))


@kernel
def find_landings(
    places: Array, stride: float, gradients: Array, radius: float, count: int, margin: int
) -> None:
    """For each gradient, the place in a table of the bound over all cells that the window's first
    cell can land in. `stride` is the stepsize divided by the width."""
    for j in range(len(gradients)):
        shift = -stride * gradients[j]
        error = abs(shift) * _SHIFT_ERROR + stride * radius
        low = math.floor(shift - error)
        span = math.ceil(shift + error) - low
        if span >= _SPANS:
            raise ArithmeticError("a bin of the noise is wider than a cell")
        places[j] = span * (count + 2 * margin) + margin + low


@kernel(fused=True)
def _average(total: Array, table: Array, places: Array, chances: Array) -> None:
    """total[i] = Σ chances[j]·table[places[j] + i]. Four terms at a time save most of the loads
    and stores."""
    total[:] = 0.0
    grouped = len(places) - len(places) % 4
    for j in range(0, grouped, 4):
        a, b = table[places[j] :], table[places[j + 1] :]
        c, d = table[places[j + 2] :], table[places[j + 3] :]
        p, q, r, s = chances[j], chances[j + 1], chances[j + 2], chances[j + 3]
        for i in range(len(total)):
            total[i] = total[i] + p * a[i] + q * b[i] + r * c[i] + s * d[i]
    for j in range(grouped, len(places)):
        a, p = table[places[j] :], chances[j]
        for i in range(len(total)):
            total[i] += p * a[i]


@kernel
def steps_back(
    bounds: Array,
    outside: float,
    closed: tuple[bool, bool],
    strides: Array,
    extents: Array,
    gradients: Array,
    radius: float,
    chances: Array,
) -> None:
    """Take one row of bounds back over the steps with these `strides`, in place. Move m holds for
    the cells in the range `extents[m]`, and has `gradients[m]`."""
    count, margin = len(bounds), margin_for(strides, gradients, radius)
    table, places = new_table(count, margin), np.empty(len(chances), np.int64)
    totals = np.empty(_TILE)
    for stride in strides[::-1]:
        left, right = bounds[0] if closed[0] else outside, bounds[-1] if closed[1] else outside
        fill_table(table, bounds, left, right)
        bounds[:] = -np.inf
        for move in range(len(extents)):
            find_landings(places, stride, gradients[move], radius, count, margin)
            for first in range(extents[move, 0], extents[move, 1], _TILE):
                total, found = totals[: min(_TILE, extents[move, 1] - first)], bounds[first:]
                _average(total, table[first:], places, chances)
                for i in range(len(total)):
                    found[i] = max(found[i], total[i])
