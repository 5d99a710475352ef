"""Lemma 19: in the margin around a sublevel set, every subgradient points away from the set."""

from collections.abc import Iterator

from lastiterate import Comparison, Number, PiecewiseLinear, assuming, at_most, claim, less_than
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.branches import enlarged, levels
from lastiterate_strategies import objectives, positives


def in_the_margins(f: PiecewiseLinear, level: Number, radius: Number) -> list[Number]:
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
def margins(
    f: PiecewiseLinear, level: Number, radius: Number, x: Number, *, width: Number = 1
) -> Iterator[Comparison]:
    """If α > a, each x ∈ [α, α + ρ) lies left of S, and has only subgradients g ≤ 0. If β < b, each
    x ∈ (β − ρ, β] lies right of S, and has only subgradients g ≥ 0."""
    core, margin = enlarged(f, level, radius), width * radius
    left = core.lower > f.domain.lower and core.lower <= x < core.lower + margin
    right = core.upper < f.domain.upper and core.upper - margin < x <= core.upper
    assuming(x in f.domain and (left or right), "x lies in the margin of a present branch")
    if left:
        yield less_than(0, f.sublevel(level).lower - x, "left of S")
        yield at_most(f.subdifferential(x).upper, 0, "the largest subgradient")
    if right:
        yield less_than(0, x - f.sublevel(level).upper, "right of S")
        yield at_most(0, f.subdifferential(x).lower, "the least subgradient")


margins.mutant("wider", "With 1.01ρ as the width of the margin.", width="1.01")
