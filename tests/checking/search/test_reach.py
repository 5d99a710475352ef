"""What the search finds beyond the strategies' own draws, and what it must leave alone."""

from fractions import Fraction
from itertools import accumulate

import pytest
import scipy.optimize
from hypothesis import strategies as st

from lastiterate import (
    assuming,
    at_most,
    audit,
    claim,
    exp,
    less_than,
    log,
    replay,
    sqrt,
    tighten,
)
from lastiterate_strategies import (
    centred_laws,
    points_in,
    positives,
    problems,
    rationals,
    sequences,
    vectors,
)


def result_of(given, function, **options):
    (result,) = audit(claim("c", given=given, **options)(function))
    return result


FAR = {
    "large": (positives(), lambda x: at_most(x, 10**18)),
    "small": (positives(), lambda x: at_most(1e-18, x)),
    "near an end": (rationals(0, 1), lambda x: at_most(log(1 / (1 - x)) if x < 1 else 0, 30)),
    "a float": (st.floats(0, 1), lambda x: at_most(-log(x) if x > 1e-30 else 0, 25)),
    "one point": (rationals(0, 1), lambda x: less_than(0, abs(6007 * x - 1234))),
    "one integer": (st.integers(0, 10**9), lambda n: at_most(int(3 * n == 370370367), 0)),
    "a horizon": (problems(), lambda p: at_most(p.horizon, 3000)),
    "a dimension": (vectors(), lambda x: at_most(len(x), 15)),
    "a length": (st.lists(st.booleans()), lambda coins: at_most(len(coins), 200)),
    "a rare outcome": (centred_laws(1), lambda law: at_most(law.values[-1], 10**6)),
}


@pytest.mark.parametrize("name", FAR)
def test_reaches(name):
    assert result_of(*FAR[name]).verdict == "refuted"


def test_a_long_sequence_is_shrunk_to_the_first_length_that_fails():
    """By Cauchy–Schwarz the best ratio is √H_T, and H_T first passes 4 at T = 31."""

    def adam(g):
        total = sum(abs(x) / sqrt(t) for t, x in enumerate(g, 1))
        return at_most(total, 2 * sqrt(sum(x * x for x in g)))

    stored = result_of(sequences(rationals(-1, 1)), adam).witness["simplest"]["inputs"]["g"]
    assert 31 <= len(stored["value"]) <= 33


def test_shrinking_keeps_the_last_terms_if_those_matter():
    def last_two(a):
        return at_most(a[-1] - a[-2] if len(a) > 1 else 0, 10**6)

    stored = result_of(sequences(), last_two).witness["simplest"]["inputs"]["a"]
    assert len(stored["value"]) == 2


def test_the_window_in_which_a_tail_bound_says_something_is_found():
    """Below 10⁶ the bound is vacuous, and above 1.1·10⁶ the tail is 0."""

    def tail(level):
        return at_most(0.95 if level <= 1_100_000 else 0, 10**6 / level, ceiling=1)

    assert result_of(positives(), tail).verdict == "refuted"


def test_a_fault_that_needs_two_extremes_at_once_is_found():
    def corner(x, y):
        return at_most(2 if x > 10**6 and y < 1e-6 else 1, 1.5)

    assert result_of({"x": positives(), "y": positives()}, corner).verdict == "refuted"


def test_a_stated_range_is_never_left():
    seen = []

    def record(bound, terms, third, problem, x, n):
        seen.append(1)
        assert 2 <= bound <= 5
        assert len(terms) <= 7
        assert all(-bound <= term <= bound and term != 1 for term in terms)
        assert (3 * third).denominator == 1
        assert problem.horizon <= 9
        assert x in problem.objective.domain
        assert all(w.denominator == 1 for w in problem.noise.values)
        assert 3 <= n <= 50
        return at_most(sum(terms) + third + n + problem.horizon, 200)

    given = {
        "bound": rationals(2, 5),
        "terms": lambda bound: st.lists(
            rationals(-bound, bound).filter(lambda x: x != 1), max_size=7
        ),
        "third": rationals(0, 9, (3,)),
        "problem": problems(horizon=st.integers(2, 9), noise=centred_laws(unit=1)),
        "x": lambda problem: points_in(problem.objective.domain),
        "n": st.integers(3, 50),
    }
    result = result_of(given, record, draws=60)
    assert (result.verdict, result.coverage.left_out.get("raised an error")) == ("passed", None)
    assert len(seen) > 100


TRUE = {
    "log": lambda x: at_most(log(1 + x), x),
    "exp": lambda x: at_most(1 + x, exp(x)),
    "a tail": lambda x: at_most(exp(-x * x), 1 / (1 + x * x)),
    "roots": lambda x: at_most(sqrt(x + 1) - sqrt(x), 1 / (2 * sqrt(x))),
    "a loop": lambda x: at_most(sum(1 for _ in range(int(1 / x))), 1 / x),
    "a power": lambda x: at_most((1 - x / (1 + x)) ** int(1 / x + 1), 1),
}


@pytest.mark.parametrize("name", TRUE)
def test_extreme_magnitudes_raise_no_alarm(name):
    result = result_of(positives(), TRUE[name], draws=60)
    assert result.verdict == "passed"
    assert result.coverage.ranges["x"].greatest > 1000


def test_a_hypothesis_that_no_draw_meets_is_solved_for():
    def spread(p):
        assuming(sum(i * x for i, x in enumerate(p, 1)) == Fraction(1009, 997))
        return at_most(max(accumulate(p)), 1)

    assert result_of(st.lists(rationals(0, 1), min_size=5, max_size=5), spread).verdict == "refuted"


def test_the_optimiser_gets_fewer_equations_than_variables(monkeypatch):
    """With more, scipy's SLSQP corrupts its memory and ends the process."""
    minimize, counts = scipy.optimize.minimize, []

    def counting(loss, start, constraints, **options):
        counts.append(sum(len(c["fun"](start)) for c in constraints if c["type"] == "eq"))
        assert counts[-1] < len(start)
        return minimize(loss, start, constraints=constraints, **options)

    def equal_multiples(x, y):
        assuming(all(k * x == k * y for k in range(2, 9)))
        return at_most(x, y + 1)

    monkeypatch.setattr(scipy.optimize, "minimize", counting)
    assert result_of({"x": positives(), "y": positives()}, equal_multiples, draws=40).as_expected
    assert max(counts) == 1


def test_a_function_made_from_a_far_number_replays():
    @claim(given=positives().map(lambda c: lambda x: c * x))
    def bounded(scale):
        return at_most(scale(1), 10**9)

    assert replay(audit(bounded)["bounded"].witness, bounded)["bounded"].verdict == "refuted"


def test_tighten_moves_a_sequence_together():
    @claim(given=st.lists(rationals(0, 1), min_size=6, max_size=6), draws=40)
    def weighted(a, constant=1):
        return at_most(
            sum(t * x for t, x in enumerate(a, 1)) ** 2, constant * sum(x * x for x in a)
        )

    assert 90.97 < tighten(weighted, "constant").refuted_at < 91
