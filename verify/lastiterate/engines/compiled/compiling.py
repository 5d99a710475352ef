"""The one way that a loop is compiled. Importing this module imports numba."""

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
    """Compile on first use, with IEEE arithmetic in the order written, and without the GIL.

    `inline` is for a helper of other kernels. `fused` lets a·b + c round once instead of twice,
    where the processor can. A kernel that `allocates` nothing is spared counting references.
    Import a kernel or a constant by its name, not through its module, and define constants above
    the kernel, so that the cache sees them change.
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
        # numba watches only a kernel's own file, but it names the cache after the function.
        ingredients = Path(__file__).read_bytes() + b"".join(_ingredients(function, set()))
        function.__qualname__ += "_" + hashlib.sha256(ingredients).hexdigest()[:12]
        compiled, message = compile_with(cache=True), _KEPT
    except (OSError, RuntimeError):  # There is no source file, or no folder to write to.
        compiled, message = compile_with(), _NOT_KEPT
    _messages[function] = message
    return compiled


def load(compiled: Callable[..., Any], *idle_arguments: Any) -> None:
    """Make a kernel's first call, with arguments that give it nothing to do. That takes numba some
    milliseconds even from its cache, and a stopwatch counts them with compiling."""
    with event.trigger_event("lastiterate:loading"):
        compiled(*idle_arguments)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause when one of our kernels is not in the cache."""

    def on_start(self, compilation: Any) -> None:
        if message := _messages.get(compilation.data["dispatcher"].py_func):
            _announce_once(message)

    def on_end(self, compilation: Any) -> None: ...


def _ingredients(function: Any, seen: set[str]) -> Iterator[bytes]:
    """The function's file, the constants that it can see, and the same for the kernels there."""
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
