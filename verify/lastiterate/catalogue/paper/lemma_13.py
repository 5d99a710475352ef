"""Lemma 13: events of probability p/j² and size ℓηj add up to a logarithm."""

import math
from collections.abc import Iterator
from fractions import Fraction

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Facts,
    Number,
    Rational,
    assuming,
    at_least,
    claim,
    equal,
    log,
    total,
)
from lastiterate.catalogue.paper import paper
from lastiterate_strategies import positives, rationals

CHANCES = rationals("1/1000", "3/5") | st.just(Rational(1, 64))


def stepsizes_below(inverse: int) -> st.SearchStrategy[Fraction]:
    """η = 1/t for t ≥ `inverse`. Drawing t reaches the multiples of 16, at which M jumps."""
    return rationals(inverse, 16 * inverse).map(lambda t: 1 / t)


@claim(
    "lemma-13",
    source=paper("Lemma 13"),
    given={"stepsize": stepsizes_below(256), "p": CHANCES, "size": positives()},
    draws=150,
)
def harmonic_sum(stepsize: Number, p: Number, size: Number) -> Comparison:
    """If Y ≥ 0, and disjoint events E_1, ..., E_M with M = ⌊1/16η⌋ have P(E_j) ≥ p/j² and Y ≥ ℓηj
    on E_j, then E[Y] ≥ (pℓ/2)·η·log(1/η).

    The claim is checked at the least such Y, whose mean is Σ ℓηj·p/j². Every other Y dominates that
    one in law. `size` is ℓ.
    """
    assuming(stepsize > 0 and p > 0 and size > 0, "η, p and ℓ are positive")
    assuming(stepsize <= Rational(1, 256), "η ≤ 2⁻⁸")
    labels = math.floor(1 / (16 * stepsize))
    assuming(total(lambda j: p / j**2, labels) <= 1, "the events are disjoint")
    least = p * size * stepsize * total(lambda j: 1 / j, labels)
    return at_least(least, p * size / 2 * stepsize * log(1 / stepsize))


# Planted errors

harmonic_sum.mutant(
    "large-steps", "For η ≤ 2⁻⁴.", without="η ≤ 2⁻⁸", given={"stepsize": stepsizes_below(16)}
)
harmonic_sum.mutant("no-half", "Without the factor 1/2.", replace={"p * size / 2": "p * size"})


# Proofs


@harmonic_sum.proof
def _(facts: Facts, stepsize: Number, p: Number, size: Number) -> Iterator[Comparison]:
    """1 + 1/2 + ... + 1/M ≥ log(M + 1), and (M + 1)² ≥ 1/η."""
    facts.invariant(lambda j, chance, harmonic: at_least(harmonic, log(j + 1)))
    past = math.floor(1 / (16 * stepsize)) + 1
    yield at_least(past**2, 1 / stepsize)
    yield equal(log(past**2), 2 * log(past))
    yield at_least(2 * log(past), log(1 / stepsize))
