"""The convex hull of finitely many points, with an exact projection."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations
from operator import sub
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic import Number, NumberLike, Rational, sqrt
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.errors import InputError
from lastiterate.model.space.polyhedron import Row, dot, least_squares
from lastiterate.model.space.vector import Vector, rational_point, squared_norm
from lastiterate.model.value import Value, literal


class ConvexHull(Value):
    """The smallest convex set that contains the `corners`.

    >>> ConvexHull([[0, 0], [2, 0], [0, 2]]).project(Vector([3, 3]))
    Vector([1, 1])
    """

    corners: tuple[Vector, ...]

    is_bounded = True

    def __init__(self, corners: Iterable[Vector | Sequence[NumberLike]]) -> None:
        self._store(corners=rational_vectors(corners, "corners"))

    @cached_property
    def diameter(self) -> Number:
        squares = (squared_norm(a - b) for a, b in combinations(self.corners, 2))
        return sqrt(max(squares, default=Rational(0)))

    def __contains__(self, x: Vector) -> bool:
        return self.project(x) == x

    def project(self, x: Vector) -> Vector:
        corners = [row_of(corner) for corner in self.corners]
        nearest, _ = cheapest_mixture(row_of(x, self.corners[0]), corners, [0] * len(corners))
        return Vector(map(plain, nearest))


def rational_vectors(typed: Iterable[Any], name: str) -> tuple[Vector, ...]:
    rows = tuple(rational_point(row, name) for row in typed)
    if not all(isinstance(row, Vector) for row in rows) or len(set(map(len, rows))) != 1:
        raise InputError(f"{name}: {literal(rows)} must be one or more vectors of one length")
    return rows


def row_of(x: Vector, like: Vector | None = None) -> Row:
    """The coordinates of x as gmpy2 rationals. x must have the dimension of `like`."""
    if not isinstance(x, Vector) or (like is not None and len(x) != len(like)):
        raise InputError(f"{literal(x)} and {like} differ in dimension")
    return list(map(quick, x))


def cheapest_mixture(x: Row, points: Sequence[Row], costs: Row) -> tuple[Row, Any]:
    """Minimise ‖x − p‖²/2 + Σ αᵢ·costs[i] over the convex combinations p = Σ αᵢ·points[i].

    Returns p and the minimum. This is Goldfarb and Idnani's active-set method. The points in use
    stay affinely independent and have equal partial derivatives. Each round lowers the value, so it
    ends.
    """

    def mixture(weights: dict[int, Any]) -> Row:
        return [dot(list(weights.values()), [points[i][c] for i in weights]) for c in range(len(x))]

    def value(weights: dict[int, Any]) -> Any:
        away = _difference(x, mixture(weights))
        return dot(away, away) / 2 + sum(weight * costs[i] for i, weight in weights.items())

    def margins(weights: dict[int, Any]) -> list[Any]:
        away = _difference(x, mixture(weights))
        return [cost - dot(point, away) for point, cost in zip(points, costs, strict=True)]

    weights = min(({i: mpq(1)} for i in range(len(points))), key=value)
    while min(slopes := margins(weights)) < slopes[next(iter(weights))]:
        new = slopes.index(min(slopes))
        while others := [i for i in weights if i != new]:
            direction = _toward(new, others, points)
            gain, move = slopes[others[0]] - slopes[new], mixture(direction)
            limit = min(-weights[i] / direction[i] for i in others if direction[i] < 0)
            curvature = dot(move, move)
            step = limit if limit * curvature < gain else gain / curvature
            moved = ((i, weights.get(i, 0) + step * share) for i, share in direction.items())
            weights = {i: weight for i, weight in moved if weight}
            if step * curvature == gain:
                break
            slopes = margins(weights)
    return mixture(weights), value(weights)


def _toward(new: int, others: Sequence[int], points: Sequence[Row]) -> dict[int, Any]:
    """The change of weights that moves toward the `new` point, at right angles to the `others`'
    hull."""
    first, *rest = others
    edges = [_difference(points[i], points[first]) for i in rest]
    shares = least_squares(edges, _difference(points[new], points[first]))
    taken = {i: -share for i, share in zip(rest, shares, strict=True)}
    return {first: sum(shares) - mpq(1), **taken, new: mpq(1)}


def _difference(a: Row, b: Row) -> list[Any]:
    return list(map(sub, a, b))
