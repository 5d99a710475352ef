"""Lemma 14: a kick of −4j with j steps to go leaves an error of order ηj."""

from hypothesis import strategies as st

from lastiterate import Comparison, Law, Number, Problem, assuming, at_least, claim
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_22 import assume_21, constructions
from lastiterate.model import Labels
from lastiterate.model.oracles.counterexamples import RAMP


def labels_of(labels: Labels) -> st.SearchStrategy[int]:
    return st.integers(1, labels.count)


def assume_label(labels: Labels, j: int) -> None:
    assume_21(labels.horizon, labels.stepsize)
    assuming(1 <= j <= labels.count, "1 ≤ j ≤ M")


@claim(
    "lemma-14",
    source=paper("Lemma 14"),
    indexing="x is X at k_j = n − j, so j updates remain.",
    given={"labels": constructions(Labels), "j": labels_of},
    at={"x": lambda labels, j: [labels.state(j) * share / 2 for share in (2, 1, 0)]},
    uses=["eq-22", "eq-22.labels"],
    draws=60,
)
def kick_lasts(
    labels: Labels, j: int, x: Number, *, rate: Number = 2, early: int = 0
) -> Comparison:
    """If −(j + 1)ηλ ≤ X_{n−j} ≤ 0, W_{n−j} = −4j and the later noises vanish, f(X_n) − f⋆ ≥ 2ηj."""
    assume_label(labels, j)
    assuming(-(j + 1) * labels.stepsize * labels.creep <= x <= 0, "−(j + 1)ηλ ≤ x ≤ 0")
    noises = [-4 * j] + [0] * (j - 1 + early)
    *_, last = Problem(RAMP, Law({0: 1}), x, labels.stepsize, len(noises) + 1).path(noises)
    return at_least(RAMP.gap(last), rate * labels.stepsize * j)


kick_lasts.mutant("four", "With 4ηj.", rate=4)
kick_lasts.mutant("two-steps-early", "With the kick two steps earlier.", early=2)
