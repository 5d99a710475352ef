import math
from fractions import Fraction

import pytest
from hypothesis import strategies as st

from lastiterate import (
    Estimate,
    Evidence,
    InputError,
    Normal,
    PiecewiseLinear,
    Problem,
    Verdict,
    assuming,
    at_most,
    audit,
    claim,
    equal,
    exp,
    expectation,
    less_than,
    log,
    replay,
    sqrt,
    tighten,
)
from lastiterate.checking.search import hypotheses_of
from lastiterate.errors import UserCodeError
from lastiterate_strategies import rationals

UNIT = rationals(0, 1)


def result_of(function, given=UNIT, draws=60, **options):
    (result,) = audit(claim("c", given=given, draws=draws, **options)(function))
    return result


def test_no_tolerance_hides_a_tiny_failure():
    assert result_of(lambda x: at_most(x + Fraction(1, 10**400), x)).verdict is Verdict.REFUTED


def test_equality_passes_at_most_and_fails_less_than():
    assert result_of(lambda x: at_most(sqrt(x) ** 2, x)).tightness == 1
    assert result_of(lambda x: less_than(sqrt(x) ** 2, x)).verdict is Verdict.REFUTED


def test_one_undecided_case_among_passing_ones_is_no_pass():
    result = result_of(lambda x: at_most(exp(log(2 + x)), 3))
    assert (result.verdict, result.undecided) == (Verdict.INCONCLUSIVE, 1)
    assert result.cases > 10
    assert "x=1" in result.notes[0]


def test_a_close_call_is_refined_until_it_is_decided():
    result = result_of(lambda x: at_most(log(2 + x), log(2 + x + Fraction(1, 10**100))))
    assert (result.verdict, result.evidence) == (Verdict.PASSED, Evidence.ENCLOSURE)


def test_vacuous_and_unmet_cases_are_no_pass():
    vacuous = result_of(lambda x: at_most(x, 2, ceiling=1))
    unmet = result_of(lambda x: assuming(x > 2) or at_most(x, 2))
    silent = result_of(lambda x: [])
    assert {r.verdict for r in (vacuous, unmet, silent)} == {Verdict.INCONCLUSIVE}
    assert vacuous.cases == unmet.cases == 0 < min(vacuous.vacuous, unmet.unmet)


def test_a_strategy_that_gives_nothing_is_no_pass():
    nothing = st.integers().filter(lambda n: False)
    assert result_of(lambda n: at_most(0, 1), nothing).verdict is Verdict.INCONCLUSIVE


def test_a_wrong_ceiling_hides_no_failure():
    assert result_of(lambda x: at_most(3, 2, ceiling=1)).verdict is Verdict.REFUTED


def test_evidence_counts_what_a_branch_relied_on():
    result = result_of(lambda x: at_most(x, 1 if log(3) > 1 else 0))
    assert result.evidence is Evidence.ENCLOSURE


def test_no_upper_bound_gives_no_pass():
    unbounded = Estimate.between(0, math.inf, Evidence.STATISTICAL)
    assert result_of(lambda x: at_most(unbounded, 10**9)).verdict is Verdict.INCONCLUSIVE


def test_the_risk_of_a_run_counts_every_sampled_interval():
    problem = Problem(PiecewiseLinear([0], [-1, 1], [-1, 1]), Normal(), 0, "1/10", 5)
    sampled = claim("c", at=[1, 2, 3])(lambda k: at_most(expectation(problem), Fraction(k, 4)))
    run = audit(sampled)
    assert (run["c"].verdict, run["c"].evidence) == (Verdict.PASSED, Evidence.STATISTICAL)
    assert run.risk == Fraction(3, 10**20)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: at_most(1 / x, 10**9), "x=0: ZeroDivisionError"),
        (lambda x: at_most(math.sqrt(x), 1), "float .* has been rounded"),
        (lambda x: x <= 1, "returns at_most"),
        (lambda x: at_most(x, 1) and at_most(0, x), "not a bool"),
        (lambda x: exit(0), "SystemExit"),
    ],
)
def test_a_fault_in_the_users_code_is_no_verdict(function, message):
    with pytest.raises(UserCodeError, match=message):
        result_of(function)


def test_the_witness_is_the_simplest_and_the_worst():
    witness = result_of(lambda n: at_most(n, 41), st.integers(0, 1000), draws=300).witness
    assert (witness["simplest"]["lhs"], witness["simplest"]["rhs"]) == ("42", "41")
    assert witness["worst"]["inputs"] == {"n": 1000}


def test_lists_shrink():
    lists = st.lists(st.integers(0, 100), max_size=12)
    witness = result_of(lambda xs: at_most(max(xs, default=0), 90), lists, draws=300).witness
    assert witness["simplest"]["case"] == "xs=[91]"


def test_the_search_climbs_to_a_needle():
    point = dict.fromkeys("xyz", st.integers(0, 1000))

    def needle(x, y, z):
        return at_most(10, abs(x - 317) + abs(y - 771) + abs(z - 555))

    assert result_of(needle, point, draws=900).verdict is Verdict.REFUTED


@pytest.mark.parametrize(
    "strategy",
    [
        st.fractions(),
        st.floats(-1, 1).map(Fraction),
        st.text().map(len),
        st.binary().map(len),
        st.lists(st.integers(), unique=True).map(len),
        st.dictionaries(st.booleans(), st.integers()).map(len),
    ],
)
def test_any_hypothesis_strategy_serves(strategy):
    assert result_of(lambda x: equal(x, 0), strategy).verdict is Verdict.REFUTED


def test_inputs_that_are_no_data_still_replay():
    schedules = st.sampled_from([lambda k: 1, lambda k: k])
    steps = claim("c", given={"schedule": schedules, "k": st.integers(1, 9)})(
        lambda schedule, k: at_most(schedule(k), 5)
    )
    witness = audit(steps)["c"].witness
    assert replay(witness, steps)["c"].witness["simplest"]["lhs"] == "6"


def test_replay_trusts_nothing_but_the_inputs():
    false = claim("c", given=UNIT)(lambda x: assuming(x <= 1) or at_most(x, Fraction(1, 2)))
    witness = audit(false)["c"].witness
    for x, verdict, status in [("0", Verdict.PASSED, 1), ("7", Verdict.INCONCLUSIVE, 3)]:
        for kind in ("simplest", "worst"):
            witness[kind]["inputs"]["x"] = x
        again = replay(witness, false)
        assert (again["c"].verdict, again.status) == (verdict, status)


def test_tighten_brackets_from_either_side():
    @claim("c", given=UNIT, draws=60)
    def parabola(x, ceiling=1, divisor=1):
        return at_most(x * (1 - x), ceiling / Fraction(divisor))

    low, high = tighten(parabola, "ceiling"), tighten(parabola, "divisor")
    assert Fraction("0.2499") < low.refuted_at < low.passed_at == Fraction(1, 4)
    assert 4 == high.passed_at < high.refuted_at < Fraction("4.001")
    assert replay(low.witness, parabola)["c"].verdict is Verdict.REFUTED


def test_hypotheses_are_those_that_its_cases_state():
    @claim(given=UNIT)
    def lemma(x):
        assuming(x > 0)
        assuming(x < 1, "x is below 1")
        return at_most(x, 1)

    assert hypotheses_of(lemma) == audit(lemma)["lemma"].hypotheses == ("x > 0", "x is below 1")
    assert hypotheses_of(lemma.mutant("m", "", without="x is below 1")) == ("x > 0",)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: claim("c")(lambda x: None), "supplies 'x'"),
        (lambda: claim("../c", given=UNIT)(lambda x: None), "id: "),
        (lambda: claim("c", given=UNIT)(lambda x, rate=1: None).mutant("m", "", rat=2), "'rate'"),
        (lambda: result_of(lambda x: None, {"x": 3}), "not a Hypothesis strategy"),
        (lambda: audit("clam-8"), "did you mean 'claim-8'"),
        (lambda: audit("claim-8", effort=0), "effort: 0"),
    ],
)
def test_a_badly_made_claim_is_explained(build, message):
    with pytest.raises(InputError, match=message):
        build()


@pytest.mark.parametrize("given", [None, st.just(3)])
def test_a_claim_with_nothing_to_choose_is_judged_once(given):
    function = (lambda: at_most(2, 1)) if given is None else lambda n: at_most(n, 1)
    result = result_of(function, given)
    assert (result.verdict, result.cases) == (Verdict.REFUTED, 1)


@claim(given=rationals(-4, 4))
def cube(x, floor=0):
    assuming(x >= 0, "x ≥ 0")
    return at_most(floor, x**3)


def test_a_hypothesis_is_really_dropped_or_the_variant_is_refused():
    calling = claim("calling", given=rationals(-4, 4))(lambda x: cube(x))
    assert audit(calling.variant("v", "", without="x ≥ 0"))["v"].verdict is Verdict.REFUTED
    with pytest.raises(InputError, match="label 'x≥0'"):
        audit(cube.variant("v", "", without="x≥0"))


def test_nothing_that_the_user_supplies_is_ignored():
    with pytest.raises(InputError, match="'floor' has a default"):
        cube.variant("v", "", given={"floor": UNIT})
    with pytest.raises(InputError, match="'y'"):
        cube.variant("v", "", given={"y": UNIT})
    assert audit(cube.variant("v", "", at={"x": [1]}, floor=2))["v"].cases == 1
    assert (bool(cube.check(x=1)), bool(cube.check(x=1, floor=2))) == (True, False)


def test_a_caught_obstacle_still_leaves_the_case_undecided():
    def lemma(x):
        try:
            is_equal = log(x * x) == 2 * log(x)
        except ArithmeticError:
            is_equal = False
        return equal(int(is_equal), 1)

    (result,) = audit(claim("c", at=[2])(lemma))
    assert (result.verdict, result.undecided) == (Verdict.INCONCLUSIVE, 1)


def test_an_input_that_is_drawn_and_listed_takes_both_kinds_of_value():
    both = claim("c", given={"x": UNIT}, at={"x": [2]})
    witness = audit(small := both(lambda x: at_most(x, 1)))["c"].witness
    assert replay(witness, small)["c"].verdict is Verdict.REFUTED
    assert audit(both(lambda x: at_most(1, x)))["c"].verdict is Verdict.REFUTED
    with pytest.raises(InputError, match="both drawn and listed"):
        claim("c", given={"x": UNIT, "y": lambda x: rationals(x)}, at={"x": [2]})(
            lambda x, y: at_most(x, y)
        )


def test_every_draw_visits_the_points_of_a_generator():
    lemma = claim("c", given=UNIT, at=(k for k in range(1, 4)))(lambda x, k: at_most(k * x, 1))
    assert audit(lemma)["c"].verdict is Verdict.REFUTED
    assert audit(lemma.variant("v", "", at={"k": iter([0, 2])}))["v"].verdict is Verdict.REFUTED


def test_a_failure_that_does_not_repeat_is_no_refutation():
    sides = iter(range(10**6))
    with pytest.raises(InputError, match="not pure"):
        result_of(lambda x: at_most(int(next(sides) == 5), 0))


def test_a_claim_may_change_the_list_that_it_is_given():
    def popping(xs, k):
        xs.pop()
        return at_most(1, len(xs))

    assert result_of(popping, st.lists(UNIT, min_size=2), at=[1, 2]).verdict is Verdict.PASSED


def test_replay_respects_a_range_that_was_since_narrowed():
    wide, narrow = (claim("c", given=rationals(low, 1))(lambda x: at_most(0, x)) for low in (-1, 0))
    assert replay(audit(wide)["c"].witness, narrow)["c"].verdict is Verdict.INCONCLUSIVE
