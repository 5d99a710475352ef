"""Queries that record how an oracle uses them: which fields it reads, and what it computes from
them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from operator import methodcaller
from typing import Any, NamedTuple, Self

from lastiterate.arithmetic import Whole
from lastiterate.arithmetic.quick import quick
from lastiterate.model.memory import Memory, numbers_of, with_numbers
from lastiterate.model.noise.oracle import MEMORY
from lastiterate.model.noise.query import Query
from lastiterate.model.space.vector import Vector
from lastiterate.symbolic import Guard, Trace, variable

IS_NONE, SHAPE = "is None", "shape"


class Part(NamedTuple):
    """The name of a variable in an oracle's trace. With no `piece` it is a scalar field of the
    query. A whole `piece` picks one coordinate of a vector, or one number of the state. The piece
    `IS_NONE` stands for whether the field is None, and `SHAPE` for the shape of the state."""

    field: str
    piece: int | str | None = None

    def __str__(self) -> str:
        if isinstance(self.piece, int):
            return f"{self.field}[{self.piece}]"
        return f"{self.field} {self.piece or ''}".strip()


def reader_of(query: Query) -> Callable[[Part], Any]:
    """A function that gives the value of each `Part` at this query."""
    values = _Values()
    values.query = query
    return values.__getitem__


class _Values(dict[Part, Any]):
    """The values of the parts, each converted on first use and then cached."""

    __slots__ = ("query",)
    query: Query

    def __missing__(self, part: Part) -> Any:
        field, piece = part
        value = getattr(self.query, field)
        if piece is IS_NONE:
            value = value is None
        elif piece is SHAPE:
            value = shape_of(value)
        elif piece is None:
            value = quick(value)
        elif value is not None:
            value = quick((numbers_of(value) if field == "state" else value)[piece])  # type: ignore[index]
        self[part] = value
        return value


def shape_of(state: Memory) -> Memory:
    """A state with each number replaced by whether it is whole."""
    return with_numbers(state, lambda number: isinstance(number, Whole))


class WatchedQuery(Query):
    """A query of plain numbers that notes, in `fields_read`, which of its fields are read."""

    query: Any
    fields_read: set[str]

    @classmethod
    def showing(cls, query: Query, fields: Iterable[Any] | None = None) -> Self:
        if fields is None:
            fields = [Whole(value) if type(value) is int else value for value in query]
        made = tuple.__new__(cls, fields)
        made.query, made.fields_read = query, set()
        return made

    def _read(self, position: int) -> Any:
        self.fields_read.add(_NAMES[position])
        return tuple.__getitem__(self, position)

    @property
    def state(self) -> Memory:
        self.fields_read.add("state")
        return self.query.state

    def __iter__(self) -> Iterator[Any]:
        return map(self._read, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(Query(*self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Query, tuple(self)


_NAMES = Query._fields
for _position, _name in enumerate(_NAMES):
    setattr(WatchedQuery, _name, property(methodcaller("_read", _position)))
# `_replace` builds its result with this.
WatchedQuery._make = Query._make  # type: ignore[assignment,method-assign]


class TracedQuery(WatchedQuery):
    """A query whose numbers are stand-ins.

    Three things in it are not stand-ins, so reading them adds a guard directly: whether a `last_`
    field is None, the shape of the state, and the value of any of the `plain_fields`, which are not
    traced.
    """

    trace: Trace
    plain_fields: frozenset[str]

    @classmethod
    def of(cls, query: Query, trace: Trace, plain_fields: frozenset[str]) -> TracedQuery:
        plain_fields |= {"objective"}
        fields = (
            (Whole(value) if type(value) is int else value)
            if name in plain_fields
            else _stand_in(trace, name, value)
            for name, value in zip(_NAMES, query, strict=True)
        )
        made = cls.showing(query, fields)
        made.trace, made.plain_fields = trace, plain_fields
        return made

    def _read(self, position: int) -> Any:
        if (name := _NAMES[position]) in self.plain_fields or name in MEMORY:
            self._guard(Part(name, None if name in self.plain_fields else IS_NONE))
        return super()._read(position)

    @property
    def state(self) -> Memory:
        self._guard(Part("state", SHAPE))
        parts = (Part("state", i) for i in count())
        return with_numbers(
            super().state, lambda n: self.trace.stand_in(next(parts), n, isinstance(n, Whole))
        )

    def _guard(self, part: Part) -> None:
        if not self.trace.is_over:
            self.trace.guards.append(Guard(variable(part), reader_of(self.query)(part)))


def _stand_in(trace: Trace, name: str, value: Any) -> Any:
    if isinstance(value, Vector):
        return Vector(trace.stand_in(Part(name, i), c) for i, c in enumerate(value))
    return None if value is None else trace.stand_in(Part(name), value, name in ("k", "horizon"))
