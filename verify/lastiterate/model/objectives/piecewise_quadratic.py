"""Continuous piecewise quadratics of one variable: smooth or not, convex or not."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from lastiterate.arithmetic import Number, NumberLike, Rational, brief, rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.errors import InputError
from lastiterate.model.objectives.objective import Objective
from lastiterate.model.objectives.piecewise_linear import check_kinks
from lastiterate.model.space.interval import REALS, Interval, as_interval


class PiecewiseQuadratic(Objective):
    """On piece i, f′(x) = curvatures[i]·x + slopes[i]. There is one more piece than kinks, and f is
    smooth where f′ does not jump.

    >>> wells = PiecewiseQuadratic(kinks=[-1, 1], curvatures=[1, -1, 1], slopes=[2, 0, -2])
    >>> wells.gap(0), wells.nearest_minimiser(1), wells.smoothness
    (Fraction(1, 1), Fraction(2, 1), Fraction(1, 1))
    """

    kinks: tuple[Number, ...]
    curvatures: tuple[Number, ...]
    slopes: tuple[Number, ...]
    domain: Interval

    def __init__(
        self,
        kinks: Iterable[NumberLike],
        curvatures: Iterable[NumberLike],
        slopes: Iterable[NumberLike],
        domain: Interval | Sequence[NumberLike] = REALS,
    ) -> None:
        self._store(
            kinks=tuple(rational(kink, "kinks") for kink in kinks),
            curvatures=tuple(rational(curvature, "curvatures") for curvature in curvatures),
            slopes=tuple(rational(slope, "slopes") for slope in slopes),
            domain=as_interval(domain),
        )
        check_kinks(self.kinks, self.domain, curvatures=self.curvatures, slopes=self.slopes)
        for end, i, side in ((self.domain.lower, 0, -1), (self.domain.upper, -1, 1)):
            if is_infinite(end) and (self.curvatures[i], side * self.slopes[i]) < (0, 0):
                raise InputError(
                    f"curvatures: f has no minimum, as it falls on to {end} with the curvature "
                    f"{brief(self.curvatures[i])} and the slope {brief(self.slopes[i])}"
                )

    @cached_property
    def _pieces(self) -> list[Interval]:
        edges = (self.domain.lower, *self.kinks, self.domain.upper)
        return [Interval.unchecked(*ends) for ends in pairwise(edges)]

    def _derivative(self, piece: int, x: Number) -> Number:
        return self.curvatures[piece] * x + self.slopes[piece]

    def _primitive(self, piece: int, x: Number) -> Number:
        return (self.curvatures[piece] * x / 2 + self.slopes[piece]) * x

    @cached_property
    def _intercepts(self) -> list[Number]:
        intercepts: list[Number] = [Rational(0)]
        for i, kink in enumerate(self.kinks):
            intercepts.append(
                intercepts[i] + self._primitive(i, kink) - self._primitive(i + 1, kink)
            )
        return intercepts

    def _height(self, x: Number) -> Number:
        piece = bisect_left(self.kinks, x)
        return self._primitive(piece, x) + self._intercepts[piece]

    def _extremes(self, x: Number) -> Iterator[Number]:
        """Every point where f may be least or greatest. A flat piece gives its point nearest to
        x."""
        for piece, a, b in zip(self._pieces, self.curvatures, self.slopes, strict=True):
            yield from piece.ends
            yield piece.project(-b / a if a else x)

    @cached_property
    def _least_height(self) -> Number:
        return min(map(self._height, self._extremes(Rational(0))))

    def gap(self, x: Number) -> Number:
        return self._height(x) - self._least_height

    def subgradient(self, x: Number) -> Number:
        """The number nearest to 0 between the one-sided derivatives."""
        left, right = bisect_left(self.kinks, x), bisect_right(self.kinks, x)
        if left == right:
            return self._derivative(left, x)
        sides = sorted([self._derivative(left, x), self._derivative(right, x)])
        return Interval.unchecked(*sides).project(Rational(0))

    def nearest_minimiser(self, x: Number) -> Number:
        return min(self._extremes(x), key=lambda y: (self._height(y), abs(y - x)))

    @cached_property
    def _jumps(self) -> list[Number]:
        """How much f′ rises at each kink."""
        return [
            self._derivative(i + 1, x) - self._derivative(i, x) for i, x in enumerate(self.kinks)
        ]

    @cached_property
    def smoothness(self) -> Number:
        return math.inf if any(self._jumps) else max(map(abs, self.curvatures))

    @cached_property
    def strong_convexity(self) -> Number:
        return -math.inf if any(jump < 0 for jump in self._jumps) else min(self.curvatures)

    def _runs_on(self, coefficients: Sequence[Number]) -> bool:
        """Whether an unbounded piece has a coefficient that is not 0."""
        pairs = zip(self._pieces, coefficients, strict=True)
        return any(coefficient and not piece.is_bounded for piece, coefficient in pairs)

    @cached_property
    def lipschitz(self) -> Number:
        if self._runs_on(self.curvatures):
            return math.inf
        pieces = enumerate(self._pieces)
        return max(abs(self._derivative(i, x)) for i, piece in pieces for x in piece.ends or [0])

    @cached_property
    def largest_gap(self) -> Number:
        if self._runs_on(self.curvatures) or self._runs_on(self.slopes):
            return math.inf
        return max(map(self.gap, self._extremes(Rational(0))))
