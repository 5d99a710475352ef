"""How many threads an engine may use. No result depends on it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_THREADS: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """By default, one for each core that this process may use."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _THREADS.get() or usable or 1


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    token = _THREADS.set(count)
    try:
        yield
    finally:
        _THREADS.reset(token)
