"""Printing to the terminal. A user's text is never read as markup, and cannot carry control
codes."""

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, TextIO

from lastiterate.progress import LISTENER

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress, TaskID

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_QUIET_SECONDS = 0.5
_PIPE_WIDTH = 120

Cell = str | tuple[str, str]
"""Text, or text and a rich style."""


def harmless(text: str) -> str:
    """The text with each control character replaced by its escape sequence."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


@cache
def _console(stream: TextIO) -> "Console":
    from rich.console import Console

    class Terminal(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with 1, the status of a failed claim.

    width = None if stream.isatty() else _PIPE_WIDTH
    return Terminal(file=stream, width=width, markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str | None = None) -> None:
    """Print to standard output without wrapping lines, so that a snippet can be pasted."""
    _console(sys.stdout).print(harmless(text), style=style, soft_wrap=True)


def tell(message: str) -> None:
    """Print a line to standard error. A failure is ignored, so that it cannot cost a result."""
    with suppress(OSError):
        print(harmless(message), file=sys.stderr, flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]], right: Iterable[str] = ()) -> None:
    """Print a table, with the columns named in `right` aligned to the right.

    With an empty `header`, it is a list of labelled values.
    """
    from rich.box import SIMPLE_HEAD
    from rich.table import Column, Table
    from rich.text import Text

    listed, numeric = list(rows), set(right)
    titles = header or [""] * max(map(len, listed), default=0)
    columns = (
        Column(title, justify="right" if title in numeric else "left", overflow="fold")
        for title in titles
    )
    box = SIMPLE_HEAD if header else None
    grid = Table(*columns, box=box, show_header=bool(header), show_edge=False, pad_edge=False)
    for row in listed:
        cells = ((cell, "") if isinstance(cell, str) else cell for cell in row)
        grid.add_row(*(Text(harmless(text), style) for text, style in cells))
    _console(sys.stdout).print(grid)


class _Bars:
    """Progress bars on standard error, for jobs that turn out to take a while."""

    def __init__(self) -> None:
        self._began: dict[str, float] = {}
        self._bars: dict[str, TaskID] = {}
        self._display: Progress | None = None

    def update(self, label: str, done: float, total: float, detail: str) -> None:
        waited = time.monotonic() - self._began.setdefault(label, time.monotonic())
        if waited < _QUIET_SECONDS:
            return
        remark = f" ({detail})" if detail else ""
        if not sys.stderr.isatty():
            if waited > 10:
                self._began[label] = time.monotonic()
                self.announce(f"{label}: {done / total:.0%}{remark}")
            return
        if self._display is None:
            from rich.progress import Progress, TextColumn

            _, *columns = Progress.get_default_columns()
            self._display = Progress(
                TextColumn("{task.description}", markup=False),
                *columns,
                console=_console(sys.stderr),
                transient=True,
                redirect_stdout=False,
            )
            self._display.start()
        if label not in self._bars:
            self._bars[label] = self._display.add_task("")
        self._display.update(
            self._bars[label], description=harmless(label + remark), completed=done, total=total
        )

    def finish(self, label: str) -> None:
        self._began.pop(label, None)
        if self._display is not None and label in self._bars:
            self._display.remove_task(self._bars.pop(label))
            if not self._bars:
                self._display.stop()
                self._display = None

    def announce(self, message: str) -> None:
        tell(message)


@contextmanager
def showing_progress() -> Iterator[None]:
    token = LISTENER.set(_Bars())
    try:
        yield
    finally:
        LISTENER.reset(token)
