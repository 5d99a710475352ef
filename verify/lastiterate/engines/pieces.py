"""An objective of one variable as quadratic pieces: the form that cells and tail bounds read."""

from __future__ import annotations

from typing import NamedTuple

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.model import Interval, Objective, PiecewiseLinear, PiecewiseQuadratic, Quadratic


def as_pieces(f: Objective) -> PiecewiseQuadratic | None:
    """The same function as a `PiecewiseQuadratic`, or None if it is not known to be one."""
    if type(f) is PiecewiseLinear:
        return PiecewiseQuadratic(f.kinks, [0] * len(f.slopes), f.slopes, f.domain)
    if type(f) is Quadratic and isinstance(f.domain, Interval):
        return PiecewiseQuadratic([], [f.smoothness], [-f.smoothness * f.centre], f.domain)
    return f if type(f) is PiecewiseQuadratic else None


def slopes_at_kinks(f: PiecewiseQuadratic) -> list[tuple[Number, Number]]:
    """The derivatives to the left and to the right of each kink."""
    a, b = f.curvatures, f.slopes
    return [(a[i] * x + b[i], a[i + 1] * x + b[i + 1]) for i, x in enumerate(f.kinks)]


class SlopeGrowth(NamedTuple):
    """For a convex f, any subgradients at x and y differ by at most jump + curvature·|x − y|."""

    jump: Number
    curvature: Number

    @classmethod
    def of(cls, f: Objective) -> SlopeGrowth:
        """The curvature is inf where no bound is known."""
        if not (is_infinite(f.smoothness) and (pieces := as_pieces(f))):
            return cls(Rational(0), f.smoothness)
        jumps = (right - left for left, right in slopes_at_kinks(pieces))
        return cls(sum(jumps, Rational(0)), max(pieces.curvatures))
