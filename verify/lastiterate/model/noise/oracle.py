"""Oracles: pure functions from what is known at step k to the law of the noise W_k."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from lastiterate.arithmetic import Number, Rational
from lastiterate.errors import InputError, UserCodeError
from lastiterate.model.noise.law import Law
from lastiterate.model.space.vector import Point
from lastiterate.model.value import literal


class Query(NamedTuple):
    """What an oracle may read. `k` counts from 1, and the last two fields are None at k = 1."""

    k: int
    x: Point
    subgradient: Point
    stepsize: Number
    horizon: int
    last_noise: Point | None = None
    last_subgradient: Point | None = None

    def __str__(self) -> str:
        return ", ".join(f"{name}={literal(value)}" for name, value in self._asdict().items())


Oracle: TypeAlias = Callable[[Query], Law]
MEMORY = frozenset({"last_noise", "last_subgradient"})
STATE = MEMORY | {"x", "subgradient"}
_MAX_ANSWERS = 2**16
"""Past this many, a memo starts afresh: one that reads k and x never meets a query twice."""


class Memo:
    """An oracle that is asked once for each distinct thing that it reads.

    A pure function that read only some fields gives the same law wherever those agree. Reading a
    field is no evidence of depending on it.
    """

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.reads: frozenset[str] = frozenset()
        """Every field that some call has read so far."""
        self._answers: dict[tuple[str, ...], dict[tuple[Any, ...], Law]] = {}
        self._laws: dict[Law, Law] = {}

    def __call__(self, query: Query) -> Law:
        return self.ask(query)[0]

    def ask(self, query: Query) -> tuple[Law, tuple[str, ...]]:
        """The law, and the fields that were read to give it."""
        for fields, answers in self._answers.items():
            if (known := answers.get(_key(query, fields))) is not None:
                return known, fields
        return self._consult(_Watched(query))

    def at_any_state(self, query: Query) -> Law | None:
        """The law at step k, if it is given without a look at the state. The state in `query`
        need not be reachable, so what the oracle does after such a look is ignored."""
        try:
            return self._consult(_Watched(query, hidden=STATE))[0]
        except _PeekError:
            return None

    def _consult(self, watched: Any) -> tuple[Law, tuple[str, ...]]:
        query = watched._query
        try:
            law = self.oracle(watched)
        except UserCodeError:
            raise
        except (Exception, SystemExit) as error:
            raise UserCodeError.wrapping(error, self.oracle, str(query)) from error
        finally:
            # The oracle may have caught the first one.
            watched.check()
        if not isinstance(law, Law):
            raise InputError(f"the oracle returned {law!r}, not a Law, on {query}")
        # Equal laws become one object, which saves memory and lets an engine know it again.
        law, fields = self._laws.setdefault(law, law), tuple(watched.fields_read)
        if fields not in self._answers or len(self._answers[fields]) > _MAX_ANSWERS:
            self.reads = self.reads.union(fields)
            self._answers[fields] = {}
        self._answers[fields][_key(query, fields)] = law
        return law, fields

    def record(self, laws: Iterable[Law], fields: Iterable[str]) -> None:
        """For an engine that takes its laws from the oracle's own table, and so never asks."""
        self._laws.update((law, law) for law in laws)
        self.reads = self.reads.union(fields)

    def laws(self) -> list[Law]:
        """Every law given so far."""
        return list(self._laws)


def _key(query: Query, fields: tuple[str, ...]) -> tuple[Any, ...]:
    # Hashing a Fraction takes a modular inverse.
    key: tuple[Any, ...] = ()
    for name in fields:
        value = getattr(query, name)
        key += (value.as_integer_ratio() if type(value) is Rational else value,)
    return key


class _PeekError(Exception):
    """The oracle read a hidden field."""


@Sequence.register
class _Watched:
    """A query that notes which of its fields are read. Any other use counts as reading all."""

    __slots__ = ("_hidden", "_query", "fields_read")

    def __init__(self, query: Query, hidden: frozenset[str] = frozenset()) -> None:
        self._query, self._hidden = query, hidden
        self.fields_read: dict[str, None] = {}

    def check(self) -> None:
        if self._hidden and not self._hidden.isdisjoint(self.fields_read):
            raise _PeekError

    def __getattr__(self, name: str) -> Any:
        return getattr(self._whole(), name)

    def _whole(self) -> Query:
        self.fields_read.update(dict.fromkeys(Query._fields))
        self.check()
        return self._query

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `isinstance`, and the patterns of `match`."""
        return Query

    def __len__(self) -> int:
        return len(self._query)

    def __getitem__(self, index: int) -> Any:
        return self._whole()[index]

    def __hash__(self) -> int:
        return hash(self._whole())

    def __eq__(self, other: object) -> bool:
        return self._whole() == other

    def __repr__(self) -> str:
        return repr(self._whole())


def _watched_field(name: str) -> property:
    def read(watched: _Watched) -> Any:
        watched.fields_read[name] = None
        if name in watched._hidden:
            raise _PeekError
        return getattr(watched._query, name)

    return property(read)


for _name in Query._fields:
    setattr(_Watched, _name, _watched_field(_name))
