"""Lemma 13: events of probability p/j² and size ℓηj add up to a logarithm."""

import math
from fractions import Fraction

from hypothesis import strategies as st

from lastiterate import Comparison, Law, Number, Rational, assuming, at_least, claim, log
from lastiterate.catalogue.paper import paper
from lastiterate_strategies import positives, rationals


def steps_up_to(largest: int) -> st.SearchStrategy[Fraction]:
    """η = 1/t for t ≥ `largest`. M drops as t falls through a multiple of 16."""
    return rationals(largest, 16 * largest).map(lambda t: 1 / t)


@claim(
    "lemma-13",
    source=paper("Lemma 13"),
    given={"stepsize": steps_up_to(256), "p": rationals("1/1000", "3/5"), "size": positives()},
    draws=150,
)
def harmonic_sum(stepsize: Number, p: Number, size: Number, *, divisor: Number = 2) -> Comparison:
    """If Y ≥ 0, and disjoint events E_1, ..., E_M with M = ⌊1/16η⌋ have P(E_j) ≥ p/j² and Y ≥ ℓηj
    on E_j, then E[Y] ≥ (pℓ/2)·η·log(1/η).

    It is checked at the least such Y, which every other one dominates in law. `size` is ℓ.
    """
    assuming(stepsize > 0 and p > 0 and size > 0, "η, p and ℓ are positive")
    assuming(stepsize <= Rational(1, 256), "η ≤ 2⁻⁸")
    events = {size * stepsize * j: p / j**2 for j in range(1, math.floor(1 / (16 * stepsize)) + 1)}
    rest = 1 - sum(events.values())
    assuming(rest >= 0, "the events are disjoint")
    least = Law({**events, 0: rest})
    return at_least(least.mean, p * size / divisor * stepsize * log(1 / stepsize))


harmonic_sum.mutant(
    "large-steps", "For η ≤ 2⁻⁴.", without="η ≤ 2⁻⁸", given={"stepsize": steps_up_to(16)}
)
harmonic_sum.mutant("no-half", "Without the factor 1/2.", divisor=1)
