"""Small claims that are true or false by construction, in many spellings. None may get a verdict
against its truth.

Each compares two spellings of one number. The false ones add 10⁻³⁰ to the left side at the single
point x = c, which is either listed, so that the search must refute the claim, or left for the
prover to trip over.
"""

import functools
import math
from decimal import Decimal
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from hypothesis import strategies as st

import lastiterate
from lastiterate import Verdict, audit, claim
from lastiterate.errors import RoundedError
from lastiterate_strategies import rationals

DECIMALS = ["0.1", "0.3", "0.7", "0.35", "0.625", "0.001", "0.123456789"]
CONSTANTS = [
    "{d}",
    "{p} / {q}",
    "Fraction({p}, {q})",
    "exact('{p}/{q}')",
    "Decimal('{d}')",
    "np.float64({d})",
    "dict(c={d})['c']",
    "(lambda: {d})()",
    "np.array([{d}, 1])[0]",
]
# Each row spells one function of x, n and the constant c in several ways.
EQUALS = [
    ["{c} * x", "x * {c}", "x / (1 / exact({c}))", "np.multiply({c}, x)", "{c} * x * n / n"],
    ["{c} * n + x", "sum([{c}] * n, start=x)", "x - n * -{c}", "(x / n + {c}) * n"],
    ["x / n", "1 / n * x", "x * n**-1", "Fraction(1, n) * x", "np.sum(np.ones(n) * x) / n**2"],
    ["max(x, {c})", "maximum(x, {c})", "np.maximum(x, {c})", "(x + {c} + abs(x - {c})) / 2"],
    ["min(x, {c})", "np.clip(x, 0, {c})", "x if x < {c} else {c}", "np.where(x <= {c}, x, {c})"],
    ["x**1.5", "x * sqrt(x)", "x ** Fraction(3, 2)", "np.sqrt(x) ** 3", "x * math.sqrt(x)"],
    ["x // {c}", "math.floor(x / {c})", "np.floor(x / {c})", "(x - x % {c}) / {c}"],
    [
        "int(x <= {c})",
        "1 - (x > {c})",
        "1 - max(np.sign(x - {c}), 0)",
        "int(x in Interval(0, {c}))",
    ],
    [
        "x + 0",
        "expectation(Problem(ABSOLUTE, Law({{0: 1}}), x + 1, 1 / n, n + 1))",
        "expectation(Problem(ABSOLUTE, Law({{0: 1}}), x + {c} * n, lambda k: {c}, n + 1))",
        "expectation(Problem(FLAT, lambda q: Law({{-x / (q.horizon - 1): 1}}), 0, 1, n + 1), abs)",
        "Law({{x - 1: 0.5, x + 1: 0.5}}).mean",
        "float(x)",
    ],
]
ROUNDS = ("math.sqrt", "float(x)")
"""These may be refused, and no others."""
# Each is true exactly where x = c.
AT_THE_POINT = [
    "x == {c}",
    "{c} <= x <= {c}",
    "not x - {c}",
    "x in [{c}, 7]",
    "isinstance(x, Fraction) and x == {c}",
    "np.isscalar(x) and x == {c}",
    "type(x) is Rational and x == {c}",
    "catching(lambda: 1 / (x - {c})) is None",
    "catching(lambda: str(x)) == str(exact({c}))",
    "remembered(x) == {c}",
]
CONCLUSIONS = [
    "at_most({0}, {1})",
    "at_least({1}, {0})",
    "equal({0}, {1})",
    "[at_most(0, 1), at_most({0}, {1})]",
]


def catching(function):
    try:
        return function()
    except BaseException:
        return None


NAMES = {name: getattr(lastiterate, name) for name in lastiterate.__all__} | {
    "ABSOLUTE": lastiterate.PiecewiseLinear([0], [-1, 1]),
    "FLAT": lastiterate.PiecewiseLinear([], [0]),
    "TINY": Fraction(1, 10**30),
    "remembered": functools.cache(lambda x: x),
}
NAMES |= {"Decimal": Decimal, "Fraction": Fraction, "catching": catching, "math": math, "np": np}


def generated(random):
    """The source of a claim, the claim, and the verdicts that it may get."""
    decimal = random.choice(DECIMALS)
    point = Fraction(decimal)

    def spelt(template):
        c = random.choice(CONSTANTS).format(d=decimal, p=point.numerator, q=point.denominator)
        return "(" + template.format(c=f"({c})") + ")"

    left, right = map(spelt, random.sample(random.choice(EQUALS), 2))
    is_true, is_listed = random.random() < 0.4, random.random() < 0.6
    allowed, options = {Verdict.PASSED, Verdict.PROVED}, {}
    if not is_true:
        test = spelt(random.choice(AT_THE_POINT))
        left = f"0 * x + {left} + (TINY if {test} else 0)"
        allowed = {Verdict.REFUTED} if is_listed else {Verdict.REFUTED, Verdict.PASSED}
    if is_true or "type(x)" not in test:
        options["pointwise"] = random.random() < 0.2 and "Fraction) and" not in left
    source = f"lambda x, n: {random.choice(CONCLUSIONS).format(left, right)}"
    given = {"x": rationals(0, 1), "n": st.integers(1, 12)}
    listed = random.choice([[point], (x for x in [0, float(point)]), lambda n: [point * n / n]])
    made = claim("c", given=given, at={"x": listed} if is_listed else None, draws=8, **options)
    lemma = made(eval(source, NAMES))
    if random.random() < 0.2:
        lemma = lemma.variant("c", "", fix={"n": random.choice([3, 7, 49])})
    return source, lemma, allowed


@pytest.mark.parametrize(
    "seeds",
    [range(80), pytest.param(range(80, 3000), marks=pytest.mark.slow)],
    ids=["few", "many"],
)
def test_no_spelling_gets_a_verdict_against_its_truth(seeds):
    seen = set()
    for seed in seeds:
        source, lemma, allowed = generated(Random(seed))
        try:
            (result,) = audit(lemma, seed=seed, prove=True)
        except RoundedError:
            assert any(spelling in source for spelling in ROUNDS), (seed, source)
        else:
            assert result.verdict in allowed, (seed, source, result)
            seen.add(result.verdict)
    assert seen == {Verdict.PROVED, Verdict.PASSED, Verdict.REFUTED}
