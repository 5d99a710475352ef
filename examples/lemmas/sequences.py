"""Lemmas about plain numbers and sequences. Prove them all, or find the best factor in the first:

lastiterate audit examples/lemmas/sequences.py --prove
lastiterate tighten examples/lemmas/sequences.py adagrad-sum factor
"""

from lastiterate import assuming, at_most, claim, log, recursion, sqrt, total
from lastiterate_strategies import positives, rationals, sequences


@claim(given=sequences(positives()))
def adagrad_sum(squares, factor=2):
    """Σ a_t/√(a_1 + ... + a_t) ≤ 2√(Σ a_t)."""

    def add(sums, a):
        so_far, scaled = sums
        return so_far + a, scaled + a / sqrt(so_far + a)

    everything, scaled = recursion(add, (0, 0), squares)
    return at_most(scaled, factor * sqrt(everything))


@adagrad_sum.proof
def _(facts, squares):
    def invariant(t, sums):
        so_far, scaled = sums
        yield at_most(0, so_far)
        yield at_most(scaled, 2 * sqrt(so_far))

    facts.invariant(invariant)


@claim(given=sequences())
def triangle(terms):
    """|Σ a_t| ≤ Σ |a_t|."""
    return at_most(abs(total(lambda a: a, terms)), total(abs, terms))


@triangle.proof
def _(facts, terms):
    facts.invariant(lambda t, plain, sizes: at_most(abs(plain), sizes))


@claim(given={"a": rationals(), "b": rationals(), "weight": rationals(0)})
def young(a, b, weight):
    """2ab ≤ a²/w + wb²."""
    assuming(weight > 0)
    return at_most(2 * a * b, a**2 / weight + weight * b**2)


@claim(given=rationals(0))
def logarithm(x):
    """x/(1 + x) ≤ log(1 + x)."""
    return at_most(x / (1 + x), log(1 + x))
