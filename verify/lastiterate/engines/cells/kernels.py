"""The compiled loops that take a bound one step back.

A bound U is linear between its nodes, and positions are counted in cells. One value of the noise
maps a cell onto a short interval, and the new bound on the cell must lie above U on that interval.
There are two ways to get such a bound.

- **By maxima.** Give each node the largest value of U near where it lands. Each step then loses
  about the width of a cell times the slope of U, however rough U is.
- **By chords.** Give each node the value of U where it lands. U exceeds the resulting chord only
  where it bends down, and by at most κ/4, for the bend κ_i = max(2U_i − U_{i−1} − U_{i+1}, 0). That
  excess is added as a loss, which is of the order of the width squared wherever U is smooth.

Adding the loss to U makes new bends. A continuous law smooths them away at once, but under a finite
law they would grow at each step. So the losses are then carried apart, by maxima, and are added to
U only now and then.
"""

import math

import numpy as np

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.tails import Array

OPEN, CLOSED, FLAT = range(3)
"""What lies beyond an end of the window: states of which only a ceiling is known, no states because
the domain ends there, or a half-line on which f is constant."""

_ROUNDING = 2.0**-40
"""A position errs by at most 2⁻⁴⁴ of the length of a step, and the value there by at most 12 times
that, relative to the nodes around it. What is left covers the rounding of the sums."""
_UNDERFLOW = 2.0**-600
_TILE = 1024


@kernel
def seal(bounds: Array, kinds: Array, insets: Array, outside: float, reach: int) -> None:
    """Raise the two end nodes until each is also a bound for all points beyond it.

    At a CLOSED end, the domain stops `insets[side]` of a cell inside the window. At a FLAT end the
    node is such a bound already, and stays one after noise that crosses at most `reach` cells.
    """
    for side in range(2):
        row = bounds[:: 1 - 2 * side]
        if kinds[side] == OPEN:
            row[0] = max(row[0], outside)
        elif kinds[side] == CLOSED:
            rise = insets[side] * (row[1] - row[0]) + 2.0**-50 * (abs(row[0]) + abs(row[1]))
            row[0] += max(rise, 0.0)
    for side in range(2):
        row = bounds[:: 1 - 2 * side]
        if kinds[side] == FLAT:
            row[: reach + 1] = row[: reach + 1].max()


@kernel
def margin_for(stride: float, steepest: float, largest_noise: float) -> int:
    """How many nodes a table needs beyond the window. `stride` is the stepsize over the width."""
    return int(stride * (3 * steepest + largest_noise)) + 16


@kernel(allocates=False)
def _extend(table: Array, nodes: Array) -> None:
    """Put `nodes` in the middle of `table`, continued by a constant on each side."""
    margin = (len(table) - len(nodes)) // 2
    table[:margin], table[margin + len(nodes) :], middle = nodes[0], nodes[-1], table[margin:]
    for i in range(len(nodes)):
        middle[i] = nodes[i]


@kernel(fused=True, allocates=False)
def _largest_nearby(
    found: Array, table: Array, shares: tuple[float, float, float], reach: int, spare: Array
) -> None:
    """Give each node the largest, within `reach` nodes of it, of a weighted sum of the table's
    value, its bend and its size. `shares` has the three weights."""
    own, bend, slack = shares
    # Loops over shifted views, with no arithmetic on the index, are the ones that vectorise.
    a, b, c, sums = table, table[1:], table[2:], spare[1:]
    for i in range(len(table) - 2):
        rounding = slack * (abs(a[i]) + abs(b[i]) + abs(c[i])) + _UNDERFLOW
        sums[i] = own * b[i] + (bend * max(2 * b[i] - a[i] - c[i], 0.0) + rounding)
    centre, count = found[reach + 1 :], len(table) - 2 * reach - 2
    a, b, c = sums, sums[1:], sums[2:]
    for i in range(count):
        centre[i] = max(a[i], max(b[i], c[i]))
    for offset in range(3, 2 * reach, 2):
        a, b = sums[offset:], sums[offset + 1 :]
        for i in range(count):
            centre[i] = max(centre[i], max(a[i], b[i]))


@kernel
def padded_table(bounds: Array, margin: int) -> Array:
    """Sealed `bounds` with `margin` more nodes on each side, raised to allow for rounding."""
    tables = np.zeros((3, len(bounds) + 2 * margin))
    _extend(tables[1], bounds)
    _largest_nearby(tables[0], tables[1], (0.0, 0.0, _ROUNDING * margin), 1, tables[2])
    return tables[0] + tables[1]  # type: ignore[no-any-return]


@kernel(fused=True)
def shifted_bounds(table: Array, first: int, count: int, shifts: Array) -> Array:
    """Column j is a bound on the table when it is shifted by `shifts[j]`, at `count` nodes from
    `first` on. This serves a step that is not linear in the table, and so cannot carry losses.

    Each chord is raised by its own excess, but neither of its ends above the highest of the nodes
    around it, which keeps ripples from growing. The other end then makes up for that.
    """
    found = np.empty((count, len(shifts)))
    for j in range(len(shifts)):
        whole = math.floor(shifts[j])
        part, nodes, last_right = shifts[j] - whole, table[first + whole - 1 :], 0.0
        odds, inverse_odds = (1 - part) / max(part, 1e-30), part / max(1 - part, 1e-30)
        for cell in range(count + 1):
            a, b, c = nodes[cell], nodes[cell + 1], nodes[cell + 2]
            excess, top = part * (1 - part) * max(2 * b - a - c, 0.0), max(a, max(b, c))
            left, right = (
                min(a + part * (b - a) + excess, top),
                min(b + part * (c - b) + excess, top),
            )
            if cell:
                found[cell - 1, j] = max(last_right, max(left, min(b - odds * (right - b), b)))
            last_right = max(right, min(b - inverse_odds * (left - b), b))
    return found


@kernel
def _stencil(shifts: Array, chances: Array) -> tuple[Array, Array]:
    """The mean of a table at these rising `shifts`, as whole shifts and their weights."""
    places, weights, used = np.empty(2 * len(shifts), np.int64), np.zeros(2 * len(shifts)), 0
    for j in range(len(shifts)):
        whole = math.floor(shifts[j])
        for needed in (whole, whole + 1):
            if used == 0 or needed > places[used - 1]:
                places[used] = needed
                used += 1
        weights[used - 2] += chances[j] * (1 - (shifts[j] - whole))
        weights[used - 1] += chances[j] * (shifts[j] - whole)
    return places[:used], weights[:used]


@kernel(fused=True, allocates=False)
def _convolve(found: Array, table: Array, first: int, places: Array, weights: Array) -> None:
    """found[i] = Σ weights[j]·table[first + places[j] + i]. Four terms at a time, over a tile that
    stays in the cache, save most of the loads and stores."""
    grouped = len(places) - len(places) % 4
    for tile in range(0, len(found), _TILE):
        total, at = found[tile : tile + _TILE], first + tile
        total[:] = 0.0
        for j in range(0, grouped, 4):
            a, b = table[at + places[j] :], table[at + places[j + 1] :]
            c, d = table[at + places[j + 2] :], table[at + places[j + 3] :]
            p, q, r, s = weights[j], weights[j + 1], weights[j + 2], weights[j + 3]
            for i in range(len(total)):
                total[i] += p * a[i] + q * b[i] + r * c[i] + s * d[i]
        for j in range(grouped, len(places)):
            a, p = table[at + places[j] :], weights[j]
            for i in range(len(total)):
                total[i] += p * a[i]


@kernel(fused=True, allocates=False)
def _interpolate(found: Array, table: Array, first: float, factor: float) -> None:
    """found[i] is the table's value at the position first + factor·i, for a factor ≤ 1."""
    done, fall = 0, 1 - factor
    while done < len(found):
        # Over a run of nodes the whole part of the shift stays the same, and the loop vectorises.
        position = first + factor * done
        node = int(position)
        part = position - node
        length = min(len(found) - done, int(min(part / max(fall, 1e-30), 1e9)) + 1)
        a, b, run = table[node:], table[node + 1 :], found[done:]
        for i in range(length):
            run[i] = a[i] + (part - fall * i) * (b[i] - a[i])
        done += length


@kernel
def _move(
    bounds: Array,
    table: Array,
    stride: float,
    moves: tuple[Array, Array],
    noise: tuple[Array, Array, float],
    spare: Array,
) -> None:
    """Give each node the table's mean over where it can land, under the worst of its moves."""
    (extents, gradients), (values, chances, _) = moves, noise
    margin, found = (len(table) - len(bounds)) // 2, spare[0]
    bounds[:] = -np.inf
    for move in range(len(extents)):
        first, length = extents[move, 0], extents[move, 1] - extents[move, 0]
        places, weights = _stencil(-stride * (gradients[move, 0] + values), chances)
        if gradients[move, 1]:
            # On a curved piece the noise is averaged out first, over all that the piece maps onto.
            factor = 1 - stride * gradients[move, 1]
            lowest = math.floor(min(factor * (length - 1), 0.0)) - 1
            averaged = spare[1, : math.ceil(abs(factor) * (length - 1)) + 4]
            _convolve(averaged, table, margin + first + lowest, places, weights)
            _interpolate(found[:length], averaged, -lowest, factor)
        else:
            _convolve(found[:length], table, margin + first, places, weights)
        kept = bounds[first:]
        for i in range(length):
            kept[i] = max(kept[i], found[i])


@kernel
def steps_back(
    bounds: Array,
    ends: tuple[Array, Array, float],
    strides: Array,
    moves: tuple[Array, Array],
    noise: tuple[Array, Array, float],
    by_chords: bool,
) -> None:
    """Take one row of bounds back over the steps with these `strides`, in place.

    `moves` has extents and gradients. Move m holds for the nodes in the range `extents[m]`. Its
    gradient is `gradients[m, 0]` at the first of them, and rises by `gradients[m, 1]` from each to
    the next. `ends` is for `seal`. `noise` is an `Atoms`, whose bins no step may stretch over more
    than half a cell.
    """
    (extents, gradients), (values, chances, spacing), (kinds, insets, outside) = moves, noise, ends
    largest_noise, rise = np.abs(values).max(), gradients[:, 1].max()
    lasts = gradients[:, 0] + gradients[:, 1] * (extents[:, 1] - extents[:, 0])
    steepest = max(np.abs(gradients[:, 0]).max(), np.abs(lasts).max())
    margin = margin_for(strides.max(), steepest, largest_noise)
    slack = _ROUNDING * (margin + len(values) + len(bounds) / 128)
    tables, losses = np.zeros((5, len(bounds) + 2 * margin)), np.zeros(len(bounds))
    table, excess, maxima, spare = tables[0], tables[1], tables[2], tables[3:]
    # Interpolation needs about this many steps to damp a ripple that the noise does not.
    spread = strides.max() * (values[0] - values[-1])
    period = int(2 * spread) + 8 if spread > 2 else len(strides) + 1
    is_smoothing = spacing > 0 and strides.min() ** 2 * (chances * values**2).sum() > 1
    for done, stride in enumerate(strides[::-1]):
        if not stride:
            continue
        crossed = int(stride * largest_noise) + 2
        seal(bounds, kinds, insets, outside, crossed)
        _extend(table, bounds)
        # A cell lands on an interval of this length, which exceeds 1 only if η·curvature > 2.
        length = max(stride * rise - 1, 1.0)
        # A curved piece interpolates twice, and a bin is replaced by a chord too.
        reach = math.ceil(length) + (rise > 0) + (spacing > 0)
        if not by_chords:
            _largest_nearby(maxima, table, (1.0, 0.0, slack), reach, spare[0])
            _move(bounds, maxima, stride, moves, noise, spare)
            continue
        # A chord that is shifted by a share θ of a cell is exceeded by at most θ(1 − θ)·κ.
        longest_shift = 1.001 * stride * (2 * steepest + largest_noise)
        share = length**2 / 4 if length > 1 else min(longest_shift, 0.25)
        share = share * (1 + (rise > 0)) + stride * spacing / 4
        _largest_nearby(excess, table, (0.0, share, slack), reach, spare[0])
        if is_smoothing:
            table += excess
        else:
            seal(losses, kinds, insets, 0.0, crossed)
            _extend(spare[1], losses)
            _largest_nearby(maxima, spare[1], (1.0, 0.0, slack), reach, spare[0])
            maxima += excess
            _move(losses, maxima, stride, moves, noise, spare)
        _move(bounds, table, stride, moves, noise, spare)
        if done % period == period - 1:
            bounds += losses
            losses[:] = 0.0
    bounds += losses
