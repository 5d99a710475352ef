"""The bounds on an iterate's tails, against exact laws and an independent simulation."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.enumeration import ABSOLUTE, COIN, simulated
from lastiterate import (
    Average,
    BlackBox,
    Laplace,
    Law,
    Momentum,
    Normal,
    PiecewiseLinear,
    PiecewiseQuadratic,
    PowerLaw,
    Problem,
    StudentT,
    TimeAverage,
    Uniform,
    expectation,
    law_of,
)
from lastiterate.engines.question import Question
from lastiterate.engines.sample.ceilings import gap_ceilings
from lastiterate.engines.stepsizes import float_stepsizes
from lastiterate.engines.tails import NoiseTails, Side
from lastiterate_strategies import laws, problems

STEEP = PiecewiseQuadratic([0], [1, 2], [0, 0])
SCHEDULES = st.lists(st.sampled_from([0, "1/4", "1/2", 1, 2]), min_size=30, max_size=30)


def sides_of(problem):
    return Side.both(problem, float_stepsizes(problem, problem.horizon - 1), problem.noise)


def assert_tails_hold(problem, first):
    for side in sides_of(problem):
        tail = side.after(first, problem.horizon - 1)
        points = side.sign * np.array([float(x) for x in side.points])[:, None]
        for steps in {first, (first + problem.horizon - 1) // 2, problem.horizon - 1}:
            states, chances = np.array(law_of(problem, iterate=steps + 1).atoms, float).T
            beyond = np.maximum(side.sign * states - points - 1e-9, 0)
            assert ((beyond > 0) @ chances <= tail.chance + 1e-12).all()
            assert (beyond @ chances <= tail.mean).all()
            assert (beyond**2 @ chances <= tail.square).all()


@settings(max_examples=60)
@given(problems(noise=laws(), horizon=st.integers(2, 30)), st.none() | SCHEDULES, st.data())
def test_the_tails_hold_for_exact_laws(problem, schedule, data):
    problem = problem.replace(stepsize=schedule or problem.stepsize)
    assert_tails_hold(problem, data.draw(st.integers(0, problem.horizon - 1)))


@pytest.mark.parametrize("start", [0, 3, -40])
def test_the_tails_hold_on_a_strongly_convex_objective(start):
    problem = Problem(STEEP, Law({-3: "1/4", 1: "3/4"}), start, "1/2", 11)
    assert sides_of(problem)
    assert_tails_hold(problem, 10)


@pytest.mark.parametrize("domain", [[-1, "inf"], ["-inf", 4], ["-1/9", "inf"]])
@pytest.mark.parametrize("stepsize", ["1/2", 3, PowerLaw(4)])
def test_the_tails_hold_on_a_half_line_under_unstable_steps(domain, stepsize):
    problem = Problem(STEEP.replace(domain=domain), Law({-3: "1/4", 1: "3/4"}), 3, stepsize, 11)
    assert sides_of(problem)
    assert_tails_hold(problem, 6)


@pytest.mark.parametrize("start", [0, 3, -40])
def test_the_tails_hold_where_f_has_both_a_kink_and_curvature(start):
    f = PiecewiseQuadratic([0], [1, 2], [-5, 1])
    problem = Problem(f, COIN, start, "1/2", 11)
    assert sides_of(problem)
    assert_tails_hold(problem, 6)


def test_the_bound_for_heavy_tails_holds_for_any_law_with_that_variance(monkeypatch):
    kicks = Law({-40: "1/801", 0: "760/801", 1: "40/801"})
    heavy = NoiseTails(0, variance := float(kicks.variance), (), lambda cut: variance / (4 * cut))
    monkeypatch.setattr(NoiseTails, "of", lambda noise: heavy)
    assert_tails_hold(Problem(ABSOLUTE, kicks, 2, 1, 60), 40)


@pytest.mark.parametrize("iterate", [None, Average(), TimeAverage(lambda k: k)])
@pytest.mark.parametrize("noise", [Normal(2), Laplace(1), Uniform(3), StudentT("5/2"), COIN])
def test_a_ceiling_is_exceeded_by_no_more_than_it_says(noise, iterate):
    f = PiecewiseLinear(["-1/4", 0], [-2, "-1/2", 1])
    problem = Problem(f, noise, "4/3", PowerLaw(1, "1/2"), 100)
    gaps = simulated(problem, 5000, iterate)
    ceilings = gap_ceilings(Question.read(problem, None, iterate))
    assert min(excess for _, excess in ceilings) < gaps.mean() / 10
    for height, excess in ceilings:
        assert np.maximum(gaps - height, 0).mean() <= excess


def test_the_bound_is_sharp_enough_to_catch_a_fault():
    """It follows the stepsize, and falls at no less than a third of the true rate."""
    problem = Problem(ABSOLUTE, Law.uniform([-3, 3]), 0, "1/1000", 10**6)
    _, side = sides_of(problem)
    chances = side.after(10**6 - 1, 10**6 - 1).chance
    assert side.points[np.argmax(chances < 1e-9)] < Fraction(250, 1000)


@pytest.mark.parametrize(
    "change",
    [
        {"method": Momentum("1/2")},
        {"noise": lambda query: COIN if query.x < 5 else Law({-9: 1})},
        {"noise": BlackBox(lambda rng: rng.normal())},
        {"noise": StudentT(2)},
        {"objective": PiecewiseQuadratic([-1, 1], [1, -1, 1], [2, 0, -2])},
        {"objective": STEEP, "stepsize": 2},
    ],
    ids=["method", "oracle", "black box", "no variance", "not convex", "unstable"],
)
def test_nothing_is_claimed_where_the_argument_fails(change):
    problem = Problem(ABSOLUTE, COIN, 1, "1/10", 100).replace(**change)
    assert gap_ceilings(Question.read(problem, None, None)) == []


def test_a_strongly_convex_objective_gets_an_upper_end():
    problem = Problem(STEEP, Normal(1), 1, "1/10", 40)
    found, gaps = expectation(problem, paths=20_000), simulated(problem, 20_000)
    assert found.lower < Fraction(gaps.mean()) < found.upper < 2 * found.lower
