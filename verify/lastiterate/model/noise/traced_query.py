"""A query whose numbers are stand-ins, and the variables that they stand for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from lastiterate.arithmetic import Whole
from lastiterate.arithmetic.quick import quick
from lastiterate.model.noise.oracle import MEMORY, Query
from lastiterate.model.space.vector import Vector
from lastiterate.symbolic import Guard, Trace, variable

IS_NONE = "is None"


class Part(NamedTuple):
    """A variable: a field of the query, one coordinate of it, or whether it `IS_NONE`."""

    field: str
    piece: int | str | None = None

    def __str__(self) -> str:
        if isinstance(self.piece, int):
            return f"{self.field}[{self.piece}]"
        return f"{self.field} {self.piece or ''}".strip()


def reader_of(query: Query) -> Callable[[Part], Any]:
    """The value of each variable at this query."""

    def value_of(part: Part) -> Any:
        value = getattr(query, part.field)
        if part.piece is IS_NONE:
            return value is None
        if value is None or (part.piece is None and type(value) is Vector):
            return value
        return quick(value if part.piece is None else value[part.piece])

    return value_of


class TracedQuery(Query):
    """Stand-ins show by themselves how they are used. Two things do not, so a look at them is noted
    here: a memory that may be None, and a field that is handed over plain, as it cannot be traced.
    """

    query: Query
    trace: Trace
    plain_fields: frozenset[str]
    fields_read: set[str]

    @classmethod
    def of(cls, query: Query, trace: Trace, plain_fields: frozenset[str]) -> TracedQuery:
        plain_fields |= {"objective"}
        fields = (
            (Whole(value) if type(value) is int else value)
            if name in plain_fields
            else _stand_in(trace, name, value)
            for name, value in zip(Query._fields, query, strict=True)
        )
        made = tuple.__new__(cls, fields)
        made.query, made.trace, made.plain_fields = query, trace, plain_fields
        made.fields_read = set()
        return made

    def _read(self, position: int) -> Any:
        name, value = Query._fields[position], tuple.__getitem__(self, position)
        self.fields_read.add(name)
        if name in self.plain_fields or name in MEMORY:
            part = Part(name, None if name in self.plain_fields else IS_NONE)
            if not self.trace.is_over:
                self.trace.guards.append(Guard(variable(part), reader_of(self.query)(part)))
        return value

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


for _position, _name in enumerate(Query._fields):
    setattr(TracedQuery, _name, property(partial(TracedQuery._read, position=_position)))
# `_replace` builds its result with this.
TracedQuery._make = Query._make  # type: ignore[assignment,method-assign]


def _stand_in(trace: Trace, name: str, value: Any) -> Any:
    if isinstance(value, Vector):
        return Vector(trace.stand_in(Part(name, i), c) for i, c in enumerate(value))
    return None if value is None else trace.stand_in(Part(name), value, name in ("k", "horizon"))
