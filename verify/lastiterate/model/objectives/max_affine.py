"""Maxima of affine functions: the piecewise-linear objectives of d dimensions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic import Number, NumberLike, Rational, fraction, rational, sqrt
from lastiterate.arithmetic.number import is_infinite
from lastiterate.errors import InputError
from lastiterate.model.objectives.objective import Objective
from lastiterate.model.space.box import Box, domain_for, span
from lastiterate.model.space.hull import rational_vectors
from lastiterate.model.space.interval import Interval
from lastiterate.model.space.polyhedron import HalfSpace, nearest_point
from lastiterate.model.space.vector import Vector
from lastiterate.model.value import lift, literal


class MaxAffine(Objective):
    """f(x) = maxᵢ ⟨slopes[i], x⟩ + intercepts[i]. Its minimum is found exactly. Where pieces tie,
    the subgradient is the slope of the first.

    >>> f = MaxAffine([[1, 0], [0, 1], [-1, -1]], intercepts=[0, 0, 3])
    >>> f.gap(Vector([0, 0])), f.nearest_minimiser(Vector([0, 0]))
    (Fraction(2, 1), Vector([1, 1]))
    """

    slopes: tuple[Vector, ...]
    intercepts: tuple[Number, ...]
    domain: Box

    strong_convexity = Rational(0)

    def __init__(
        self,
        slopes: Iterable[Vector | Sequence[NumberLike]],
        intercepts: Iterable[NumberLike] | None = None,
        domain: Interval | Box | Sequence[Any] | None = None,
    ) -> None:
        rows = rational_vectors(slopes, "slopes")
        typed = [0] * len(rows) if intercepts is None else intercepts
        self._store(
            slopes=rows,
            intercepts=tuple(rational(intercept, "intercepts") for intercept in typed),
            domain=domain_for(rows[0], domain),
        )
        if len(self.intercepts) != len(rows):
            raise InputError(
                f"intercepts: {len(rows)} slopes need as many, not {len(self.intercepts)}"
            )
        if not self.domain.is_bounded:
            self._check_has_minimum()

    def _check_has_minimum(self) -> None:
        falling = [(normal, -1) for normal, _ in self._pieces]
        staying = [(normal, 0) for normal, _ in self._walls]
        if downhill := nearest_point([mpq(0)] * len(self.slopes[0]), falling + staying):
            raise InputError(f"slopes: f has no minimum, as it falls along {literal(downhill)}")

    @cached_property
    def _pieces(self) -> list[HalfSpace]:
        """The half-spaces whose intersection is {x : f(x) ≤ 0}."""
        pairs = zip(self.slopes, self.intercepts, strict=True)
        return [lift((slope.coordinates, -intercept), mpq) for slope, intercept in pairs]

    @cached_property
    def _walls(self) -> list[HalfSpace]:
        """The half-spaces whose intersection is the domain."""
        sides = self.domain.sides
        return [
            ([mpq(sign * (i == j)) for j in range(len(sides))], mpq(sign * end))
            for i, side in enumerate(sides)
            for sign, end in ((-1, side.lower), (1, side.upper))
            if not is_infinite(end)
        ]

    @cached_property
    def least_value(self) -> Fraction:
        """f⋆, found by repeatedly moving a point straight down and projecting it onto the epigraph.

        A point that this leaves unchanged is a lowest one. On a polyhedron that takes finitely many
        steps.
        """
        epigraph = [([*normal, mpq(-1)], level) for normal, level in self._pieces]
        epigraph += [([*normal, mpq(0)], level) for normal, level in self._walls]
        point: Any = [mpq(0)] * (len(self.slopes[0]) + 1)
        drop = 2**16
        while (lower := nearest_point([*point[:-1], point[-1] - drop], epigraph)) != point:
            point, drop = lower, drop * 2**16
        return fraction(point[-1])

    def _heights(self, x: Vector) -> list[Number]:
        return [slope @ x + b for slope, b in zip(self.slopes, self.intercepts, strict=True)]

    def gap(self, x: Vector) -> Number:
        return max(self._heights(x)) - self.least_value

    def subgradient(self, x: Vector) -> Vector:
        heights = self._heights(x)
        return self.slopes[heights.index(max(heights))]

    def nearest_minimiser(self, x: Vector) -> Vector:
        lowest = [(normal, level + self.least_value) for normal, level in self._pieces]
        nearest: Any = nearest_point(lift(x.coordinates, mpq), lowest + self._walls)
        return Vector(nearest)

    @cached_property
    def lipschitz(self) -> Number:
        return sqrt(max(slope @ slope for slope in self.slopes))

    @cached_property
    def largest_gap(self) -> Number:
        origin = [0] * len(self.slopes[0])
        tops = [span(self.domain, slope.coordinates, origin).upper for slope in self.slopes]
        if math.inf in tops:
            return math.inf
        return max(top + b for top, b in zip(tops, self.intercepts, strict=True)) - self.least_value
