"""Continuous noise with any objective, in any dimension: one path at a time, and slowly."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from lastiterate.arithmetic import Number
from lastiterate.engines.sample.confidence import LARGEST, as_float
from lastiterate.engines.sample.generator import LANES, fill_continuous, seeded
from lastiterate.engines.sample.plans import continuous_noise
from lastiterate.errors import InputError, TooLargeError
from lastiterate.model import ContinuousLaw, Point, Problem, Query, Vector
from lastiterate.model.continuous import BlackBox
from lastiterate.model.problem import update
from lastiterate.progress import task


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
    draw, domain = _drawing(law, source, np.shape(_floats(problem.start))), problem.objective.domain
    stepsizes = [_rounded(problem.stepsize_at(k)) for k in range(1, steps + 1)]
    with task("sampling", paths) as report:
        for path in range(paths):
            x, memory = problem.start, (None, None)
            total = shares[0] * summand(x) if shares else None
            for k, stepsize in enumerate(stepsizes, 1):
                g = problem.subgradient_at(k, x)
                w = draw(Query(k, x, g, stepsize, problem.horizon, *memory))
                # Exact states would grow by 53 bits a step.
                x, memory = domain.project(_rounded(update(domain, x, stepsize, g, w))), (w, g)
                if shares:
                    total += shares[k] * summand(x)
            report(path)
            yield total if shares else x


def _drawing(
    law: ContinuousLaw, source: np.random.Generator, shape: tuple[int, ...]
) -> Callable[[Query], Point]:
    """A law of numbers gives each coordinate its own draw."""
    if isinstance(law, BlackBox) and law.takes_query:

        def ask(query: Query) -> Point:
            rounded = Query._make(
                field if type(field) is int else _floats(field) for field in query
            )
            return _shaped(law.sample(source, 1, rounded), shape)

        return ask
    draws = _independent(law, source)

    def draw(_: Query) -> Point:
        first = next(draws)
        more = [next(draws) for _ in range(shape[0] - 1)] if shape and not first.shape else []
        return _shaped(np.array([first, *more]), shape)

    return draw


def _independent(law: ContinuousLaw, source: np.random.Generator) -> Iterator[Any]:
    noise, generator, drawn = continuous_noise(law), seeded(source, 1)[0], np.empty(LANES)
    while isinstance(law, BlackBox):
        yield from law.sample(source, LANES)
    while True:
        fill_continuous(noise.kind, noise.df, generator, drawn)
        yield from noise.scale * drawn


def _shaped(drawn: Any, shape: tuple[int, ...]) -> Point:
    coordinates = drawn.ravel().tolist()
    if len(coordinates) != (shape[0] if shape else 1):
        raise InputError(f"the sampler returned {coordinates}, which differs from x in dimension")
    return Vector(map(Fraction, coordinates)) if shape else Fraction(coordinates[0])


def _floats(x: Point) -> Any:
    if isinstance(x, Vector):
        return np.array([as_float(coordinate) for coordinate in x])
    return None if x is None else as_float(x)


def _rounded(x: Point) -> Point:
    if isinstance(x, Vector):
        return Vector(map(_rounded, x))
    if abs(nearest := as_float(x)) == LARGEST:
        raise TooLargeError(f"a sampled state is past the limit of {LARGEST:g}; the run diverges")
    return Fraction(nearest)
