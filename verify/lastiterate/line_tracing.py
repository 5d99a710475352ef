"""Following Python code as it runs, through the interpreter's trace function."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def trace_function(on_call: Callable[[FrameType, str, object], Any]) -> Iterator[None]:
    """Install `on_call` with `sys.settrace`. Afterward a debugger or a coverage tool gets its own
    function back."""
    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)
