"""A check that real inputs do not lead a claim into code that no stand-in reached.

A stand-in has one class, and the values that it stands for may have several. So `isinstance` can
hide a branch from a proof, even one on which the examples all give the same answers.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

from lastiterate.checking.line_tracing import trace_function
from lastiterate.model.fingerprint import users_code
from lastiterate.proofs.theorem import Unprovable

_TESTS_OF_CLASS = {"isinstance", "callable"}


class Instructions:
    """Records which bytecode instructions have run, in all the user's code that the `objects` can
    reach. Recording is slow, so it is done only if that code tests the class of a value."""

    def __init__(self, *objects: object) -> None:
        codes = set(users_code(*objects))
        asks = any(not _TESTS_OF_CLASS.isdisjoint(code.co_names) for code in codes)
        self._codes = codes if asks else set()
        self._on_stand_ins: set[tuple[CodeType, int, int]] = set()
        self._on_examples: set[tuple[CodeType, int, int]] = set()

    @contextmanager
    def followed(self, are_stand_ins: bool) -> Iterator[None]:
        """Record the instructions of one run, which is on stand-ins or else on real inputs."""
        if not self._codes:
            yield
            return
        seen = self._on_stand_ins if are_stand_ins else self._on_examples

        def note(frame: FrameType, event: str, _: object) -> Any:
            if frame.f_code not in self._codes:
                return None
            frame.f_trace, frame.f_trace_opcodes = note, True
            if event == "opcode":
                seen.add((frame.f_code, frame.f_lineno or 0, frame.f_lasti))
            return note

        # Python 3.12 reports instructions only if some frame has asked for them beforehand.
        if (here := inspect.currentframe()) is not None:
            here.f_trace_opcodes = True
        with trace_function(note):
            yield

    def require_all_reached(self) -> None:
        """Raise `Unprovable` if real inputs ran an instruction that stand-ins did not."""
        missed = [(line, code.co_name) for code, line, _ in self._on_examples - self._on_stand_ins]
        if missed:
            line, name = min(missed)
            raise Unprovable(
                f"real inputs run a part of {name}, on line {line}, that no stand-in reached; a "
                "proof cannot follow a test of a class, such as isinstance"
            )
