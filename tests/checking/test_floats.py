"""What a user types means what it says, and a float that has been rounded decides nothing."""

import math
import operator
import statistics
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lastiterate import (
    Average,
    Law,
    PiecewiseLinear,
    Problem,
    Verdict,
    assuming,
    at_least,
    at_most,
    audit,
    claim,
    equal,
    exact,
    expectation,
    less_than,
    replay,
    sqrt,
)
from lastiterate.arithmetic import Rational, Whole
from lastiterate.arithmetic.watch import Watch
from lastiterate.errors import RoundedError
from lastiterate_strategies import problems, rationals

ABSOLUTE, SILENCE = PiecewiseLinear([0], [-1, 1]), Law({0: 1})
LIMITS = {"cap": 0.3}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (0.1, "1/10"),
        (123456.789012, "123456.789012"),
        (1e-300, "1e-300"),
        (1 / 3, "1/3"),
        (1 / 51, "1/51"),
        (-22 / 7, "-22/7"),
        (2**-40, f"1/{2**40}"),
        (3 * 2.0**70, str(3 * 2**70)),
        (np.float32(0.1), "1/10"),
    ],
)
def test_a_float_is_what_was_typed(typed, meant):
    assert exact(typed) == Fraction(meant)


@pytest.mark.parametrize(
    ("rounded", "spelling"),
    [
        (0.1 + 0.2, "exact('3/10')"),
        (math.sqrt(5), "sqrt(exact('5'))"),
        (-1 / math.sqrt(8), "-sqrt(exact('1/8'))"),
        (math.pi, "exact('3.141592653589793')"),
        (np.sqrt(np.float32(2)), "exact('1.41421"),
    ],
)
def test_a_rounded_float_is_refused_with_its_line_and_spelling(rounded, spelling):
    with pytest.raises(RoundedError, match=r"test_floats\.py, line \d+") as refusal:
        Problem(ABSOLUTE, SILENCE, rounded, 1, 2)
    assert spelling in str(refusal.value)


OPERATIONS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "le", "eq", "ge", "gt"]
exact_numbers = st.integers() | st.fractions() | st.fractions().map(lambda x: x**40)


@given(exact_numbers, exact_numbers.filter(bool))
def test_our_numbers_compute_as_fractions_do(a, b):
    ours = [Whole(x) if type(x) is int else Rational(x) for x in (a, b)]
    for operation in (getattr(operator, name) for name in OPERATIONS):
        wanted = operation(Fraction(a), Fraction(b))
        assert operation(*ours) == operation(ours[0], b) == operation(a, ours[1]) == wanted
    assert (hash(ours[0]), round(ours[0]), math.ceil(ours[0])) == (hash(a), round(a), math.ceil(a))


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("number", [Fraction(3, 10), Rational(3, 10), Whole(3)])
def test_a_decimal_is_exact_under_a_watch_and_nowhere_else(name, number):
    operation, plain = getattr(operator, name), Fraction(number)
    with Watch():
        found = operation(number, 0.3), operation(0.1, number)
    assert found == (operation(plain, Fraction(3, 10)), operation(Fraction(1, 10), plain))
    assert type(number * 0.1) is float
    assert Fraction(1, 10) < 0.1


def lands(stepsize, start, horizon):
    return equal(expectation(Problem(ABSOLUTE, SILENCE, start, stepsize, horizon)), 0)


TRUE_OF_EVERY_N = [
    lambda n: lands(1 / n, 1, n + 2),
    lambda n: lands(0.1 * n, n, 11),
    lambda n: lands(lambda k: 1 / k, sum(Fraction(1, k) for k in range(1, n + 1)), n + 1),
    lambda n: lands(lambda k: 0.1 * k, n * (n + 1) / 20, n + 1),
    lambda n: equal(1 / n * n, 1),
    lambda n: less_than(sum(0.5**k for k in range(n + 60)), 2),
    lambda n: equal(sum(1 / (k * (k + 1)) for k in reversed(range(1, n + 1))), n / (n + 1)),
    lambda n: equal(int(isinstance(range(n), range)) + range(n)[1:].count(0), len(range(1))),
    lambda n: equal(0.1 * n + 0.2 * n, 0.3 * n),
    lambda n: equal(int(n / 10 <= LIMITS["cap"]), int(n <= 3)),
    lambda n: equal(int(Fraction(1, n) < 0.1), int(n > 10)),
    lambda n: equal(0.7 * Fraction(1, n) * n, 0.7),
    lambda n: equal(0.9**n * 10**n, 9**n),
    lambda n: equal(2**-n * 2**n, 1),
    lambda n: equal(n**0.5 * np.sqrt(n), n),
    lambda n: equal((1 / n) ** Fraction(3, 2) * sqrt(n) ** 3, 1),
    lambda n: equal(Fraction(n**3) ** Fraction(1, 3), n),
    lambda n: less_than((n + 1) ** 0.3, (n + 1) ** (1 / 3)),
    lambda n: equal(np.floor(np.log2(n)), n.bit_length() - 1),
    lambda n: equal(0.1 * math.floor(n / 1) * 3, 3 * n / 10),
    lambda n: equal(np.sum(np.arange(1, n + 1)), n * (n + 1) / 2),
    lambda n: equal(np.int64(7), np.mean([7 - n, 7 + n])),
    lambda n: equal(statistics.mean([n, n + 1]), n + 0.5),
    lambda n: equal(1.0 / float(n) * n, 1),
    lambda n: at_most(0, n, f"n is about {float(n):.1f}"),
    lambda n: at_most(n, n + 1, ceiling=n * math.inf),
]


@pytest.mark.parametrize("pointwise", [False, True])
@pytest.mark.parametrize("function", TRUE_OF_EVERY_N)
def test_what_is_typed_is_what_is_judged(function, pointwise):
    (result,) = audit(claim("c", at=range(1, 50), pointwise=pointwise)(function))
    assert (result.verdict, result.cases) == (Verdict.PASSED, 49)


@pytest.mark.parametrize("pointwise", [False, True])
def test_points_and_draws_are_exact_too(pointwise):
    @claim(
        given={"n": st.integers(1, 30), "x": rationals(0, 1).filter(lambda x: x < 0.1)},
        at={"step": lambda n: [0.1 * n, 0.3], "unit": [0.1]},
        pointwise=pointwise,
    )
    def lemma(n, x, step, unit):
        assuming(step != 0.3)
        yield less_than(x, 0.1)
        yield equal(step, unit * n)

    assert audit(lemma)


def test_the_horizon_and_every_k_divide_exactly():
    @claim(given=problems(horizon=st.integers(2, 7)), draws=20)
    def lemma(problem):
        yield equal(0.1 * problem.horizon * 10, problem.horizon)
        tenths, wholes = Average(lambda k: 0.1 * k), Average(lambda k: k)
        yield equal(expectation(problem, iterate=tenths), expectation(problem, iterate=wholes))

    assert audit(lemma)


def test_an_oracle_computes_exactly():
    def oracle(query):
        size = 0.1 * query.k + 1 / query.horizon if query.x < 0.3 else 0
        return Law({size: 1})

    problem = Problem(PiecewiseLinear([], [0]), oracle, 0.2, 1, 7)
    assert (
        expectation(problem, lambda x: 0.1 * x).exact == (Fraction(-19, 10) - Fraction(6, 7)) / 10
    )


def swallowing(n):
    try:
        return at_most(n * math.sqrt(2), 0)
    except Exception:
        return at_most(0, n)


@pytest.mark.parametrize(
    "function",
    [
        lambda n: at_least(math.sqrt(n) ** 2, n),
        lambda n: at_most(math.ceil(math.log(n, 5)), 3),
        lambda n: at_least(int(math.sqrt(2 * n) + math.sqrt(8 * n) >= math.sqrt(18 * n)), 1),
        lambda n: at_most(expectation(Problem(ABSOLUTE, SILENCE, n, 1, 1), math.sqrt), n),
        lambda n: lands(1 / math.sqrt(n), 0, 2),
        lambda n: lands(lambda k: 1 / math.sqrt(k + n), 0, 2),
        swallowing,
    ],
)
def test_a_rounded_float_decides_nothing(function):
    with pytest.raises(RoundedError, match=r"test_floats\.py, line \d+"):
        audit(claim("c", at=[125])(function))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: less_than(math.tanh(x), 1),
        lambda x: less_than(1 / (1 + math.exp(-x)), 1),
        lambda x: less_than(0, x * (1 - math.erf(x))),
    ],
)
def test_a_saturated_float_refutes_no_true_claim(function):
    result = audit(claim("c", at=[40])(function))["c"]
    assert result.verdict is Verdict.INCONCLUSIVE
    assert "equal only by rounding" in result.notes[0]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: at_least(math.tanh(x), 1),
        lambda x: equal(1 / (1 + math.exp(-x)), 1),
        lambda x: at_most(x * (1 - math.erf(x)), 0),
    ],
)
def test_a_saturated_float_passes_no_false_claim(function):
    assert audit(claim("c", at=[40])(function))["c"].verdict is Verdict.INCONCLUSIVE


@pytest.mark.parametrize(
    "function",
    [
        lambda x: less_than(math.sqrt(x), 2),
        lambda x: less_than(math.exp(x - 4), 1),
        lambda x: less_than(np.arange(x).sum(), 6),
    ],
)
def test_a_true_tie_beside_a_float_still_refutes(function):
    assert audit(claim("c", at=[4])(function))["c"].verdict is Verdict.REFUTED


def test_a_rounded_point_is_named_by_its_input():
    with pytest.raises(RoundedError, match=r"at: the point 0\.30+4 of x has been rounded"):
        audit(claim("c", at=np.linspace(0, 1, 11))(lambda x: at_most(x, 1)))


def test_a_witness_holds_the_exact_inputs():
    lemma = claim("c", given=st.floats(0, 1), at=[0.1])(lambda x, y: at_most(x, y))
    witness = audit(lemma)["c"].witness
    assert witness["simplest"]["inputs"]["y"] == "1/10"
    assert replay(witness, lemma)["c"].verdict is Verdict.REFUTED
