"""Lemma 19: in the margin around a sublevel set, every subgradient points away from the set.

S is {f − f⋆ ≤ `level`}, ρ is `radius`, the domain is [a, b], and [α, β] is S enlarged by ρ.
"""

from collections.abc import Iterator

from lastiterate import Comparison, Number, PiecewiseLinear, assuming, at_most, claim, less_than
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.branches import enlarged, levels
from lastiterate_strategies import objectives, positives


def in_the_margins(f: PiecewiseLinear, level: Number, radius: Number) -> list[Number]:
    """The corners of f, and points up to ρ to either side of α and of β."""
    edges = enlarged(f, level, radius).ends
    shifts = [sign * radius * k / 64 for k in (0, 32, 63, 64) for sign in (1, -1)]
    return sorted({*f.corners, *(edge + shift for edge in edges for shift in shifts)})


@claim(
    "lemma-19",
    source=paper("Lemma 19"),
    given={"f": objectives(), "level": levels, "radius": positives()},
    at=in_the_margins,
    draws=200,
)
def margins(f: PiecewiseLinear, level: Number, radius: Number, x: Number) -> Iterator[Comparison]:
    """If α > a, each x ∈ [α, α + ρ) lies left of S, and has only subgradients g ≤ 0. If β < b, each
    x ∈ (β − ρ, β] lies right of S, and has only subgradients g ≥ 0."""
    widened = enlarged(f, level, radius)
    alpha, beta = widened.lower, widened.upper
    is_left = alpha > f.domain.lower and alpha <= x < alpha + radius
    is_right = beta < f.domain.upper and beta - radius < x <= beta
    assuming(x in f.domain and (is_left or is_right), "x lies in the margin of a present branch")
    if is_left:
        yield less_than(0, f.sublevel(level).lower - x, "left of S")
        yield at_most(f.subdifferential(x).upper, 0, "the largest subgradient")
    if is_right:
        yield less_than(0, x - f.sublevel(level).upper, "right of S")
        yield at_most(0, f.subdifferential(x).lower, "the least subgradient")


margins.mutant(
    "wider",
    "With 1.01ρ as the width of the margin.",
    replace={"alpha + radius": "alpha + 1.01 * radius", "beta - radius": "beta - 1.01 * radius"},
)
