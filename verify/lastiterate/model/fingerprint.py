"""A digest of everything that an object holds, such as a function and the lists that it can see."""

import copyreg
import fractions
import hashlib
import numbers
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from lastiterate.arithmetic import Rational, Surd, Whole, spell
from lastiterate.model.value import Value

_KNOWN = sys.stdlib_module_names | {"gmpy2", "hypothesis", "lastiterate", "numpy", "scipy"}
"""The packages whose definitions never change while a program runs."""
_IMMUTABLE = frozenset({CodeType, str, int, Fraction, Rational})
_UNSEEN = object()
"""Stands for the content of an object that shows none, such as a generator or an open file."""


def fingerprint(*objects: object, unseen: bytes = b"") -> bytes:
    """The same in every process. A library's functions and classes count by their names alone.
    Wherever an object hides its content, the bytes `unseen` take its place."""
    digest = hashlib.sha256()
    for _, word in _walk(objects, unseen, _word):
        data = word if isinstance(word, bytes) else word.encode(errors="backslashreplace")
        digest.update(len(data).to_bytes(8) + data)
    return digest.digest()


def contents(*objects: object) -> list[Any]:
    """Like a fingerprint, for comparisons within one process only. It is several times quicker."""
    return [word for _, word in _walk(objects, b"", _word_or_itself)]


def function_that_uses_type(*objects: object) -> str | None:
    """The name of a function of the user's, among all that the objects can reach, that could ask
    for an exact type. A stand-in passes every `isinstance`, but it cannot pass that."""
    for function in users_functions(objects):
        if {"type", "__class__"} & set(_names(function.__code__)):
            return function.__name__
    return None


def function_that_tests_for_fractions(*objects: object) -> str | None:
    """The same for one that could ask whether a number is rational. A state may be a sum of roots,
    and one stand-in cannot answer for both kinds."""
    kinds = (Fraction, Rational, numbers.Rational, fractions, numbers)
    for function in users_functions(objects):
        if "isinstance" in _names(function.__code__) and any(
            visible is kind for visible in _visible_to(function) for kind in kinds
        ):
            return function.__name__
    return None


def users_code(*objects: object) -> Iterator[CodeType]:
    """Of each function of the user's that the objects can reach, and of those defined inside it."""
    pending = [function.__code__ for function in users_functions(objects)]
    while pending:
        yield (code := pending.pop())
        pending += [inner for inner in code.co_consts if isinstance(inner, CodeType)]


def users_functions(objects: object) -> Iterator[FunctionType]:
    for item, _ in _walk(objects, b"", _word_or_itself):
        if isinstance(item, FunctionType) and _package(item.__module__) not in _KNOWN:
            yield item


def numbers_held_by(*objects: object) -> Iterator[int | float | Fraction]:
    """Those that the objects can reach, such as the constants in a function's code."""
    for item, _ in _walk(objects, b"", _word):
        if isinstance(item, int | float | Fraction) and not isinstance(item, bool):
            yield item


def _walk(
    objects: object, unseen: bytes, word_of: Callable[[Any], Any]
) -> Iterator[tuple[Any, Any]]:
    """Each object that can be reached, with its content or else the number of its parts."""
    # Objects are kept here, so that no other can take the place of one in memory.
    seen: dict[int, tuple[int, object]] = {}
    pending: list[object] = [objects]
    while pending:
        item = pending.pop()
        if (word := word_of(unseen if item is _UNSEEN else item)) is None:
            is_shared = isinstance(item, (tuple, Value))
            if not is_shared and id(item) in seen:
                word = f"again {seen[id(item)][0]}"
            else:
                if not is_shared:
                    seen[id(item)] = len(seen), item
                parts = list(_parts(item))
                word = f"{type(item).__name__} {len(parts)}"
                pending += parts
        yield item, word


def _word(item: Any) -> str | bytes | None:
    """The whole content of an object that has no parts."""
    if type(item) in (tuple, list, dict, CodeType):
        return None
    if item is None or type(item) in (str, bytes):
        return item if type(item) is bytes else repr(item)
    if isinstance(item, (type, FunctionType)):
        return None if _is_users(item) else f"{item.__module__}.{item.__qualname__}"
    if type(item) in (int, Whole) or isinstance(item, Fraction | Surd):
        return spell(item)
    if isinstance(item, bool | float | str):
        return repr(item)
    if isinstance(item, ModuleType):
        return item.__name__
    if _package(type(item).__module__) == "hypothesis":
        # A strategy fills its caches as it is drawn from, and no run depends on those.
        return type(item).__name__
    return item if isinstance(item, bytes) else None


def _word_or_itself(item: Any) -> Any:
    """What can never change need not be spelled out."""
    return item if type(item) in _IMMUTABLE else _word(item)


def _is_users(definition: type | FunctionType) -> bool:
    """A function that is made anew for each case may hold anything, whoever wrote it."""
    return "<locals>" in definition.__qualname__ or _package(definition.__module__) not in _KNOWN


def _package(module: object) -> str:
    return str(module).partition(".")[0]


def _parts(item: Any) -> Iterator[object]:
    if type(item) in (tuple, list):
        yield from item
    elif isinstance(item, Value):
        yield from (type(item), *item.arguments().values())
    elif type(item) is dict:
        yield from item.items()
    elif isinstance(item, set | frozenset):
        yield from sorted(item, key=_order)
    elif isinstance(item, FunctionType):
        yield from (item.__code__, item.__defaults__, item.__kwdefaults__, vars(item))
        yield from _visible_to(item)
    elif isinstance(item, CodeType):
        yield from (item.co_code, item.co_names, item.co_consts)
    elif isinstance(item, MethodType):
        yield from (item.__func__, item.__self__)
    elif isinstance(item, staticmethod | classmethod | cached_property | property):
        yield from (getattr(item, name, None) for name in ("__func__", "func", "fget"))
    elif isinstance(item, type):
        own = (
            value
            for name, value in vars(item).items()
            if isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))
        )
        yield from (item.__qualname__, *item.__bases__, *own)
    else:
        yield from _as_pickle_sees(item)


def _order(member: object) -> bytes:
    """A set's own order differs between processes. A function may see the set that holds it."""
    return fingerprint(getattr(member, "__code__", member))


def _visible_to(function: FunctionType) -> list[object]:
    """Its globals and closure, and the settings that it may read from the user's own modules."""
    names = list(_names(function.__code__))
    visible = [function.__globals__.get(name) for name in names]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The cell is still empty.
            visible.append(cell.cell_contents)
    opened = set()
    for item in visible:  # The list grows, since a module may hold another.
        is_own = isinstance(item, ModuleType) and _package(item.__name__) not in _KNOWN
        if is_own and item not in opened and not _is_installed(item):
            opened.add(item)
            visible.extend(vars(item).get(name) for name in names)
    return visible


def _is_installed(module: object) -> bool:
    return "site-packages" in str(getattr(module, "__file__", ""))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()


def _as_pickle_sees(item: object) -> list[object]:
    try:
        reducer = copyreg.dispatch_table.get(type(item))
        recipe: Any = reducer(item) if reducer else item.__reduce_ex__(4)
    except Exception:
        return [_UNSEEN, getattr(item, "__dict__", None)]
    if isinstance(recipe, str):
        return [recipe, getattr(item, "__wrapped__", None)]
    if _package(type(item).__module__) == "scipy" and isinstance(state := (*recipe, None)[2], dict):
        # A law holds NumPy's global generator, which no draw of ours uses.
        generator = getattr(item, "random_state", None)
        return [type(item), *(pair for pair in state.items() if pair[1] is not generator)]
    return [*recipe[:3], *(list(items or ()) for items in recipe[3:5])]
