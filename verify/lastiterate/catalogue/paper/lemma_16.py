"""Lemma 16 and (27): the event E_j of creeping down to label j, and being kicked there."""

import math
from collections.abc import Iterator
from fractions import Fraction

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    LabelledStates,
    Number,
    at_least,
    claim,
    equal,
    exp,
    less_than,
    log,
)
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_22 import constructions
from lastiterate.catalogue.paper.lemma_14 import assume_label, labels_of
from lastiterate.catalogue.paper.lemma_15 import law_at


def near_factors(oracle: LabelledStates, j: int) -> Number:
    """a_j ∏ (1 − a_r − b_r) over j < r ≤ M, where a_r = 1/64r² and b_r = λ² + a_r."""
    survivals = (
        1 - oracle.creep**2 - Fraction(1, 32 * r**2) for r in range(j + 1, oracle.count + 1)
    )
    return math.prod(survivals, start=Fraction(1, 64 * j**2))


def far_labels(oracle: LabelledStates) -> int:
    return oracle.horizon - 1 - oracle.count


@claim(
    "eq-27",
    source=paper("equation (27), and the paragraph after Lemma 16"),
    indexing="E_j: W_k = −λ for k < n − j, and W_{n−j} = −4j.",
    given={
        "oracle": constructions(
            LabelledStates, st.sampled_from([Fraction(1, d) for d in (16, 12, 20)])
        ),
        "j": lambda oracle: labels_of(oracle),
    },
    uses=["lemma-15"],
    draws=8,
)
def path_probability(oracle: LabelledStates, j: int, *, extra: int = 0) -> Iterator[Comparison]:
    """P(E_j) = a_j ∏_{j<r≤M} (1 − a_r − b_r) ∏_{M<r<n} (1 − λ²), and on E_j Lemma 14 applies.

    The process itself is followed, step by step and exactly, so c is small and n below 1500.
    """
    assume_label(oracle, j)
    noises = [-oracle.creep] * (oracle.horizon - j - 1) + [-4 * j] + [0] * (j - 1)
    path = oracle.problem.path(noises)
    chances = [law_at(oracle, k, path[k - 1]).probability(w) for k, w in enumerate(noises, 1)]
    kick = oracle.horizon - j
    far = (1 - oracle.creep**2) ** (far_labels(oracle) + extra)
    yield equal(math.prod(chances[:kick]), near_factors(oracle, j) * far, "P(E_j)")
    yield equal(path[kick - 1], -(j + 1) * oracle.stepsize * oracle.creep, "X at the kick")
    yield equal(math.prod(chances[kick:]), 1, "the probability that the later noises vanish")


@claim(
    "lemma-16",
    source=paper("Lemma 16"),
    given={"oracle": constructions(LabelledStates), "j": lambda oracle: labels_of(oracle)},
    uses=["eq-22", "eq-27"],
    draws=150,
)
def kicks_are_likely(
    oracle: LabelledStates, j: int, *, divisor: Number = 512
) -> Iterator[Comparison]:
    """P(E_j) ≥ 1/512j², and E_1, ..., E_M are pairwise disjoint."""
    assume_label(oracle, j)
    far = exp(far_labels(oracle) * log(1 - oracle.creep**2))
    yield at_least(near_factors(oracle, j) * far, 1 / (divisor * j**2), "P(E_j)")
    # At time n − j, E_j needs the noise −4j, and every E_i with i < j needs −λ.
    yield less_than(0, abs(-4 * j + oracle.creep), "disjointness")


path_probability.mutant("one-more", "With one more far label.", extra=1)
kicks_are_likely.mutant("likelier", "With 1/128j².", divisor=128)
