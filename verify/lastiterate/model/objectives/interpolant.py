"""An objective that has given values and gradients at given points.

The construction for smooth functions is from Taylor, Hendrickx and Glineur, Smooth Strongly Convex
Interpolation and Exact Worst-case Performance of First-order Methods.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

from lastiterate.arithmetic import Number, NumberLike, brief, exact, extended, rational, sqrt
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.errors import InputError
from lastiterate.model.objectives.objective import Objective
from lastiterate.model.space.box import Box, domain_for
from lastiterate.model.space.hull import ConvexHull, cheapest_mixture, rational_vectors, row_of
from lastiterate.model.space.polyhedron import HalfSpace, Row, dot, nearest_point
from lastiterate.model.space.vector import Vector, squared_norm
from lastiterate.model.value import literal

Vectors: TypeAlias = Iterable[Vector | Sequence[NumberLike]]


class Interpolant(Objective):
    """The objective with f − f⋆ = `gaps[i]` and the gradient `gradients[i]` at `points[i]`.

    The first point is a minimiser, and the `domain` is the whole space or a `ConvexHull`. Data that
    no function of the stated class fits are refused.

    With no `smoothness`, f is the maximum of the tangent planes. `lipschitz` may then give a looser
    bound than their steepest slope.

    With a `smoothness` L and a `strong_convexity` μ, where −L ≤ μ < L, each point has a tangent
    paraboloid of curvature L. Subtract μ‖x‖²/2 from each paraboloid, take the largest convex
    function that lies under them all, and add μ‖x‖²/2 back: that is f.

    >>> huber = Interpolant([[0, 0], [3, 0]], [0, "5/2"], [[0, 0], [1, 0]], smoothness=1)
    >>> huber.gap(Vector([2, 0])), huber.subgradient(Vector([2, 1]))
    (Fraction(3, 2), Vector([1, 1]))
    """

    points: tuple[Vector, ...]
    gaps: tuple[Number, ...]
    gradients: tuple[Vector, ...]
    domain: Box | ConvexHull

    # These hide the properties of `Objective`, so that the stored arguments are found.
    smoothness: Any = None
    strong_convexity: Any = None
    lipschitz: Any = None

    def __init__(
        self,
        points: Vectors,
        gaps: Iterable[NumberLike],
        gradients: Vectors,
        smoothness: NumberLike = math.inf,
        strong_convexity: NumberLike = 0,
        lipschitz: NumberLike = math.inf,
        domain: Box | ConvexHull | None = None,
    ) -> None:
        places = rational_vectors(points, "points")
        self._store(
            points=places,
            gaps=tuple(rational(gap, "gaps") for gap in gaps),
            gradients=rational_vectors(gradients, "gradients"),
            smoothness=_rational_or_infinite(smoothness, "smoothness"),
            strong_convexity=rational(strong_convexity, "strong_convexity"),
            lipschitz=_rational_or_infinite(lipschitz, "lipschitz", exact),
            domain=domain if isinstance(domain, ConvexHull) else domain_for(places[0], domain),
        )
        if not len(places) == len(self.gaps) == len(self.gradients):
            raise InputError(f"points: {len(places)} of them need as many gaps and gradients")
        row_of(self.gradients[0], like=places[0])
        self._check_constants()
        for x, gap, gradient in self._data():
            if self._value_and_gradient(x) != (gap, gradient):
                raise InputError(
                    f"points: no function with these constants has the gap {brief(gap)} and the "
                    f"gradient {gradient} at {x}, and fits the other points too"
                )
        self._check_minimiser()

    def _data(self) -> Iterator[tuple[Vector, Number, Vector]]:
        return zip(self.points, self.gaps, self.gradients, strict=True)

    def _check_constants(self) -> None:
        smoothness, convexity = self.smoothness, self.strong_convexity
        if is_infinite(smoothness):
            if convexity:
                raise InputError(f"strong_convexity: {brief(convexity)} needs a `smoothness`")
            steepest = sqrt(max(map(squared_norm, self.gradients)))
            if is_infinite(self.lipschitz):
                self._store(lipschitz=steepest)
            if self.lipschitz < steepest:
                raise InputError(f"lipschitz: {brief(self.lipschitz)} is less than a slope")
        elif not -smoothness <= convexity < smoothness:
            raise InputError(f"strong_convexity: {brief(convexity)} is outside [−L, L)")
        elif not is_infinite(self.lipschitz):
            raise InputError(f"lipschitz: {brief(self.lipschitz)} cannot go with a `smoothness`")
        elif len(set(map(tuple, self._paraboloids[0]))) < 2:
            # Then the curvature would be L everywhere, and μ would not be the largest constant.
            raise InputError("points: they all lie on one paraboloid, which is a `Quadratic`")

    def _check_minimiser(self) -> None:
        """Check that the first point is a minimiser, and the only one unless f is a maximum of
        planes."""
        (x, gap, gradient), *others = self._data()
        if isinstance(self.domain, ConvexHull):
            rises = all(gradient @ (corner - x) > 0 for corner in set(self.domain.corners) - {x})
            is_minimiser = self.strong_convexity >= 0 and x in self.domain and rises
        elif self.is_unconstrained:
            is_lowest = is_infinite(self.smoothness) or all(
                2 * self.smoothness * height > squared_norm(slope) for _, height, slope in others
            )
            is_minimiser = not squared_norm(gradient) and is_lowest
        else:
            raise InputError(f"domain: {self.domain} is neither the whole space nor a ConvexHull")
        if gap or not is_minimiser:
            raise InputError(
                f"points: the first, {literal(x)}, must have the gap 0, and its gradient and the "
                "other data must show that it is the one minimiser"
            )

    @cached_property
    def _planes(self) -> list[HalfSpace]:
        """Each tangent plane, as the (a, b) in ⟨a, x⟩ − b."""
        return [(row_of(g), quick(g @ x - gap)) for x, gap, g in self._data()]

    @cached_property
    def _paraboloids(self) -> tuple[list[Row], list[Any]]:
        """The centres c and floors b: each paraboloid minus μ‖x‖²/2 is (L − μ)(‖x − c‖²/2 + b)."""
        convexity, curvature = self.strong_convexity, self.smoothness - self.strong_convexity
        centres, floors = [], []
        for x, gap, gradient in self._data():
            offset = (gradient - convexity * x) / curvature
            centres.append(row_of(x - offset))
            height = (gap - convexity * squared_norm(x) / 2) / curvature
            floors.append(quick(height - squared_norm(offset) / 2))
        return centres, floors

    def _value_and_gradient(self, x: Vector) -> tuple[Number, Vector]:
        row = row_of(x, like=self.points[0])
        if is_infinite(self.smoothness):
            heights = [dot(slope, row) - level for slope, level in self._planes]
            tied = [i for i, height in enumerate(heights) if height == max(heights)]
            # On a kink, a given point has its own gradient, and any other point the first.
            chosen = next((i for i in tied if self.points[i] == x), tied[0])
            return plain(heights[chosen]), self.gradients[chosen]
        convexity, curvature = self.strong_convexity, self.smoothness - self.strong_convexity
        centre, height = cheapest_mixture(row, *self._paraboloids)
        return (
            curvature * plain(height) + convexity * squared_norm(x) / 2,
            self.smoothness * x - curvature * Vector(map(plain, centre)),
        )

    def gap(self, x: Vector) -> Number:
        return self._value_and_gradient(x)[0]

    def subgradient(self, x: Vector) -> Vector:
        return self._value_and_gradient(x)[1]

    def nearest_minimiser(self, x: Vector) -> Vector:
        if not (is_infinite(self.smoothness) and self.is_unconstrained):
            return self.points[0]
        nearest: Any = nearest_point(row_of(x, like=self.points[0]), self._planes)
        return Vector(map(plain, nearest))


def _rational_or_infinite(typed: NumberLike, name: str, read: Any = rational) -> Any:
    return math.inf if extended(typed, name) == math.inf else read(typed, name)
