import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lastiterate import Estimate, Evidence, InputError
from lastiterate.arithmetic import Attempt, attempt
from lastiterate.engines.sample.confidence import Known, Sample, mean_bounds


def interval(known, values, counts, **options):
    drawn = Sample(known, **options)
    drawn.add_exactly(values, counts)
    return drawn.mean()


@pytest.mark.parametrize("chance", [Fraction(1, 2), Fraction(1, 10), Fraction(1, 1000)])
def test_the_exact_probability_of_a_miss_is_within_the_risk(chance):
    n = 200
    missed = sum(
        math.comb(n, ones) * chance**ones * (1 - chance) ** (n - ones)
        for ones in range(n + 1)
        for found in [interval(Known(0, 1), [0, 1], [n - ones, ones])]
        if not found.lower <= chance <= found.upper
    )
    assert 0 < missed <= attempt.RISK_PER_SAMPLE


def test_an_unseen_value_is_allowed_for():
    # A coin with P(1) = p shows no 1 with probability (1 − p)ⁿ, and that must be within the risk.
    upper = mean_bounds(np.zeros(1000), 0, 1).upper
    assert Fraction(1, 10**25) < (1 - upper) ** 1000 <= attempt.RISK_PER_SAMPLE / 2


def test_coverage_under_student_t_where_a_normal_interval_fails(monkeypatch):
    monkeypatch.setattr(attempt, "RISK_PER_SAMPLE", Fraction(1, 20))
    df, runs = 2.5, 300
    mean = 2 * math.sqrt(df / math.pi) * math.gamma((df + 1) / 2) / math.gamma(df / 2) / (df - 1)
    draws = abs(np.random.default_rng(0).standard_t(df, (runs, 100)))
    normal_misses = (draws.mean(1) + 1.96 * draws.std(1, ddof=1) / 10 < mean).sum()
    misses = 0
    for row in draws:
        drawn = Sample(Known(lower=0, spread=5))
        drawn.add(row)
        lower, upper = drawn.mean().floats()
        misses += not lower <= mean <= upper < 10
    assert normal_misses > 2 * 0.025 * runs
    assert misses == 0


@pytest.mark.parametrize("sign", [1, -1])
def test_a_moment_bound_covers_the_worst_unseen_tail(sign):
    # Y = ±1/√p with probability p has second moment 1 and mean ±√p, and is missed often enough.
    n = 10**6
    found = interval(Known(spread=1), [0], [n])
    assert found.lower < sign * Fraction(math.sqrt(46 / n)) < found.upper < Fraction(1, 100)


@given(
    st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=5),
    st.sampled_from([1, 1000, 10**11]),
    st.sampled_from([1e-200, 1, 1e200]),
)
def test_the_sample_mean_is_inside_at_any_scale(floats, count, scale):
    values = [Fraction(value * scale) for value in floats]
    found = interval(Known(min(values), max(values)), values, [count] * len(values))
    assert found.lower <= sum(values) / len(values) <= found.upper


def test_the_width_follows_the_variance_and_not_the_range_or_the_offset():
    draws = 1000 + np.random.default_rng(0).normal(0.5, 0.02, 10**6)
    found = mean_bounds(draws, 1000, 1001)
    assert found.lower < Fraction(2001, 2) < found.upper < found.lower + Fraction(1, 1500)


def test_a_rare_outcome_gives_a_lower_bound_with_no_ceiling():
    found = interval(Known(lower=0), [0, 10**6], [10**9, 300])
    assert Fraction(1, 8) < found.lower < Fraction(3, 10)
    assert (found.upper, found.note) == (math.inf, "the variable is not bounded")


def test_each_allowance_widens_the_interval():
    plain = interval(Known(0, 1), [0, 1], [5000, 5000])
    for allowance in ({"fidelity": Fraction(99, 100)}, {"slack": 0.01}, {"choices": 40}):
        wider = interval(Known(0, 1), [0, 1], [5000, 5000], **allowance)
        assert wider.lower < plain.lower < plain.upper < wider.upper


def test_values_may_be_intervals():
    found = interval(Known(0, 1), [Estimate.between(0.25, 0.75)], [10**9])
    assert found.floats() == pytest.approx((0.25, 0.75), abs=1e-5)
    assert found.lower < Fraction(1, 4) < Fraction(3, 4) < found.upper


def test_an_interval_spends_risk_once():
    with Attempt() as spent:
        mean_bounds([0.5], 0, 1)
    assert (spent.samples, spent.evidence) == (1, Evidence.STATISTICAL)


@pytest.mark.parametrize("values", [[], [2], [math.nan]])
def test_draws_must_exist_and_keep_their_bounds(values):
    with pytest.raises(InputError, match="values"):
        mean_bounds(values, 0, 1)
