"""Lemma 14: a noise of −4j with j steps to go leaves an error of order ηj.

The paper calls that noise the rare large outcome. Here it is called a kick.
"""

import math
from collections.abc import Iterator

from hypothesis import strategies as st

from lastiterate import Comparison, Facts, Number, assuming, at_least, at_most, claim, recursion
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_22 import assume_21, constructions
from lastiterate.model import Labels
from lastiterate.model.oracles.counterexamples import RAMP
from lastiterate.model.problem import update


def labels_of(labels: Labels) -> st.SearchStrategy[int]:
    return st.integers(1, labels.count)


def assume_label(labels: Labels, j: int) -> None:
    assume_21(labels.horizon, labels.stepsize)
    assuming(1 <= j <= labels.count and j == math.floor(j), "1 ≤ j ≤ M")


def after_one_step(labels: Labels, x: Number, noise: Number) -> Number:
    """The update (1) from x, for f(x) = x₊ on [−2, 1] and the subgradient (24)."""
    following: Number = update(RAMP.domain, x, labels.stepsize, RAMP.subgradient(x), noise)
    return following


@claim(
    "lemma-14",
    source=paper("Lemma 14"),
    indexing="x is X at k_j = n − j, so j updates remain.",
    given={"labels": constructions(Labels), "j": labels_of},
    at={"x": lambda labels, j: [labels.state(j) * share / 2 for share in (2, 1, 0)]},
    uses=["eq-22", "eq-22.labels"],
    draws=60,
)
def kick_lasts(labels: Labels, j: int, x: Number) -> Comparison:
    """If −(j + 1)ηλ ≤ X_{n−j} ≤ 0, W_{n−j} = −4j and the later noises vanish, f(X_n) − f⋆ ≥ 2ηj."""
    assume_label(labels, j)
    assuming(-(j + 1) * labels.stepsize * labels.creep <= x <= 0, "−(j + 1)ηλ ≤ x ≤ 0")
    kicked = after_one_step(labels, x, -4 * j)
    last = recursion(lambda y, _: after_one_step(labels, y, 0), kicked, math.floor(j) - 1)
    return at_least(RAMP.gap(last), 2 * labels.stepsize * j)


# Planted errors

kick_lasts.mutant("four", "With 4ηj.", replace={"2 * labels.stepsize": "4 * labels.stepsize"})
kick_lasts.mutant(
    "two-steps-early",
    "With the kick two steps earlier.",
    replace={"math.floor(j) - 1": "math.floor(j) + 1"},
)


# Proofs


@kick_lasts.proof
def _(facts: Facts, labels: Labels, j: int, x: Number) -> Iterator[Comparison]:
    """The kick lands at 4ηj − η or above, and each later step takes back η at most."""
    stepsize = labels.stepsize
    yield at_most(16 * stepsize * j, 1)
    yield at_most((j + 1) * labels.creep, 1)
    yield at_least(x, -stepsize)
    facts.invariant(lambda k, y: at_least(y, stepsize * (4 * j - 1 - k)))
