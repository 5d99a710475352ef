from fractions import Fraction as F
from graphlib import TopologicalSorter

import pytest
from hypothesis import given

from lastiterate import (
    Descent,
    Excursion,
    LabelledStates,
    Law,
    PiecewiseLinear,
    Problem,
    Slope,
    Verdict,
    audit,
    find,
    sqrt,
    tighten,
)
from lastiterate.catalogue import catalogue
from lastiterate.catalogue.paper.theorem_2 import guarantee
from lastiterate.checking.proof.proving import prove
from lastiterate.checking.search import search
from lastiterate.model.bound import last_iterate_bound
from lastiterate_strategies import problems

COIN = Law.uniform([-1, 1])
ABSOLUTE = PiecewiseLinear([0], [-1, 1])
ONE = Slope([(0, 1)], 4)

PROVED = """proposition-5.1 proposition-5.2 proposition-5.3 proposition-5.4 claim-8 eq-18 eq-30
eq-31 eq-33 eq-34 eq-35 eq-22 eq-3.optimiser proposition-6.coupling ours.eq-30 ours.eq-31
ours.claim-8 proposition-6 corollary-9 eq-36 eq-37 eq-17 lemma-10 claim-12 eq-4 eq-19
theorem-2 eq-3 eq-22.labels lemma-13 eq-5 published.adagrad-sum published.chung"""
SLOWLY_PROVED = "lemma-19 eq-3.tuned eq-6 claim-11 ours.theorem-2 lemma-14 ours.lemma-14 lemma-17"


@pytest.mark.parametrize(
    "id",
    [*PROVED.split(), *(pytest.param(id, marks=pytest.mark.slow) for id in SLOWLY_PROVED.split())],
)
def test_is_proved(id):
    assert prove(find(id)).verdict is Verdict.PROVED


def chain(noise=COIN):
    return Excursion(ONE, 1, noise, 1, 1)


def descent(jumps, levels):
    return Descent(Slope.steps(jumps, levels, length=4), 1)


def run(start, noise, horizon):
    return Problem(ABSOLUTE, Law.uniform([-noise, noise]), start, 1, horizon)


@pytest.mark.parametrize(
    ("id", "inputs", "excess"),
    [
        ("proposition-5.1/no-supremum", (descent([1], [0, 1]), F(1), F(3, 2)), 1 - F(1, 2)),
        ("proposition-5.3/any-m", (descent([1], [1, 0]), F(1), F(2)), 2 - 1),
        ("proposition-5.4/no-reach", (descent([], [2]), F(1)), 2 - 1),
        ("proposition-5.4/midpoint", (descent([], [1]), F(1)), 1 - F(1, 2)),
        ("eq-30/quadratic", (chain(), F(2)), F(1, 2)),
        ("eq-30/below-one", (chain(), F(1, 100)), F(1, 20000)),
        ("claim-8/no-cross", (chain(), F(0)), F(5, 4) - F(1, 2)),
        (
            "claim-8/small-constant",
            (chain(Law({"-5/4": "16/41", "4/5": "25/41"})), F(0)),
            F(105, 82) - F(127, 100),
        ),
        ("claim-8/biased", (chain(Law({-1: 1})), F(0)), F(5, 2) - F(3, 2)),
        ("eq-18/no-variance", (ABSOLUTE, Law.uniform([-2, 2]), F(1), F(0), F(0), F(0)), 4 - 1),
        ("lemma-10/no-square", (run(F(1, 8), F(1, 8), 2), F(0)), F(3, 4) - F(17, 64)),
    ],
)
def test_counterexamples_worked_by_hand_miss_by_the_known_amount(id, inputs, excess):
    (comparison,) = find(id)(*inputs)
    assert comparison.lhs - comparison.rhs == excess


def test_known_figures_of_the_false_variants():
    (fifth,) = find("theorem-2/fifth")(run(128, F(1, 64), 65))
    assert (round(float(fifth.lhs), 9), round(float(fifth.rhs), 2)) == (64, 51.94)
    oracle = LabelledStates(65536, "1/256")
    assert round(float(max(oracle.law(j).second_moment for j in range(1, 18))), 4) == 1.0499
    likely, *_ = find("lemma-16")(oracle, 16)
    assert round(1 / float(likely.rhs * 16**2), 1) == 173.9


@given(problems())
def test_the_catalogue_and_the_error_command_state_the_same_bound(problem):
    variance = problem.noise.second_moment
    assert guarantee(problem, sqrt(variance)) == last_iterate_bound(problem, variance)


@pytest.mark.parametrize("id", ["proposition-5.4", "claim-8"])
def test_every_case_agrees_in_mpmath(id):
    result = search(find(id).variant(id, "", draws=20), cross_check=True)
    assert result.in_mpmath == result.cases > 100


def test_dependencies_exist_and_have_no_cycle():
    uses = {claim.id: claim.uses for claim in catalogue()}
    assert set(TopologicalSorter(uses).static_order()) == set(uses)


def test_a_refutation_puts_its_dependants_in_doubt():
    wrong = find("eq-30").variant("eq-30", "", linear=0)
    in_doubt = audit(wrong, "eq-33")["eq-30"].in_doubt
    assert {"claim-8", "proposition-6", "lemma-10", "theorem-2", "eq-3"} <= set(in_doubt)
    assert "theorem-3.1" not in in_doubt


@pytest.mark.slow
def test_the_potential_needs_lz_and_no_less():
    bracket = tighten("eq-30", "linear")
    assert (bracket.refuted_at, bracket.passed_at) == (F("0.9999"), 1)


@pytest.mark.slow
def test_the_drift_constant_cannot_go_below_1_28():
    bracket = tighten("claim-8", "constant", fix={"lipschitz": 1, "sigma": 1})
    assert F("1.28") <= bracket.refuted_at < F(1, 4) + sqrt(F(17, 16))
    assert bracket.refuted_at < bracket.passed_at < F("1.281")
