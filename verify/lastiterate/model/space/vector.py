"""Points in d dimensions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import total_ordering
from numbers import Real
from typing import Any, TypeAlias

from lastiterate.arithmetic import Estimate, Number, NumberLike, exact, rational
from lastiterate.errors import InputError
from lastiterate.model.value import Value, literal

Point: TypeAlias = Any
"""A `Number` in one dimension, and a `Vector` in more."""


@total_ordering
class Vector(Value):
    """A vector with exact coordinates. It can be added and scaled, `@` is the inner product, and
    `x == 0` asks whether it is the zero vector."""

    coordinates: tuple[Number, ...]

    def __init__(self, coordinates: Iterable[NumberLike]) -> None:
        self._store(coordinates=tuple(map(_coordinate, coordinates)))

    @classmethod
    def unchecked(cls, coordinates: Iterable[Number]) -> Vector:
        """A vector of the package's own numbers, which are not converted and may be intervals."""
        vector = object.__new__(cls)
        vector._store(coordinates=tuple(coordinates))
        return vector

    def _pairs(self, other: Vector) -> Iterator[tuple[Number, Number]]:
        if not isinstance(other, Vector) or len(other) != len(self):
            raise InputError(f"{self} and {literal(other)} differ in dimension")
        return zip(self, other, strict=True)

    def __iter__(self) -> Iterator[Number]:
        return iter(self.coordinates)

    def __len__(self) -> int:
        return len(self.coordinates)

    def __getitem__(self, index: int) -> Number:
        return self.coordinates[index]

    def __add__(self, other: Vector) -> Vector:
        return Vector(a + b for a, b in self._pairs(other))

    def __radd__(self, other: int) -> Vector:
        # `sum` starts from 0.
        return self if other == 0 else NotImplemented

    def __sub__(self, other: Vector) -> Vector:
        return Vector(a - b for a, b in self._pairs(other))

    def __mul__(self, factor: Number) -> Vector:
        return Vector(factor * c for c in self)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Number) -> Vector:
        return Vector(c / divisor for c in self)

    def __neg__(self) -> Vector:
        return self * -1

    def __matmul__(self, other: Vector) -> Number:
        return sum(a * b for a, b in self._pairs(other))

    def __rmatmul__(self, other: Vector) -> Number:
        return self @ other

    def dot(self, other: Vector) -> Number:
        """The inner product, as NumPy spells it."""
        return self @ other

    def __pow__(self, exponent: Number) -> Vector:
        """The power of each coordinate, as in NumPy."""
        return Vector(c**exponent for c in self)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Real):
            return other == 0 and all(c == 0 for c in self)
        return super().__eq__(other)

    # The zero vector does not hash like 0, so that no cache takes one for the other.
    __hash__ = Value.__hash__

    def __lt__(self, other: Vector) -> bool:
        """Dictionary order, so that a law can sort its atoms."""
        return self.coordinates < other.coordinates

    def __repr__(self) -> str:
        return f"Vector({literal(self.coordinates)})"


def _coordinate(typed: Any) -> Number:
    """Read one coordinate. An interval is let through, as a method that takes roots may give
    one."""
    return typed if type(typed) is Estimate and typed.exact is None else exact(typed, "coordinate")


def point(value: object, name: str) -> Point:
    """An exact number, or a vector from a list of them."""
    if isinstance(value, list | tuple) or (type(value) is Vector and Estimate in map(type, value)):
        return Vector(exact(coordinate, name) for coordinate in value)
    return value if isinstance(value, Vector) else exact(value, name)


def rational_point(value: object, name: str) -> Point:
    """Like `point`, but with no square roots."""
    if not isinstance(value, list | tuple | Vector):
        return rational(value, name)
    if not value:
        raise InputError(f"{name}: [] has no coordinates")
    return Vector(rational(coordinate, name) for coordinate in value)


def dimension_of(x: Point) -> int:
    """The length of a vector, or 0 for a plain number."""
    return len(x) if isinstance(x, Vector) else 0


def coordinates_of(x: Point) -> tuple[Number, ...]:
    return x.coordinates if isinstance(x, Vector) else (x,)


def shaped_like(x: Point, coordinates: Iterable[Number]) -> Point:
    """The coordinates as a vector if x is a vector, and otherwise as a plain number."""
    return Vector(coordinates) if isinstance(x, Vector) else next(iter(coordinates))


def inner(x: Point, y: Point) -> Number:
    """⟨x, y⟩, in any dimension. Of two numbers it is their product.

    >>> inner(Vector([1, 2]), Vector([3, 4])), inner(2, 3)
    (Fraction(11, 1), 6)
    """
    product: Number = x @ y if _has_coordinates(x) or _has_coordinates(y) else x * y
    return product


def squared_norm(x: Point) -> Number:
    """‖x‖², in any dimension."""
    square: Number = x @ x if _has_coordinates(x) else x * x
    return square


def _has_coordinates(x: Point) -> bool:
    """Whether x is a vector, or the NumPy array that a method is handed in place of one."""
    return isinstance(x, Vector) or (type(x).__name__ == "ndarray" and x.ndim > 0)
