"""The state that a method or an oracle carries from one step to the next: a number, a vector, or a
tuple of them.

The engines store it in a form that can be hashed. The user's function is handed it in a form that
NumPy can work on.
"""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, TypeAlias

from lastiterate.arithmetic import Estimate, Whole, exact
from lastiterate.arithmetic.quick import plain
from lastiterate.errors import InputError
from lastiterate.model.space.vector import Vector
from lastiterate.symbolic import StandIn

Memory: TypeAlias = Any


def kept(value: Any, name: str) -> Memory:
    """The stored form of a state that a user typed or returned. An array becomes a vector, and a
    list becomes a tuple."""
    if value is None or isinstance(value, StandIn):
        return value
    if isinstance(value, tuple | list):
        return tuple(kept(part, name) for part in value)
    if isinstance(value, Vector) or getattr(value, "shape", ()) != ():
        return Vector.unchecked(kept(coordinate, name) for coordinate in value)
    if isinstance(value, Estimate) and value.exact is None:
        return value
    if isinstance(value, Mapping):
        raise InputError(f"{name}: a state is a number, a vector or a tuple of them, not a mapping")
    if isinstance(value, Whole):
        return value
    # A whole number stays one, so that it can serve as an index.
    is_whole = isinstance(value, Integral) or getattr(value, "dtype", None) == bool  # noqa: E721
    return Whole(int(value)) if is_whole else exact(value, name)


def numbers_of(value: Memory) -> list[Any]:
    """Every number in a state, in order."""
    if isinstance(value, tuple | Vector):
        return [number for part in value for number in numbers_of(part)]
    return [] if value is None else [value]


def with_numbers(value: Memory, change: Callable[[Any], Any]) -> Memory:
    """A state of the same shape, with `change` applied to each number in order."""
    if isinstance(value, tuple):
        return tuple(with_numbers(part, change) for part in value)
    if isinstance(value, Vector):
        return Vector.unchecked(map(change, value))
    return None if value is None else change(value)


def handed_over(value: Memory) -> Any:
    """The form of a state that a user's function is given. A vector becomes a fresh NumPy array of
    exact numbers."""
    if isinstance(value, tuple):
        return tuple(map(handed_over, value))
    if isinstance(value, Vector):
        import numpy as np

        return np.array(value.coordinates, dtype=object)
    return plain(value)
