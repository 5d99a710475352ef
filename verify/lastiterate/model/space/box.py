"""Boxes in d dimensions: products of closed intervals."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from lastiterate.arithmetic import Number, NumberLike, sqrt
from lastiterate.arithmetic.number import is_infinite
from lastiterate.errors import InputError
from lastiterate.model.space.interval import REALS, Interval, as_interval
from lastiterate.model.space.vector import Point, Vector
from lastiterate.model.value import Value, literal


class Box(Value):
    """One interval for each coordinate. Ends may be infinite, so ℝᵈ is a box too.

    >>> Box([[-1, 1], [0, "inf"]]).project(Vector([3, -3]))
    Vector([1, 0])
    """

    sides: tuple[Interval, ...]

    def __init__(self, sides: Iterable[Interval | Sequence[NumberLike]]) -> None:
        self._store(sides=tuple(map(as_interval, sides)))
        if not self.sides:
            raise InputError("domain: a box needs at least one side")

    @property
    def is_bounded(self) -> bool:
        return all(side.is_bounded for side in self.sides)

    @property
    def diameter(self) -> Number:
        return sqrt(sum(side.diameter**2 for side in self.sides)) if self.is_bounded else math.inf

    def __contains__(self, x: Vector) -> bool:
        return all(c in side for c, side in zip(x, self.sides, strict=True))

    def project(self, x: Vector) -> Vector:
        if len(x) != len(self.sides):
            raise InputError(f"x: {literal(x)} and the domain {self} differ in dimension")
        return Vector(side.project(c) for c, side in zip(x, self.sides, strict=True))

    def __repr__(self) -> str:
        return f"Box({literal([(side.lower, side.upper) for side in self.sides])})"

    def __str__(self) -> str:
        return " × ".join(map(str, self.sides))


def domain_for(x: Point, typed: Any) -> Interval | Box:
    """The domain that was `typed`, for points like x. None means the whole space.

    A single interval is used for every coordinate.
    """
    if typed is None:
        typed = REALS
    if not isinstance(x, Vector):
        return as_interval(typed)
    if isinstance(typed, list | tuple) and all(
        isinstance(side, Interval | list | tuple) for side in typed
    ):
        typed = Box(typed)
    box = typed if isinstance(typed, Box) else Box([typed] * len(x))
    if len(box.sides) != len(x):
        raise InputError(f"domain: {box} does not have {len(x)} dimensions")
    return box


def check_dimension(x: Point, domain: object, name: str) -> None:
    """Check that a number goes with an interval, or a vector with a box of as many sides."""
    if not isinstance(domain, Interval | Box):
        return
    length = len(x) if isinstance(x, Vector) else None
    if length != (len(domain.sides) if isinstance(domain, Box) else None):
        raise InputError(f"{name}: {literal(x)} and the domain {domain} differ in dimension")


def sides_of(domain: Interval | Box) -> tuple[Interval, ...]:
    return domain.sides if isinstance(domain, Box) else (domain,)


def span(domain: Interval | Box, direction: Sequence[Number], origin: Sequence[Number]) -> Interval:
    """The range of ⟨direction, x − origin⟩ as x varies over the domain."""
    lows: list[Number] = []
    highs: list[Number] = []
    for side, weight, c in zip(sides_of(domain), direction, origin, strict=True):
        if weight:
            # Arithmetic with ±inf would turn the other number into a float, which may overflow.
            low, high = sorted(
                (end if weight > 0 else -end) if is_infinite(end) else weight * (end - c)
                for end in (side.lower, side.upper)
            )
            lows.append(low)
            highs.append(high)
    lower = -math.inf if -math.inf in lows else sum(lows)
    return Interval.unchecked(lower, math.inf if math.inf in highs else sum(highs))
