"""Fills arrays with draws of any kind of noise, for the ways that do not use the lane kernel."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import gmpy2
import numpy as np

from lastiterate.arithmetic import Number, fraction
from lastiterate.engines.sample import generator
from lastiterate.engines.sample.atoms import cumulative_weights
from lastiterate.engines.sample.confidence import Floats, as_float
from lastiterate.engines.sample.generator import LANES, seeded
from lastiterate.engines.sample.kernels import WHOLE, Noise, fill
from lastiterate.errors import InputError
from lastiterate.model import (
    ContinuousLaw,
    Laplace,
    Law,
    Normal,
    Point,
    Process,
    Query,
    Stateful,
    StudentT,
    Uniform,
)
from lastiterate.model.noise.draws.showing import as_plain, read, shown
from lastiterate.model.noise.laws.continuous import BlackBox, independent_draws
from lastiterate.model.noise.laws.mixture import Mixture
from lastiterate.model.noise.laws.standard import centred_sample
from lastiterate.model.noise.reading import black_box
from lastiterate.model.noise.stateful import noise_and_state
from lastiterate.model.process import State
from lastiterate.model.space.vector import coordinates_of, shaped_like

_KINDS = {
    Normal: generator.NORMAL,
    Uniform: generator.UNIFORM,
    Laplace: generator.LAPLACE,
    StudentT: generator.STUDENT,
}
NAMED_LAWS = tuple(_KINDS)
ROUGHLY = 2.0**-48
"""How far, relatively, a float that a user's code has computed may be from what it stands for."""


class DrawName(NamedTuple):
    """The name of a random variable in a traced step. `source` is "noise" for the problem's own
    noise, "choice" for the uniform number that picks an outcome, or the family and shapes of a
    standard law. `row` tells apart independent draws from one source."""

    source: Any
    row: int = 0
    is_rounded: bool = False


CHOICE = DrawName("choice")
"""A uniform whole number below 2^CHOICE_BITS."""
ROUNDED_CHOICE = DrawName("choice", is_rounded=True)
"""The same draw, standing for a uniform real number of which it is the whole part."""


def floats_of(x: Point) -> Floats:
    return np.array([as_float(coordinate) for coordinate in coordinates_of(x)])


def table_of(points: Iterable[Point]) -> Floats:
    """The points as an array of floats, with one column for each."""
    return np.array(list(map(floats_of, points))).T


def simplest_near(value: float, error: float = 0) -> Number:
    """The simplest fraction within `error` and a few roundings: 0.1 * 3 gives 3/10."""
    return fraction(gmpy2.f2q(value, error / abs(value) + ROUGHLY) if abs(value) > error else 0)


def _as_meant(number: Any) -> Any:
    """The simple fraction that a user's float stands for. Other numbers are left as they are."""
    return simplest_near(float(number)) if isinstance(number, float | np.floating) else number


def named_noise(law: ContinuousLaw) -> Noise:
    """A named continuous law, in the form that the kernels read."""
    if (kind := next((_KINDS[c] for c in type(law).__mro__ if c in _KINDS), None)) is None:
        raise InputError(f"noise: there is no way to draw from {law!r}; wrap it in BlackBox")
    return Noise(kind, as_float(law.scale), as_float(law.df) if isinstance(law, StudentT) else 0.0)


def filler(source: Any, rng: np.random.Generator) -> Callable[[Floats], None]:
    """A function that fills an array, which has one row for each coordinate, with independent
    draws. A law of numbers gives each row its own. The length of a row is a multiple of `LANES`."""
    if isinstance(source, tuple):
        named = Mixture([(0, [(*source, 1)], 1)]).simplest()
        if isinstance(named, NAMED_LAWS):
            return filler(named, rng)
        standard = partial(centred_sample, source[0], source[1], rng)
        return lambda out: np.copyto(out, standard(out.size).reshape(out.shape))
    if isinstance(source, BlackBox | Mixture):
        return lambda out: np.copyto(out, black_box_rows(black_box(source), rng, *out.shape))
    state, places, table = seeded(rng, 1)[0], np.empty(LANES, np.uint64), None
    if isinstance(source, Law):
        values: Any = table_of(source.values)
        if len(values) > 1:
            table, values = values, [range(len(source.atoms))]
        noise = Noise.finite(cumulative_weights([mass for _, mass in source.atoms]), values[0])
    else:
        noise = Noise(WHOLE) if source == CHOICE.source else named_noise(source)

    def draw(out: Floats) -> None:
        fill(noise, state, (out if table is None else out[0]).reshape(-1, LANES), places)
        if table is not None:
            out[...] = table.take(out[0].astype(np.intp), axis=1)

    return draw


def fill_reshuffled(table: Floats, seed: int, k: int, out: Floats) -> None:
    """Fill `out`, of the shape (rows, groups, steps, lanes), with the draws from step k on. In each
    epoch, each path takes the columns of `table` in a random order of its own."""
    rows, groups, steps, _ = out.shape
    for step in range(steps):
        epoch, place = divmod(k - 1 + step, size := table.shape[1])
        columns = _orders(seed, epoch, size, groups * LANES)[place]
        out[:, :, step] = table.take(columns, axis=1).reshape(rows, groups, LANES)


@lru_cache(maxsize=1)
def _orders(seed: int, epoch: int, size: int, paths: int) -> Any:
    places = np.arange(size, dtype=np.min_scalar_type(size))[:, None]
    return np.random.default_rng([seed, epoch]).permuted(places.repeat(paths, axis=1), axis=0)


def black_box_rows(
    box: BlackBox, rng: np.random.Generator, dimension: int, count: int, queries: Any = None
) -> Floats:
    """`count` draws from a black box, or one for each of the `queries`, as columns of an array."""

    def once() -> Floats:
        drawn: Floats = box.sample_each(rng, queries) if queries else box.sample(rng, count)
        return drawn

    if (drawn := once()).ndim == 1 and not queries:
        return np.array([drawn, *(once() for _ in range(dimension - 1))])
    if drawn[0].size != dimension:
        wanted = "not one number" if dimension == 1 else f"but x has {dimension} numbers"
        raise InputError(f"the sampler returned {drawn[0].tolist()}, {wanted}")
    return drawn.reshape(count, dimension).T


def drawn_singly(
    process: Process, k: int, states: list[State], rng: np.random.Generator
) -> list[tuple[Point, Any]]:
    """Draw W_k and the oracle's next state, once for each of the `states`. The numbers are exact. A
    float very near a simple fraction is taken for it, so that noise with atoms can hit a kink."""
    noise, start, count = process.noise, process.problem.start, len(states)
    dimension = len(coordinates_of(start))

    def query(state: State) -> Query:
        return Query._make(shown(tuple(process.query(k, state)), as_plain))

    if isinstance(noise, Stateful):
        given = [(query(state), shown(state.oracle, as_plain)) for state in states]
        drawn = read(independent_draws(noise.function, rng, given), _as_meant)
        return list(map(partial(noise_and_state, query=process.query(k, states[0])), drawn))
    if isinstance(noise, BlackBox) and noise.takes_query:
        rows = black_box_rows(noise, rng, dimension, count, list(map(query, states)))
    else:
        filler(noise, rng)(rows := np.empty((dimension, count + -count % LANES)))
    return [(shaped_like(start, map(simplest_near, w)), None) for w in rows.T[:count].tolist()]
