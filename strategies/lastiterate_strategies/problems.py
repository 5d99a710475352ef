"""Objectives, stepsizes and whole problems."""

from collections.abc import Sequence
from fractions import Fraction

from hypothesis import strategies as st

from lastiterate.arithmetic import Number, NumberLike, Rational, sqrt
from lastiterate.arithmetic.number import is_infinite
from lastiterate.model import Interval, PiecewiseLinear, Problem
from lastiterate.model.inputs.slot import Slot
from lastiterate.model.problem import RULES, Noise, Schedule
from lastiterate_strategies.laws import centred_laws
from lastiterate_strategies.numbers import COARSE, intervals, points_in, rationals
from lastiterate_strategies.parts import COIN, Part, adjustable, pick

_INTERVALS = intervals()
_RARELY = st.sampled_from([False, False, False, True])
_SLOPES = adjustable(
    st.sampled_from([Rational(n, 4) for n in (4, 0, 2, 8, 1, 3, 16)]),
    Slot("steepness", low=0, simplest=1),
)


@st.composite
def objectives(
    draw: st.DrawFn, domain: Part[Interval] = _INTERVALS, max_kinks: int = 4
) -> PiecewiseLinear:
    """Convex piecewise-linear functions, least at a kink, on a flat piece, or at an end."""
    interval = pick(draw, domain)
    near = Interval(interval.project(-4), interval.project(4))
    places = points_in(near if near.diameter else interval)
    kinks = {draw(places) for _ in range(draw(st.integers(0, max_kinks)))} - set(interval.ends)
    falling = draw(st.integers(0, len(kinks) + 1))
    sizes = [draw(_SLOPES) for _ in range(len(kinks) + 1)]
    if kinks and not draw(COIN):
        falling = (len(kinks) + 1) // 2
    slopes = sorted(-size if i < falling else size for i, size in enumerate(sizes))
    # f must not fall for ever along an unbounded side.
    if is_infinite(interval.lower) and slopes[0] > 0:
        slopes[0] = -slopes[0] if kinks or not is_infinite(interval.upper) else Rational(0)
    if is_infinite(interval.upper) and slopes[-1] < 0:
        slopes[-1] = -slopes[-1] if kinks or not is_infinite(interval.lower) else Rational(0)
    # An L above the steepest slope allows more subgradients at an end.
    spare = 1 if interval.ends and draw(_RARELY) else 0
    return PiecewiseLinear(sorted(kinks), slopes, interval, max(map(abs, slopes)) + spare)


_SIMPLE_STEPS = st.sampled_from(
    [Rational(text) for text in "1 1/2 1/4 1/8 1/3 1/10 3/10 2 1/16 1/64 3/4 1/1024 16".split()]  # noqa: SIM905
)
_STEPS = adjustable(_SIMPLE_STEPS, Slot.positive("stepsize"))
_SCHEDULED_STEPS = adjustable(rationals(0, 2, COARSE), Slot("step", low=0))


@st.composite
def stepsizes(draw: st.DrawFn, horizon: int | None = None) -> Number:
    """Rational steps, drawn from 1/1024 to 16. Given the horizon n, also c/√n."""
    step = draw(_STEPS)
    return step / sqrt(horizon) if horizon and draw(_RARELY) else step


@st.composite
def schedules(draw: st.DrawFn, horizon: int) -> tuple[Fraction, ...]:
    """The horizon − 1 steps of a run, in any order; some may be 0."""
    return tuple(draw(_SCHEDULED_STEPS) for _ in range(horizon - 1))


_OBJECTIVES = objectives()
_LAWS = centred_laws()
HORIZON = Slot.size("horizon", 2, 4096)
_HORIZONS = adjustable(st.integers(2, 24), HORIZON)
_RULES = st.sampled_from([*RULES, "any"])
_STARTS = st.sampled_from(["corner", "anywhere", "steps away"])


@st.composite
def problems(
    draw: st.DrawFn,
    objective: Part[PiecewiseLinear] = _OBJECTIVES,
    noise: Part[Noise] = _LAWS,
    stepsize: Part[NumberLike | Sequence[NumberLike] | Schedule] | None = None,
    horizon: Part[int] = _HORIZONS,
    start: Part[NumberLike] | None = None,
) -> Problem:
    """Runs that start on a corner, a whole number of steps from one, or anywhere, under any rule
    for the subgradient. By default the noise is i.i.d. and centred, and the step is fixed."""
    f, law, n = pick(draw, objective), pick(draw, noise), pick(draw, horizon)
    step = pick(draw, stepsizes(n) if stepsize is None else stepsize)
    x = _start(draw, f, step, n) if start is None else pick(draw, start)
    if (rule := draw(_RULES)) != "any":
        return Problem(f, law, x, step, n, rule)
    choices = {c: draw(st.sampled_from(f.subgradient_grid(c, 2))) for c in f.corners}
    return Problem(f, law, x, step, n, choices or "least")


def _start(draw: st.DrawFn, f: PiecewiseLinear, step: object, horizon: int) -> Number:
    kind = draw(_STARTS)
    if kind == "anywhere" or not f.corners:
        anywhere: Number = draw(points_in(f.domain))
        return anywhere
    corner = f.corners[draw(st.integers(0, len(f.corners) - 1))]
    if kind == "corner" or not isinstance(step, Fraction):
        return corner
    return f.domain.project(
        corner + step * f.lipschitz * draw(st.integers(-3 * horizon, 3 * horizon))
    )
