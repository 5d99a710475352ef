"""Checks that a user's code does to real values what it did to stand-ins.

A proof follows the code on stand-ins, and concludes something about all real calls. That is valid
only for a function of its arguments alone, which cannot tell the two apart. `confirmation.py` tests
this on examples, but a difference that is rare would pass there. So a proof is also refused where
the code

- reads a clock, a random generator or anything else outside the program (`outside_input`);
- changes something that it can see, such as a cache, between calls (`keeping_no_state`);
- takes a branch on real values that no stand-in reached (`InstructionCoverage`).
"""

from __future__ import annotations

import builtins
import dis
import gc
import inspect
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import CellType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from lastiterate.line_tracing import trace_function
from lastiterate.model.fingerprint import users_code, users_functions
from lastiterate.proofs.theorem import Unprovable, unprovable_here

_OUTSIDE = (
    *("time", "datetime"),
    *("random", "_random", "secrets", "uuid", "numpy.random"),
    *("os", "posix", "io", "_io", "pathlib"),
)
"""The modules through which a function can read something other than its arguments."""

_CONTAINERS = (list, tuple, dict, set, deque, CellType, MethodType, partial)
_LIBRARIES = sys.stdlib_module_names | {"lastiterate", "z3", "gmpy2", "hypothesis", "scipy"}


def outside_input(*objects: object) -> str | None:
    """A sentence that names a user's function, among all that the `objects` can reach, which may
    read a clock, a random generator, a file or the environment. None if there is no such function.
    """
    for function in users_functions(objects):
        for name, value in _names_loaded(function):
            if any(f"{_module_of(value)}.".startswith(f"{module}.") for module in _OUTSIDE):
                return f"{function.__name__} uses `{name}`, so it depends on more than its inputs"
    return None


def _names_loaded(function: FunctionType) -> Iterator[tuple[str, object]]:
    """Each global, closure variable and import that the function's code loads, and each attribute
    that it takes of a module, such as `np.random`. The name comes with its present value."""
    scope = vars(builtins) | function.__globals__
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The cell is still empty.
            scope[name] = cell.cell_contents
    for code in _with_inner_code(function.__code__):
        value = None
        for instruction in dis.get_instructions(code):
            name = instruction.argval
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                value = scope.get(name)
            elif instruction.opname == "IMPORT_NAME":
                value = ModuleType(name)
            elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and inspect.ismodule(value):
                value = getattr(value, name, None)
            else:
                value = None
            if value is not None:
                yield name, value


def _with_inner_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        yield from _with_inner_code(constant) if isinstance(constant, CodeType) else ()


def _module_of(value: object) -> object:
    """The name of the module that defines a function, a class, or the class of an object."""
    owner = value.__self__ if inspect.isbuiltin(value) and value.__self__ else value
    if inspect.ismodule(owner):
        return owner.__name__
    return (owner if inspect.isroutine(owner) or inspect.isclass(owner) else type(owner)).__module__


@contextmanager
def keeping_no_state(function: Callable[..., Any]) -> Iterator[None]:
    """Refuse the proof if the calls of `function` in this block change anything that it can see.

    An integrand or a step is run once on each of its branches, where a real run calls it once for
    each outcome or term. If no branch changes any state, every real call does what was traced.
    """
    before = _visible_to(function)
    yield
    after = _visible_to(function)
    if len(before) != len(after) or not all(map(_is_same, before, after)):
        raise unprovable_here(
            "an integrand or a step changes something that it can see",
            "it must keep nothing from call to call, not even in a cache",
        )


def _is_same(old: object, new: object) -> bool:
    return old is new or (type(old) is type(new) is bytes and old == new)


def _visible_to(function: Callable[..., Any]) -> list[object]:
    """Every object that the function can reach through its variables and their contents."""
    found: list[object] = [function]
    opened = set()
    for item in found:  # The list grows as it is read.
        if id(item) not in opened:
            opened.add(id(item))
            found += _parts(item)
    return found


def _parts(item: Any) -> list[object]:
    package = type(item).__module__.partition(".")[0]
    if type(item) is FunctionType:
        is_ours = item.__globals__.get("__name__", "").startswith("lastiterate.")
        codes = () if is_ours else _with_inner_code(item.__code__)
        used = (item.__globals__.get(name) for code in codes for name in code.co_names)
        return [item.__closure__, item.__defaults__, item.__kwdefaults__, vars(item), *used]
    if package == "functools" and not getattr(vars(item).get("__wrapped__"), "__closure__", True):
        # This cache cannot hold a stand-in: none is hashable, and its function has no closure.
        return [item.__wrapped__]
    if package == "numpy":
        return [item.tobytes()] if type(item).__name__ == "ndarray" else []
    if package in _LIBRARIES and isinstance(item, Iterator):
        # Its position is hidden, so it counts as changed.
        return [object()]
    is_open = issubclass(type(item), _CONTAINERS) or package == "functools"
    return gc.get_referents(item) if is_open or package not in _LIBRARIES else []


class InstructionCoverage:
    """Records which bytecode instructions of the user's code run on stand-ins, and on examples.

    A stand-in has one class, and the values that it stands for may have several. So `isinstance`,
    `hasattr`, `match` or a caught `TypeError` can hide a branch from a proof, even a branch on
    which all the examples give the same answers.
    """

    def __init__(self, *objects: object) -> None:
        self._on_stand_ins: set[tuple[int, int, CodeType]] = set()
        self._on_examples: set[tuple[int, int, CodeType]] = set()
        self._places = set(map(_place_of, users_code(*objects)))

    @contextmanager
    def recording(self, are_stand_ins: bool) -> Iterator[None]:
        if not self._places:
            yield
            return
        seen = self._on_stand_ins if are_stand_ins else self._on_examples

        def note(frame: FrameType, event: str, _: object) -> Any:
            if event == "opcode":
                line = frame.f_lineno or frame.f_code.co_firstlineno
                seen.add((line, frame.f_lasti, frame.f_code))
            return note

        def on_call(frame: FrameType, event: str, _: object) -> Any:
            if _place_of(frame.f_code) not in self._places:
                return None
            frame.f_trace, frame.f_trace_opcodes = note, True
            return note

        # Python 3.12 reports instructions only if some frame has asked for them beforehand.
        if (here := inspect.currentframe()) is not None:
            here.f_trace_opcodes = True
        with trace_function(on_call):
            yield

    def require_all_reached(self) -> None:
        """Raises `Unprovable` if an example has run an instruction that no stand-in reached."""
        if missed := self._on_examples - self._on_stand_ins:
            line, name = min((line, code.co_name) for line, _, code in missed)
            raise Unprovable(
                f"real inputs run a part of {name}, on line {line}, that no stand-in reached; a "
                "proof cannot follow a test of a class, such as isinstance or hasattr"
            )


def _place_of(code: CodeType) -> tuple[str, int]:
    """Identifies code even after `checking/counting.py` has replaced the code object."""
    return code.co_filename, code.co_firstlineno
