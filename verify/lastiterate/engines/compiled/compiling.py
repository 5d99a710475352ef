"""The one way that a loop is compiled. Importing this module imports numba."""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import numpy as np
from numba.core.caching import FunctionCache, NullCache

from lastiterate.progress import announce

Function = TypeVar("Function", bound=Callable[..., Any])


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
    Import a kernel or a constant by its name, not through its module, so that the cache sees it
    change.
    """
    if function is None:
        return partial(kernel, inline=inline, fused=fused, allocates=allocates)
    compiled = numba.njit(
        nogil=True,
        error_model="numpy",
        fastmath={"contract"} if fused else False,
        inline="always" if inline else "never",
        no_cfunc_wrapper=True,
        _nrt=allocates,
    )(function)
    compiled._cache = _NoCache()
    # numba raises this when it can write neither beside the source nor in the user's cache.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, *_: object) -> None:
        _announce_once("compiling; set NUMBA_CACHE_DIR to a writable folder to keep the result")


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba watches only a kernel's own file. This also watches what the file imports."""

    def _index_key(self, *arguments: object) -> object:
        ingredients = b"".join(_ingredients(self._py_func, set()))
        digest = hashlib.sha256(Path(__file__).read_bytes() + ingredients).hexdigest()
        return super()._index_key(*arguments), digest

    def load_overload(self, *arguments: object) -> object:
        if (found := super().load_overload(*arguments)) is None:
            _announce_once("compiling for this machine; later runs reuse the result")
        return found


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
