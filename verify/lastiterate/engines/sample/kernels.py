"""The lane kernel, which takes steps of SGD on many paths at once, and the tables that it reads.

Short tables are tuples, which stay in registers. Long ones are searched in memory.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.sample.atoms import BITS, alias_table
from lastiterate.engines.sample.confidence import Counts, Floats
from lastiterate.engines.sample.generator import LANES, fill_continuous, next_bits

FEW_ATOMS, MANY_ATOMS, WHOLE = range(-3, 0)
CHOICE_BITS = 52
"""The length of a uniform `WHOLE` number, which a float holds exactly."""
ROUNDING = 2.0**-49
"""Twice the 8 roundings that a step adds to a state's error, for each unit of its numbers' size."""
HIGH, LOW, TOTAL = range(3)
"""The rows of a group of lanes: the two parts of the state, and the running average."""
SHORT_SLOPES = 9
_SHORT_LAW = 4


class Slopes(NamedTuple):
    """G at the state x is drifts[i] + curvatures[i]·x, where i is the number of edges ≤ x. Only a
    short table may have curvatures."""

    edges: Floats
    drifts: Floats
    short_edges: tuple[float, ...]
    short_drifts: tuple[float, ...]
    short_curvatures: tuple[float, ...]

    @classmethod
    def of(cls, edges: Any, drifts: Any, curvatures: Any = None) -> Slopes:
        bends = [0.0] * len(drifts) if curvatures is None else curvatures
        pieces = [(float(drift), float(bend)) for drift, bend in zip(drifts, bends, strict=True)]
        needed = [i for i in range(len(edges)) if pieces[i] != pieces[i + 1]]
        edges = [float(edges[i]) for i in needed]
        drifts, bends = map(list, zip(pieces[0], *(pieces[i + 1] for i in needed), strict=True))
        short = (_padded(row, SHORT_SLOPES) for row in (drifts, bends))
        short_edges = _padded([*edges, math.inf], SHORT_SLOPES - 1)
        return cls(np.array(edges), np.array(drifts), short_edges, *short)


class Noise(NamedTuple):
    """A law as the kernels read it. `kind` says which fields are used: a draw is `scale` times a
    standard continuous draw, or an atom of a finite law, or a uniform `WHOLE` number."""

    kind: int
    scale: float = 1.0
    df: float = 0.0
    limits: Counts = np.zeros(0, np.int64)
    values: Floats = np.zeros(0)
    shift: int = 0
    short_limits: tuple[int, ...] = (0,) * (_SHORT_LAW - 1)
    short_values: tuple[float, ...] = (0.0,) * _SHORT_LAW

    @classmethod
    def finite(cls, cumulative: Counts, values: Sequence[float]) -> Noise:
        if len(values) <= _SHORT_LAW:
            limits = _padded(cumulative.tolist(), _SHORT_LAW - 1)
            atoms = _padded([float(value) for value in values], _SHORT_LAW)
            return cls(FEW_ATOMS, short_limits=limits, short_values=atoms)
        columns, pairs = alias_table(cumulative)
        shift = BITS + 1 - len(columns).bit_length()
        return cls(MANY_ATOMS, limits=columns, values=np.array(values, float)[pairs], shift=shift)


def _padded(items: list[Any], length: int) -> tuple[Any, ...]:
    return tuple((items + items[-1:] * length)[:length])


@kernel(inline=True)
def _pick(key: Any, edges: Any, values: Any) -> Any:
    """values[i], where i is the number of edges ≤ `key`, found with no branch."""
    value = values[0]
    for j in range(len(edges)):
        value = values[j + 1] if key >= edges[j] else value
    return value


@kernel(inline=True)
def _uniform(generator: Any, lane: int) -> Any:
    return next_bits(generator, lane) & (1 << BITS) - 1


@kernel(inline=True)
def _alias(draw: Any, shift: int, limits: Counts, values: Floats) -> Any:
    column = np.uint64(draw >> shift)
    return values[column + column + np.uint64(draw >= limits[column])]


@kernel(inline=True)
def _update(x: float, stepsize: float, direction: float, ends: tuple[float, ...]) -> float:
    """Equation (1). A state that is NaN stays NaN."""
    moved = x - stepsize * direction
    moved = ends[0] if moved < ends[0] else moved
    return ends[1] if moved > ends[1] else moved


@kernel(inline=True)
def _split_update(
    high: float, low: float, step: float, low_step: float, direction: float, ends: tuple[float, ...]
) -> tuple[float, float]:
    """Equation (1), where the state, the stepsize and the ends each have a high and a low part."""
    high, low = high - step * direction, low - low_step * direction
    is_below = (high - ends[0]) + (low - ends[2]) < 0
    is_above = (high - ends[1]) + (low - ends[3]) > 0
    high, low = (ends[0] if is_below else high), (ends[2] if is_below else low)
    return (ends[1] if is_above else high), (ends[3] if is_above else low)


@kernel(inline=True)
def _draw(law: Noise, generator: Any, noise: Floats, places: Any) -> None:
    """One draw for each lane, before it is scaled. `places` is working space."""
    kind, _, df, limits, values, shift, short_limits, short_values = law
    if kind == FEW_ATOMS:
        for i in range(LANES):
            noise[i] = _pick(_uniform(generator, i), short_limits, short_values)
    elif kind == MANY_ATOMS:
        for i in range(LANES):
            places[i] = _uniform(generator, i)
        for i in range(LANES):
            noise[i] = _alias(np.int64(places[i]), shift, limits, values)
    else:
        fill_continuous(kind, df, generator, noise)


@kernel(fused=True, allocates=False)
def fill(law: Noise, generator: Any, blocks: Floats, places: Any) -> None:
    """Fill `blocks`, whose rows have `LANES` entries, with independent draws."""
    for block in range(len(blocks)):
        noise = blocks[block]
        if law.kind == WHOLE:
            for i in range(LANES):
                noise[i] = _uniform(generator, i) >> BITS - CHOICE_BITS
        else:
            _draw(law, generator, noise, places)
        for i in range(LANES if law.scale != 1 else 0):
            noise[i] *= law.scale


@kernel(fused=True, allocates=False)
def advance(
    groups: Floats,
    generators: Any,
    stepsizes: Floats,
    shares: Floats,
    slopes: Slopes,
    law: Noise,
    ends: tuple[float, ...],
    scratch: Floats,
) -> None:
    """Take one step for each column of `stepsizes`, in every group of lanes. If there are `shares`,
    each new state is added to the running average with its share."""
    noise, places, sums = scratch[0], scratch[1].view(np.uint64), scratch[2]
    edges, drifts, short_edges, short_drifts, short_curvatures = slopes
    scale, is_split, is_curved = law.scale, len(stepsizes) == 2, max(short_curvatures) > 0
    is_short = len(drifts) <= SHORT_SLOPES
    for group in range(len(groups)):
        x, low, total = groups[group, HIGH], groups[group, LOW], groups[group, TOTAL]
        for step in range(stepsizes.shape[1]):
            stepsize, low_stepsize = stepsizes[0, step], stepsizes[-1, step]
            _draw(law, generators[group], noise, places)
            if is_split and is_short:
                for i in range(LANES):
                    direction = _pick(x[i] + low[i], short_edges, short_drifts) + noise[i]
                    x[i], low[i] = _split_update(
                        x[i], low[i], stepsize, low_stepsize, direction, ends
                    )
            elif is_split:
                for i in range(LANES):
                    sums[i] = x[i] + low[i]
                _search(sums, edges, places)
                for i in range(LANES):
                    direction = drifts[places[i]] + noise[i]
                    x[i], low[i] = _split_update(
                        x[i], low[i], stepsize, low_stepsize, direction, ends
                    )
            elif is_curved:
                for i in range(LANES):
                    drift = _pick(x[i], short_edges, short_drifts)
                    drift += _pick(x[i], short_edges, short_curvatures) * x[i]
                    x[i] = _update(x[i], stepsize, drift + scale * noise[i], ends)
            elif is_short:
                for i in range(LANES):
                    drift = _pick(x[i], short_edges, short_drifts)
                    x[i] = _update(x[i], stepsize, drift + scale * noise[i], ends)
            else:
                _search(x, edges, places)
                for i in range(LANES):
                    x[i] = _update(x[i], stepsize, drifts[places[i]] + scale * noise[i], ends)
            if len(shares):
                share = shares[step]
                for i in range(LANES):
                    total[i] += share * (x[i] + low[i])


@kernel(inline=True)
def _search(keys: Floats, edges: Floats, places: Any) -> None:
    """How many edges are at most each key, by bisection in all lanes together."""
    for i in range(LANES):
        places[i] = 0
    span = len(edges) + 1
    while span > 1:
        half, last = np.uint64(span // 2), np.uint64(span // 2 - 1)
        for i in range(LANES):
            places[i] += half if edges[places[i] + last] <= keys[i] else np.uint64(0)
        span -= span // 2


@kernel
def redraw(generator: Any, lane: int, law: Noise, noise: Floats) -> None:
    """Fill `noise` with the draws that `advance` gives one lane from a finite law."""
    for k in range(len(noise)):
        draw = _uniform(generator, lane)
        if law.kind == FEW_ATOMS:
            noise[k] = _pick(draw, law.short_limits, law.short_values)
        else:
            noise[k] = _alias(draw, law.shift, law.limits, law.values)


@kernel
def redraw_lanes(generators: Any, lanes: Counts, law: Noise, noise: Floats) -> None:
    """Fill each row of `noise` with the first draws of one lane. The generators are advanced."""
    for row in range(len(lanes)):
        redraw(generators[lanes[row] // LANES], lanes[row] % LANES, law, noise[row])


@kernel
def walk_until_unsure(
    path: Floats,
    k: int,
    stepsizes: Floats,
    noise: Floats,
    slopes: Slopes,
    pieces: tuple[Floats, Floats],
    ends: tuple[float, ...],
    error: float,
) -> int:
    """Extend one path in single floats from `path[k]`, which is within `error` and one rounding of
    the truth. Returns the index of its last state, or of the first that may be on a kink.

    `pieces` has the corners and the slopes around them. Where `slopes` gives NaN, an error bound
    from this path's own sizes often settles which piece the state is on.
    """
    edges, drifts = slopes.edges, slopes.drifts
    corners, sides = pieces
    error += ROUNDING * abs(path[k])
    while k < len(noise):
        x = path[k]
        drift = drifts[np.searchsorted(edges, x, side="right")]
        if math.isnan(drift):
            piece = np.searchsorted(corners, x - 2 * error)
            if piece < len(corners) and corners[piece] <= x + 2 * error:
                break
            drift = sides[piece]
        path[k + 1] = _update(x, stepsizes[k], drift + noise[k], ends)
        error += ROUNDING * (abs(x) + stepsizes[k] * (abs(drift) + abs(noise[k])))
        k += 1
    return k
