"""The runs in which an oracle is tried.

Here a run is a `Problem` with no noise. The oracle under test is put in when the run is used, so a
witness can store the run without naming any code.
"""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence
from fractions import Fraction
from itertools import cycle, islice
from random import Random
from typing import Any, Protocol, runtime_checkable

from hypothesis import strategies as st

from lastiterate.arithmetic import Number, Rational, Surd, fraction, sqrt
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import common_divisor, size_in_bits
from lastiterate.checking.drawing.steering import steer
from lastiterate.checking.drawing.tape import Tape
from lastiterate.engines.sample.confidence import as_float
from lastiterate.model import (
    Interval,
    Law,
    MaxAffine,
    Mixture,
    Objective,
    PiecewiseLinear,
    Point,
    Problem,
    Quadratic,
    Query,
    Vector,
)
from lastiterate.model.oracles.counterexamples import RAMP, SILENCE
from lastiterate.model.oracles.tabulated import Subgradients
from lastiterate.model.space.vector import coordinates_of, shaped_like
from lastiterate_strategies import intervals, objectives, problems

_ONE = Rational(1)
_COORDINATES = [Rational(n, 10) for n in (30, -7, 12, 2, -19, 4, -11, 25)]
ABSOLUTE = PiecewiseLinear([0], [-1, 1])
SIMPLEST = Problem(ABSOLUTE, SILENCE, 0, 1, 4)
"""f = |x| from 0, with η = 1 and three steps."""


@runtime_checkable
class BringsObjective(Protocol):
    """An oracle that makes sense only on its own objective, as `Quantile` does.

    `spread` is a natural unit for its stepsize.
    """

    objective: PiecewiseLinear
    spread: Fraction

    def problem(self, start: Number, stepsize: Number, horizon: int) -> Problem: ...


@runtime_checkable
class BuiltForOneRun(Protocol):
    """An oracle that is constructed for one horizon and stepsize, as those of Theorem 3 are."""

    problem: Problem

    def rebuilt_for(self, run: Problem) -> Any: ...


def run_on_own_objective(noise: Any) -> Problem | None:
    """A short run on the objective that the oracle brings, or None if it brings none."""
    return base_runs(noise)[0].replace(horizon=4) if isinstance(noise, BringsObjective) else None


def own_runs(noise: Any) -> list[Problem]:
    """The run that the oracle was constructed for, if there is one."""
    return [without_noise(noise.problem)] if isinstance(noise, BuiltForOneRun) else []


def without_noise(problem: Problem) -> Problem:
    return problem.replace(noise=SILENCE)


def _usual_point(dimension: int) -> Point:
    """1, or a vector whose coordinates all differ in size."""
    return Vector(islice(cycle(_COORDINATES), dimension)) if dimension else _ONE


def usual_query(dimension: int = 0) -> Query:
    """An ordinary first query, away from the minimiser. Other queries are variations of it."""
    return Query(1, _usual_point(dimension), _usual_point(dimension), _ONE, 4)


def run_through(*queries: Query) -> Problem:
    """A run in which these queries can be asked: one in any dimension, or two in dimension one.

    It starts at the state of the first query, and its objective has each query's subgradient at
    that query's state.
    """
    _, start, g, stepsize, horizon = queries[0][:5]
    if isinstance(start, Vector):
        f: Objective = Quadratic([1] * len(start), simplified(start - g))
        return Problem(f, SILENCE, start, stepsize, horizon)
    points = sorted({(simplified(query.x), query.subgradient) for query in queries})
    (left, first), (right, last) = points[0], points[-1]
    kinks, slopes = ([(left + right) / 2], [first, last]) if first < last else ([], [first])
    if first > 0:
        kinks, slopes = [0 if left > 0 else left - 1, *kinks], [-first, *slopes]
    if last < 0:
        kinks, slopes = [*kinks, 0 if right < 0 else right + 1], [*slopes, -last]
    if slopes == [0] and left == right == start:
        kinks, slopes = [start], [-1, 1]
    return Problem(PiecewiseLinear(kinks, slopes), SILENCE, start, stepsize, horizon)


def held_at(query: Query, vary_subgradient: bool = False) -> Problem:
    """A run whose domain is the single state of the query, so that all paths meet at every step.

    Any subgradient is valid on such a domain. With `vary_subgradient`, the step before the query's
    uses the query's `last_subgradient`.
    """
    k, x, g, stepsize, horizon = query[:5]
    if isinstance(x, Vector):
        f = Quadratic([1] * len(x), x - g, domain=[(c, c) for c in x])
        return Problem(f, SILENCE, x, stepsize, horizon)
    last = query.last_subgradient if vary_subgradient and query.last_subgradient is not None else g
    rule = Subgradients([x], ([last if j == k - 1 else g] for j in range(1, horizon + 1)))
    line = PiecewiseLinear([], [g], [x, x], max(abs(g), abs(last)))
    return Problem(line, SILENCE, x, stepsize, horizon, "least" if last == g else rule)


def simplified(x: Point) -> Point:
    """The point itself if its coordinates are short rationals, and otherwise the nearest floats."""
    numbers = coordinates_of(x)
    if all(isinstance(number, Fraction) and size_in_bits(number) < 256 for number in numbers):
        return x
    return shaped_like(x, (Rational(as_float(number)) for number in numbers))


def corners(run: Problem) -> Sequence[Number]:
    """The kinks and the finite ends of the objective, if it is piecewise linear."""
    return run.objective.corners if isinstance(run.objective, PiecewiseLinear) else ()


def special_states(run: Problem) -> list[Point]:
    """States that an oracle is likely to treat specially, besides the corners.

    They are round numbers, points far out, and points a few times η, η² or 1/n from a corner.
    """
    f, step = run.objective, run.fixed_stepsize
    if isinstance(run.start, Vector):
        points = [run.start, f.nearest_minimiser(run.start), -run.start / 3, 10 * run.start]
        return list(dict.fromkeys(map(f.domain.project, points)))
    lengths = (step, step**2, Rational(1, run.horizon))
    centres = dict.fromkeys((Rational(0), *corners(run)[:4]))
    near = [c + j * length for c in centres for length in lengths for j in (-1, 1, -2, 2, -3, 3)]
    sizes = [*range(1, 11), *(Rational(1, d) for d in (2, 3, 4, 8, 10)), 100, 10**3, 10**6]
    round_numbers = [sign * Rational(size) for size in sizes for sign in (-1, 1)]
    return [x for x in dict.fromkeys([run.start, *centres, *round_numbers, *near]) if x in f.domain]


def parts_of(law: Any) -> Sequence[Any]:
    """The atoms of a finite law, or the components of a mixture."""
    return law.components if isinstance(law, Mixture) else law.atoms


def lattice_cells(law: Law) -> Number:
    """How many cells the law's longest move spans, on the lattice that it shares with a slope of 1.

    The work of the exact and enclosure engines grows with this.
    """
    if any(isinstance(value, Surd) for value in law.values):
        return math.inf
    return max(1, *map(abs, law.values)) / fraction(common_divisor([Rational(1), *law.values]))


def nearest_power_of_two(size: Number) -> Fraction:
    """The nearest power of 2, or 1 for a size that is 0, tiny or huge."""
    near = as_float(size)
    return Rational(2) ** round(math.log2(near)) if 1e-100 < near < 1e100 else Rational(1)


def rough_sigma(variance: Number) -> Fraction:
    """A power of 2 near σ, to scale runs by."""
    return Rational(1) if is_infinite(variance) else nearest_power_of_two(sqrt(variance))


def base_runs(noise: Any, sigma: Fraction = _ONE, dimension: int = 0) -> list[Problem]:
    """The objectives and starts that are always tried. The caller sets the horizon.

    In dimension one they are |x|, the same with a slope well below σ, and the objective of
    Theorem 3 from the start of each of its two constructions. For vectors they are a quadratic and
    max |xᵢ|.
    """
    if dimension:
        start = _usual_point(dimension)
        axes = [Vector(int(i == j) for j in range(dimension)) for i in range(dimension)]
        smooth = Quadratic([Rational(1 + axis, 2) for axis in range(dimension)])
        largest = MaxAffine([*axes, *(-axis for axis in axes)])
        return [Problem(f, SILENCE, start, "1/2", 1) for f in (smooth, largest)]
    if isinstance(noise, BringsObjective):
        f = noise.objective
        return [without_noise(noise.problem(f.minimisers.lower, noise.spread, 1))]
    gentle = PiecewiseLinear([0], [-sigma / 4, sigma / 4])
    starts = [(ABSOLUTE, 0), (gentle, 0), (RAMP, 0), (RAMP, -1)]
    return list(dict.fromkeys(Problem(f, SILENCE, x, 1, 1) for f, x in starts))


def with_horizon(base: Problem, horizon: int) -> Problem:
    """The run at this horizon n, with η = c/√n, where c is the stepsize of `base`."""
    return base.replace(stepsize=base.fixed_stepsize / sqrt(horizon), horizon=horizon)


def on_bounded_domain(run: Problem, sigma: Fraction) -> Problem:
    """The run on a bounded domain, which sampling needs in order to bound the error from above.

    The domain is wide enough that (2) can still fail.
    """
    f = run.piecewise_linear
    slope = f.lipschitz or 1
    reach = 16 * nearest_power_of_two(run.fixed_stepsize * (slope + sigma) ** 2 / slope)
    marks = (run.start, *f.corners)
    ends = f.domain.project(min(marks) - reach), f.domain.project(max(marks) + reach)
    return run.replace(objective=f.replace(domain=Interval(*ends)))


def random_runs(noise: Any, sigma: Fraction, horizons: list[int]) -> st.SearchStrategy[Problem]:
    """A strategy for runs with any objective, start, stepsize and subgradient rule.

    An oracle that brings its own objective is kept to that.
    """
    lengths = st.sampled_from(horizons)
    if isinstance(noise, BringsObjective):
        starts = st.sampled_from(noise.objective.kinks)
        steps = st.sampled_from([noise.spread / 2**j for j in range(8)])
        return st.builds(noise.problem, starts, steps, lengths).map(without_noise)
    scales = st.sampled_from([sigma, sigma / 4, Rational(1), sigma / 16])
    # On a short domain (2) often exceeds every gap, so half of them are open.
    domains = st.sampled_from([Interval(), Interval(lower=0)]) | intervals()
    return problems(st.builds(_scaled, objectives(domains), scales), SILENCE, horizon=lengths)


def _scaled(f: PiecewiseLinear, factor: Fraction) -> PiecewiseLinear:
    return PiecewiseLinear(f.kinks, [factor * slope for slope in f.slopes], f.domain)


def distinct_draws(
    strategy: st.SearchStrategy[Problem], count: int, random: Random
) -> list[Problem]:
    """Up to `count` distinct runs, the shortest first. They depend on `random` alone."""
    drawn: dict[Problem, None] = {}

    def tapes() -> Generator[Tape, Problem | None, None]:
        for _ in range(count):
            if (run := (yield Tape((), random))) is not None:
                drawn[run] = None

    steer(strategy, tapes())
    return sorted(drawn, key=lambda run: run.horizon)
