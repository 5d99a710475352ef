"""Long jobs report here. Nothing is shown unless a listener, such as the command line, is set."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Listener(Protocol):
    def update(self, label: str, done: float, total: float, detail: str) -> None: ...
    def finish(self, label: str) -> None: ...
    def announce(self, message: str) -> None: ...


LISTENER: ContextVar[Listener | None] = ContextVar("listener", default=None)


class Advance(Protocol):
    def __call__(self, done: float, detail: str = "", /) -> None: ...


@contextmanager
def task(label: str, total: float) -> Iterator[Advance]:
    """Yields a function to call with the amount done so far, and perhaps what is under way."""
    if (listener := LISTENER.get()) is None:
        yield lambda done, detail="": None
        return
    try:
        yield lambda done, detail="": listener.update(label, done, total, detail)
    finally:
        listener.finish(label)


class _WithoutBars:
    def __init__(self, listener: Listener) -> None:
        self.announce = listener.announce

    def update(self, label: str, done: float, total: float, detail: str) -> None: ...
    def finish(self, label: str) -> None: ...


def drop_bars() -> None:
    """For a worker process, whose parent draws the bars."""
    if (listener := LISTENER.get()) is not None:
        LISTENER.set(_WithoutBars(listener))


def announce(message: str) -> None:
    """Explain a pause."""
    if (listener := LISTENER.get()) is not None:
        listener.announce(message)
