"""The construction in the proof of Lemma 10.

The sublevel set S = {f ≤ q} is enlarged by ηL to [α, β]. On each side where the domain goes on
beyond that, a branch is present: a chain Z that bounds how far the iterate lies outside. The code
gives q as `level` = q − f⋆.
"""

from __future__ import annotations

from dataclasses import dataclass

from hypothesis import strategies as st

from lastiterate import (
    Descent,
    Interval,
    Number,
    PiecewiseLinear,
    Rational,
    assuming,
    positive_part,
)
from lastiterate.model.excursions.excursion import descent_beyond
from lastiterate_strategies import objectives, positives, rationals

LEFT, RIGHT = -1, 1
"""The sign (−1)^i of branch i in (16)."""


def levels(f: PiecewiseLinear) -> st.SearchStrategy[Number]:
    """The values of q − f⋆ to draw: 0, the gap at a corner of f, or any other."""
    return st.just(Rational(0)) | st.sampled_from([*map(f.gap, f.corners)] or [1]) | rationals(0, 4)


SETTING = {"f": objectives(), "level": levels, "stepsize": positives()}


def enlarged(f: PiecewiseLinear, level: Number, radius: Number) -> Interval:
    """E = {x ∈ X : dist(x, S) ≤ ρ}, where S = {f − f⋆ ≤ level}."""
    assuming(level >= 0, "the sublevel set is not empty")
    wide = f.sublevel(level).widened(radius)
    return Interval(f.domain.project(wide.lower), f.domain.project(wide.upper))


@dataclass(frozen=True)
class Branch:
    """One branch. Its `edge` is α if its `side` is `LEFT`, and β if that is `RIGHT`."""

    f: PiecewiseLinear
    stepsize: Number
    side: int
    edge: Number
    descent: Descent
    """Definition 4, where m is the left derivative of h, and m(0) = 0."""

    def depth(self, x: Number) -> Number:
        """z(x) = (α − x)₊ or (x − β)₊."""
        return positive_part(self.side * (x - self.edge))

    def height(self, z: Number) -> Number:
        """h(z) = f(α − z) − f(α) or f(β + z) − f(β)."""
        return self.f.gap(self.edge + self.side * z) - self.f.gap(self.edge)

    def follow(self, z: Number, noise: Number) -> Number:
        """(16): Z_{k+1} = Π(T(Z_k) − (−1)^i ηW_k)."""
        moved = self.descent.envelope(z) - self.side * self.stepsize * noise
        return self.descent.domain.project(moved)


def branches(f: PiecewiseLinear, level: Number, stepsize: Number) -> list[Branch]:
    """The branches that are present: the left one if α > a, and the right one if β < b."""
    assuming(stepsize > 0, "η > 0")
    widened = enlarged(f, level, stepsize * f.lipschitz)
    sides = ((LEFT, widened.lower, f.domain.lower), (RIGHT, widened.upper, f.domain.upper))
    return [
        Branch(f, stepsize, side, edge, descent_beyond(f, edge, side, stepsize))
        for side, edge, end in sides
        if edge != end
    ]


def landmarks(f: PiecewiseLinear, level: Number, stepsize: Number) -> list[Number]:
    """The corners of f, the ends of S, and points up to 2ηL to either side of those ends."""
    reach = stepsize * f.lipschitz
    ends = f.sublevel(level).ends
    near = (end + reach * k / 64 for end in ends for k in (0, -1, 1, -32, 32, -64, 64, -128, 128))
    return sorted({*f.corners, *map(f.domain.project, (*near, 0))})
