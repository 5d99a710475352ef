"""Lemma 15: the state-dependent oracle is centred, with variance at most 3."""

from collections.abc import Iterator

from lastiterate import (
    Comparison,
    LabelledStates,
    LabelledTimes,
    Law,
    Number,
    Query,
    Rational,
    at_most,
    claim,
    equal,
    less_than,
)
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_22 import assume_21, constructions
from lastiterate.model import Labels
from lastiterate.model.oracles.counterexamples import RAMP


def law_at(oracle: LabelledStates | LabelledTimes, k: int, x: Number) -> Law:
    """Q_k(x, ·), the law of the noise at time k and state x."""
    return oracle(Query(k, x, RAMP.subgradient(x), oracle.stepsize, oracle.horizon))


def distance(first: Law, second: Law) -> Number:
    """The total variation distance, which is 0 only for equal laws."""
    shared = sum(min(chance, second.probability(w)) for w, chance in first.atoms)
    return Rational(1) - shared


def states(oracle: Labels) -> list[Number]:
    """Every near labelled state, the first and last far ones, and some unlabelled points."""
    labels = (*range(oracle.count + 3), oracle.horizon - 1, oracle.horizon)
    return [*map(oracle.state, labels), oracle.state(1) * 3 / 4, *RAMP.corners]


@claim(
    "lemma-15",
    source=paper("Lemma 15, equations (25) and (26)"),
    given=constructions(LabelledStates),
    at=states,
    uses=["eq-22", "eq-22.labels"],
    draws=30,
)
def state_kernel(oracle: LabelledStates, x: Number) -> Iterator[Comparison]:
    """Q(x, ·) has mean 0 and second moment at most 3. It depends on the state, and not on time."""
    assume_21(oracle.horizon, oracle.stepsize)
    law = law_at(oracle, 1, x)
    yield equal(law.mean, 0, "mean")
    yield at_most(law.second_moment, 3, "second moment")
    yield equal(distance(law, law_at(oracle, oracle.horizon - 1, x)), 0, "the first and last times")
    at_start, at_zero = (law_at(oracle, 1, y) for y in (oracle.problem.start, 0))
    yield less_than(0, distance(at_start, at_zero), "Q(s_{n−1}, ·) against Q(0, ·)")


state_kernel.mutant("unit-variance", "With σ² = 1.", replace={"3": "1"})
