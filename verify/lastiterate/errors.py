"""The errors that users see as one message with no traceback, and how to name the user's line."""

import difflib
import inspect
import signal
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType


class InputError(ValueError):
    """Bad input. The message names the cause and the value."""


class TooLargeError(InputError):
    """The job exceeds a stated limit."""


class InexactStepError(TooLargeError):
    """A schedule's step has no exact form, so only engines that need no exact states can run it."""


class NotFiniteError(TooLargeError):
    """The noise has no law with finitely many values, so a run with it can only be sampled."""


class UnfollowedError(NotFiniteError):
    """A sampler's draws cannot be followed, so it has no exact law. `why` gives the cause."""

    @classmethod
    def here(cls, why: str) -> "UnfollowedError":
        """The error, with the line of the user's code that is running."""
        return cls(f"{why} ({users_line()})")

    @property
    def why(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        return f"noise: it has no exact law, as {self.why}"


class UserCodeError(InputError):
    """The user's own code raised an exception. That is neither a refutation nor a pass."""

    @classmethod
    def wrapping(cls, error: BaseException, function: object, given: str) -> "UserCodeError":
        """Describe an `error` that `function` raised on the input `given`, with its line.

        `function` is the user's callable, or the name of their file.
        """
        if isinstance(function, str):
            name = filename = function
        else:
            name = getattr(function, "__name__", type(function).__name__)
            filename = getattr(getattr(function, "__code__", None), "co_filename", "")
        place = ""
        frame = error.__traceback__
        while frame is not None:
            if frame.tb_frame.f_code.co_filename == filename:
                place = f" ({filename}, line {frame.tb_lineno})"
            frame = frame.tb_next
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, IndexError) and "arrays used as indices" in str(error):
            cause += "; for an array of indices, write np.arange(n, dtype=int)"
        return cls(f"your code raised in {name}{place}, on {given}: {cause}")


class RoundedError(UserCodeError):
    """A verdict would depend on a float that some computation has rounded."""

    value = 0.0


class ImpureError(InputError):
    """The user's function gave two different answers to the same input."""


class NoColumnError(Exception):
    """Some numbers cannot be computed as one array, so they must be taken one at a time."""


class Unmet(BaseException):
    """A hypothesis is false in this case. This is not an `Exception`, so a claim cannot swallow
    it."""


def process_ended(task: str, code: int) -> UserCodeError:
    """The error for a process that died. `code` is its exit status, or minus its signal."""
    how = f"exit status {code}" if code >= 0 else f"signal {-code}: {signal.strsignal(-code)}"
    advice = "; it may have run out of memory" if code == -9 else ""
    return UserCodeError(f"the process that ran {task} ended with no verdict ({how}){advice}")


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest known one."""
    names = list(known)
    if nearest := difflib.get_close_matches(str(name).lower(), names, n=1):
        return InputError(f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?")
    listed = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    return InputError(f"unknown {kind} {name!r}; the choices are: {listed or 'none'}")


_LIBRARIES = frozenset(
    {"lastiterate", "lastiterate_strategies", "hypothesis", "numpy", "fractions", "numbers"}
    | {"contextlib", "functools", "statistics", "scipy"}
)


def users_frame() -> FrameType | None:
    """The innermost frame of the user's own code."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        # Beyond the command's own code there is only its launcher.
        frame = None if frame.f_globals["__name__"] == "lastiterate.cli" else frame.f_back
    return frame


def users_line() -> str:
    """The file and line of the user's own code that led to this call."""
    frame = users_frame()
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}" if frame else "in lastiterate"


def statement_line() -> str:
    """Like `users_line`, but the catalogue's claims and proofs count as user code."""
    return _first_statement(traceback.walk_stack(inspect.currentframe()))


def failing_line(error: BaseException) -> str:
    """The last line of a claim or a proof that the error passed through."""
    return _first_statement(reversed(list(traceback.walk_tb(error.__traceback__))))


def _first_statement(places: Iterable[tuple[FrameType, int]]) -> str:
    for frame, line in places:
        module = frame.f_globals.get("__name__", "")
        if module.startswith("lastiterate.catalogue") or module.partition(".")[0] not in _LIBRARIES:
            return f"{Path(frame.f_code.co_filename).name}, line {line}"
    return "an unknown line"


def raising_line(error: BaseException) -> str:
    """The last line of the user's own code that the error passed through."""
    place = "an unknown line"
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES:
            place = f"{frame.f_code.co_filename}, line {line}"
    return place
