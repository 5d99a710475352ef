"""Arithmetic on Python's own numbers is exact inside a claim, and unchanged outside it."""

import math
import pickle
import statistics
from math import erf

import numpy as np
import pytest

from lastiterate import (
    PiecewiseLinear,
    Problem,
    Verdict,
    at_least,
    at_most,
    audit,
    claim,
    equal,
    exact,
    expectation,
    less_than,
)

BETA = 0.9


def verdict(function, x=40):
    return audit(claim("c", at=[x])(function))["c"].verdict


def halves():
    total, term = 0.0, 1.0
    for _ in "." * 100:
        total, term = total + term, term / 2
    return total


def decayed(rate=0.5, *, power=0.25):
    return 1 + rate**80 + power**80


@pytest.mark.parametrize(
    ("rounded", "limit"),
    [
        (lambda: sum(0.5**k for k in range(100)), 2),
        (lambda: sum(1 / 2**k for k in range(100)), 2),
        (lambda: sum(1 / 2**k for k, _ in enumerate([0] * 100)), 2),
        (lambda: 1 - 1 / len("abc") ** 40, 1),
        (lambda: 1 - BETA**500, 1),
        (lambda: np.sum(0.5 ** np.arange(100)), 2),
        (lambda: sum(0.5**k for k in np.arange(100)), 2),
        (lambda: 2 - decayed(), 1),
        (halves, 2),
    ],
)
def test_a_number_that_floats_round_to_its_limit_stays_below_it(rounded, limit):
    assert verdict(lambda x: at_least(rounded(), limit)) is Verdict.REFUTED
    assert verdict(lambda x: less_than(rounded(), limit)) is Verdict.PASSED
    assert rounded() == limit


@pytest.mark.parametrize(
    "function",
    [
        lambda x: equal(sum(1 / (k * (k + 1)) for k, _ in enumerate([x] * 60, 1)), exact("60/61")),
        lambda x: equal(sum(1 / (k * (k + 1)) for k in range(1, 61)), exact("60/61")),
        lambda x: equal(sum(1 / k - 1 / (k + 1) for k in np.arange(1, x)), 1 - 1 / x),
        lambda x: equal(np.sum(1 / np.sqrt(np.arange(1, x)) ** 2 - 1 / np.arange(1, 40)), 0),
        lambda x: equal(np.sum(2 ** np.arange(100)), 2**100 - 1),
        lambda x: equal(np.sum(np.arange(1, 0, -0.1)), 5.5),
        lambda x: equal((1 - 1 / len([x] * 7)) ** 7 * 7**7, 6**7),
        lambda x: equal((1 - BETA) * x, 4),
        lambda x: equal((-BETA + 1) * x, 4),
        lambda x: equal(int(math.log(math.factorial(200)) > 800), 1),
        lambda x: at_least(int(statistics.mean([0.1, 0.25, 0.3]) * 2 > 0.4), 0.5),
        lambda x: equal(int(math.isfinite(x**1000)), 1),
        lambda x: equal(int(math.exp(x) > 5 > math.log(x)), 1),
    ],
)
def test_what_is_typed_is_what_is_judged(function):
    assert verdict(function) is Verdict.PASSED


@pytest.mark.parametrize(
    "function",
    [
        lambda x: at_most(0 if math.tanh(x) >= 1 else 1, 0),
        lambda x: at_most(0 if 1.0 / (1 + math.exp(-x)) == 1.0 else 1, 0),
        lambda x: at_most(1 if 1 - erf(x) else 0, 0),
        lambda x: at_least(math.floor(math.tanh(x)), 0.5),
        lambda x: at_least(math.tanh(x) + exact("1e-60"), 1),
        lambda x: at_most(x**100 * math.log(1 + math.exp(-x)), 1),
    ],
)
def test_a_saturated_float_passes_no_false_claim(function):
    assert verdict(function) is Verdict.INCONCLUSIVE


def sampler(rng):
    draws = [rng.normal() for _ in range(3)]
    return (1 - BETA) * sum(w / (k + 1) for k, w in enumerate(draws)) / len(draws)


def test_a_sampler_in_a_claim_keeps_its_floats():
    def lemma(x):
        run = Problem(PiecewiseLinear([0], [-1, 1], domain=[-1, 1]), sampler, 0, 1, 2)
        return at_most(expectation(run), x)

    assert verdict(lemma, x=2) is Verdict.PASSED


def test_outside_a_claim_the_code_is_unchanged():
    def helper():
        return [1 - BETA, len("ab"), *range(1), *next(enumerate("a")), math.tanh(40), 0.5]

    before = helper()
    verdict(lambda x: at_most(helper()[0], x))
    assert helper() == before == pickle.loads(pickle.dumps(helper()))
    assert list(map(type, helper()[:-1])) == list(map(type, before[:-1]))


def test_a_claim_that_has_run_can_still_be_sent_to_another_machine():
    cloudpickle = pytest.importorskip("cloudpickle")

    def lemma(x):
        return at_most(np.sum(0.5 ** np.arange(len("ab"))) + int(erf(1) > math.exp(1)), x)

    verdict(lemma)
    assert verdict(pickle.loads(cloudpickle.dumps(lemma)), x=1) is Verdict.REFUTED
