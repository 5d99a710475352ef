"""Continuous noise with any objective, in any dimension: one path at a time, and slowly."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np

from lastiterate.arithmetic import Number, Rational
from lastiterate.engines.sample.atoms import BITS, cumulative_weights
from lastiterate.engines.sample.confidence import LARGEST, Floats, as_float
from lastiterate.engines.sample.generator import LANES, fill_continuous, seeded
from lastiterate.engines.sample.plans import continuous_noise
from lastiterate.errors import InputError, TooLargeError
from lastiterate.model import ContinuousLaw, Law, Point, Problem, Query, Vector
from lastiterate.model.noise.continuous import BlackBox
from lastiterate.model.space.vector import coordinates_of, shaped_like
from lastiterate.progress import task

DIVERGES = f"a sampled state is past the limit of {LARGEST:g}; the run diverges"


def final_points(
    problem: Problem,
    law: ContinuousLaw,
    paths: int,
    steps: int,
    source: np.random.Generator,
    shares: Sequence[Number] | None,
    summand: Callable[[Point], Point],
) -> Iterator[Point]:
    """Each path's last state or, given `shares`, its Σ shares[k]·summand(X_{k+1})."""
    domain, dimension = problem.objective.domain, len(coordinates_of(problem.start))
    stepsizes = [_rounded(problem.stepsize_at(k)) for k in range(1, steps + 1)]
    rows = chain.from_iterable(map(noise_rows(law, source, dimension), repeat(LANES)))

    def draw(query: Query) -> Any:
        if not (isinstance(law, BlackBox) and law.takes_query):
            return next(rows)
        rounded = Query._make(field if type(field) is int else _floats(field) for field in query)
        return _checked(law.sample(source, 1, rounded), dimension)[0]

    with task("sampling", paths) as report:
        for path in range(paths):
            x, memory = problem.start, (None, None)
            total = shares[0] * summand(x) if shares else None
            for k, stepsize in enumerate(stepsizes, 1):
                g = problem.subgradient_at(k, x)
                drawn = draw(Query(k, x, g, stepsize, problem.horizon, *memory))
                w = shaped_like(x, map(Rational, drawn.tolist()))
                # Exact states would grow by 53 bits a step. Rounding before the
                # projection leaves a state that is on an end exactly there.
                moved = _rounded(x - stepsize * (g + w))
                x, memory = domain.project(moved), (w, g)
                if shares:
                    total += shares[k] * summand(x)
            report(path)
            yield total if shares else x


def noise_rows(
    law: Law | ContinuousLaw, source: np.random.Generator, dimension: int
) -> Callable[[int], Floats]:
    """Draws that many rows of i.i.d. noise. A law of numbers gives each coordinate its own draw."""
    if isinstance(law, Law):
        cumulative = cumulative_weights([mass for _, mass in law.atoms])
        values = np.array(list(map(row, law.values)))
        return lambda count: values[
            cumulative.searchsorted(source.integers(2**BITS, size=count), "right")
        ]
    noise, generator = continuous_noise(law), seeded(source, 1)[0]

    def draw(count: int) -> Floats:
        if isinstance(law, BlackBox):
            if (drawn := law.sample(source, count)).ndim == 1 and dimension > 1:
                more = law.sample(source, count * (dimension - 1))
                drawn = np.concatenate([drawn, more]).reshape(count, dimension)
            return _checked(drawn, dimension)
        blocks = np.empty((-(-count * dimension // LANES), LANES))
        for block in blocks:
            fill_continuous(noise.kind, noise.df, generator, block)
        return noise.scale * blocks.ravel()[: count * dimension].reshape(count, dimension)

    return draw


def _checked(drawn: Floats, dimension: int) -> Floats:
    if drawn[0].size != dimension:
        raise InputError(f"the sampler returned {drawn[0].tolist()}, but x has {dimension} numbers")
    return drawn.reshape(-1, dimension)


def row(x: Point) -> Floats:
    return np.array([as_float(coordinate) for coordinate in coordinates_of(x)])


def _floats(x: Point) -> Any:
    if isinstance(x, Vector):
        return row(x)
    return None if x is None else as_float(x)


def _rounded(x: Point) -> Point:
    nearest = row(x).tolist()
    if LARGEST in map(abs, nearest):
        raise TooLargeError(DIVERGES)
    return shaped_like(x, map(Rational, nearest))
