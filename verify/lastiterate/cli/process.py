"""Running a command as a process: its streams, Ctrl-C, and user code that ends the process."""

import atexit
import gc
import mmap
import os
import shlex
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from functools import partial

from lastiterate.cli.answer import BAD_INPUT
from lastiterate.errors import process_ended
from lastiterate.report.console import tell

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Imports make many lasting objects. At Python's default, scanning them is a tenth of `list`."""
_UNFINISHED, _RAISED = 255, 254
"""The values that a child process leaves in shared memory if it has no exit status to give."""


def run_as_process(run: Callable[[Sequence[str]], int], words: Sequence[str]) -> int:
    """Run the command with safe streams, and in a child process if it runs a user's file."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # The stream was closed by the caller.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115, PTH123
        getattr(sys, name).reconfigure(errors="backslashreplace")
    command = partial(_to_the_end, partial(run, words))
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if not any(".py" in word.lower() for word in words):
        # No user's code will run, so nothing needs the collection with which Python exits.
        atexit.register(gc.freeze)
    elif hasattr(os, "fork"):
        return _supervised(command, f"`{shlex.join(words)}`")
    return command(signal.SIGINT)


def _to_the_end(run: Callable[[], int], interruption: int) -> int:
    """Run the command and flush its output. The signal `interruption` acts as Ctrl-C."""
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    if signal.getsignal(interruption) is not signal.SIG_IGN:
        signal.signal(interruption, interrupt)
    try:
        status = run()
    except Exception:
        if not interrupted.is_set():
            raise
    finally:
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:  # Python would try again as it exits, and change the exit status.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    # Code that is being imported may swallow Ctrl-C, or turn it into an error of its own.
    if interrupted.is_set():
        raise KeyboardInterrupt
    return status


def _supervised(command: Callable[[int], int], title: str) -> int:
    """Run `command` in a child process, and report it if the child ends without a verdict.

    The user's code could otherwise end the command with any exit status, even 0. Both processes
    return from this function.
    """
    finished = mmap.mmap(-1, 1)
    finished[0] = _UNFINISHED
    parent_is_gone, held_by_parent = os.pipe()
    # A terminal sends Ctrl-C to both processes, and `kill` to one. So that the child hears it just
    # once, it listens only to its parent.
    signal.signal(signal.SIGUSR1, signal.default_int_handler)
    signal.pthread_sigmask(signal.SIG_BLOCK, signals := {signal.SIGINT, signal.SIGUSR1})
    child = os.fork()

    def pass_on(*_: object) -> None:
        if child:
            os.kill(child, signal.SIGUSR1)

    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, pass_on)
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, signals)
        if not child:
            os.close(held_by_parent)
            threading.Thread(target=_exit_after, args=[parent_is_gone], daemon=True).start()
            finished[0] = command(signal.SIGUSR1)
            return finished[0]
    except BaseException:
        finished[0] = _RAISED
        raise
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if finished[0] == _UNFINISHED:
        tell(f"lastiterate: {process_ended(title, code)}")
        return BAD_INPUT
    return code if finished[0] == _RAISED else finished[0]


def _exit_after(pipe: int) -> None:
    """End this child process once its parent has gone, which closes the pipe."""
    os.read(pipe, 1)
    os._exit(1)
