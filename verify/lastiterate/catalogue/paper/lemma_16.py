"""Lemma 16 and (27): the probability of the event E_j.

On E_j the noise −λ moves the iterate from each labelled state to the next, until it reaches s_j.
There the noise is −4j.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    LabelledStates,
    Number,
    Rational,
    assuming,
    at_least,
    claim,
    equal,
    exp,
    less_than,
    log,
)
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_22 import assume_21, constructions
from lastiterate.catalogue.paper.lemma_14 import assume_label, labels_of
from lastiterate.catalogue.paper.lemma_15 import law_at


def near_factors(oracle: LabelledStates, j: int) -> Number:
    """a_j ∏ (1 − a_r − b_r) over j < r ≤ M, where a_r = 1/64r² and b_r = λ² + a_r."""
    survivals = (
        1 - oracle.creep**2 - Rational(1, 32 * r**2) for r in range(j + 1, oracle.count + 1)
    )
    return math.prod(survivals, start=Rational(1, 64 * j**2))


def far_labels(oracle: LabelledStates) -> int:
    """The number of labels r with M < r < n."""
    return oracle.horizon - 1 - oracle.count


@claim(
    "eq-27",
    source=paper("equation (27), and the paragraph after Lemma 16"),
    indexing="E_j: W_k = −λ for k < n − j, and W_{n−j} = −4j.",
    given={
        "oracle": constructions(
            LabelledStates, st.sampled_from([Rational(1, d) for d in (16, 12, 20)])
        ),
        "j": lambda oracle: labels_of(oracle),
    },
    uses=["lemma-15"],
    draws=8,
)
def path_probability(oracle: LabelledStates, j: int) -> Iterator[Comparison]:
    """P(E_j) = a_j ∏_{j<r≤M} (1 − a_r − b_r) ∏_{M<r<n} (1 − λ²), and on E_j Lemma 14 applies.

    The left side follows the process exactly, step by step, so only short runs are checked.
    """
    assume_label(oracle, j)
    assuming(oracle.horizon < 1500, "n < 1500, so that the path can be followed")
    noises = [-oracle.creep] * (oracle.horizon - j - 1) + [-4 * j] + [0] * (j - 1)
    path = oracle.problem.path(noises)
    chances = [law_at(oracle, k, path[k - 1]).probability(w) for k, w in enumerate(noises, 1)]
    kick = oracle.horizon - j
    far = (1 - oracle.creep**2) ** far_labels(oracle)
    yield equal(math.prod(chances[:kick]), near_factors(oracle, j) * far, "P(E_j)")
    yield equal(path[kick - 1], -(j + 1) * oracle.stepsize * oracle.creep, "X at the kick")
    yield equal(math.prod(chances[kick:]), 1, "the probability that the later noises vanish")


@claim(
    "eq-27.factors",
    source=paper("equation (27), and the paragraph after Lemma 16"),
    given=constructions(LabelledStates),
    at=lambda oracle: [*range(1, oracle.count + 3), oracle.horizon - 1],
    uses=["lemma-15"],
    draws=20,
)
def factors(oracle: LabelledStates, r: int) -> Iterator[Comparison]:
    """From s_r the noise −λ leads to s_{r−1}, with the probability that (27) gives it. For r ≤ M
    the noise −4r has probability a_r, and no noise follows it.

    This is (27) one factor at a time, so it reaches c > 1, where λ = 1/nη.
    """
    assume_21(oracle.horizon, oracle.stepsize)
    assuming(1 <= r < oracle.horizon, "1 ≤ r ≤ n − 1")
    k, problem = oracle.horizon - r, oracle.problem
    law, is_near = law_at(oracle, k, oracle.state(r)), r <= oracle.count
    yield equal(problem.step(k, oracle.state(r), -oracle.creep), oracle.state(r - 1), "next state")
    a = Rational(1, 64) / r**2 if is_near else 0
    b = oracle.creep**2 + a
    yield equal(law.probability(-oracle.creep), 1 - a - b)
    if is_near:
        yield equal(law.probability(-4 * r), a, "a_r")
        after = problem.replace(start=oracle.state(r)).path([-4 * r] + [0] * (r - 1))[1:-1]
        chances = (law_at(oracle, k, x).probability(0) for x in after)
        yield equal(math.prod(chances), 1, "no later noise")


def event(oracle: LabelledStates, j: int) -> dict[int, Number]:
    """The noise that E_j requires at each time from n − M to n − j. Earlier it requires −λ."""
    n = oracle.horizon
    return dict.fromkeys(range(n - oracle.count, n - j), -oracle.creep) | {n - j: -4 * j}


def disjoint(events: dict[int, dict[int, Any]]) -> Iterator[Comparison]:
    """The events are pairwise disjoint. Each maps some times to the noise that it requires then,
    so two are disjoint if they require different values at one time."""
    for i, j in combinations(events, 2):
        clashes = sum(events[j].get(k, noise) != noise for k, noise in events[i].items())
        yield less_than(0, clashes, f"the events {i} and {j} are disjoint")


@claim(
    "lemma-16",
    source=paper("Lemma 16"),
    given={"oracle": constructions(LabelledStates), "j": lambda oracle: labels_of(oracle)},
    uses=["eq-22", "eq-22.labels", "eq-27", "eq-27.factors"],
    draws=150,
)
def kicks_are_likely(oracle: LabelledStates, j: int) -> Iterator[Comparison]:
    """P(E_j) ≥ 1/512j², and E_1, ..., E_M are pairwise disjoint."""
    assume_label(oracle, j)
    # P(E_j) is taken from (27). Its last product is too long as a fraction, so it is an interval.
    far = exp(far_labels(oracle) * log(1 - oracle.creep**2))
    yield at_least(near_factors(oracle, j) * far, 1 / (512 * j**2), "P(E_j)")
    yield from disjoint({i: event(oracle, i) for i in {1, j - 1 or 1, j, oracle.count}})


# Planted errors

path_probability.mutant(
    "one-more", "With one more far label.", replace={"far_labels(oracle)": "far_labels(oracle) + 1"}
)
factors.mutant("one-atom", "With 1 − b_r for 1 − a_r − b_r.", replace={"1 - a - b": "1 - b"})
kicks_are_likely.mutant("likelier", "With 1/128j².", replace={"512": "128"})
