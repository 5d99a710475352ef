"""(21) and (22): the horizons at which the counterexamples of Theorem 3 are built.

`Labels` holds the parameters of Section 6. Its `count` is M, its `creep` is λ, and `state(j)` is
the labelled state s_j.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import TypeVar

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Number,
    Rational,
    assuming,
    at_least,
    at_most,
    claim,
    minimum,
    sqrt,
)
from lastiterate.catalogue.paper import paper
from lastiterate.model import Labels

Construction = TypeVar("Construction", bound=Labels)
LARGEST_STEPSIZE = Rational(1, 256)


def assume_21(horizon: Number, stepsize: Number, spread: Number = 1) -> None:
    """Assume (21), for η = c/√n and c_max = `spread`·c. The third condition is written without
    its logarithms, so that it is decided exactly."""
    assuming(0 < stepsize <= LARGEST_STEPSIZE, "η ≤ 2⁻⁸")
    assuming(horizon * stepsize >= 1, "η ≥ 1/n")
    assuming(horizon * (spread * stepsize) ** 4 <= 1, "log(√n/c_max) ≥ (log n)/4")


def least_horizon(c: Fraction) -> int:
    """The least n that meets (21) with η = c/√n."""
    return math.ceil(max((c / LARGEST_STEPSIZE) ** 2, 1 / c**2, c**4))


_COEFFICIENTS = st.sampled_from(
    [Rational(c) for c in ("1", "1/2", "2", "1/4", "3/4", "9/8", "3/2", "1/16", "1/20", "4")]
)


@st.composite
def constructions(
    draw: st.DrawFn,
    kind: type[Construction],
    coefficients: st.SearchStrategy[Fraction] = _COEFFICIENTS,
) -> Construction:
    """Instances with η = c/√n, at horizons from the least that meets (21) to three times that."""
    c = draw(coefficients)
    horizon = least_horizon(c) + draw(st.integers(0, 2 * least_horizon(c)))
    return kind(horizon, c / sqrt(horizon))


@claim(
    "eq-22",
    source=paper("equations (21) and (22)"),
    given={"labels": constructions(Labels)},
    at={"horizon": lambda labels: [labels.horizon], "stepsize": lambda labels: [labels.stepsize]},
    draws=100,
)
def lambda_is_small(horizon: Number, stepsize: Number) -> Iterator[Comparison]:
    """Under (21), λ = min(η, 1/nη) has λ ≤ η, λ² ≤ 1/n, ηλ ≤ η and nηλ ≤ 1."""
    assume_21(horizon, stepsize)
    creep = minimum(stepsize, 1 / (horizon * stepsize))
    yield at_most(creep, stepsize, "λ ≤ η")
    yield at_most(horizon * creep**2, 1, "λ² ≤ 1/n")
    yield at_most(stepsize * creep, stepsize, "ηλ ≤ η")
    yield at_most(horizon * stepsize * creep, 1, "nηλ ≤ 1")


@claim(
    "eq-22.labels",
    source=paper("after equation (21), and the end of Section 6.1"),
    given=constructions(Labels),
    draws=100,
)
def enough_labels(labels: Labels) -> Iterator[Comparison]:
    """Under (21), M = ⌊1/16η⌋ has 16 ≤ M ≤ n − 1, and 4M ≥ 1/8η."""
    assume_21(labels.horizon, labels.stepsize)
    yield at_least(labels.count, 16)
    yield at_most(labels.count, labels.horizon - 1)
    yield at_least(4 * labels.count, 1 / (8 * labels.stepsize))


lambda_is_small.mutant(
    "squared",
    "With λ = min(η, 1/nη²).",
    replace={"1 / (horizon * stepsize)": "1 / (horizon * stepsize**2)"},
)
enough_labels.mutant("seventeen", "With M ≥ 17.", replace={"16": "17"})
