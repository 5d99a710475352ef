"""Compiles the package's inner loops with numba, and caches them. Importing this module imports
numba."""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload
from weakref import WeakKeyDictionary

import numba
import numpy as np
from numba.core import event

from lastiterate.progress import announce

Function = TypeVar("Function", bound=Callable[..., Any])

_KEPT = "compiling for this machine; later runs reuse the result"
_NOT_KEPT = "compiling; set NUMBA_CACHE_DIR to a writable folder to keep the result"
_messages: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(
    *, inline: bool = False, fused: bool = False, allocates: bool = True
) -> Callable[[Function], Function]: ...
def kernel(
    function: Any = None, /, *, inline: bool = False, fused: bool = False, allocates: bool = True
) -> Any:
    """Decorates a function to be compiled on first use. It runs without the GIL, and does IEEE
    arithmetic in the order written.

    `inline` is for a helper of other kernels. `fused` lets a·b + c round once instead of twice,
    where the processor can. `allocates=False` turns off reference counting, for a kernel that
    creates no arrays.

    So that the cache notices when they change, import other kernels and constants by name rather
    than through their module, and define constants above the kernel.
    """
    if function is None:
        return partial(kernel, inline=inline, fused=fused, allocates=allocates)
    compile_with = partial(
        numba.njit,
        function,
        nogil=True,
        error_model="numpy",
        fastmath={"contract"} if fused else False,
        inline="always" if inline else "never",
        no_cfunc_wrapper=True,
        # The one private option that we use, as nothing public stops the counting of references,
        # which slows short runs by up to a half. pyproject.toml caps numba's version for it.
        _nrt=allocates,
    )
    try:
        # numba notices changes only in a kernel's own file. It names the cache after the function,
        # so a digest of all that the kernel uses goes into that name.
        ingredients = Path(__file__).read_bytes() + b"".join(_ingredients(function, set()))
        function.__qualname__ += "_" + hashlib.sha256(ingredients).hexdigest()[:12]
        compiled, message = compile_with(cache=True), _KEPT
    except (OSError, RuntimeError):  # There is no source file, or no folder to write to.
        compiled, message = compile_with(), _NOT_KEPT
    _messages[function] = message
    return compiled


def load(compiled: Callable[..., Any], *idle_arguments: Any) -> None:
    """Load a kernel, by calling it with arguments that give it nothing to do. That takes some
    milliseconds even from the cache, and a `Stopwatch` counts them as compilation."""
    with event.trigger_event("lastiterate:loading"):
        compiled(*idle_arguments)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause when one of our kernels is not in the cache."""

    def on_start(self, compilation: Any) -> None:
        if message := _messages.get(compilation.data["dispatcher"].py_func):
            _announce_once(message)

    def on_end(self, compilation: Any) -> None: ...


def _ingredients(function: Any, seen: set[str]) -> Iterator[bytes]:
    """All that a kernel's machine code depends on: its file, the constants that it can see, and the
    same for the other kernels that it can see."""
    if (path := inspect.getfile(function)) in seen:
        return
    seen.add(path)
    yield Path(path).read_bytes()
    for value in list(function.__globals__.values()):
        if type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
            yield from _ingredients(value.__wrapped__, seen)
        elif _is_constant(value):
            yield pickle.dumps(value)


def _is_constant(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, int | float | np.ndarray | np.generic)


_announce_once = cache(announce)
event.register("numba:compile", _Announcer())
