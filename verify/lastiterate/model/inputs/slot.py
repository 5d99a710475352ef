"""Slots: the places in a strategy where the search may substitute a number of its own.

Under plain Hypothesis a strategy draws simple numbers from small lattices. The search starts from
those, and may then put in any number that the slot allows. It always builds a case through the
strategy, so the case is as valid as one that was drawn.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextvars import ContextVar
from enum import StrEnum
from typing import Any, NamedTuple


class Kind(StrEnum):
    """The kind of number that a slot holds."""

    REAL = "real"
    POSITIVE = "positive"
    """A real that is never 0."""
    SIZE = "size"
    """A horizon, a dimension or a count. Its `high` end is how far the search goes at effort 1, and
    is not a limit."""
    INTEGER = "integer"
    """One of Hypothesis's own choices: a whole number, a coin, or a place in a list of options."""
    MORE = "more"
    """Hypothesis's coin for whether a list goes on."""


class Slot(NamedTuple):
    """One number of a case, with its range and its simplest value. The search moves numbers
    together if they are in one input and have the same `role`."""

    role: str
    kind: Kind = Kind.REAL
    low: Any = -math.inf
    high: Any = math.inf
    simplest: Any = 0

    @classmethod
    def positive(cls, role: str, high: Any = math.inf) -> Slot:
        return cls(role, Kind.POSITIVE, 0, high, 1)

    @classmethod
    def size(cls, role: str, least: int, reach: int) -> Slot:
        return cls(role, Kind.SIZE, least, reach, least)

    def filled(self, usual: Callable[[], Any]) -> Any:
        """The search's number, if it has one for this slot, or else what `usual` draws."""
        fill = FILLER.get()
        return usual() if fill is None else fill(self, usual)


FILLER: ContextVar[Callable[[Slot, Callable[[], Any]], Any] | None] = ContextVar(
    "filler", default=None
)
"""The function that fills slots while the search builds a case. Under plain Hypothesis it is
None."""
