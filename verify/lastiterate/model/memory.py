"""What a method or an oracle carries from one step to the next: a number, a vector, or a tuple of
them. It is kept in a form that can be hashed, and handed to the user's function in one that NumPy
can work on."""

from typing import Any, TypeAlias

from lastiterate.arithmetic import Estimate, exact
from lastiterate.arithmetic.quick import plain
from lastiterate.model.space.vector import Vector

Memory: TypeAlias = Any


def kept(value: Any, name: str) -> Memory:
    """From what a user typed or returned. An array is a vector, and a list is a tuple."""
    if value is None:
        return None
    if isinstance(value, tuple | list):
        return tuple(kept(part, name) for part in value)
    if isinstance(value, Vector) or getattr(value, "shape", ()) != ():
        return Vector.unchecked(kept(coordinate, name) for coordinate in value)
    if isinstance(value, Estimate) and value.exact is None:
        return value
    return exact(int(value) if isinstance(value, bool) else value, name)


def handed_over(value: Memory) -> Any:
    """For a user's function. A vector becomes a fresh NumPy array of exact numbers."""
    if isinstance(value, tuple):
        return tuple(map(handed_over, value))
    if isinstance(value, Vector):
        import numpy as np

        return np.array(value.coordinates, dtype=object)
    return plain(value)
