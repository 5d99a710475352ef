"""Drawing from Hypothesis strategies with choices of our own, through its backend interface.

Hypothesis's own backend mixes in constants from whatever modules are imported, and its shrinker
stops by the clock. A seed here fixes the search on any machine, and the search can climb.
"""

import math
import struct
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

import hypothesis
from hypothesis.errors import Unsatisfiable
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider
from hypothesis.strategies import SearchStrategy, integers

from lastiterate.checking.tape import Tape
from lastiterate.errors import InputError, UserCodeError

Drawn = TypeVar("Drawn")
_WIDEST = 1 << 64
_LONGEST_EXTRA = 16
# Hypothesis never calls a backend for a test that makes no choice, so each draw makes this one.
_PADDING = 0x1A57_17E2_A7E


def steer(strategy: SearchStrategy[Drawn], pilot: Generator[Tape, Drawn | None, None]) -> None:
    """Draw once for each tape that `pilot` yields, and send it the value, or None if a filter
    rejected it."""
    run = _Run(pilot)

    @hypothesis.seed(0)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        backend="lastiterate",
        database=None,
        deadline=None,
        max_examples=10**9,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategy, integers(_PADDING, _PADDING + _WIDEST))
    def receive(value: Drawn, _: int) -> None:
        run.value = value

    token = _RUN.set(run)
    try:
        with suppress(_Landed, Unsatisfiable):
            receive()
    except InputError:
        raise
    except Exception as error:
        raise UserCodeError.wrapping(error, "a strategy", "drawing an input") from error
    finally:
        _RUN.reset(token)
    if run.error is not None:
        raise run.error


class _Landed(BaseException):
    """Ends Hypothesis's loop, which takes any `Exception` for a failing test."""


class _Run(Generic[Drawn]):
    def __init__(self, pilot: Generator[Tape, Drawn | None, None]) -> None:
        self.pilot, self.started = pilot, False
        self.value: Drawn | None = None
        self.error: Exception | None = None

    def next_tape(self) -> Tape:
        value, self.value, self.started = self.value if self.started else None, None, True
        try:
            return self.pilot.send(value)
        except StopIteration:
            raise _Landed from None
        except Exception as error:
            self.error = error
            raise _Landed from None


_RUN: ContextVar[_Run[Any]] = ContextVar("run")


class _TapeProvider(PrimitiveProvider):
    """Every kind of choice is reduced to integers."""

    tape = Tape()

    @contextmanager
    def per_test_case_context_manager(self) -> Iterator[None]:
        self.tape = _RUN.get().next_tape()
        yield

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
        if self.draw_boolean(0.2):
            (value,) = struct.unpack("<d", self.draw_integer(0, _WIDEST - 1).to_bytes(8, "little"))
        elif math.isfinite(width := max_value - min_value):
            value = min_value + width * (self.draw_integer(0, 1 << 20) / (1 << 20))
        else:
            value = self.draw_integer() / 16
        if not abs(value) >= smallest_nonzero_magnitude:
            value = 0.0
        return float(min_value if value <= min_value else min(max_value, value))

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 10**10) -> str:
        codes = self._items(len(intervals), min_size, max_size if len(intervals) else 0)
        return "".join(intervals.char_in_shrink_order(code) for code in codes)

    def draw_bytes(self, min_size: int = 0, max_size: int = 10**10) -> bytes:
        return bytes(self._items(256, min_size, max_size))

    def _items(self, alphabet: int, least: int, most: int) -> list[int]:
        length = self.draw_integer(least, min(most, least + _LONGEST_EXTRA))
        return [self.draw_integer(0, alphabet - 1) for _ in range(length)]


AVAILABLE_PROVIDERS["lastiterate"] = _TapeProvider
