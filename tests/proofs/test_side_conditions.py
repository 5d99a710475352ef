"""False claims, each of which would be proved if the prover overlooked one condition."""

import math
from functools import cache
from numbers import Integral

import pytest
from hypothesis import strategies as st

from lastiterate import (
    Estimate,
    Evidence,
    Quadratic,
    Vector,
    Verdict,
    assuming,
    at_most,
    claim,
    equal,
    less_than,
    positive_part,
    recursion,
    total,
)
from lastiterate.checking.proof.proving import prove
from lastiterate_strategies import (
    centred_laws,
    laws,
    objectives,
    points,
    points_in,
    positives,
    quadratics,
    rationals,
)

HUGE = 10**9
AT_X = {"f": quadratics(), "x": lambda f: points_in(f.domain)}
ON_THE_LINE = {"f": objectives(), "a": positives().map(abs)}


def why_not(function, given, proof=None):
    false = claim("false", given=given)(function)
    if proof:
        false.proof(proof)
    result = prove(false)
    assert result.verdict is not Verdict.PROVED
    return result.notes[0]


def gap_after_a_noisy_step(f, x, noise):
    assuming(f.is_unconstrained and noise.mean == 0)
    return equal(noise.expect(lambda w: w * f.gap(x - w * f.subgradient(x))), 0)


def end_of_a_noisy_sublevel_set(f, a, noise):
    assuming(f.domain.is_bounded and noise.mean == 0)
    return equal(noise.expect(lambda w: w * f.sublevel(positive_part(w)).upper), 0)


@pytest.mark.parametrize(
    ("function", "given"),
    [(gap_after_a_noisy_step, AT_X), (end_of_a_noisy_sublevel_set, ON_THE_LINE)],
)
def test_what_varies_with_the_outcome_is_not_taken_for_a_constant(function, given):
    assert "inside an expectation" in why_not(function, given | {"noise": centred_laws()})


def every_level_is_reached(f, a, noise):
    assuming(f.domain.is_bounded)
    return at_most(0 * noise.expect(lambda _: f.sublevel(a).diameter if a >= 0 else 0), a)


def every_point_is_inside(f, x, noise):
    return equal(noise.expect(lambda _: int(x in f.domain)), 1)


@pytest.mark.parametrize(
    ("function", "given"), [(every_level_is_reached, ON_THE_LINE), (every_point_is_inside, AT_X)]
)
def test_a_condition_does_not_outlive_its_branch_of_an_integrand(function, given):
    assert why_not(function, given | {"noise": laws()}).startswith("not proved")


def test_a_lemma_about_real_numbers_is_not_used_at_infinity():
    reciprocal = claim("reciprocal", given=positives())(lambda x: less_than(0, 1 / x))

    def bounded(f, x):
        assuming(x in f.domain)
        return at_most(f.gap(x) if f.lipschitz == math.inf else 0, HUGE)

    why = why_not(bounded, AT_X, lambda facts, f, x: facts.use(reciprocal, f.lipschitz))
    assert "does not follow" in why


def test_a_constant_that_was_sampled_beforehand_gives_no_proof():
    sampled = Estimate(0, 1, Evidence.STATISTICAL)
    assert "rests on sampling" in why_not(lambda x: at_most(sampled, 1 + x), positives())


def test_a_cache_cannot_hide_a_branch():
    def remembering(a, noise):
        excess = cache(lambda: 0 if a < HUGE else 1)
        return at_most(noise.expect(lambda _: excess()), 0)

    assert "in a cache" in why_not(remembering, {"a": rationals(), "noise": laws()})


def test_an_outer_term_is_not_taken_for_an_inner_one():
    def late(k):
        return positive_part(k - HUGE)

    def confused(n):
        last = recursion(lambda _, j: late(j), 0, n)
        each = total(lambda k: recursion(lambda *_: late(k), 0, n), n)
        return equal(each, total(lambda _: last if n >= 0 else 0, n))

    assert "does not follow" in why_not(confused, st.integers(1, 4))


@pytest.mark.parametrize(
    ("function", "given"),
    [
        (lambda x: isinstance(x, Quadratic) and x.smoothness > HUGE, quadratics()),
        (lambda x: not isinstance(x, Vector) and x > HUGE, points()),
        (lambda x: isinstance(x, list) and len(x) > 1000, st.lists(rationals())),
        (lambda x: isinstance(x, Integral) and x > HUGE, st.integers(1, 9).map(abs)),
    ],
)
def test_a_test_of_class_cannot_hide_a_branch(function, given):
    assert "no stand-in reached" in why_not(lambda x: at_most(int(function(x)), 0), given)


def test_a_test_of_class_that_hides_nothing_is_followed():
    def square(n):
        return at_most(n, n * n if isinstance(n, Integral) and n > 0 else 0)

    assert prove(claim("true", given=st.integers())(square)).verdict is Verdict.PROVED
