"""A Hypothesis backend that takes every choice from a tape.

This is the only file that imports `hypothesis.internal`. Hypothesis documents its interface for
backends but does not promise to keep it, and nothing public lets a caller answer a strategy's
requests. So pyproject.toml caps its version, and `test_steering.py` pins what we use.
"""

import math
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import Any

from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider
from hypothesis.strategies import integers

from lastiterate.arithmetic import Rational
from lastiterate.arithmetic.floats import DIGITS, ratio_if_typed
from lastiterate.checking.drawing.tape import TAPE, Tape
from lastiterate.model.inputs.slot import FILLER, Slot

BACKEND = "lastiterate"
NEXT_TAPE: ContextVar[Callable[[], Tape]] = ContextVar("next_tape")
"""The function that gives the tape for each draw."""

FLOAT = "float"
"""The role of a float's slot."""

_WIDEST = 1 << 64
_LONGEST_EXTRA = 16
_PADDING = 0x1A57_17E2_A7E
PADDING = integers(_PADDING, _PADDING + _WIDEST)
"""Hypothesis never calls a backend for a test that makes no choice, so each draw makes this one.
It leaves no mark on the tape."""


class _TapeProvider(PrimitiveProvider):
    """Answers each of Hypothesis's kinds of request with whole numbers from the tape."""

    tape = Tape()

    @contextmanager
    def per_test_case_context_manager(self) -> Iterator[None]:
        self.tape = NEXT_TAPE.get()()
        tape, filler = TAPE.set(self.tape), FILLER.set(self.tape.fill)
        try:
            yield
        finally:
            TAPE.reset(tape)
            FILLER.reset(filler)

    def draw_boolean(self, p: float = 0.5) -> bool:
        return bool(self.tape.choose(0, 1, 0, p)) if 0 < p < 1 else p >= 1

    def draw_integer(
        self,
        min_value: int | None = None,
        max_value: int | None = None,
        *,
        weights: dict[int, float] | None = None,
        shrink_towards: int = 0,
    ) -> int:
        if min_value == _PADDING:
            return _PADDING
        low = min(max_value or 0, 0) - _WIDEST if min_value is None else min_value
        high = max(low, 0) + _WIDEST if max_value is None else max_value
        return self.tape.choose(low, high, min(max(shrink_towards, low), high))

    def draw_float(
        self,
        *,
        min_value: float = -math.inf,
        max_value: float = math.inf,
        allow_nan: bool = True,
        smallest_nonzero_magnitude: float,
    ) -> float:
        def allowed(value: float) -> float:
            value = value if abs(value) >= smallest_nonzero_magnitude else 0.0
            return float(min_value if value <= min_value else min(max_value, value))

        def usual() -> float:
            return allowed(self._any_float(min_value, max_value))

        if self.tape.long_floats:
            return usual()
        low, high = (_typed(end) for end in (min_value, max_value))
        slot = Slot(FLOAT, low=low, high=high, simplest=min(max(low, 0), high))
        number = self.tape.fill(
            slot, lambda: Rational(repr(_shortened(usual(), min_value, max_value)))
        )
        return _shortened(allowed(float(number)), min_value, max_value)

    def _any_float(self, min_value: float, max_value: float) -> float:
        """Any bit pattern now and then, and otherwise a point of a grid."""
        if self.draw_boolean(0.2):
            (value,) = struct.unpack("<d", self.draw_integer(0, _WIDEST - 1).to_bytes(8, "little"))
        elif math.isfinite(width := max_value - min_value):
            value = min_value + width * (self.draw_integer(0, 1 << 20) / (1 << 20))
        else:
            value = self.draw_integer() / 16
        return float(value)

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 10**10) -> str:
        codes = self._items(len(intervals), min_size, max_size if len(intervals) else 0)
        return "".join(intervals.char_in_shrink_order(code) for code in codes)

    def draw_bytes(self, min_size: int = 0, max_size: int = 10**10) -> bytes:
        return bytes(self._items(256, min_size, max_size))

    def _items(self, alphabet: int, least: int, most: int) -> list[int]:
        length = self.draw_integer(least, min(most, least + _LONGEST_EXTRA))
        return [self.draw_integer(0, alphabet - 1) for _ in range(length)]


def _typed(end: float) -> Any:
    """An end of a range of floats, as the user wrote it."""
    return Rational(repr(float(end))) if abs(end) <= 1e308 else math.copysign(math.inf, end)


def _shortened(value: float, low: float, high: float) -> float:
    """A float near `value` that a user could have typed, if [low, high] holds one. Any other would
    be taken for the result of a rounded computation, and could decide nothing."""
    if math.isfinite(value) and ratio_if_typed(value) is not None:
        return value
    finite = max(-1e308, min(value, 1e308))
    for rounding in (ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING):
        if low <= (short := float(Context(DIGITS, rounding).create_decimal(finite))) <= high:
            return short
    return value


AVAILABLE_PROVIDERS[BACKEND] = _TapeProvider
