"""Problems for the standard classes of objective, with unbiased noise. Each is small enough for an
exact answer: a short run, or any run on an unconstrained quadratic."""

import math
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from lastiterate.arithmetic import Number, NumberLike, Rational, rational
from lastiterate.model import (
    FiniteSum,
    Interval,
    Law,
    Objective,
    Point,
    PowerLaw,
    Problem,
    Quadratic,
)
from lastiterate.model.inputs.scope import LowerBounds, Objectives, Runs, UpperBounds, stands_for
from lastiterate.model.inputs.slot import Slot
from lastiterate.model.problem import Noise, Schedule
from lastiterate_strategies.functions import (
    LINE,
    finite_sums,
    max_affines,
    piecewise_quadratics,
    quadratics,
)
from lastiterate_strategies.laws import continuous_laws
from lastiterate_strategies.numbers import intervals, positives
from lastiterate_strategies.oracles import dimension_of, draw_noise
from lastiterate_strategies.parts import Part, adjustable, pick
from lastiterate_strategies.problems import HORIZON, objectives
from lastiterate_strategies.vectors import DIMENSION_REACH, INTERVALS, coordinates, draw_point

_LONGEST_WITHOUT_NOISE = 12
_LONG_HORIZONS = adjustable(st.sampled_from([2, 3, 4, 5, 9, 17, 33, 65, 150]), HORIZON)
_SHARES = adjustable(
    st.sampled_from([Rational(n, 64) for n in (64, 32, 16, 48, 8, 60, 1)]),
    Slot.positive("share of the largest step", high=1),
)
_STARTS = coordinates("start")
_SEVERAL_DIMENSIONS = adjustable(st.integers(2, 3), Slot.size("dimension", 2, DIMENSION_REACH))
_FEW_DIMENSIONS = adjustable(st.integers(1, 2), Slot.size("dimension", 1, DIMENSION_REACH))
_OUTCOMES = 16
_CONTINUOUS = continuous_laws()
_RARELY = st.sampled_from([False, False, False, True])
_BOUNDED = intervals(bounded=True)


def _problem(draw: st.DrawFn, f: Objective, stepsize: Any, outcomes: int | None) -> Problem:
    """A run on f, with a horizon that is short enough for an exact answer."""
    has_moments = isinstance(f, Quadratic) and f.is_unconstrained
    is_continuous = has_moments and draw(_RARELY)
    noise = draw(_CONTINUOUS) if is_continuous else draw_noise(draw, f)
    if has_moments:
        return Problem(f, noise, _start(draw, f), stepsize, draw(_LONG_HORIZONS))
    # Many bounds say nothing until after a few steps.
    horizons = st.integers(2, _longest(f, noise, _OUTCOMES if outcomes is None else outcomes))

    def short() -> int:
        return max(draw(horizons), draw(horizons))

    start = _start(draw, f)
    return Problem(
        f, noise, start, stepsize, HORIZON.filled(short) if outcomes is None else short()
    )


def _longest(f: Objective, noise: Noise, outcomes: int) -> int:
    """The longest horizon at which the run has at most about this many `outcomes`."""
    ways = len(noise.atoms) if isinstance(noise, Law) else 2
    if isinstance(f, FiniteSum) and not isinstance(noise, Law):
        ways = len(f.terms)
    if ways == 1:
        return _LONGEST_WITHOUT_NOISE
    return 1 + max(n for n in range(1, outcomes + 1) if n == 1 or ways**n <= outcomes)


def _start(draw: st.DrawFn, f: Objective) -> Point:
    """A start, which is sometimes a minimiser, since many bounds are tight there."""
    x = f.domain.project(draw_point(draw, dimension_of(f), _STARTS))
    return f.nearest_minimiser(x) if draw(_RARELY) else x


@stands_for(Runs.on)
@st.composite
def runs(
    draw: st.DrawFn,
    objective: Part[Objective],
    stepsize: Part[NumberLike | Schedule] = 1,
    outcomes: int | None = None,
) -> Problem:
    """A run on any objective. Unless that is an unconstrained quadratic, the noise has at most
    about `outcomes` outcomes over the whole run. By default that is 16, and the search goes on to
    longer runs as far as it can afford."""
    return _problem(draw, pick(draw, objective), pick(draw, stepsize), outcomes)


@stands_for(lambda objective, largest_step=1, **_: Runs.on(objective, largest_step=largest_step))
@st.composite
def smooth_runs(
    draw: st.DrawFn,
    objective: Part[Objective],
    largest_step: NumberLike = 1,
    outcomes: int | None = None,
) -> Problem:
    """Like `runs`, with a fixed step of at most `largest_step`/L."""
    f = pick(draw, objective)
    stepsize = draw(_SHARES) * rational(largest_step, "largest_step") / (f.smoothness or 1)
    return _problem(draw, f, stepsize, outcomes)


@stands_for(lambda side=INTERVALS: Objectives.on("convex Lipschitz", side))
def lipschitz_objectives(side: Part[Interval] = INTERVALS) -> st.SearchStrategy[Objective]:
    """Convex Lipschitz objectives: piecewise linear in any dimension, or like Huber's loss."""
    rounded = piecewise_quadratics(side, "lipschitz", smooth=False)
    return st.one_of(
        objectives(side), objectives(side, 1), rounded, max_affines(_SEVERAL_DIMENSIONS, side)
    )


@stands_for(Objectives.smooth)
def smooth_objectives(
    strongly_convex: bool, side: Part[Interval] = LINE
) -> st.SearchStrategy[Objective]:
    """Quadratics, finite sums and piecewise quadratics; unless `strongly_convex`, the last
    may have several wells."""
    sums, bowls = finite_sums(side=side, alike=True), quadratics(side=side)
    if strongly_convex:
        return st.one_of(bowls, piecewise_quadratics(side, "strong"), sums)
    return st.one_of(piecewise_quadratics(side), bowls, sums)


def strongly_convex_objectives(side: Part[Interval] = _BOUNDED) -> st.SearchStrategy[Objective]:
    """Strongly convex objectives, smooth or not. On a bounded domain, which is the default, they
    are Lipschitz too."""
    dimensions = _FEW_DIMENSIONS
    kinked = piecewise_quadratics(side, "strong", smooth=False)
    return st.one_of(quadratics(dimensions, side), kinked, finite_sums(dimensions, side))


_EXPONENTS = st.sampled_from([Rational(n, 2) for n in (2, 1, 0, 3, 4)])
_OFFSETS = st.sampled_from([0, 1, 2, 10])
_SCALES = positives()


@st.composite
def power_laws(
    draw: st.DrawFn, scale: Part[NumberLike] = _SCALES, exponent: Part[NumberLike] = _EXPONENTS
) -> PowerLaw:
    """Schedules whose first step is at most `scale`. The default exponents are multiples of 1/2, so
    that every step is an exact number."""
    return PowerLaw(pick(draw, scale), pick(draw, exponent), draw(_OFFSETS))


_LOOSENESS = st.sampled_from([1, 1, 1, 2, 5])


@stands_for(UpperBounds)
@st.composite
def upper_bounds(draw: st.DrawFn, number: Number) -> Number:
    """Rationals > 0 that are at least `number`, such as a radius R or a bound G. Most are the
    number itself, or the next multiple of 1/16 where that is 0 or irrational."""
    if not (number and isinstance(number, Fraction | int)):
        number = Rational(math.floor(16 * number) + 1, 16)
    return number * Rational(draw(_LOOSENESS))


@stands_for(LowerBounds)
@st.composite
def lower_bounds(draw: st.DrawFn, number: Number) -> Number:
    """Numbers in (0, `number`], such as a valid μ. Most are the number itself."""
    return number / Rational(draw(_LOOSENESS))
