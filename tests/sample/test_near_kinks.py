"""Kinks and noise at the edge of what floats resolve."""

import pytest

from lastiterate import BlackBox, Law, Normal, Observable, PiecewiseLinear, Problem, expectation
from lastiterate.errors import TooLargeError

ABSOLUTE = PiecewiseLinear([0], [-1, 1])
RARE = Law({0: "98/100", -1: "1/100", 1: "1/100"})


@pytest.mark.parametrize(
    "f",
    [
        PiecewiseLinear(["1e-20"], [-1, 1], [0, 1]),
        PiecewiseLinear(["1e-20"], [-1, 1], [-1, "2e-20"]),
        PiecewiseLinear([0, "1e-20"], [-1, -1, 1]),
    ],
)
def test_a_plain_corner_does_not_hide_the_kink_beside_it(f):
    problem = Problem(f, RARE, "1e-20", ["1/2", "1/3"], 3)
    sampled = expectation(problem, engine="sample")
    assert sampled.lower <= expectation(problem).exact <= sampled.upper


@pytest.mark.parametrize(
    ("problem", "of"),
    [
        (Problem(ABSOLUTE, Normal("1e-17"), "1/2", "1/4", 4), None),
        (Problem(ABSOLUTE, Normal(), 10**17, 1, 2), Observable(lambda x: x > 10**17 - 1, 0, 1)),
    ],
)
def test_noise_that_floats_would_swallow_is_refused(problem, of):
    with pytest.raises(TooLargeError, match="floats would lose the noise"):
        expectation(problem, of)


def test_it_is_harmless_far_from_every_kink():
    error = expectation(Problem(ABSOLUTE, Normal("1e-17"), 1000, "1/4", 5))
    assert error.lower <= 999 <= error.upper


def test_a_start_beside_a_kink_is_not_on_it():
    f, noise = ABSOLUTE.replace(domain=[-1, 1]), BlackBox(lambda rng: rng.normal(0, 0.01))
    assert 0.2 < expectation(Problem(f, noise, "1e-10", "1/4", 2)).lower < 0.25
