"""The second inequalities of (5) and (6): from η·log(1/η) to (log n)/√n."""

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
    sqrt,
)
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_22 import assume_21, least_horizon
from lastiterate_strategies import rationals

SPREADS = st.just(Rational(1)) | rationals(1, 4)
"""The ratios `below` = c/c_min and `above` = c_max/c."""


def horizons(c: Fraction, above: Fraction) -> st.SearchStrategy[int]:
    """Horizons from one past the least that meets (21). At n = c⁴ the sides of (5) can be equal,
    which intervals around logarithms cannot confirm."""
    least = max(least_horizon(c), least_horizon(c * above)) + 1
    return st.integers(least, 64 * least)


@claim(
    "eq-5",
    source=paper("the second inequality of (5)"),
    given={
        "c": rationals("1/16", 4) | rationals(1, 1024),
        "below": SPREADS,
        "above": SPREADS,
        "horizon": horizons,
    },
)
def in_terms_of_n(c: Number, below: Number, above: Number, horizon: int) -> Comparison:
    """Under (21), for η = c/√n and c_min ≤ c ≤ c_max: η·log(1/η)/512 ≥ c_min·(log n)/(2¹¹√n)."""
    assuming(below >= 1 and above >= 1, "c_min = c/below ≤ c ≤ c·above = c_max")
    assuming(horizon >= 1, "n ≥ 1")
    stepsize = c / sqrt(horizon)
    assume_21(horizon, stepsize, above)
    return at_least(
        stepsize * log(1 / stepsize) / 512, c / below * log(horizon) / (2**11 * sqrt(horizon))
    )


for_item_2 = in_terms_of_n.variant(
    "eq-6",
    "Under (21), for η = c/√n and c_min ≤ c ≤ c_max: η·log(1/η)/128 ≥ c_min·(log n)/(2¹¹√n).",
    source=paper("the second inequality of (6)"),
    replace={"512": "128"},
)

# Planted errors

in_terms_of_n.mutant("halved", "With 2¹⁰ for 2¹¹.", replace={"2**11": "2**10"})
for_item_2.mutant("eighth", "With 2⁸ for 2¹¹.", replace={"2**11": "2**8"})


# Proofs


@in_terms_of_n.proof
def _(facts: Facts, c: Number, below: Number, above: Number, horizon: int) -> Iterator[Comparison]:
    """By (21), (1/η)⁴ ≥ n. Taking logarithms gives 4·log(1/η) ≥ log n."""
    stepsize = c / sqrt(horizon)
    inverse = 1 / stepsize
    yield at_least(inverse**4, horizon)
    yield equal(log(inverse**2), 2 * log(inverse))
    yield equal(log(inverse**4), 2 * log(inverse**2))
    yield at_least(4 * log(inverse), log(horizon))
    yield at_least(log(horizon), 0)
