"""The sum that bounds the regret of AdaGrad."""

from collections.abc import Iterator

from lastiterate import Comparison, Facts, Number, at_most, claim, recursion, sqrt
from lastiterate_strategies import rationals, sequences

Sums = tuple[Number, Number]


def add(sums: Sums, a: Number) -> Sums:
    """Add the term a_t to both sums: S_t = a_1 + ... + a_t, and Σ a_t/√S_t, where 0/0 is 0."""
    so_far, scaled = sums
    return so_far + a, scaled + a / sqrt(so_far + a) if a else scaled


@claim(
    "published.adagrad-sum",
    source="after Auer, Cesa-Bianchi, Gentile, Adaptive and Self-Confident On-Line Learning "
    "Algorithms (2002); derived in this form",
    given=sequences(rationals(0)),
    draws=100,
)
def adagrad_sum(squares: list[Number]) -> Comparison:
    """For a_t ≥ 0 and every T: Σ a_t/√(a_1 + ... + a_t) ≤ 2√(a_1 + ... + a_T)."""
    everything, scaled = recursion(add, (0, 0), squares)
    return at_most(scaled, 2 * sqrt(everything))


# Planted errors

adagrad_sum.mutant("three-halves", "With 3/2 for 2.", replace={"2": "1.5"})


# Proofs


@adagrad_sum.proof
def _(facts: Facts, squares: list[Number]) -> None:
    def invariant(t: Number, sums: Sums) -> Iterator[Comparison]:
        so_far, scaled = sums
        yield at_most(0, so_far)
        yield at_most(scaled, 2 * sqrt(so_far))

    facts.invariant(invariant)
