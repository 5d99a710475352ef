"""Schedules whose steps are neither fractions nor sums of square roots."""

from itertools import product

import mpmath
import numpy as np
import pytest

from lastiterate import (
    Average,
    Estimate,
    InputError,
    Law,
    Normal,
    PiecewiseLinear,
    PiecewiseQuadratic,
    PowerLaw,
    Problem,
    Quadratic,
    expectation,
    log,
)
from lastiterate.errors import TooLargeError

ABSOLUTE = PiecewiseLinear([0], [-1, 1])
HUBER = PiecewiseQuadratic([-1, 1], [0, 1, 0], [-1, 0, 1])
COIN, NO_NOISE = Law.uniform([-1, 1]), Law({0: 1})
GAPS_AND_GRADIENTS = {
    ABSOLUTE: (abs, mpmath.sign),
    HUBER: (lambda x: x * x / 2 if abs(x) < 1 else abs(x) - 0.5, lambda x: max(-1, min(x, 1))),
    Quadratic(1): (lambda x: x * x / 2, lambda x: x),
}


def by_enumeration(f, noise, step, horizon):
    gap, gradient = GAPS_AND_GRADIENTS[f]
    gaps = []
    for outcome in product(map(int, noise.values), repeat=horizon - 1):
        x = mpmath.mpf(2)
        for k, w in enumerate(outcome, 1):
            x -= step(mpmath.mpf(k)) * (gradient(x) + w)
        gaps.append(gap(x))
    return sum(gaps) / len(gaps)


@pytest.mark.parametrize("noise", [COIN, NO_NOISE], ids=["coin", "no noise"])
@pytest.mark.parametrize("f", GAPS_AND_GRADIENTS, ids=["absolute", "huber", "quadratic"])
@pytest.mark.parametrize(
    ("schedule", "step"),
    [
        (PowerLaw("1/2", "3/4"), lambda k: k**-0.75 / 2),
        (lambda k: 0.5 / log(k + 1), lambda k: 0.5 / mpmath.log(k + 1)),
    ],
    ids=["power", "logarithm"],
)
def test_the_enclosure_holds_the_mean_over_every_path(f, noise, schedule, step):
    found = expectation(Problem(f, noise, 2, schedule, 8))
    lower, upper = found.floats()
    with mpmath.workdps(50):
        assert lower <= by_enumeration(f, noise, step, 8) <= upper
    assert found.engine == "enclosure"
    assert found.is_within(1.05)


def test_continuous_noise_is_sampled_as_if_the_steps_were_rounded():
    inexact = Problem(ABSOLUTE.replace(domain=[-1, 1]), Normal(1), 1, lambda k: k**-0.75, 30)
    rounded = inexact.replace(stepsize=np.round(np.arange(1, 30) ** -0.75, 12))
    here, there = (expectation(run, paths=2**16) for run in (inexact, rounded))
    assert here.is_within(1.5)
    assert max(here.lower, there.lower) < min(here.upper, there.upper)


@pytest.mark.parametrize("options", [{"engine": "exact"}, {"iterate": Average()}])
def test_what_needs_exact_states_says_how_to_round_the_steps(options):
    with pytest.raises(TooLargeError, match=r"k = 2: it is about 0\.594604.*round\("):
        expectation(Problem(ABSOLUTE, COIN, 1, PowerLaw(1, "3/4"), 8), **options)


@pytest.mark.parametrize("step", [Estimate.between(0.25, 0.5), -log(2)])
def test_a_step_must_be_one_positive_number(step):
    with pytest.raises(InputError, match="not a positive number that is known to 100 bits"):
        expectation(Problem(ABSOLUTE, COIN, 1, lambda k: step, 8))


def test_roots_that_multiply_at_every_step_give_way_to_intervals():
    found = expectation(Problem(HUBER, NO_NOISE, 1, PowerLaw("1/2", "1/2"), 200))
    assert float(found) == pytest.approx(np.prod(1 - 0.5 / np.sqrt(np.arange(1, 200))) ** 2 / 2)
