"""One compiled step on a lattice, and the two loops that repeat it: for masses, and for digits.

Only non-negative numbers are added and multiplied, so every rounding is a small relative error.
Indices are cast to unsigned, which spares a test for negative ones and lets the loops vectorise.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import uint64

from lastiterate.engines.compiling import kernel
from lastiterate.engines.lattice import Lattice

Array: TypeAlias = np.ndarray[Any, Any]

_TAPS = 3
"""Noise values applied in one pass."""
_PASSES = 8
"""Passes that are added up plainly, before their sum joins a compensated one."""
_ZERO: Any = np.int64(0)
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
    def of(lattice: Lattice, shifts: Sequence[int], weights: Sequence[float], lanes: int) -> Rule:
        padding = -len(shifts) % _TAPS
        rows = lattice.boundaries, lattice.drifts, [*shifts, *[shifts[-1]] * padding]
        boundaries, drifts, padded = (np.array(row, np.int64) * lanes for row in rows)
        return Rule(boundaries, drifts, padded, np.array([*weights, *[0] * padding], float), lanes)


def roundings(atoms: int) -> int:
    """The most that a step rounds any one share of mass: 2 where pieces meet, 1 for the chance,
    3 in a pass, 1 for each further pass of a group, 2 to add the groups, and 2 at an end."""
    passes = -(-atoms // _TAPS)
    return 7 + min(passes, _PASSES) + 2 * (passes > _PASSES)


def scratch_for(cells: int) -> tuple[Array, ...]:
    """The cells themselves, room for two stages of a step, and errors that are 0 between uses."""
    return tuple(_aligned(cells + MARGIN) for _ in range(4))


def _aligned(cells: int) -> Array:
    block = np.zeros(cells + 8)
    start = -block.ctypes.data % 64 // 8
    return block[start : start + cells]


@kernel(inline=True)
def two_sum(a: float, b: float) -> tuple[float, float]:
    """Knuth's rounded sum and its exact error."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


@kernel(inline=True)
def _fill(cells: Array, first: int, stop: int) -> None:
    for i in range(stop - first):
        cells[uint64(first + i)] = 0.0


@kernel(inline=True)
def _copy(target: Array, to: int, source: Array, at: int, count: int) -> None:
    for i in range(count):
        target[uint64(to + i)] = source[uint64(at + i)]


@kernel(inline=True)
def _add(target: Array, errors: Array, to: int, source: Array, at: int, count: int) -> None:
    for i in range(count):
        j = uint64(to + i)
        target[j], error = two_sum(target[j], source[uint64(at + i)])
        errors[j] += error


@kernel(inline=True)
def _repay(target: Array, errors: Array, to: int, count: int) -> None:
    for i in range(count):
        j = uint64(to + i)
        target[j] += errors[j]
        errors[j] = 0.0


@kernel(fused=True)
def _convolve(target: Array, moved: Array, rule: Rule, first: int, stop: int, count: int) -> None:
    """Apply the noise values from `first` to `stop`."""
    shifts, weights = rule.shifts, rule.weights
    for t in range(first, stop, _TAPS):
        p, q, r = weights[t], weights[t + 1], weights[t + 2]
        a, b, c = shifts[t] - shifts[0], shifts[t + 1] - shifts[0], shifts[t + 2] - shifts[0]
        if t == first:
            for i in range(count):
                target[uint64(i)] = (
                    p * moved[uint64(i + a)] + q * moved[uint64(i + b)] + r * moved[uint64(i + c)]
                )
        else:
            for i in range(count):
                target[uint64(i)] += (
                    p * moved[uint64(i + a)] + q * moved[uint64(i + b)] + r * moved[uint64(i + c)]
                )


@kernel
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


@kernel
def _step(scratch: Any, rule: Rule, at: int, low: int, count: int) -> tuple[int, int, int]:
    cells, moved, group, errors = scratch
    boundaries, drifts, shifts = rule.boundaries, rule.drifts, rule.shifts
    first = np.searchsorted(boundaries, low, side="right") - 1
    stop, base = first, low - drifts[first]
    while boundaries[stop] < low + count:
        base, stop = min(base, max(boundaries[stop], low) - drifts[stop]), stop + 1

    # Drifts never decrease, so a piece lands on or next to those before it and leaves no gap.
    spread = shifts[-1] - shifts[0]
    front = spread + low - drifts[first] - base
    _fill(moved, 0, front)
    for repaying in range(2):
        filled = front
        for piece in range(first, stop):
            begin = max(boundaries[piece], low)
            length = min(boundaries[piece + 1], low + count) - begin
            source, to = at + begin - low, spread + begin - drifts[piece] - base
            shared = min(filled - to, length)
            if repaying:
                _repay(moved, errors, to, shared)
            else:
                _add(moved, errors, to, cells, source, shared)
                _copy(moved, to + shared, cells, source + shared, length - shared)
            filled = max(filled, to + length)
    _fill(moved, filled, filled + spread + _VECTOR)

    padded = -(-filled // _VECTOR) * _VECTOR
    for t in range(0, len(shifts), _TAPS * _PASSES):
        last = min(t + _TAPS * _PASSES, len(shifts))
        _convolve(group if t else cells, moved, rule, t, last, padded)
        _add(cells, errors, 0, group, 0, filled if t else 0)
    _repay(cells, errors, 0, filled if len(shifts) > _TAPS * _PASSES else 0)
    return project(
        cells, boundaries[0], boundaries[-1], rule.lanes, _ZERO, base - shifts[-1], filled
    )


@kernel
def trim(
    cells: Array, at: int, low: int, count: int, allowance: float
) -> tuple[int, int, int, float]:
    """Drop at most `allowance` from each tail, and say how much that was."""
    left = right = 0.0
    while count > 1 and left + cells[uint64(at)] <= allowance:
        left, at, low, count = left + cells[uint64(at)], at + 1, low + 1, count - 1
    while count > 1 and right + cells[uint64(at + count - 1)] <= allowance:
        right, count = right + cells[uint64(at + count - 1)], count - 1
    return at, low, count, left + right


@kernel
def advance_masses(
    scratch: Any, rule: Rule, at: int, low: int, count: int, steps: int, room: int, allowance: float
) -> tuple[int, int, int, int, float]:
    """Take steps while at most `room` states have mass. Also returns how many steps that was, and
    the mass dropped."""
    done, dropped = 0, 0.0
    while done < steps and count <= room:
        at, low, count = _step(scratch, rule, at, low, count)
        at, low, count, tails = trim(scratch[0], at, low, count, allowance)
        done, dropped = done + 1, dropped + tails
    return at, low, count, done, dropped


@kernel
def advance_digits(
    digits: Array, scratch: Any, rule: Rule, steps: int, headroom: float, digit_bits: int
) -> None:
    """Row b of `digits` holds the b-th `lanes` digits of every state's weight."""
    cells, lanes, lower, size = scratch[0], rule.lanes, rule.boundaries[0], digits.shape[1]
    # The step is monotone, so its effect on all ones bounds how fast any digit can grow.
    cells[:size] = 1.0
    at, low, count, safe = _ZERO, lower, size, 0
    while safe < steps:
        at, low, count = _step(scratch, rule, at, low, count)
        largest = 0.0
        for i in range(at, at + count, lanes):
            largest = max(largest, cells[i])
        if largest > headroom:
            break
        safe += 1

    used = len(digits)
    while not digits[used - 1].any():
        used -= 1
    carries, mask = np.zeros(size // lanes, np.int64), (1 << digit_bits) - 1
    for done in range(0, steps, safe):
        block, pending = 0, 0
        while block < used or pending:
            row = digits[block]
            if block < used:
                _copy(cells, 0, row, 0, size)
                at, low, count = _ZERO, lower, size
                for _ in range(min(safe, steps - done)):
                    at, low, count = _step(scratch, rule, at, low, count)
                _fill(row, 0, low - lower)
                _copy(row, low - lower, cells, at, count)
                _fill(row, low - lower + count, size)
            block, pending = block + 1, 0
            for state in range(size // lanes):
                carry = carries[state]
                for lane in range(lanes):
                    cell = uint64(state * lanes + lane)
                    carry += np.int64(row[cell])
                    row[cell], carry = carry & mask, carry >> digit_bits
                carries[state] = carry
                pending |= carry
        used = block
