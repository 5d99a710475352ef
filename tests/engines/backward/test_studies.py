"""The examples at a quick size, and the figures that docs/worst-case.md gives for them."""

from fractions import Fraction

import pytest

from lastiterate import AimedKicks, NoiseLimits, expectation, worst_case


@pytest.mark.parametrize("sigma", [1, 2, 5])
def test_aimed_kicks_are_in_their_class_and_near_its_worst(sigma):
    kicks, limits = AimedKicks(64, sigma), NoiseLimits(sigma**2, 200)
    assert all(law in limits and law.variance == sigma**2 for law in kicks.laws)
    for k in range(1, 66):
        edges, choices = kicks.bands(k)
        assert list(edges) == sorted(set(edges))
        assert len(choices) == len(edges) + 1
    worst = worst_case(kicks.problem, limits).upper
    assert worst * Fraction(8, 10) < expectation(kicks.problem) < worst


def test_a_short_search_finds_no_breach_and_the_worst_ending_helps(study):
    breach = study("breach")
    assert set(breach.main(5, 16, range(64, 72)).values()) == {None}
    ending = worst_case(AimedKicks(32, 5).problem, NoiseLimits(25, 164)).oracle
    assert expectation(breach.spliced(64, 5, ending)) > expectation(AimedKicks(64, 5).problem)


@pytest.mark.slow
def test_the_first_breaches(study):
    found = list(study("breach").main().values())
    assert [horizon for horizon, _ in found] == [9252, 8418]
    assert all(error > 49 for _, error in found)


@pytest.mark.parametrize(
    ("size", "ratios"),
    [((1024, "1/32", 40), (10, 2)), pytest.param((), (47, 4), marks=pytest.mark.slow)],
)
def test_theorem_3_can_be_beaten_within_each_class(study, size, ratios):
    first, second = study("theorem_3").main(*size)
    assert first > ratios[0]
    assert second > ratios[1]


def test_bounded_noise_levels_off_at_a_height_that_grows_with_the_bound(study):
    found = study("bounded_noise").main((4, 8), (128, 256))
    for bound, level in ((4, 3.1019), (8, 3.5710)):
        assert [round(float(found[bound, n]), 4) for n in (128, 256)] == [level, level]


def test_the_worst_law_found_needs_over_a_third_of_the_constant(study):
    (share,) = study("iid_constant").main(["1/4"], starts=1).values()
    assert 1 / 3 < share < 1


def test_the_comparison_with_linprog(study):
    found, plain = study("plain_lp").main(horizon=4)
    assert float(found.lower) == pytest.approx(plain, rel=1e-9)
