"""The state that is in force while a user's function runs.

Under a `Watch`, a float that meets one of our numbers is read as the number that was typed, and
whole numbers divide exactly. Outside one, our rationals treat floats as a `Fraction` does, which is
what the engines and a user's plotting code expect.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

from lastiterate.errors import RoundedError, TooLargeError, users_line

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Obstacle = TypeVar("Obstacle", bound=BaseException)

_NUDGE = 2.0**-44
"""The relative change in a nudged float. It is hundreds of rounding errors, and still far below any
difference that a user means."""


class UndecidedError(ArithmeticError):
    """Two intervals overlap, so neither answer to a comparison would be safe."""


class Watch:
    """A context manager around one call of a user's function.

    Some errors, such as an undecided comparison, must stand even if the function catches them. The
    first is kept as the `obstacle`, and raised again on exit.

    With `plain_ints`, whole numbers stay Python's ints, as Hypothesis requires in a strategy. With
    a `nudge` of ±1, each float that is made from one of our numbers is moved a little. If the
    result then changes, it depended on rounding.
    """

    __slots__ = (
        "_token",
        "conversions",
        "converted_nonzero",
        "first_float",
        "nudge",
        "obstacle",
        "plain_ints",
        "read_float_after",
    )

    def __init__(self, plain_ints: bool = False, nudge: int = 0) -> None:
        self.plain_ints, self.nudge = plain_ints, nudge
        self.obstacle: BaseException | None = None
        self.first_float = ""
        """The line that first turned one of our numbers into a float."""
        self.conversions: set[tuple[float, tuple[int, int] | None]] = set()
        """Each float that was made from one of our numbers, and that number if it is rational."""
        self.converted_nonzero = False
        """Whether any of those numbers may be other than 0, even if its float is 0."""
        self.read_float_after = False
        """Whether a float, perhaps computed from that one, was then read as an exact number."""

    def note_float(self, nearest: float, ratio: tuple[int, int]) -> None:
        """Called when a rational, with this numerator and denominator, is turned into a float. The
        watch on a sampler overrides it."""

    def recognise(self, value: float) -> tuple[int, int] | None:
        """The numerator and denominator that a rounded float stands for, if known. The watch on a
        sampler overrides it."""
        return None

    def __enter__(self) -> Watch:
        self._token = WATCH.set(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        WATCH.reset(self._token)
        if self.obstacle not in (None, error) and not isinstance(error, KeyboardInterrupt):
            raise self.obstacle


WATCH: ContextVar[Watch | None] = ContextVar("watch", default=None)
ENGINES_ARE_OFF: ContextVar[bool] = ContextVar("engines are off", default=False)
"""Set while a search takes a cheap first look at a claim, which must not start an engine."""


def is_computing_exactly() -> bool:
    """Whether a user's function is running, other than a strategy or a sampler. Those two work with
    libraries that need Python's own ints and floats."""
    watch = WATCH.get()
    return type(watch) is Watch and not watch.plain_ints


def recorded(obstacle: Obstacle) -> Obstacle:
    """Use as `raise recorded(error)`, for an error that must stand even if it is caught."""
    if (watch := WATCH.get()) is not None and watch.obstacle is None:
        watch.obstacle = obstacle
    return obstacle


def noted_float(nearest: float, ratio: tuple[int, int] | None = None) -> float:
    """The float that `__float__` should return, after telling the watch of it. Equal numbers are
    nudged alike, so that they stay equal."""
    if (watch := WATCH.get()) is None:
        return nearest
    watch.first_float = watch.first_float or users_line()
    watch.conversions.add((nearest, ratio))
    watch.converted_nonzero |= ratio != (0, 1)
    if ratio is not None:
        watch.note_float(nearest, ratio)
    if not watch.nudge:
        return nearest
    share = hash((abs(nearest), 0)) % 1009 / 1009 + 1
    return nearest * (1 + watch.nudge * share * _NUDGE)


def unwatched(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Decorates an engine that a claim may call, so that the engine computes with Python's own
    floats and ints."""

    @wraps(function)
    def outside_the_watch(*arguments: Arguments.args, **named: Arguments.kwargs) -> Returned:
        if ENGINES_ARE_OFF.get() and function.__module__.startswith("lastiterate.engines."):
            raise recorded(
                TooLargeError("no engine is run during the first, cheap look at a claim")
            )
        token = WATCH.set(None)
        try:
            try:
                return function(*arguments, **named)
            finally:
                WATCH.reset(token)
        except (UndecidedError, RoundedError, TooLargeError) as obstacle:
            recorded(obstacle)
            raise

    return outside_the_watch
