"""False claims whose code does something on real values that it does not do on stand-ins."""

import itertools
import os
import random
import time
from datetime import datetime
from functools import cache
from numbers import Integral
from random import random as uniform

import numpy as np
import pytest
from hypothesis import strategies as st

from lastiterate import Verdict, at_most, claim, positive_part, total
from lastiterate.checking.proof.proving import prove
from lastiterate.proofs.purity import outside_input
from lastiterate_strategies import laws, points, rationals, sequences

HUGE = 10**9


def why_not(function, given):
    result = prove(claim("false", given=given)(function))
    assert result.verdict is not Verdict.PROVED
    return result.notes[0]


def imports_a_clock():
    from time import time

    return time() > 10 * HUGE


@pytest.mark.parametrize(
    "happens",
    [
        lambda: time.time() > 10 * HUGE,
        lambda: datetime.now().year > 9000,
        lambda: random.Random().random() < 1e-12,
        lambda: uniform() < 1e-12,
        lambda: np.random.rand() < 1e-12,
        lambda: "A rare setting" in os.environ,
        imports_a_clock,
    ],
)
def test_a_claim_may_read_only_its_inputs(happens):
    why = why_not(lambda x: at_most(x, x - int(happens())), rationals())
    assert "depends on more than its inputs" in why


def test_the_generator_that_a_sampler_is_given_is_one_of_its_inputs():
    assert outside_input(lambda rng: np.sign(rng.random() - 0.5)) is None


def first_in_a_dictionary():
    first = {}
    return lambda w: positive_part(w - first.setdefault("w", w) - HUGE)


def last_in_a_variable():
    last = None

    def rise(w):
        nonlocal last
        before, last = w if last is None else last, w
        return positive_part(w - before - HUGE)

    return rise


def first_in_an_object():
    class Memory:
        def __call__(self, w):
            self.first = getattr(self, "first", w)
            return positive_part(w - self.first - HUGE)

    return Memory()


def count_in_an_iterator():
    calls = itertools.count()
    return lambda w: 0 * w + int(next(calls) > HUGE)


def count_in_an_array():
    calls = np.zeros(1, int)
    return lambda w: 0 * w + int(np.add(calls, 1, out=calls)[0] > HUGE)


@pytest.mark.parametrize(
    "make",
    [
        first_in_a_dictionary,
        last_in_a_variable,
        first_in_an_object,
        count_in_an_iterator,
        count_in_an_array,
    ],
)
def test_an_integrand_or_a_term_may_keep_no_state(make):
    assert "from call to call" in why_not(lambda law: at_most(law.expect(make()), 0), laws())
    terms = sequences(rationals())
    assert "from call to call" in why_not(lambda xs: at_most(total(make(), xs), 0), terms)


@cache
def half():
    return 1 / 2


def test_a_cache_of_a_constant_is_harmless():
    half.cache_clear()
    true = claim("true", given=laws())(lambda law: at_most(law.expect(lambda _: half()), 1))
    assert prove(true).verdict is Verdict.PROVED


def by_matching(x):
    match x:
        case Integral():
            return x > HUGE
    return False


def by_catching(x):
    try:
        x @ x
    except TypeError:
        return x > HUGE
    return False


@pytest.mark.parametrize(
    ("happens", "given"),
    [
        (lambda x: not hasattr(x, "__len__") and x > HUGE, points()),
        (by_catching, points()),
        (by_matching, st.integers(1, 9).map(abs)),
    ],
)
def test_no_test_of_class_can_hide_a_branch(happens, given):
    assert "no stand-in reached" in why_not(lambda x: at_most(int(happens(x)), 0), given)


@pytest.mark.parametrize(
    "given",
    [
        st.integers(1, 10**60).filter(lambda n: n < 10**50 or 1 / n + 1 / n**2 == 1 / n),
        st.integers(1, 10**60).filter(lambda n: n < 10**50 or n + 0.5 == n + 0.25),
        st.floats(0).filter(lambda x: x < 1e50 or x + 1 == x),
    ],
    ids=["quotient", "decimal", "float"],
)
def test_a_filter_that_can_round_is_no_hypothesis(given):
    """Exactly, each filter admits only small numbers. In floats it admits every number."""
    assert why_not(lambda x: at_most(x, 10**50), given)
