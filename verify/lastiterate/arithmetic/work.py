"""A count of the work that a case costs, so that a search can be bounded without a clock.

Exact arithmetic and the engines each report what they are about to do, in estimated nanoseconds.
The estimate depends on the numbers alone, so it is the same on every machine.
"""

from __future__ import annotations

from contextvars import ContextVar

from lastiterate.arithmetic.watch import recorded


class OutOfWork(BaseException):
    """The case has cost more than its limit. This is not an `Exception`, so that no handler takes
    it as a reason to try another engine."""


class Meter:
    """A context manager that adds up the work that is spent inside it, and raises `OutOfWork` at
    the `limit`."""

    __slots__ = ("_token", "limit", "spent")

    def __init__(self, limit: float) -> None:
        self.limit, self.spent = limit, 0.0

    def __enter__(self) -> Meter:
        self._token = _METER.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _METER.reset(self._token)


_METER: ContextVar[Meter | None] = ContextVar("meter", default=None)


def spend_on_product(bits: int, other_bits: int) -> None:
    """Charge for one operation on two rationals of these sizes."""
    spend(2000 + bits + other_bits + (bits * other_bits >> 9))


def spend_on_power(ratio: tuple[int, int], exponent: int) -> None:
    """Charge for raising the rational with this numerator and denominator to a power."""
    bits = (max(abs(ratio[0]), ratio[1]).bit_length() - 1) * abs(exponent)
    spend(3000 + min(bits, 2**64) ** 1.6 / 50)


def spend(nanoseconds: float) -> None:
    """Charge the present `Meter`, if there is one. Call this before the work is done."""
    if (meter := _METER.get()) is not None:
        if nanoseconds > meter.limit - meter.spent:
            raise recorded(OutOfWork())
        meter.spent += nanoseconds
