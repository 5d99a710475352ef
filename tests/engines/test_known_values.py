"""Values that were computed apart from this package."""

import math
from fractions import Fraction

import pytest

from engines.enumeration import ABSOLUTE, COIN, five_pieces, holds, is_narrow
from lastiterate import (
    LabelledStates,
    LabelledTimes,
    Law,
    PiecewiseLinear,
    Problem,
    expectation,
)

HALF_RAMP = PiecewiseLinear([], ["1/2"], [0, "inf"])
slow = pytest.mark.slow


def rounds_to(estimate, printed):
    """Whether the estimate meets the numbers that print so, and is narrow enough to tell."""
    half = Fraction(1, 2 * 10 ** len(printed.partition(".")[2]))
    meets = estimate.lower - half <= Fraction(printed) <= estimate.upper + half
    return meets and (is_narrow(estimate) or estimate.upper - estimate.lower < half / 100)


def late_kicks(query):
    size = max(4, 2 * (query.horizon - query.k))
    p = Fraction(16, 2 * size**2)
    return Law({-size: p, 0: 1 - 2 * p, size: p})


def sticky(query):
    last = query.last_noise
    return COIN if last is None else Law({last: "19/20", -last: "1/20"})


@pytest.mark.parametrize(
    ("oracle", "horizon", "stepsize", "printed"),
    [
        (LabelledStates, 65536, "1/256", "0.0666702321911582"),
        (LabelledStates, 70000, "1/300", "0.0857703304277541"),
        pytest.param(LabelledStates, 262144, "1/512", "0.0785071644470026", marks=slow),
        (LabelledTimes, 65536, "1/256", "0.181517492182710"),
        (LabelledTimes, 70000, "1/300", "0.186944075492305"),
        (LabelledTimes, 262144, "1/512", "0.213573164104167"),
        (LabelledTimes, 2**20, "1/1024", "0.245832"),
        (LabelledTimes, 2**24, "1/4096", "0.310624"),
        (LabelledTimes, 2**28, "1/16384", "0.375553"),
    ],
)
def test_theorem_3(oracle, horizon, stepsize, printed):
    found = expectation(oracle(horizon, stepsize).problem)
    assert found.engine == "enclosure"
    assert rounds_to(found / Fraction(stepsize), printed)


@pytest.mark.parametrize("oracle", [LabelledStates, LabelledTimes])
def test_labels_are_hit_exactly_under_an_irrational_step(oracle):
    labels = oracle(1100, "1/sqrt(n)")
    found = expectation(labels.problem, engine="enclosure")
    assert found > labels.stepsize / 100
    disguised = labels.problem.replace(noise=lambda query: labels(query))
    assert holds(found, expectation(disguised, engine="exact").exact)


@pytest.mark.parametrize(
    ("horizon", "value"), [(2, "1/8"), (3, "3/16"), (4, "7/32"), (8, "69/256")]
)
def test_the_reflected_walk(horizon, value):
    assert expectation(Problem(HALF_RAMP, COIN, 0, 1, horizon)).exact == Fraction(value)


@pytest.mark.parametrize("engine", ["exact", "enclosure"])
@pytest.mark.parametrize(
    ("problem", "printed"),
    [
        (Problem(HALF_RAMP, COIN, 0, 1, 1000), "0.297871970988"),
        (Problem(HALF_RAMP, sticky, 0, 1, 50), "3.02062223362"),
        (five_pieces(256), "0.030827228977206587505"),
        (five_pieces(1024), "0.016465232149110703611"),
        (five_pieces(4096), "0.0086063774278620406536"),
        pytest.param(five_pieces(16384), "0.0043400989127611872818", marks=slow),
    ],
)
def test_both_engines(problem, printed, engine):
    assert rounds_to(expectation(problem, engine=engine), printed)


@pytest.mark.parametrize(
    ("problem", "printed"),
    [
        (Problem(HALF_RAMP, sticky, 0, 1, 1000), "4.75276280746"),
        (Problem(ABSOLUTE, late_kicks, 0, 1, 256), "17.4573755719"),
        (Problem(ABSOLUTE, late_kicks, 0, 1, 4096), "28.2801163876"),
        pytest.param(Problem(ABSOLUTE, late_kicks, 0, 1, 16384), "33.8046807033", marks=slow),
        (five_pieces(16384), "0.0043400989127611872818"),
        (five_pieces(2**20), "0.00054258037452121"),
    ],
)
def test_long_runs(problem, printed):
    assert rounds_to(expectation(problem), printed)


@pytest.mark.parametrize(("horizon", "engine"), [(60, "exact"), (600, "enclosure")])
def test_spitzers_identity(horizon, engine):
    """A reflected walk has E X_n = Σ E[(S_k)₊]/k, where S is the same walk left free."""
    step, drift = Fraction(1, 3), Fraction(1, 8)
    total = sum(
        Fraction(sum(math.comb(k, j) * max(8 * (2 * j - k) - k, 0) for j in range(k + 1)), k << k)
        for k in range(1, horizon)
    )
    problem = Problem(PiecewiseLinear([], [drift], [0, "inf"]), COIN, 0, step, horizon)
    assert holds(expectation(problem, engine=engine), drift * step * total / 8)


@pytest.mark.parametrize("engine", ["exact", "enclosure"])
def test_a_kink_that_floats_would_miss(engine):
    problem = Problem(ABSOLUTE, Law({-1: 0.01, 0: 0.98, 1: 0.01}), "3/10", "1/10", 5)
    assert float(expectation(problem, engine=engine)) == pytest.approx(0.00203, abs=5e-6)
