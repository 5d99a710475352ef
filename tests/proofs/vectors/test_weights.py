import random
from fractions import Fraction

import pytest
import z3

from lastiterate import Verdict, assuming, at_most, claim, inner, squared_norm
from lastiterate.checking.proof.proving import prove
from lastiterate.proofs.vectors.polynomials import reciprocal_in, without_reciprocals
from lastiterate.proofs.vectors.rules import in_dimension_one, with_surplus
from lastiterate.proofs.vectors.weights import Inequality, WeightedSum
from lastiterate.symbolic.smt import solve
from lastiterate_strategies import positives, vectors

a, b, over_a, u, v = z3.Reals("a b over_a u v")
RECIPROCAL = z3.Implies(a != 0, over_a * a == 1)


def follows(formulas, weights):
    """The consequence of their weighted sum, once z3 has agreed that it follows from them."""
    summed = WeightedSum(list(map(Inequality.of, formulas)), [u, v], [reciprocal_in(RECIPROCAL)])
    named = {str(symbol): summed.ring.gen(i) for i, symbol in enumerate(summed.symbols)}
    one = summed.ring.constant(1)
    consequence = summed.consequence([one * named.get(weight, weight) for weight in weights])
    assert solve([RECIPROCAL, *formulas, z3.Not(consequence)])[0] == z3.unsat
    return consequence


def test_weights_that_cancel_the_unknowns_leave_a_fact_about_the_constants():
    consequence = follows([u >= 1, z3.Not(a * u >= b)], ["a", 1])
    assert solve([consequence, a > 0, b <= a])[0] == z3.unsat


@pytest.mark.parametrize(
    ("formulas", "weights"),
    [
        pytest.param([u >= 1, u >= 2], [1, -1], id="a negative weight"),
        pytest.param([u >= 1, a * u <= b], ["a", 1], id="a weight of unknown sign"),
        pytest.param([u >= 1, v <= 0], [1, 1], id="unknowns that do not cancel"),
        pytest.param([u >= 1, u <= 1, a > 0], [1, 1, 0], id="a strict one of weight 0"),
        pytest.param([u >= 1, over_a * u <= over_a * b], [1, 1], id="a negative divisor"),
        pytest.param([over_a * a <= 0, u >= 0], [1, 0], id="a divisor of 0"),
        pytest.param([u * v >= 1, u >= 0], [1, 0], id="a product of unknowns"),
    ],
)
def test_a_sum_claims_nothing_where_a_side_condition_fails(formulas, weights):
    assert solve([RECIPROCAL, *formulas, follows(formulas, weights)])[0] == z3.sat


def test_any_weights_give_a_true_consequence():
    rng = random.Random(0)
    relations = [z3.ArithRef.__le__, z3.ArithRef.__gt__, z3.ArithRef.__ge__, z3.ArithRef.__lt__]
    parts = [a, b, over_a, z3.RealVal(Fraction(-3, 2)), a - b, -b]
    for _ in range(40):
        sides = [(rng.choice(parts) * u, rng.choice(parts)) for _ in range(2)]
        formulas = [rng.choice(relations)(*pair) for pair in sides]
        formulas = [z3.Not(formula) if rng.random() < 0.3 else formula for formula in formulas]
        follows(formulas, [rng.choice([1, -1, 2, 0]) for _ in formulas])


@pytest.mark.parametrize(
    "fact", [over_a >= b, z3.Not(over_a * a == 1), z3.Or(b * over_a < 1, u != over_a + 1)]
)
def test_clearing_denominators_keeps_the_meaning_where_they_are_not_zero(fact):
    cleared = without_reciprocals(fact, [reciprocal_in(RECIPROCAL)])
    assert "over_a" not in str(cleared)
    assert solve([RECIPROCAL, fact, z3.Not(cleared)])[0] == z3.unsat
    assert solve([RECIPROCAL, a != 0, cleared, z3.Not(fact)])[0] == z3.unsat


def test_only_the_fact_about_a_reciprocal_is_read_as_one():
    assert reciprocal_in(z3.Implies(a > 0, over_a * a == 1)) is None
    assert reciprocal_in(z3.Implies(a != 0, over_a * a == 2)) is None


def test_dimension_one_does_not_settle_a_product_of_inner_products():
    products = {pair: z3.Real("".join(pair)) for pair in [("x", "x"), ("x", "y"), ("y", "y")]}
    xx, xy, yy = products.values()
    assert in_dimension_one([xy * xy < xx * yy], products) is None
    assert in_dimension_one([z3.If(xy > 0, xx, yy) < 0], products) is None


@pytest.mark.parametrize("goal", [u <= v, u < v, u >= v, u > v])
def test_a_surplus_only_weakens_a_denial(goal):
    assert solve([z3.Not(goal), a >= 0, z3.Not(with_surplus(z3.Not(goal), a))])[0] == z3.unsat


def two_hypotheses(hint, factor=1):
    @claim(given={"x": vectors(), "y": vectors(), "z": vectors(), "t": positives()})
    def lemma(x, y, z, t):
        assuming(squared_norm(x) <= 1 and squared_norm(y) <= 1 and squared_norm(z) <= 1)
        return at_most(factor * 2 * inner(x + 3 * y, z), 4 * (t + 1 / t))

    lemma.proof(hint)
    return prove(lemma).verdict


def weights(facts, x, y, z, t):
    for weight, vector in ((t, x), (3 * t, y), (4 / t, z)):
        facts.weight(weight, at_most(squared_norm(vector), 1))


def squares(facts, x, y, z, t):
    facts.square(t * x - z)
    facts.square(t * y - z)


def negative_weight(facts, x, y, z, t):
    facts.weight(-1, at_most(0, squared_norm(x) + 100))


def false_inequality(facts, x, y, z, t):
    facts.weight(1, at_most(100, squared_norm(x)))


@pytest.mark.parametrize("hint", [weights, squares])
def test_a_paper_s_hint_is_enough(hint):
    assert two_hypotheses(hint) is Verdict.PROVED


@pytest.mark.parametrize("hint", [weights, squares, negative_weight, false_inequality])
def test_no_hint_proves_a_false_claim(hint):
    assert two_hypotheses(hint, factor=2) is not Verdict.PROVED
