"""Objectives beyond the piecewise-linear ones. Each side of the domain is drawn from `side`."""

import math
from fractions import Fraction
from itertools import pairwise
from typing import Any, Literal

from hypothesis import strategies as st

from lastiterate.arithmetic import Number, Rational
from lastiterate.model import (
    Box,
    FiniteSum,
    Interval,
    MaxAffine,
    PiecewiseQuadratic,
    Quadratic,
    Vector,
)
from lastiterate.model.inputs.scope import Objectives, stands_for
from lastiterate.model.inputs.slot import Slot
from lastiterate_strategies.parts import COIN, Part, adjustable, pick
from lastiterate_strategies.vectors import (
    COORDINATES,
    DIMENSIONS,
    coordinates,
    draw_domain,
    draw_point,
)

LINE = Interval()
_POSITIVE = [Rational(n, 4) for n in (4, 8, 2, 16, 1, 12, 6)]
_CURVATURES = {
    "strong": adjustable(st.sampled_from(_POSITIVE), Slot.positive("strong curvature")),
    "convex": adjustable(
        st.sampled_from([*_POSITIVE, Rational(0), Rational(0)]),
        Slot("convex curvature", low=0, simplest=1),
    ),
    "any": adjustable(
        st.sampled_from([*_POSITIVE, Rational(0), *(-c for c in _POSITIVE[:5])]),
        Slot("curvature", simplest=1),
    ),
}
_CURVATURES["lipschitz"] = _CURVATURES["convex"]
_ON_TAILS = {"lipschitz": st.just(Rational(0)), "any": _CURVATURES["strong"]}
_COUNTS = st.integers(1, 3)
_SLOPES, _INTERCEPTS = coordinates("slope"), coordinates("intercept")
_EVENNESS = Slot("evenness", low=0, high=1, simplest=1)


@st.composite
def quadratics(
    draw: st.DrawFn,
    dimension: Part[int] = DIMENSIONS,
    side: Part[Interval] = LINE,
    convexity: Literal["strong", "convex"] = "strong",
) -> Quadratic:
    """Convex quadratics, whose centre may lie outside the domain. On the whole space, their axes
    may differ from the coordinate axes."""
    d = pick(draw, dimension)
    domain, curvatures = draw_domain(draw, d, side), draw_point(draw, d, _CURVATURES[convexity])
    return Quadratic(curvatures, draw_point(draw, d), _axes(draw, domain), domain)


def _axes(draw: st.DrawFn, domain: Interval | Box) -> list[list[int]] | None:
    """Orthogonal axes in whole numbers, from a Householder reflection; or None for the usual."""
    if isinstance(domain, Interval) or any(side.ends for side in domain.sides) or not draw(COIN):
        return None
    normal = [draw(_COUNTS) for _ in domain.sides]
    square = sum(c * c for c in normal)
    return [
        [square * (i == j) - 2 * a * b for j, b in enumerate(normal)] for i, a in enumerate(normal)
    ]


@st.composite
def finite_sums(
    draw: st.DrawFn,
    dimension: Part[int] = DIMENSIONS,
    side: Part[Interval] = LINE,
    alike: Part[bool] = COIN,
) -> FiniteSum:
    """Sums of two to four quadratics, which are strongly convex. If `alike`, the terms differ only
    in their centres, so that sampling one has a bounded variance on any domain."""
    d, is_alike = pick(draw, dimension), pick(draw, alike)
    terms = [first := draw(quadratics(d, side))]
    for _ in range(draw(_COUNTS)):
        curvatures = first.curvatures if is_alike else draw_point(draw, d, _CURVATURES["convex"])
        terms.append(first.replace(curvatures=curvatures, centre=draw_point(draw, d)))
    return FiniteSum(terms)


@stands_for(lambda dimension=2, side=LINE: Objectives.on("convex Lipschitz", side, dimension))
@st.composite
def max_affines(
    draw: st.DrawFn, dimension: Part[int] = 2, side: Part[Interval] = LINE
) -> MaxAffine:
    """Maxima of up to four affine functions, in two dimensions or more. On an unbounded domain
    their slopes sum to 0, so that f has a minimum."""
    d = pick(draw, dimension)
    domain = Box(pick(draw, side) for _ in range(d))
    slopes = [Vector(draw(_SLOPES) for _ in range(d)) for _ in range(draw(_COUNTS))]
    if not domain.is_bounded:
        slopes.append(-sum(slopes[1:], slopes[0]))
    slopes = _evened(slopes, _EVENNESS.filled(lambda: Rational(0)))
    return MaxAffine(slopes, [draw(_INTERCEPTS) for _ in slopes], domain)


def _evened(slopes: list[Vector], share: Fraction) -> list[Vector]:
    """Each slope, lengthened by this share of the way to the longest. A bound in terms of the
    Lipschitz constant is tightest where every piece is that steep."""
    if not share:
        return slopes
    longest: Any = max(slope @ slope for slope in slopes)
    squares = (math.floor(4096 * longest / (slope @ slope or 1)) for slope in slopes)
    factors = (1 + share * (Rational(math.isqrt(square), 64) - 1) for square in squares)
    return [slope * factor for slope, factor in zip(slopes, factors, strict=True)]


_JUMPS = adjustable(st.sampled_from([Rational(n, 2) for n in (0, 2, 4, 1)]), Slot("jump", low=0))


@st.composite
def piecewise_quadratics(
    draw: st.DrawFn,
    side: Part[Interval] = LINE,
    convexity: Literal["strong", "convex", "lipschitz", "any"] = "any",
    smooth: bool = True,
) -> PiecewiseQuadratic:
    """Functions of one variable with up to four quadratic pieces. Unless `smooth`, the derivative
    may jump up at a kink. With `convexity="lipschitz"` they are convex, and linear on any unbounded
    piece, as Huber's loss is."""
    domain = pick(draw, side)
    anchor = domain.project(draw(COORDINATES))
    places = {anchor + draw(COORDINATES) for _ in range(draw(_COUNTS))}
    kinks = sorted(x for x in places if domain.lower < x < domain.upper)
    pieces = [Interval(*ends) for ends in pairwise([domain.lower, *kinks, domain.upper])]
    inner, outer = _CURVATURES[convexity], _ON_TAILS.get(convexity, _CURVATURES[convexity])
    curvatures = [draw(inner if piece.is_bounded else outer) for piece in pieces]
    slopes: list[Number] = [Rational(0)]
    for kink, (left, right) in zip(kinks, pairwise(curvatures), strict=True):
        slopes.append(slopes[-1] + (left - right) * kink + (0 if smooth else draw(_JUMPS)))
    # With f′ = 0 at the anchor, a convex f has a minimum there.
    i = sum(kink < anchor for kink in kinks)
    slopes = [slope - slopes[i] - curvatures[i] * anchor for slope in slopes]
    return PiecewiseQuadratic(kinks, curvatures, slopes, domain)
