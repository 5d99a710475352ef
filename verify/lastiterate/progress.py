"""Progress reports from long jobs. They are shown only if a listener is set, as commands do."""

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
    """Track one job. Yields a function to call with the amount done, and optionally a detail."""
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
    """Stop drawing progress bars in a worker process, since its parent draws them."""
    if (listener := LISTENER.get()) is not None:
        LISTENER.set(_WithoutBars(listener))


def announce(message: str) -> None:
    """Tell the user something while the job runs, such as why it pauses or which file it wrote."""
    if (listener := LISTENER.get()) is not None:
        listener.announce(message)
