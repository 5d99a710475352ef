"""Lemmas 17 and 18: the time-dependent oracle, and the event F_j of its one kick at time n − j."""

import math
from collections.abc import Iterator

from lastiterate import (
    Comparison,
    LabelledTimes,
    Rational,
    assuming,
    at_least,
    at_most,
    claim,
    equal,
    less_than,
)
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_22 import assume_21, constructions
from lastiterate.catalogue.paper.lemma_14 import assume_label, labels_of
from lastiterate.catalogue.paper.lemma_15 import distance, law_at
from lastiterate.catalogue.paper.lemma_16 import disjoint


def times(oracle: LabelledTimes) -> list[int]:
    """The first time, every special time k_j = n − j, and the times just before and after those."""
    return [1, *range(oracle.horizon - oracle.count - 1, oracle.horizon + 1)]


@claim(
    "lemma-17",
    source=paper("Lemma 17"),
    given=constructions(LabelledTimes),
    at=times,
    uses=["eq-22.labels"],
    draws=30,
)
def time_kernel(oracle: LabelledTimes, k: int) -> Iterator[Comparison]:
    """W_k has mean 0 and second moment at most 1/2. Its law depends on time, not on the state."""
    assume_21(oracle.horizon, oracle.stepsize)
    assuming(k >= 1, "k ≥ 1")
    law = law_at(oracle, k, 0)
    yield equal(law.mean, 0, "mean")
    yield at_most(law.second_moment, Rational(1, 2), "second moment")
    for x in (-2, oracle.state(1), 1):
        yield equal(distance(law, law_at(oracle, k, x)), 0, "two states")
    first, last = (law_at(oracle, time, 0) for time in (1, oracle.horizon - 1))
    yield less_than(0, distance(first, last), "the first and last times")


@claim(
    "lemma-18",
    source=paper("Lemma 18"),
    indexing="F_j: W_{n−j} = −4j, and the noise is 0 at every other special time.",
    given={"oracle": constructions(LabelledTimes), "j": lambda oracle: labels_of(oracle)},
    uses=["lemma-17"],
    draws=60,
)
def lone_kicks_are_likely(oracle: LabelledTimes, j: int) -> Iterator[Comparison]:
    """P(F_j) ≥ 1/128j², F_1, ..., F_M are pairwise disjoint, and on F_j Lemma 14 applies."""
    assume_label(oracle, j)
    n, special = oracle.horizon, range(oracle.horizon - oracle.count, oracle.horizon)
    labels = {1, j - 1 or 1, j, oracle.count}
    events = {i: {k: -4 * i if k == n - i else 0 for k in special} for i in labels}
    chances = (law_at(oracle, k, 0).probability(noise) for k, noise in events[j].items())
    yield at_least(math.prod(chances), 1 / (128 * j**2), "P(F_j)")
    yield from disjoint(events)
    yield equal(
        law_at(oracle, special[0] - 1, 0).probability(0), 1, "no noise before the special times"
    )
    yield equal(oracle.problem.step(1, oracle.problem.start, 0), 0, "X stays at 0 until the kick")


time_kernel.mutant("smaller-variance", "With σ² = 0.49.", replace={"Rational(1, 2)": "0.49"})
lone_kicks_are_likely.mutant("likelier", "With 1/64j².", replace={"128": "64"})
