"""Converting a query or a state to the form that a sampler sees, and its answer back."""

from collections.abc import Callable, Iterator
from typing import Any

from lastiterate.arithmetic import Rational, Whole
from lastiterate.arithmetic.floats import ratio_if_typed
from lastiterate.model.noise.query import Query
from lastiterate.model.objectives.objective import Objective
from lastiterate.model.space.vector import Vector
from lastiterate.symbolic import StandIn

Convert = Callable[[Any], Any]


def shown(value: Any, convert: Convert) -> Any:
    """A query or a state with each number converted, and each vector as a fresh NumPy array."""
    if isinstance(value, Query):
        return _ShownQuery(value, convert)
    if isinstance(value, Objective):
        return _ShownObjective(value, convert)
    if isinstance(value, tuple):
        return tuple(shown(part, convert) for part in value)
    if isinstance(value, Vector):
        import numpy as np

        return np.array([convert(coordinate) for coordinate in value])
    return None if value is None else convert(value)


def read(value: Any, convert: Convert) -> Any:
    """The reverse of `shown`: an array becomes a vector, and a list becomes a tuple."""
    if isinstance(value, Objective | _ShownObjective):
        return value if isinstance(value, Objective) else value.objective
    if isinstance(value, tuple | list):
        return tuple(read(part, convert) for part in value)
    if isinstance(value, Vector) or (getattr(type(value), "__array__", None) and value.ndim):
        return Vector.unchecked(map(convert, value))
    return None if value is None else convert(value)


def unshown(query: Any) -> Query:
    """The query in exact numbers again, for one of our own oracles that is run as a sampler."""
    return query._query if isinstance(query, _ShownQuery) else Query._make(read(query, from_float))


def numbers_in(value: Any) -> Iterator[Any]:
    """Every number in a value that `read` returned."""
    if isinstance(value, tuple | Vector):
        for part in value:
            yield from numbers_in(part)
    elif value is not None:
        yield value


def as_float(number: Any) -> float:
    """The number as a float. Unlike `float`, this does not pin the stand-in of a trace."""
    return float(number.value if isinstance(number, StandIn) else number)


def as_plain(number: Any) -> int | float:
    """The number as one of Python's own: an int if it is whole-numbered by type, and else a
    float."""
    return int(as_float(number)) if isinstance(number, int | Whole) else as_float(number)


def from_float(number: Any) -> Any:
    """A float as an exact number, for a sampled path, where any number within a rounding will
    do."""
    if not isinstance(number, float):
        return number
    return Rational(*ratio_if_typed(number) or number.as_integer_ratio())


class _ShownQuery:
    """A query that converts a field only when it is read, so that a trace sees which are read."""

    def __init__(self, query: Query, convert: Convert) -> None:
        self._query, self._convert = query, convert

    def __getattr__(self, name: str) -> Any:
        if name not in Query._fields:
            return getattr(Query._make(self), name)
        setattr(self, name, field := shown(getattr(self._query, name), self._convert))
        return field

    def __iter__(self) -> Iterator[Any]:
        return (getattr(self, name) for name in Query._fields)


class _ShownObjective:
    """An objective whose methods take and return points in the form that the sampler sees."""

    def __init__(self, objective: Objective, convert: Convert) -> None:
        self.objective, self._convert = objective, convert

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if not callable(found := getattr(self.objective, name)):
            return found
        return lambda x: shown(found(read(x, from_float)), self._convert)
