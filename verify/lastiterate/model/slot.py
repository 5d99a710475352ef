"""How a strategy lets the search put another number in the place of one that it draws.

Plain Hypothesis gets simple numbers on small lattices. The search starts from those, and may then
use any number that the slot allows. It always draws through the strategy, so a case is valid for
the same reasons as any other.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextvars import ContextVar
from enum import StrEnum
from typing import Any, NamedTuple


class Kind(StrEnum):
    REAL = "real"
    POSITIVE = "positive"
    """A real that is never 0."""
    SIZE = "size"
    """A horizon, a dimension or a count. Its `high` end is the reach at effort 1, and no limit."""
    INTEGER = "integer"
    """One of Hypothesis's own choices: a whole number, a coin, or a place in a list of options."""
    MORE = "more"
    """Hypothesis's coin for whether a list goes on."""


class Slot(NamedTuple):
    """Numbers with the same `role`, in one input, are moved together."""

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
