from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastiterate import (
    Estimate,
    InputError,
    Law,
    NoiseLimits,
    PiecewiseLinear,
    Problem,
    exact,
    expectation,
    sqrt,
    worst_case,
)
from lastiterate.engines.backward.worst_case import sizing, solution, stages
from lastiterate.engines.backward.worst_case.game import Game
from lastiterate.errors import TooLargeError
from lastiterate.model import Interval
from lastiterate_strategies import problems, schedules

ABSOLUTE = PiecewiseLinear([0], [-1, 1])
RAMP = PiecewiseLinear([0], [0, 1])
BOXED = PiecewiseLinear(["-1/2", "1/4"], [-1, "-1/4", "1/2"], [-1, 1])
NARROW = PiecewiseLinear([0], ["-0.999", "0.001"], [-1, 1])
SILENCE = Law({0: 1})


def run(f=ABSOLUTE, start=0, stepsize=1, horizon=8, subgradient="least"):
    return Problem(f, SILENCE, start, stepsize, horizon, subgradient)


def assert_brackets(found, value, tolerance=1e-9):
    lower, upper = found.estimate.floats()
    assert lower * (1 - tolerance) <= value <= upper * (1 + tolerance)
    assert found.relative_gap <= 1e-6
    assert all(law in found.limits for law in found.oracle.laws)


@pytest.mark.parametrize(
    ("problem", "limits", "value"),
    [
        (run(), NoiseLimits(4, 8), 3.18714625545),
        (run(RAMP, horizon=16), NoiseLimits(1, 4), 0.618492838542),
    ],
)
def test_known_values(problem, limits, value):
    found = worst_case(problem, limits)
    assert found.estimate.floats() == pytest.approx((value, value), rel=2e-12)
    assert found.lower <= expectation(found.problem, engine="exact").exact <= found.upper


@pytest.mark.parametrize(
    ("horizon", "value"), [(64, 14.4), pytest.param(512, 22.2, marks=pytest.mark.slow)]
)
def test_large_kicks(horizon, value):
    found = worst_case(run(horizon=horizon), NoiseLimits(16, 1100))
    assert round(float(found.lower), 1) == value
    assert found.relative_gap <= 1e-6


@st.composite
def games(draw):
    horizon = draw(st.integers(2, 4))
    stepsize = schedules(horizon) if draw(st.booleans()) else None
    spacing = Fraction(draw(st.sampled_from([1, "1/2", 3, "2/3"])))
    variance = Fraction(draw(st.sampled_from([1, "1/3", 2, "7/2", 100]))) * spacing**2
    bound = Fraction(draw(st.sampled_from([2, 1, "5/2"]))) * spacing
    return (
        draw(problems(noise=SILENCE, horizon=horizon, stepsize=stepsize)),
        NoiseLimits(variance, bound, spacing),
        draw(st.sampled_from([None, 1, 3])),
    )


@settings(max_examples=60)
@given(games())
def test_generated_problems_match_a_plain_solve(study, game):
    problem, limits, parts = game
    found = worst_case(problem, limits, subgradient_parts=parts)
    assert_brackets(found, study("plain_lp").plain_worst_case(*game))
    assert found.lower <= expectation(found.problem, engine="exact").exact <= found.upper


@pytest.mark.parametrize(
    "problem",
    [
        run(BOXED, "1/3", "1/sqrt(n)", 5),
        run(BOXED, exact("sqrt(2)/2"), "1/2", 4),
        run(BOXED, 0, lambda k: 1 / sqrt(k), 4),
        run(stepsize=[1, "sqrt(2)/50", "sqrt(3)"], horizon=4),
        run(stepsize=lambda k: Fraction(1, k), horizon=4),
        run(stepsize=[1, 0, 2, "1/2"], horizon=5),
        run(start="1e-40", horizon=4),
        run(stepsize=[1, "1e-30", 1], horizon=4),
        run(subgradient=lambda k, x: Fraction((-1) ** k, 2), horizon=5),
        run(PiecewiseLinear([], [1], [0, 1], lipschitz=3), stepsize="1/4", horizon=4),
    ],
)
@pytest.mark.parametrize("parts", [None, 2])
def test_awkward_problems_match_a_plain_solve(study, problem, parts):
    limits = NoiseLimits("3/2", 2)
    found = worst_case(problem, limits, subgradient_parts=parts)
    assert_brackets(found, study("plain_lp").plain_worst_case(problem, limits, parts))


@pytest.mark.parametrize("size", ["1e-400", "1e400"])
def test_the_scale_of_a_problem_does_not_matter_to_the_bound(size):
    unit = worst_case(run(), NoiseLimits(4, 8))
    found = worst_case(run(stepsize=size), NoiseLimits(4, 8))
    assert found.upper == unit.upper * Fraction(size)
    assert found.relative_gap <= 1e-6


def test_a_tiny_error_is_still_bracketed_closely():
    found = worst_case(run(RAMP, start=-11, horizon=6), NoiseLimits("1e-10", 4))
    assert 0 < found.lower <= found.upper < 1e-30
    assert found.relative_gap <= 1e-6


@pytest.mark.parametrize(
    ("problem", "limits", "value"),
    [
        (run(start=3, horizon=1), NoiseLimits(4, 8), 3),
        (run(start="5/2"), NoiseLimits(0, 8), 0.5),
        (run(start="5/2"), NoiseLimits(4, "1/2"), 0.5),
        (run(start=2, stepsize=[0] * 7), NoiseLimits(4, 8), 2),
        (run(RAMP, start=-100), NoiseLimits(4, 8), 0),
        (run(PiecewiseLinear([], [0])), NoiseLimits(4, 8), 0),
        (run(PiecewiseLinear([], [1], [2, 2]), start=2), NoiseLimits(4, 8), 0),
    ],
)
def test_where_noise_can_do_nothing(problem, limits, value):
    assert_brackets(worst_case(problem, limits), value, tolerance=0)


def test_the_worst_subgradient_need_not_be_an_end():
    # With W = ±1/2 and G₁ = 0 or ±1, the error after two steps is only 1/2.
    problem, limits = run(horizon=3), NoiseLimits("1/4", "1/2", "1/2")
    found = worst_case(problem, limits, subgradient_parts=4)
    assert found.grid == {0: tuple(Fraction(g, 2) for g in range(-2, 3))}
    assert found.lower > worst_case(problem, limits, subgradient_parts=1).upper


def test_a_window_that_is_too_narrow_still_gives_a_valid_bound():
    problem, limits = run(horizon=24), NoiseLimits(4, 8)
    game, truth = Game(problem, limits, None), worst_case(problem, limits)
    bounds = [
        solution.solve_game(game, stages.stages(game, Interval(-half, half))).from_start[23]
        for half in (1, 8, 16, 24)
    ]
    assert bounds == sorted(set(bounds), reverse=True)
    assert Fraction(bounds[-1]) * game.scale > truth.upper


def test_a_window_that_is_too_narrow_is_widened(monkeypatch):
    problem, limits = run(RAMP, horizon=100), NoiseLimits(4, 4)
    truth = worst_case(problem, limits)
    monkeypatch.setattr(sizing, "first_margin", lambda game: 1)
    found = worst_case(problem, limits)
    assert 10 < found.window.diameter < 2 * 99 * 5
    assert_brackets(found, float(truth.lower), tolerance=1e-6)


def test_one_run_bounds_all_shorter_ones():
    limits = NoiseLimits(4, 8)
    curve = worst_case(run(stepsize="1/3", horizon=40), limits).upper_by_horizon
    assert sorted(curve) == list(range(1, 41))
    for horizon in (1, 8, 40):
        assert_brackets(worst_case(run(stepsize="1/3", horizon=horizon), limits), curve[horizon])


def test_the_verdict_on_bound_2_has_three_outcomes():
    found = worst_case(run(), NoiseLimits(4, 8))
    assert (found.bound, found.breaks_bound) == (Fraction(23, 2), False)
    assert replace(found, upper=12).breaks_bound is None
    assert replace(found, error=Estimate.exactly(12), upper=12).breaks_bound is True
    assert worst_case(run(stepsize=[1] * 7), NoiseLimits(4, 8)).bound is None


@pytest.mark.parametrize(
    ("problem", "limits", "message"),
    [
        (run(horizon=2**40), NoiseLimits(4, 8), r"horizon: 1099511627776 needs about \S+ GiB"),
        (run(horizon=8192), NoiseLimits(16, 20000), r"needs about \S+ GiB for \S+ states"),
        # Few states, but each step has millions of points to project.
        (run(NARROW, horizon=2000), NoiseLimits(4, 1000), "GiB"),
        (run(), NoiseLimits(4, 8, "1e-9"), "bound: 8 is 8000000000 times the spacing"),
        (run(stepsize=lambda k: Fraction(1, k), horizon=2000), NoiseLimits(4, 999), "GiB"),
        (run(stepsize=lambda k: 1 / sqrt(k), horizon=2000), NoiseLimits(4, 999), "never.*cells"),
    ],
)
def test_a_large_job_is_refused_before_any_state_is_listed(monkeypatch, problem, limits, message):
    monkeypatch.delattr(stages, "stages")
    with pytest.raises(TooLargeError, match=message):
        worst_case(problem, limits)


@pytest.mark.parametrize("parts", [0, -1, "1/2", "many", 10**6])
def test_the_grid_of_subgradients_is_checked(parts):
    with pytest.raises(InputError, match="subgradients"):
        worst_case(run(), NoiseLimits(4, 8), subgradient_parts=parts)


@pytest.mark.parametrize(
    "atoms",
    [{-1: "1/3", 1: "2/3"}, {-3: "1/2", 3: "1/2"}, {-1: "9/10", 9: "1/10"}, {-0.5: 0.5, 0.5: 0.5}],
    ids=["mean", "variance", "bound", "spacing"],
)
def test_each_limit_excludes_a_law(atoms):
    assert Law(atoms) not in NoiseLimits(variance=9 if 9 in atoms else 8, bound=8)


@pytest.mark.parametrize("problem", [run(start=3), run(BOXED, 1, "1/4"), run(stepsize=[2, 1] * 4)])
def test_a_given_oracle_has_its_own_error_and_a_bound_for_the_whole_class(problem):
    limits = NoiseLimits(4, 8)
    solved = worst_case(problem, limits, subgradient_parts=2)
    given_back = worst_case(problem, limits, oracle=solved.oracle)
    assert given_back.lower == solved.lower
    assert solved.upper <= given_back.upper <= problem.objective.largest_gap


def test_the_bound_for_a_given_oracle_is_that_of_the_second_moment():
    oracle = worst_case(run(horizon=2), NoiseLimits(3, 3)).oracle
    found = worst_case(run(start=3, horizon=5), NoiseLimits(3, 3), oracle=oracle)
    assert 5 <= found.upper < 5 + Fraction(1, 10**30)


def test_a_given_oracle_must_be_in_the_class():
    oracle = worst_case(run(), NoiseLimits(4, 8)).oracle
    with pytest.raises(InputError, match="is not in the class"):
        worst_case(run(), NoiseLimits(1, 8), oracle=oracle)
    with pytest.raises(InputError, match="is not a Tabulated"):
        worst_case(run(), NoiseLimits(1, 8), oracle=SILENCE)
