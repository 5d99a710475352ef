"""The slow path, for an oracle that cannot be traced. It is called on plain numbers, and each
answer is cached under the values of the fields that the call read."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

from lastiterate.arithmetic import Rational
from lastiterate.model.noise.query import Query
from lastiterate.model.noise.tracing.branch import OracleBranch
from lastiterate.model.noise.tracing.traced_query import Part, reader_of
from lastiterate.symbolic import Guard, Stretch, variable

_MOST_ANSWERS = 2**18
"""After this many answers they are all forgotten, to bound memory. One that depends on both k and x
is seldom needed again."""


class PinnedBranch(OracleBranch):
    """The branch of one plain call. It holds only where the fields that the call read have the same
    values."""

    def __init__(self, law: Any, query: Query, reads: frozenset[str]) -> None:
        self.law, self._query, self.reads = law, query, reads

    @cached_property
    def guards(self) -> tuple[Guard, ...]:  # type: ignore[override]
        parts, value_of = map(Part, sorted(self.reads)), reader_of(self._query)
        return tuple(Guard(variable(part), value_of(part)) for part in parts)

    def stretch(self, query: Query, name: str) -> Stretch:
        return Stretch.point(getattr(query, name)) if name in self.reads else Stretch()

    def steps_around(self, query: Query, period: int) -> Stretch:
        return self.stretch(query, "k")

    def period(self, query: Query, longest: int) -> int:
        return 1


class Answers:
    """The cache. A pure function that read only some fields gives the same law at every query that
    agrees on those fields."""

    def __init__(self) -> None:
        self._tables: dict[frozenset[str], _Table] = {}

    def find(self, query: Query) -> OracleBranch | None:
        for table in self._tables.values():
            if (law := table.answers.get(_key(query, table.fields))) is not None:
                return PinnedBranch(law, query, table.fields)
        return None

    def keep(self, law: Any, query: Query, fields: frozenset[str]) -> OracleBranch:
        if (table := self._tables.get(fields)) is None or len(table.answers) > _MOST_ANSWERS:
            table = self._tables[fields] = _Table(fields, {})
        table.answers[_key(query, table.fields)] = law
        return PinnedBranch(law, query, table.fields)


class _Table(NamedTuple):
    """The answers of all calls that read the same set of fields."""

    fields: frozenset[str]
    """The values in a key follow the iteration order of this set."""
    answers: dict[tuple[Any, ...], Any]


def _key(query: Query, fields: frozenset[str]) -> tuple[Any, ...]:
    key: tuple[Any, ...] = ()
    for name in fields:
        value = getattr(query, name)
        # This is `key_of`, written out because the loop is hot.
        key += (value.as_integer_ratio() if type(value) is Rational else value,)
    return key
