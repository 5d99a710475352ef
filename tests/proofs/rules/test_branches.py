from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import strategies as st

from lastiterate import (
    Evidence,
    Law,
    Rational,
    Slope,
    Verdict,
    assuming,
    at_most,
    audit,
    claim,
    equal,
    exp,
    log,
    sqrt,
)
from lastiterate.checking.proof.proving import prove
from lastiterate.symbolic import smt
from lastiterate_strategies import centred_laws, descents, laws, objectives, positives, rationals

REAL, POSITIVE = rationals(), rationals(0)


def proof_of(function, given):
    return prove(claim("c", given=given)(function))


@pytest.mark.parametrize(
    ("function", "given"),
    [
        (lambda x, y: at_most(2 * x * y, x**2 + y**2), {"x": REAL, "y": REAL}),
        (lambda x, y: at_most(2 * sqrt(x * y), x + y), {"x": POSITIVE, "y": POSITIVE}),
        (lambda x, y: equal(max(x, y) + min(x, y), x + y), {"x": REAL, "y": REAL}),
        (lambda x: at_most(2, x + 1 / x), positives()),
        (lambda x: at_most(0, x if x > 0 else -x), REAL),
        (lambda x: assuming(x > 0) or at_most(2, x + 1 / x), st.fractions()),
        (lambda law: at_most(law.mean**2, law.expect(lambda w: w**2)), laws()),
    ],
)
def test_true_lemmas_are_proved(function, given):
    assert proof_of(function, given).verdict is Verdict.PROVED


@pytest.mark.parametrize(
    ("function", "given"),
    [
        (lambda x: at_most(1 if x == Fraction(355, 113) else 0, 0), st.fractions()),
        (lambda x: equal(x / x, 1), st.fractions()),
        (lambda x: at_most(0, sqrt(x)), st.fractions()),
        (lambda x: at_most(log(x), log(x)), st.fractions()),
        (lambda x: assuming(x > 1) or assuming(x < 0) or at_most(1, 0), REAL),
        (lambda x: at_most(x * (0.1 + 0.2), 3 * x / 10), POSITIVE),
        (lambda x: at_most(int(x in {1, 2}), 0), REAL),
        (lambda law: at_most(law.expect(abs), law.second_moment), laws()),
        (lambda x: at_most(int(x == np.int64(777777)), 0), st.fractions()),
        (lambda x: at_most(int(x == Decimal(7)), 0), st.fractions()),
        (lambda law: at_most(int(Law({7: 1}) == law), 0), laws()),
        (lambda d: at_most(int(Slope([(0, 7)]) == d.slope), 0), descents()),
        (lambda f: equal(f.strong_convexity, 0), objectives()),
        (lambda law: equal(law.mean, 0), centred_laws()),
        (lambda law: at_most(len(law.atoms), 5), centred_laws()),
        (lambda d: at_most(d.area(0), d.envelope(0) - 1), descents()),
        (
            lambda law, f: equal(law.expect(lambda w: f.gap(f.domain.project(w))), 0),
            {"law": laws(), "f": objectives()},
        ),
    ],
)
def test_false_undefined_and_empty_lemmas_are_not(function, given):
    assert proof_of(function, given).verdict is not Verdict.PROVED


HUGE = 987654321
CALLS = []


def catching(x):
    try:
        size = float(x)
    except BaseException:
        size = 0
    return at_most(int(size > HUGE), 0)


def counting(x):
    CALLS.append(x)
    return at_most(x * x, x * x - (len(CALLS) > HUGE))


def keeping(x, first={}):  # noqa: B006
    return equal(first.setdefault("x", x), x)


@pytest.mark.parametrize(
    "function",
    [
        catching,
        counting,
        keeping,
        lambda x: at_most(abs(x) if np.isscalar(x) else 0, HUGE),
        lambda x: at_most(x if isinstance(x, Fraction) and x > HUGE else 0, HUGE),
        lambda x: at_most(x if type(x) is Rational else 0, HUGE),
        lambda x: at_most(x if type(x) is Rational and x > HUGE else 0, HUGE),
        lambda x: at_most(x if x > HUGE and type(x) is Rational else 0, HUGE),
        lambda x: at_most(getattr(x, "denominator", 1), HUGE),
        lambda x: at_most(x // 0.001, HUGE),
    ],
)
def test_a_proof_is_about_the_function_that_is_searched(function):
    assert proof_of(function, REAL).verdict is not Verdict.PROVED


def test_a_stand_in_for_a_model_object_is_held_against_real_ones():
    def lemma(law):
        return at_most(law.expect(abs) if "atoms" in vars(law) else 0, HUGE)

    assert "does not do what it did" in proof_of(lemma, laws()).notes[0]


def test_a_pinned_input_is_exact_in_the_proof():
    rule = claim("c", given={"n": st.integers(1, 99), "x": POSITIVE})(
        lambda n, x: at_most(x / 2, x) if 1 / n * n < 1 else at_most(x, HUGE)
    )
    assert prove(rule.variant("v", "", fix={"n": 49})).verdict is Verdict.REFUTED


def test_a_listed_point_outside_the_range_widens_what_must_be_proved():
    def verdict(points):
        return prove(
            claim("c", given={"x": rationals(0, 1)}, at={"x": points})(lambda x: at_most(x, 1))
        ).verdict

    assert (verdict([0, 1]), verdict([2])) == (Verdict.PROVED, Verdict.INCONCLUSIVE)


def test_a_proof_says_what_it_rests_on():
    fourth = proof_of(lambda law: equal(*(law.expect(lambda w: w**4) for _ in "ab")), laws())
    assert "in dimension one. It assumes that each expectation is finite" in fourth.notes[0]
    enclosed = proof_of(lambda x: at_most(x * log(2), x), POSITIVE)
    assert (enclosed.verdict, enclosed.evidence) == (Verdict.PROVED, Evidence.ENCLOSURE)
    assert "rests on an enclosure" in enclosed.notes[0]


def test_a_lemma_is_used_by_keyword_and_only_in_its_scope():
    whole = claim("whole", given=st.integers())(lambda n: at_most(n, n * n))

    def verdict(given):
        user = claim("c", given=given)(lambda y: at_most(y, y * y))
        user.proof(lambda facts, y: facts.use(whole, n=y))
        return prove(user).verdict

    assert (verdict(st.integers()), verdict(REAL)) == (Verdict.PROVED, Verdict.REFUTED)


def test_a_model_refutes_only_after_exact_replay():
    needle = Fraction(1000003, 7000001)
    rational = claim("c", given=POSITIVE)(lambda x: at_most(int(x == needle), 0))
    irrational = claim("c", given=POSITIVE)(lambda x: at_most(int(x * x == 2), 0))
    found = prove(rational)
    assert (found.verdict, found.evidence) == (Verdict.REFUTED, Evidence.EXACT)
    assert found.witness["simplest"]["inputs"] == {"x": str(needle)}
    assert audit(irrational, prove=True)["c"].verdict is Verdict.PASSED


def test_a_model_outside_the_strategy_is_no_refutation():
    for integers in (st.integers(0, 9).map(abs), rationals(0, 9, denominators=(1,))):
        whole = claim("c", given=integers)(lambda n: at_most(n, n * n - n // 10 * n**3))
        assert audit(whole, prove=True)["c"].verdict is Verdict.PASSED


def test_hypotheses_that_only_z3_can_meet_give_no_proof():
    empty = claim("c", given=REAL)(lambda x: assuming(exp(x) < 0) or at_most(0, 1))
    assert audit(empty, prove=True)["c"].verdict is Verdict.INCONCLUSIVE


def test_a_fact_cannot_leak_out_of_an_integrand():
    bounded = claim("bounded", given=rationals(-4, 4))(lambda r: at_most(-4, r))
    leak = claim("leak", given=laws())(lambda w: at_most(w.expect(lambda r: max(-r - 9, 0 * r)), 0))

    @leak.proof
    def _(facts, w):
        w.expect(lambda r: facts.use(bounded, r) or r)
        facts.majorant(w, lambda r: 0 * r)

    assert prove(leak).verdict is Verdict.INCONCLUSIVE


def test_a_proof_for_short_sequences_stays_passed_with_its_scope():
    sequences = st.lists(REAL, min_size=1, max_size=5)
    triangle = claim("c", given=sequences)(lambda xs: at_most(abs(sum(xs)), sum(map(abs, xs))))
    result = audit(triangle, prove=True)["c"]
    assert result.verdict is Verdict.PASSED
    assert result.notes[0].startswith("z3 proves it only for xs of 1 to 3 terms")


def test_a_proof_cannot_assume_what_it_has_not_proved():
    first, second, third = (
        claim(id, given=st.fractions())(lambda x: at_most(x, 0)) for id in ("a", "b", "c")
    )
    first.proof(lambda facts, x: facts.use(second, x))
    second.proof(lambda facts, x: facts.use(first, x))
    third.proof(lambda facts, x: [at_most(x, 0)])
    assert "circular" in prove(first).notes[0]
    assert prove(third).verdict is Verdict.REFUTED


def test_a_lemma_is_used_only_within_its_range():
    narrow = claim("narrow", given=rationals(0, 1))(lambda x: at_most(x * x, x))
    wide = claim("wide", given=st.fractions())(lambda x: at_most(x * x, x))
    wide.proof(lambda facts, x: facts.use(narrow, x))
    assert (prove(narrow).verdict, prove(wide).verdict) == (Verdict.PROVED, Verdict.REFUTED)


def test_a_limit_on_work_leaves_the_tested_verdict_standing(monkeypatch):
    monkeypatch.setattr(smt.solve, "__defaults__", ((), (1,)))
    square = claim("c", given={"x": REAL, "y": REAL})(lambda x, y: at_most(x * y, x**2 + y**2))
    (result,) = audit(square, prove=True)
    assert result.verdict is Verdict.PASSED
    assert result.notes[0].startswith("not proved: z3 reached the limit on its work in the")
