"""A digest of everything that an object holds, such as a function and the lists that it can see."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from lastiterate.arithmetic import Surd, Whole, spell
from lastiterate.model.value import Value

_LIBRARIES = sys.stdlib_module_names | {"gmpy2", "hypothesis", "numpy", "scipy"}


def fingerprint(*objects: object) -> bytes:
    """The same in every process. A library's functions and classes count by their names alone."""
    digest = hashlib.sha256()
    # Objects are kept here, so that no other can take the place of one in memory.
    seen: dict[int, tuple[int, object]] = {}
    pending: list[object] = [objects]
    while pending:
        item = pending.pop()
        if (word := _word(item)) is None:
            is_shared = isinstance(item, tuple | Value)
            if not is_shared and id(item) in seen:
                word = f"again {seen[id(item)][0]}"
            else:
                if not is_shared:
                    seen[id(item)] = len(seen), item
                parts = list(_parts(item))
                word = f"{type(item).__name__} {len(parts)}"
                pending += parts
        data = word if isinstance(word, bytes) else word.encode(errors="backslashreplace")
        digest.update(len(data).to_bytes(8) + data)
    return digest.digest()


def _word(item: Any) -> str | bytes | None:
    """The whole content of an object that has no parts."""
    if type(item) in (int, Whole) or isinstance(item, Fraction | Surd):
        return spell(item)
    if item is None or isinstance(item, bool | float | str):
        return repr(item)
    if isinstance(item, ModuleType):
        return item.__name__
    if isinstance(item, type | FunctionType) and not _is_users(item):
        return f"{item.__module__}.{item.__qualname__}"
    return item if isinstance(item, bytes) else None


def _is_users(definition: type | FunctionType) -> bool:
    """A function that is made anew for each case may hold anything, whoever wrote it."""
    package = str(definition.__module__).partition(".")[0]
    return "<locals>" in definition.__qualname__ or package not in {*_LIBRARIES, "lastiterate"}


def _parts(item: Any) -> Iterator[object]:
    if isinstance(item, Value):
        yield from (type(item), *item.arguments().values())
    elif type(item) in (tuple, list):
        yield from item
    elif type(item) is dict:
        yield from item.items()
    elif isinstance(item, set | frozenset):
        yield from sorted(map(fingerprint, item))
    elif isinstance(item, FunctionType):
        yield from (item.__code__, item.__defaults__, item.__kwdefaults__, vars(item))
        yield from (item.__globals__.get(name) for name in _names(item.__code__))
        for cell in item.__closure__ or ():
            with suppress(ValueError):  # The cell is still empty.
                yield cell.cell_contents
    elif isinstance(item, CodeType):
        yield from (item.co_code, item.co_names, item.co_consts)
    elif isinstance(item, MethodType):
        yield from (item.__func__, item.__self__)
    elif isinstance(item, type):
        own = (
            value for name, value in vars(item).items() if name == "__call__" or name[:2] != "__"
        )
        yield from (item.__qualname__, *item.__bases__, *own)
    else:
        yield from _as_pickle_sees(item)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()


def _as_pickle_sees(item: object) -> list[object]:
    try:
        recipe = item.__reduce_ex__(4)
    except Exception:  # A generator or a file shows nothing of itself.
        return [getattr(item, "__dict__", None)]
    if isinstance(recipe, str):
        return [recipe, getattr(item, "__wrapped__", None)]
    return [*recipe[:3], *(list(items or ()) for items in recipe[3:5])]
