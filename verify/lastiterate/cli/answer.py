"""What a command returns, and errors that are shown only after its answer has been printed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from lastiterate.errors import InputError

BAD_INPUT = 2
POSTPONED: ContextVar[list[InputError]] = ContextVar("postponed")


class Answer(NamedTuple):
    """What a command found: as JSON, as a function that prints it, and as an exit status."""

    document: Any
    display: Callable[[], None]
    status: int = 0


def postpone(error: InputError) -> None:
    """Let the command go on. The error is shown after the answer, and sets the exit status to 2."""
    POSTPONED.get().append(error)


@contextmanager
def postponing() -> Iterator[None]:
    """Postpone any `InputError` that is raised inside."""
    try:
        yield
    except InputError as error:
        postpone(error)
