"""The compiled update for a piecewise-linear objective, and the tables that it reads.

Short tables are tuples, which stay in registers; long ones are searched in memory.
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
"""Of a uniform `WHOLE` number, which a float holds exactly."""
ROUNDING = 2.0**-49
"""Twice the 8 roundings that a step adds to a state's error, for each unit of its numbers' size."""
_SHORT_LAW, _SHORT_SLOPES = 4, 9


class Slopes(NamedTuple):
    """G as a step function of the state: `drifts[the number of edges ≤ x]`."""

    edges: Floats
    drifts: Floats
    short_edges: tuple[float, ...]
    short_drifts: tuple[float, ...]

    @classmethod
    def of(cls, edges: Sequence[float], drifts: Sequence[float]) -> Slopes:
        needed = [i for i in range(len(edges)) if drifts[i] != drifts[i + 1]]
        edges = [float(edges[i]) for i in needed]
        drifts = [float(drifts[0]), *(float(drifts[i + 1]) for i in needed)]
        short_edges = _padded([*edges, math.inf], _SHORT_SLOPES - 1)
        return cls(np.array(edges), np.array(drifts), short_edges, _padded(drifts, _SHORT_SLOPES))


class Noise(NamedTuple):
    """`scale` times a draw: from a standard law, from atoms, or a `WHOLE` number."""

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
def _update(x: float, stepsize: float, direction: float, ends: tuple[float, float]) -> float:
    """Equation (1). A NaN stays one."""
    moved = x - stepsize * direction
    moved = ends[0] if moved < ends[0] else moved
    return ends[1] if moved > ends[1] else moved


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
    """Independent draws, in rows of `LANES`."""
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
    states: Floats,
    generators: Any,
    stepsizes: Floats,
    slopes: Slopes,
    law: Noise,
    ends: tuple[float, float],
    scratch: Floats,
) -> None:
    """Take one step for each of `stepsizes`, in every group of lanes."""
    noise, places = scratch[0], scratch[1].view(np.uint64)
    edges, drifts, short_edges, short_drifts = slopes
    scale = law.scale
    for group in range(len(states)):
        x, generator = states[group], generators[group]
        for stepsize in stepsizes:
            _draw(law, generator, noise, places)
            if len(drifts) <= _SHORT_SLOPES:
                for i in range(LANES):
                    drift = _pick(x[i], short_edges, short_drifts)
                    x[i] = _update(x[i], stepsize, drift + scale * noise[i], ends)
            else:
                _search(x, edges, places)
                for i in range(LANES):
                    x[i] = _update(x[i], stepsize, drifts[places[i]] + scale * noise[i], ends)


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
    """The draws that `advance` gives one lane, from a finite law."""
    for k in range(len(noise)):
        draw = _uniform(generator, lane)
        if law.kind == FEW_ATOMS:
            noise[k] = _pick(draw, law.short_limits, law.short_values)
        else:
            noise[k] = _alias(draw, law.shift, law.limits, law.values)


@kernel
def redraw_lanes(generators: Any, lanes: Counts, law: Noise, noise: Floats) -> None:
    """The first draws of several lanes, one row for each. The generators are used up."""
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
    ends: tuple[float, float],
    error: float,
) -> int:
    """Extend one path from `path[k]`, which is within `error` and one rounding of the truth, up to
    its end or the first state that may be on a kink. `pieces` are the corners and the slopes round
    them. Where the drift is NaN, a bound from this path's own sizes often settles it."""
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
