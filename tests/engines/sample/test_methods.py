"""Methods, oracles with a state, and oracles whose law is not finite."""

import math

import numpy as np
import pytest
from scipy import stats

from lastiterate import (
    AdaGrad,
    Adam,
    Clipped,
    Laplace,
    Law,
    MaxAffine,
    Method,
    Momentum,
    Normal,
    Observable,
    PiecewiseLinear,
    Problem,
    Quadratic,
    Reshuffled,
    Stale,
    Stateful,
    expectation,
)
from lastiterate.engines.sample.calls import ExactSimulation
from lastiterate.engines.sample.engine import IN_FLOATS
from lastiterate.model import TracedOracle

BOXED, COIN = PiecewiseLinear([0], [-1, 1], [-3, 3]), Law.uniform([-2, 2])
RUN = Problem(BOXED, COIN, 1, "1/2", 9)


def feedback(rng, query, error):
    wanted = query.subgradient + rng.choice([-2, 2]) + error
    return np.sign(wanted) - query.subgradient, wanted - np.sign(wanted)


def counting(step, seen):
    return step.x - step.stepsize * step.gradient / len(str(10**step.k)), seen


@pytest.mark.parametrize(
    "changes",
    [
        {"method": Momentum("1/2")},
        {"method": Adam()},
        {"method": AdaGrad(), "noise": Law.uniform(["-1/3", "1/3", 1, -1]), "horizon": 6},
        {"method": Momentum(), "noise": Stale(COIN, delay=2)},
        {"noise": Stateful(feedback, 0), "horizon": 60},
        {"noise": Stale(COIN, delay=3), "horizon": 60},
        {"noise": Reshuffled([-3, 1, 2]), "horizon": 60},
        {"noise": Reshuffled(range(-3, 4)), "horizon": 17},
        {"noise": Clipped(Stale(COIN, delay=2), 2), "horizon": 60},
    ],
)
def test_an_interval_holds_the_computed_value_with_no_caveat(changes):
    problem = RUN.replace(**changes)
    found, true = expectation(problem, paths=20_000), expectation(problem)
    assert found.lower <= true.lower <= true.upper <= found.upper < found.lower + 0.2
    assert not found.note


def test_a_method_that_cannot_be_traced_is_called():
    problem = RUN.replace(method=Method(counting, 0), horizon=7)
    found = expectation(problem, paths=20_000)
    assert found.lower <= expectation(problem).exact <= found.upper < found.lower + 0.2
    assert "test_methods.py" in found.note


def test_a_branch_behind_a_test_of_type_is_not_missed():
    ours = type(RUN.start)

    def lurching(step, state):
        is_far = type(step.x) is ours and step.k > 5
        return (3 if is_far else step.x - step.stepsize * step.gradient), state

    problem = RUN.replace(noise=Law.uniform(range(-3, 4)), method=Method(lurching, 0))
    assert expectation(problem, paths=2000).lower > 2.5


def test_a_method_gets_no_bound_that_assumes_plain_sgd():
    def leap(step, state):
        return 2 * step.x + step.gradient, state

    problem = Problem(PiecewiseLinear([0], [-1, 1]), COIN, 1, "1/1000", 12, method=Method(leap, 0))
    found = expectation(problem, paths=2000)
    assert 1000 < found.lower <= expectation(problem).exact < found.upper == math.inf
    assert "only for plain SGD" in found.note


def test_an_unstable_run_says_that_it_rests_on_floats():
    problem = Problem(Quadratic(1, domain=[-9, 9]), COIN, 1, "1/10", 1000, method=Momentum())
    found = expectation(problem, paths=4000)
    # The stationary variance is ησ²(1 + β)/((1 − β)(2 + 2β − η)).
    assert found.lower < 0.4 * 1.9 / (0.1 * 3.7) / 2 < found.upper
    assert found.note == IN_FLOATS


def correlated(rng, query, last):
    noise = 0.6 * last + 0.8 * rng.normal()
    return noise, noise


def opaque(rng, query, last):
    noise = 0.6 * last + 0.8 * rng.normal()
    return noise, math.sinh(math.asinh(noise))


@pytest.mark.parametrize(
    ("noise", "variance", "is_traced"),
    [
        (lambda query: Normal(query.k), 1 + 4, True),
        (lambda query: Laplace(1) if query.k == 2 else Law.uniform([-1, 1]), 1 + 2, True),
        (lambda rng: rng.choice([-1, 1]) + rng.uniform(-3, 3), 2 * (1 + 3), True),
        (lambda rng, query: rng.normal(0, 1 + (query.x > 0)), 1 + 2.5, True),
        (stats.expon(-1), 2, True),
        (Clipped(Normal(), 1), 2 * (1 - 2 * stats.norm.pdf(1)), True),
        (lambda rng, query: query.k * math.sin(rng.uniform(0, 2 * math.pi)), 2.5, False),
        (Stateful(correlated, 0), 0.64 * (1.6**2 + 1), True),
        (Stateful(opaque, 0), 0.64 * (1.6**2 + 1), False),
    ],
)
def test_two_steps_of_noise_that_is_not_finite(noise, variance, is_traced):
    problem = Problem(PiecewiseLinear([], [0]), noise, 0, 1, 3)
    square = Observable(lambda x: x * x, lower=0)
    found = expectation(problem, square, paths=200_000 if is_traced else 4000)
    assert (0.93 if is_traced else 0.65) * variance < found.lower < variance
    assert ("call of Python" in found.note or "trace" in found.note) != is_traced


def test_a_mixture_has_the_moments_that_an_upper_bound_needs():
    def noise(rng):
        return rng.choice([-1, 1]) + rng.normal()

    assert expectation(Problem(PiecewiseLinear([0], [-1, 1]), noise, 0, 1, 2)).upper < 2


def test_a_continuous_law_of_numbers_gives_each_coordinate_its_own_draw():
    flat = Problem(MaxAffine([[0, 0]]), lambda query: Normal(query.k), [0, 0], 1, 2)
    apart = Observable(lambda x: (x[0] - x[1]) ** 2, lower=0)
    assert 1.8 < expectation(flat, apart, paths=10**5).lower < 2


def test_an_oracle_with_a_state_runs_on_arrays(monkeypatch):
    monkeypatch.setattr(
        ExactSimulation, "_afforded", lambda calls, draws: draws if len(draws) < 99 else 1 / 0
    )
    assert expectation(RUN.replace(noise=Stateful(feedback, 0), horizon=200), paths=4000).lower > 0


def test_an_oracle_that_must_see_every_query_is_shown_each_law():
    class Watched(TracedOracle):
        must_see_every_query = True

    def scaled(query):
        return COIN.map(lambda w: w * (1 + abs(query.x) / 3))

    problem, sampled, computed = RUN.replace(horizon=8), Watched(scaled), Watched(scaled)
    expectation(problem.replace(noise=sampled), paths=4000)
    expectation(problem.replace(noise=computed), engine="exact")
    assert set(sampled.laws()) == set(computed.laws())
