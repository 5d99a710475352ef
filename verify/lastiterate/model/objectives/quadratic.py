"""Convex quadratics in any dimension, given by eigenvalues so that L and μ are exact."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

from lastiterate.arithmetic import Number, NumberLike, Rational, sqrt
from lastiterate.errors import InputError
from lastiterate.model.objectives.objective import Objective
from lastiterate.model.space.box import Box, check_dimension, domain_for, sides_of, span
from lastiterate.model.space.interval import Interval
from lastiterate.model.space.vector import (
    Point,
    Vector,
    coordinates_of,
    rational_point,
    shaped_like,
)
from lastiterate.model.value import literal


class Quadratic(Objective):
    """f(x) = Σ λᵢyᵢ²/2, where the λᵢ ≥ 0 are the `curvatures` and yᵢ is the distance of
    x − `centre` along axis i. One curvature makes it a function of a number, and a list of them a
    function of a `Vector`. `axes` are orthogonal vectors of any length: by default, the usual ones.

    >>> tilted = Quadratic([1, 3], axes=[[1, 1], [1, -1]])
    >>> tilted.subgradient(Vector([1, 0])), tilted.smoothness
    (Vector([2, -1]), Fraction(3, 1))
    """

    curvatures: Point
    centre: Point
    axes: tuple[Vector, ...] | None
    domain: Interval | Box

    def __init__(
        self,
        curvatures: NumberLike | Vector | Sequence[NumberLike],
        centre: NumberLike | Vector | Sequence[NumberLike] | None = None,
        axes: Iterable[Vector | Sequence[NumberLike]] | None = None,
        domain: Interval | Box | Sequence[Any] | None = None,
    ) -> None:
        if isinstance(curvatures, list) and any(isinstance(row, list) for row in curvatures):
            raise InputError(
                f"curvatures: {literal(curvatures)} is a matrix; give its eigenvalues, and its "
                "eigenvectors as `axes`"
            )
        eigenvalues = rational_point(curvatures, "curvatures")
        self._store(
            curvatures=eigenvalues,
            centre=eigenvalues * 0 if centre is None else rational_point(centre, "centre"),
            axes=None if axes is None else tuple(rational_point(axis, "axes") for axis in axes),
            domain=domain_for(eigenvalues, domain),
        )
        if self.strong_convexity < 0:
            raise InputError(
                f"curvatures: {literal(self.strong_convexity)} is negative, so f is not convex"
            )
        check_dimension(self.centre, self.domain, "centre")
        if self.axes is not None:
            self._check_axes(self.axes)

    def _check_axes(self, axes: tuple[Vector, ...]) -> None:
        count = len(self.eigenvalues)
        if (
            not isinstance(self.domain, Box)
            or len(axes) != count
            or not all(isinstance(v, Vector) and len(v) == count and v @ v for v in axes)
            or any(v @ w for v, w in combinations(axes, 2))
        ):
            raise InputError(
                f"axes: {literal(axes)} must be one non-zero vector for each curvature in a list, "
                "all orthogonal"
            )
        if not (self.is_unconstrained or (self.strong_convexity and self.centre in self.domain)):
            raise InputError(
                f"domain: with axes, {self.domain} must hold the centre {literal(self.centre)}, "
                "and every curvature must be positive"
            )

    @property
    def eigenvalues(self) -> tuple[Number, ...]:
        return coordinates_of(self.curvatures)

    @property
    def smoothness(self) -> Number:
        return max(self.eigenvalues)

    @property
    def strong_convexity(self) -> Number:
        return min(self.eigenvalues)

    @cached_property
    def squared_lengths(self) -> tuple[Number, ...]:
        """‖vᵢ‖² for each axis vᵢ."""
        if self.axes is None:
            return (Rational(1),) * len(self.eigenvalues)
        return tuple(axis @ axis for axis in self.axes)

    def components(self, move: Point) -> tuple[Number, ...]:
        """The coordinates of `move` along the axes: the cᵢ for which move = Σ cᵢvᵢ."""
        if self.axes is None:
            return coordinates_of(move)
        return tuple(move @ v / s for v, s in zip(self.axes, self.squared_lengths, strict=True))

    def combined(self, components: Iterable[Number]) -> Point:
        """The point Σ cᵢvᵢ with these coordinates along the axes."""
        if self.axes is None:
            return shaped_like(self.curvatures, components)
        return sum(v * c for v, c in zip(self.axes, components, strict=True))

    def _along_axes(self, x: Point) -> Iterable[tuple[Number, Number, Number]]:
        """For each axis: its curvature, the component of x − centre, and its squared length."""
        offsets = self.components(x - self.centre)
        return zip(self.eigenvalues, offsets, self.squared_lengths, strict=True)

    def _height(self, x: Point) -> Number:
        return sum(curvature * c * c * size for curvature, c, size in self._along_axes(x)) / 2

    @cached_property
    def _least_height(self) -> Number:
        return self._height(self.domain.project(self.centre))

    def gap(self, x: Point) -> Number:
        return self._height(x) - self._least_height

    def subgradient(self, x: Point) -> Point:
        return self.combined(curvature * c for curvature, c, _ in self._along_axes(x))

    def nearest_minimiser(self, x: Point) -> Point:
        flat = self.combined(c * (not curvature) for curvature, c, _ in self._along_axes(x))
        return self.domain.project(self.centre + flat)

    @cached_property
    def _reaches(self) -> tuple[Interval, ...]:
        """The range of each component of x − centre over the domain."""
        centre = coordinates_of(self.centre)
        if self.axes is None:
            pairs = zip(sides_of(self.domain), centre, strict=True)
            return tuple(span(side, [1], [c]) for side, c in pairs)
        axes = zip(self.axes, self.squared_lengths, strict=True)
        return tuple(span(self.domain, coordinates_of(v / s), centre) for v, s in axes)

    def largest(self, term: Callable[[int, Number], Number]) -> Number:
        """An upper bound over the domain on Σ ‖vᵢ‖²·term(i, cᵢ), where x − centre = Σ cᵢvᵢ.

        Each term must be a convex quadratic in cᵢ. With the usual axes the bound is the supremum.
        """
        total: Number = Rational(0)
        for i, (reach, size) in enumerate(zip(self._reaches, self.squared_lengths, strict=True)):
            if not reach.is_bounded and not term(i, -1) == term(i, 0) == term(i, 1):
                return math.inf
            total += size * max(term(i, end) for end in reach.ends or [0])
        return total

    @cached_property
    def largest_gap(self) -> Number:
        height = self.largest(lambda i, c: self.eigenvalues[i] * c * c / 2)
        return height if height == math.inf else height - self._least_height

    @cached_property
    def lipschitz(self) -> Number:
        square = self.largest(lambda i, c: (self.eigenvalues[i] * c) ** 2)
        return square if square == math.inf else sqrt(square)
