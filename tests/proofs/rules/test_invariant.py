"""Each false claim here would follow from its invariant, but for one side condition."""

import pytest
from hypothesis import strategies as st

from lastiterate import (
    Law,
    Verdict,
    assuming,
    at_most,
    claim,
    equal,
    expectation,
    log,
    recursion,
    sqrt,
    total,
)
from lastiterate.checking.proof.proving import prove
from lastiterate_strategies import problems, rationals, sequences

COUNTS = st.integers(1, 20)


def stated(function, given, invariant):
    made = claim("c", given=given)(function)
    made.proof(lambda facts, *inputs: facts.invariant(invariant))
    return made


def verdict(function, given, invariant):
    return prove(stated(function, given, invariant))


def gauss(n):
    return equal(total(lambda k: k, n), n * (n + 1) / 2)


def test_a_sum_is_proved_past_the_end_of_its_strategy():
    result = verdict(gauss, COUNTS, lambda k, s: equal(s, k * (k + 1) / 2))
    assert result.verdict is Verdict.PROVED
    assert "every whole n ≥ 1" in result.notes[0]


def test_an_invariant_may_begin_after_the_first_step():
    def harmonic(n):
        return at_most(total(lambda k: 1 / k, n), 1 + log(n))

    result = verdict(harmonic, COUNTS, lambda k, s: [at_most(s, 1 + log(k))] if k else [])
    assert result.verdict is Verdict.PROVED


def test_sums_over_one_list_advance_together():
    def squares(terms):
        return at_most(2 * total(lambda a: a, terms), total(lambda a: a * a + 1, terms))

    result = verdict(squares, sequences(), lambda k, s, t: at_most(2 * s, t))
    assert result.verdict is Verdict.PROVED


def test_it_must_hold_at_the_start(stopped_only_by):
    def shifted(n):
        return equal(total(lambda k: k, n), 1 if n == 0 else n * (n + 1) / 2)

    false = stated(shifted, st.integers(0, 9), lambda k, s: equal(s, k * (k + 1) / 2 if k else 1))
    stopped_only_by("the invariant before the first step", false)


def test_each_step_must_keep_it_and_the_note_shows_where_one_does_not(stopped_only_by):
    def late(n):
        return at_most(total(lambda k: int(k == 10**6), n), 0)

    false = stated(late, st.integers(1, 10**7), lambda k, s: at_most(s, 0))
    note = stopped_only_by("the invariant after a step", false)
    assert "(test_invariant.py, line" in note
    assert "k = 1000000" in note


def test_sums_over_two_lists_do_not_advance_together():
    def alike(first, second):
        return equal(total(abs, first), total(abs, second))

    given = {"first": sequences(), "second": sequences()}
    assert verdict(alike, given, lambda k, *s: equal(s[0], s[-1])).verdict is not Verdict.PROVED


def test_a_step_must_be_defined_even_if_the_claim_catches_the_error():
    def catching(n):
        try:
            recursion(lambda s, k: 1 / (k - 10**6), 0, n)
        except ZeroDivisionError:
            return at_most(1, 0)
        return at_most(0, 1)

    result = prove(claim("c", given=st.integers(1, 10**7))(catching))
    assert result.verdict is Verdict.INCONCLUSIVE
    assert "may raise ZeroDivisionError" in result.notes[0]


def test_the_step_is_the_one_that_the_claim_ran():
    def rebinding(n):
        size = 1
        summed = total(lambda k: size * (k > 10**6), n)
        size = 0
        return at_most(summed, size)

    result = verdict(rebinding, st.integers(1, 10**7), lambda k, s: at_most(s, 0))
    assert "gives two results for the same arguments" in result.notes[0]


def bounded_terms(terms):
    def step(largest, a):
        assuming(a <= 1)
        return max(largest, a)

    return at_most(recursion(step, 0, terms), 1)


def test_a_hypothesis_inside_a_step_does_not_leak_into_another_proof():
    lemma = claim("lemma", given=sequences())(bounded_terms)
    lemma.proof(lambda facts, terms: facts.invariant(lambda k, s: at_most(s, 1)))
    user = claim("user", given=sequences())(lambda terms: at_most(recursion(max, 0, terms), 1))
    user.proof(lambda facts, terms: facts.use(lemma, terms))
    assert (prove(lemma).verdict, prove(user).verdict) == (Verdict.PROVED, Verdict.INCONCLUSIVE)


def test_a_proof_cannot_state_a_hypothesis_in_a_recursion_of_its_own():
    false = claim("c", given=COUNTS)(lambda n: at_most(n, 10**9 - n % 1))

    @false.proof
    def _(facts, n):
        recursion(lambda s, k: assuming(False) or s, 0, n)
        facts.invariant(lambda k, s: at_most(k, 0))

    assert prove(false.variant("v", "", given={"n": st.integers(1)})).verdict is not Verdict.PROVED


def test_a_lemma_about_positive_terms_is_not_used_for_any():
    def positive(terms):
        return at_most(0, total(lambda a: a, terms))

    lemma = claim("lemma", given=sequences(rationals(0)))(positive)
    lemma.proof(lambda facts, terms: facts.invariant(lambda k, s: at_most(0, s)))
    user = claim("user", given=sequences())(positive)
    user.proof(lambda facts, terms: facts.use(lemma, terms))
    assert (prove(lemma).verdict, prove(user).verdict) == (Verdict.PROVED, Verdict.INCONCLUSIVE)


@pytest.mark.parametrize(("is_bounded", "is_proved"), [(True, True), (False, False)])
def test_an_invariant_of_a_run_must_survive_any_noise(is_bounded, is_proved):
    @claim(given=problems())
    def stays(problem):
        domain = problem.objective.domain
        assuming(isinstance(problem.noise, Law))
        assuming(domain.is_bounded == is_bounded)
        reach = domain.diameter if is_bounded else 100
        return at_most(expectation(problem, lambda x: x - problem.start), reach)

    @stays.proof
    def _(facts, problem):
        reach = problem.objective.domain.diameter if is_bounded else 100
        facts.invariant(lambda k, x: at_most(x - problem.start, reach))
        facts.drift(lambda k, x: reach)

    assert (prove(stays).verdict is Verdict.PROVED) == is_proved


def test_a_root_that_may_not_exist_is_named_with_its_line_and_values():
    def root(terms):
        return at_most(0, sqrt(total(lambda a: a, terms)))

    (note,) = prove(claim("c", given=sequences())(root)).notes
    assert "ValueError: sqrt of a negative number (test_invariant.py, line" in note
    assert "the length of terms = " in note
