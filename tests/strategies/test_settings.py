"""The strategies for the standard classes stay inside their class, and reach its awkward cases."""

import math
from fractions import Fraction

import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

from lastiterate import (
    Box,
    ContinuousLaw,
    Law,
    MaxAffine,
    OneBit,
    Problem,
    Quadratic,
    Sampling,
    gradient_moments,
    sqrt,
)
from lastiterate_strategies import (
    domains,
    lipschitz_objectives,
    lower_bounds,
    power_laws,
    quadratics,
    runs,
    smooth_objectives,
    smooth_runs,
    strongly_convex_objectives,
    upper_bounds,
)


@given(runs(lipschitz_objectives()) | runs(strongly_convex_objectives()))
def test_lipschitz_runs_have_a_bounded_second_moment(problem):
    assert problem.objective.strong_convexity >= 0
    assert gradient_moments(problem).second_moment < math.inf


@given(smooth_runs(smooth_objectives(strongly_convex=True), "1/2"))
def test_smooth_runs_are_stable(problem):
    f = problem.objective
    assert 0 < f.strong_convexity <= f.smoothness <= 1 / (2 * problem.stepsize)
    assert f.is_unconstrained
    assert gradient_moments(problem).variance < math.inf


@given(st.sampled_from([Fraction(0), Fraction(2, 3), sqrt(2)]), st.data())
def test_bounds_lie_on_their_side(number, data):
    above = data.draw(upper_bounds(number))
    assert isinstance(above, Fraction)
    assert above > 0
    assert data.draw(lower_bounds(number)) <= number <= above


def has_two_wells(f):
    return f.strong_convexity < 0 and any(
        f.subgradient(Fraction(n, 4)) > 0 > f.subgradient(Fraction(n + 1, 4))
        for n in range(-40, 40)
    )


@pytest.mark.parametrize(
    ("strategy", "awkward"),
    [
        (domains(), lambda box: isinstance(box, Box) and box.is_bounded),
        (quadratics(), lambda f: f.axes and f.smoothness > f.strong_convexity),
        (quadratics(side=domains(1)), lambda f: f.centre not in f.domain),
        (smooth_objectives(strongly_convex=False), has_two_wells),
        (strongly_convex_objectives(), lambda f: f.smoothness == math.inf),
        (lipschitz_objectives(), lambda f: isinstance(f, MaxAffine) and len(f.slopes[0]) == 3),
        (runs(lipschitz_objectives()), lambda run: isinstance(run.noise, OneBit)),
        (runs(smooth_objectives(True)), lambda run: isinstance(run.noise, Sampling)),
        (runs(quadratics()), lambda run: isinstance(run.noise, ContinuousLaw) and run.horizon > 50),
        (power_laws(), lambda schedule: schedule.is_summable),
    ],
)
def test_reach(strategy, awkward):
    assert awkward(
        find(strategy, awkward, settings=settings(max_examples=1000, phases=[Phase.generate]))
    )


def test_runs_shrink_to_the_plainest():
    plainest = Problem(Quadratic(1), Law({0: 1}), 0, 1, 2)
    assert find(smooth_runs(smooth_objectives(strongly_convex=True)), lambda run: True) == plainest
