"""Kinks and noise at the edge of what floats resolve."""

from fractions import Fraction

import pytest

from lastiterate import BlackBox, Law, Normal, Observable, PiecewiseLinear, Problem, expectation
from lastiterate.errors import TooLargeError
from lastiterate.model import MaxAffine, PiecewiseQuadratic, Quadratic, Vector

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
        (Problem(ABSOLUTE, BlackBox(lambda rng: rng.normal()), 10**17, 1, 2), Observable(abs)),
        (Problem(ABSOLUTE, Normal(), 10**17, 1, 2), Observable(lambda x: x > 10**17 - 1, 0, 1)),
    ],
)
def test_noise_that_floats_would_swallow_is_refused(problem, of):
    with pytest.raises(TooLargeError, match="floats would lose the noise"):
        expectation(problem, of)


def test_a_black_box_with_faint_noise_misses_the_kink():
    # With no noise X_3 is on the kink and stays there.
    noise = BlackBox(lambda rng: rng.normal(0, 1e-12))
    error = expectation(Problem(ABSOLUTE.replace(domain=[-1, 1]), noise, "1/2", "1/4", 4))
    assert 0.2 < error.lower <= 0.25 <= error.upper


def test_it_is_harmless_far_from_every_kink():
    error = expectation(Problem(ABSOLUTE, Normal("1e-17"), 1000, "1/4", 5))
    assert error.lower <= 999 <= error.upper


def test_a_start_beside_a_kink_is_not_on_it():
    f, noise = ABSOLUTE.replace(domain=[-1, 1]), BlackBox(lambda rng: rng.normal(0, 0.01))
    assert 0.2 < expectation(Problem(f, noise, "1e-10", "1/4", 2)).lower < 0.25


@pytest.mark.parametrize("of", [None, Observable(lambda x: x > 10**17, 0, 1)])
def test_a_black_box_keeps_its_noise_far_from_zero(of):
    noise = BlackBox(lambda rng, query: rng.normal())
    found = expectation(Problem(Quadratic(1, 10**17), noise, 10**17, 1, 2), of)
    assert 0.3 < found.lower < 0.5 < found.upper


@pytest.mark.parametrize("start", ["3/10", "7/10", "-1e-12"])
@pytest.mark.parametrize(
    ("f", "point"),
    [
        (PiecewiseQuadratic([0], [0, 0], [-3, 1], [-1, 1]), lambda x: x),
        (MaxAffine([[1], [-3]], domain=[["-1/20", 1]]), lambda x: Vector([x])),
    ],
)
def test_a_black_box_with_atoms_lands_on_the_kinks_of_a_batch(f, point, start):
    law = Law({point(0): "99/100", point(1): "1/100"})
    problem = Problem(f, law, point(start), "1/10", {"3/10": 5, "7/10": 9}.get(start, 2))
    box = BlackBox(lambda rng: float(rng.random() < 0.01))
    sampled = expectation(problem.replace(noise=box), paths=4000)
    assert sampled.lower <= expectation(problem).exact <= sampled.upper


@pytest.mark.parametrize("domain", [None, [-1, 1]])
def test_rounding_is_not_taken_for_the_gap_of_a_quadratic(domain):
    problem = Problem(Quadratic(3, "3/7", domain=domain), Normal("1e-30"), 0, "1/3", 2)
    assert expectation(problem, engine="sample").lower <= Fraction(1, 6 * 10**60)
