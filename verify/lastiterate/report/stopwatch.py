"""Timing a computation without its imports and compilation, which only a first call pays for."""

import builtins
import sys
import threading
import time
from typing import Any, Self

_COMPILING = ("numba:compiler_lock", "lastiterate:loading")
"""The events that last while a kernel is compiled, or is loaded from its cache."""


class Stopwatch:
    """A context manager that counts `seconds`.

    The engines import what they need as they go, so it wraps `__import__` and pauses during each
    call.
    """

    seconds: float

    def __init__(self) -> None:
        self._lock, self._pauses, self._listener = threading.Lock(), 0, None

    def __enter__(self) -> Self:
        self._import = builtins.__import__
        builtins.__import__ = self._paused_import
        self._watch_numba()
        self.seconds, self._since = 0.0, time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self._pause()
        builtins.__import__ = self._import
        if self._listener is not None:
            for kind in _COMPILING:
                sys.modules["numba.core.event"].unregister(kind, self._listener)

    def _pause(self, *_: object) -> None:
        with self._lock:
            if not self._pauses:
                self.seconds += time.perf_counter() - self._since
            self._pauses += 1

    def _resume(self, *_: object) -> None:
        with self._lock:
            self._pauses -= 1
            self._since = time.perf_counter()

    def _paused_import(self, *arguments: Any, **options: Any) -> Any:
        self._pause()
        try:
            return self._import(*arguments, **options)
        finally:
            if self._pauses == 1:
                self._watch_numba()
            self._resume()

    def _watch_numba(self) -> None:
        if self._listener is None and (events := sys.modules.get("numba.core.event")):
            hooks = {"on_start": self._pause, "on_end": self._resume}
            self._listener = type("Pauses", (events.Listener,), hooks)()
            for kind in _COMPILING:
                events.register(kind, self._listener)
