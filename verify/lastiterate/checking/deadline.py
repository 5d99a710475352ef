"""Stopping shards at the end of a `--budget`. Nothing else in a search reads the clock."""

from __future__ import annotations

import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType

from lastiterate.arithmetic.watch import recorded
from lastiterate.arithmetic.work import OutOfWork
from lastiterate.checking.result import Result

_RETRY_SECONDS = 0.05
_LOADERS = ("importlib", "numba")


@dataclass(frozen=True)
class WithDeadline:
    """Runs shards that begin no case after the time `end`, and give up a running case `grace`
    seconds after that."""

    work: Callable[[str, int], Result]
    end: float
    grace: float

    def __call__(self, task: str, shard: int) -> Result:
        token = _DEADLINE.set(self)
        try:
            return self.work(task, shard)
        finally:
            _DEADLINE.reset(token)


_DEADLINE: ContextVar[WithDeadline | None] = ContextVar("deadline", default=None)


def is_past_deadline() -> bool:
    return (deadline := _DEADLINE.get()) is not None and time.time() > deadline.end


@contextmanager
def within_deadline() -> Iterator[None]:
    """A context that raises `OutOfWork` when the grace is over, even in code whose work is not
    counted. It needs a timer, so it does nothing on Windows or outside the main thread."""
    deadline, is_main = _DEADLINE.get(), threading.current_thread() is threading.main_thread()
    if deadline is None or not is_main or not hasattr(signal, "setitimer"):
        yield
        return
    left = max(deadline.end + deadline.grace - time.time(), _RETRY_SECONDS)
    handler = signal.signal(signal.SIGALRM, _interrupt)
    timer = signal.setitimer(signal.ITIMER_REAL, left, _RETRY_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def _interrupt(number: int, frame: FrameType | None) -> None:
    frames = [outer for outer, _ in traceback.walk_stack(frame)]
    is_loading = any(f.f_globals.get("__name__", "").startswith(_LOADERS) for f in frames)
    is_ending = any(f.f_code.co_name == within_deadline.__name__ for f in frames)
    # An import or a compilation that is cut short would spoil every later shard, and the timer
    # itself must be put back.
    if not (is_loading or is_ending):
        raise recorded(OutOfWork())
