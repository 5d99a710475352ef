from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engines.enumeration import COIN, enumerated
from lastiterate import (
    Average,
    Law,
    MaxAffine,
    Minibatch,
    Normal,
    PowerLaw,
    Problem,
    Quadratic,
    StudentT,
    TimeAverage,
    expectation,
    sqrt,
)
from lastiterate.engines.moments import by_moments
from lastiterate.errors import TooLargeError
from lastiterate_strategies import (
    finite_sums,
    laws,
    noises,
    points,
    power_laws,
    quadratics,
    stepsizes,
)

BOWL = Quadratic(1)
ITERATES = st.sampled_from(
    [None, 1, Average(), TimeAverage(), Average([0, 1]), TimeAverage([3, 1])]
)


@st.composite
def short_runs(draw):
    f = draw(quadratics(convexity="convex") | finite_sums())
    dimension, horizon = len(f.eigenvalues), draw(st.integers(2, 4))
    noise = draw(noises(f) | laws() if dimension == 1 else noises(f))
    if horizon < 4 and draw(st.booleans()):
        noise = Minibatch(noise, 2)
    stepsize = draw(stepsizes(horizon) | power_laws())
    return Problem(f, noise, draw(points(dimension)), stepsize, horizon)


@pytest.mark.parametrize("name", ["gap", "squared_distance", "squared_gradient"])
@given(problem=short_runs(), iterate=ITERATES)
def test_the_recursion_agrees_with_every_path(name, problem, iterate):
    of = getattr(problem.objective, name)
    value, enclosed = (
        enumerated(problem, of, iterate),
        by_moments(problem, of, iterate, "enclosure"),
    )
    assert by_moments(problem, of, iterate, "exact").exact == value
    assert enclosed.lower <= value <= enclosed.upper
    assert enclosed.upper - enclosed.lower < Fraction(1, 10**20) * (1 + value)


@pytest.mark.parametrize("horizon", [1, 2, 7, 64, 65, 1000])
def test_squaring_agrees_with_single_steps(horizon):
    fixed = Problem(Quadratic(3, 1), Law({-1: "1/4", 2: "3/4"}), 5, "1/7", horizon)
    scheduled = fixed.replace(stepsize=PowerLaw("1/7", 0))
    assert expectation(fixed, engine="exact").exact == expectation(scheduled, engine="exact").exact


def test_the_longest_run_is_enclosed_at_its_floor():
    error = expectation(Problem(BOWL, COIN, 1, "1/2", 2**40))
    assert error.engine == "enclosure"
    assert error.lower <= Fraction(1, 6) < error.upper < error.lower + Fraction(1, 10**30)


def test_a_value_too_small_to_hold_is_not_taken_for_zero():
    error = expectation(Problem(BOWL, Law({0: 1}), 1, "1/2", 2**40))
    assert error.lower == 0 < error.upper


@pytest.mark.parametrize("axes", [None, [[1, 2], [2, -1]]])
def test_continuous_noise_counts_by_its_variance_alone(axes):
    problem = Problem(Quadratic([1, 2], axes=axes), Normal(), [1, 3], 1 / sqrt(8), 9)
    coins = Law.uniform([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    assert expectation(problem).exact == expectation(problem.replace(noise=coins)).exact is not None


@pytest.mark.parametrize(
    ("problem", "of"),
    [
        (Problem(Quadratic(1, domain=[0, "inf"]), COIN, 1, 1, 3), None),
        (Problem(BOWL, lambda query: COIN, 1, 1, 3), None),
        (Problem(BOWL, StudentT(2), 1, 1, 3), None),
        (Problem(BOWL, COIN, 1, 1, 3), abs),
        (Problem(BOWL, COIN, 1, 1, 3), Quadratic(2).gap),
    ],
)
def test_it_declines_what_moments_do_not_settle(problem, of):
    assert by_moments(problem, of) is None


@pytest.mark.parametrize(
    ("stepsize", "engine", "message"),
    [(3, "auto", "diverges"), ("1/3", "exact", "too long"), (PowerLaw(), "auto", "past the limit")],
)
def test_limits_are_stated(stepsize, engine, message):
    with pytest.raises(TooLargeError, match=message):
        expectation(Problem(BOWL, COIN, 1, stepsize, 2**40), engine=engine)


def test_elsewhere_a_short_run_is_enumerated_and_may_be_sampled():
    f = MaxAffine([[1, 0], [0, 1], [-1, -1]], domain=[-1, 1])
    problem = Problem(f, Law.uniform([[1, 0], [-1, 0]]), [1, 1], "1/2", 5)
    value, sampled = enumerated(problem), expectation(problem, engine="sample")
    assert expectation(problem).exact == value
    assert sampled.lower <= value <= sampled.upper < f.largest_gap
