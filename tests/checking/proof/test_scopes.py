"""What a proof reads from a strategy. This fails loudly if Hypothesis changes what is read."""

import math
from fractions import Fraction

import pytest
from hypothesis import strategies as st

from lastiterate import Interval, Verdict, at_most, claim, equal, exp, less_than, log, sqrt
from lastiterate.checking.proof.proving import prove
from lastiterate.checking.proof.strategy_reading import list_of, numbers_of
from lastiterate_strategies import positives, rationals, sequences

WHOLE, COUNT, REAL, POSITIVE = st.integers(), st.integers(1), rationals(), positives()


@st.composite
def integers(draw, min_value):
    return Fraction(draw(st.integers(min_value)), 2)


@pytest.mark.parametrize(
    ("strategy", "interval", "is_whole", "filters"),
    [
        (st.integers(1, 9), Interval(1, 9), True, 0),
        (st.integers(max_value=3).filter(bool), Interval(upper=3), True, 1),
        (st.fractions(0, 1), Interval(0, 1), False, 0),
        (st.floats(0, 0.5), Interval(0, "1/2"), False, 0),
        (rationals(0, 1).filter(bool).filter(bool), Interval(0, 1), False, 2),
        (st.just(0) | st.integers(2, 3), Interval(0, 3), True, 0),
        (st.sampled_from([1, Fraction(1, 2)]) | st.integers(2, 3), Interval("1/2", 3), False, 0),
    ],
    ids=str,
)
def test_a_strategy_is_read(strategy, interval, is_whole, filters):
    numbers = numbers_of(strategy)
    assert (numbers.range.interval, numbers.is_whole) == (interval, is_whole)
    assert len(numbers.filters) == filters


@pytest.mark.parametrize(
    "strategy",
    [
        st.integers(0, 9).map(lambda n: n / 2),
        st.just(1).map(lambda n: -n),
        rationals(0, 1).map(lambda x: -x).filter(bool),
        st.integers(0, 9) | st.builds(Fraction),
        st.floats(0, 0.1),
        integers(min_value=1),
    ],
    ids=str,
)
def test_any_other_may_give_anything(strategy):
    assert numbers_of(strategy) is None


def test_a_list_is_read():
    assert list_of(sequences(POSITIVE, min_size=2)) == (POSITIVE, 2)
    assert list_of(st.lists(POSITIVE).map(sorted)) is None


def verdict(function, given):
    return prove(claim("c", given=given)(function)).verdict


@pytest.mark.parametrize(
    ("function", "given"),
    [
        (lambda n: at_most(n + 1, 2 * n), COUNT),
        (lambda n: equal(n // 2 + (n + 1) // 2, n), WHOLE),
        (lambda n: at_most(math.ceil(n / 2), (n + 1) / 2), WHOLE),
        (lambda n, m: at_most(n % m, m - 1), {"n": WHOLE, "m": COUNT}),
        (lambda n: equal(n % 2, 1), WHOLE.filter(lambda n: n % 2)),
        (lambda n: at_most(n, 9), st.integers(1, 9)),
        (lambda x: at_most(1, 1 / x), rationals(0, 1).filter(lambda x: x != 0)),
        (lambda n: at_most(1 / sqrt(n), 2 * (sqrt(n) - sqrt(n - 1))), COUNT),
        (lambda s, a: at_most(a / (s + a), log(s + a) - log(s)), {"s": POSITIVE, "a": POSITIVE}),
        (lambda x, y: equal(log(x * y), log(x) + log(y)), {"x": POSITIVE, "y": POSITIVE}),
        (lambda x: at_most(1 - x, exp(-x)), rationals(-9, 9)),
        (lambda x: equal(exp(log(x)), x), POSITIVE),
        (lambda q, n: at_most(q ** (n + 1), q**n), {"q": rationals(0, 1), "n": COUNT}),
    ],
)
def test_it_is_proved(function, given):
    assert verdict(function, given) is Verdict.PROVED


def rarely_half(n):
    return Fraction(1, 2) if n == 10**9 else n


@pytest.mark.parametrize(
    ("function", "given"),
    [
        (lambda n: at_most(n, n * n), WHOLE.map(rarely_half)),
        (lambda n, m: at_most(m, m * m), {"n": WHOLE, "m": lambda n: st.just(rarely_half(n))}),
        (lambda n: at_most(0, n), COUNT.filter(lambda n: isinstance(n, int) or n < 0) | WHOLE),
        (lambda n: at_most(n, 10**9), COUNT.filter(lambda n: isinstance(n, int) or n < 9)),
        (lambda n, m: at_most(n % m, m - 1), {"n": WHOLE, "m": WHOLE.filter(bool)}),
        (lambda x: at_most(x % 3, 2), REAL),
        (lambda x: less_than(log(x), x - 1), POSITIVE),
        (lambda x, y: equal(log(x + y), log(x) + log(y)), {"x": POSITIVE, "y": POSITIVE}),
        (lambda q, n: at_most(q ** (n + 1), q**n), {"q": rationals(-1, 1), "n": COUNT}),
        (lambda q, n: at_most(q**n, 1), {"q": rationals("1/2", 1), "n": st.integers(-1, 9)}),
    ],
)
def test_it_is_not_proved(function, given):
    assert verdict(function, given) is not Verdict.PROVED


def test_a_model_refutes_within_a_range_of_whole_numbers():
    assert verdict(lambda n: at_most(n, 10**6 - 1), st.integers(1, 10**6)) is Verdict.REFUTED
