"""What a command hands back: its answer, and the errors that must not cost the user that answer."""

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
    """The command goes on. The error is shown after its answer, and sets the exit status."""
    POSTPONED.get().append(error)


@contextmanager
def postponing() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        postpone(error)
