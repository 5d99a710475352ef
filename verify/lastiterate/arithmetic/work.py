"""A count of the work that a case costs, so that a search can be bounded without a clock.

Exact arithmetic and the engines each report what they are about to do, in estimated nanoseconds.
The estimate depends on the numbers alone, so it is the same on every machine.
"""

from __future__ import annotations

from contextvars import ContextVar

from lastiterate.arithmetic.watch import recorded


class OutOfWork(BaseException):
    """The case costs more than it may. This is no `Exception`, so that nothing takes it for a
    reason to try another engine."""


class Meter:
    """A context manager that adds up what is spent inside it, and stops that at the `limit`."""

    __slots__ = ("_token", "limit", "spent")

    def __init__(self, limit: float) -> None:
        self.limit, self.spent = limit, 0.0

    def __enter__(self) -> Meter:
        self._token = _METER.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _METER.reset(self._token)


_METER: ContextVar[Meter | None] = ContextVar("meter", default=None)


def spend(nanoseconds: float) -> None:
    """Call this before the work is done. Outside a `Meter` it does nothing."""
    if (meter := _METER.get()) is not None:
        if nanoseconds > meter.limit - meter.spent:
            raise recorded(OutOfWork())
        meter.spent += nanoseconds
