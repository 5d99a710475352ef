"""Walks over everything that a Python object can reach: a function's code, defaults, globals and
closure, an instance's attributes, and so on.

The walk has three uses. A digest of it identifies a question, to seed its random numbers. Comparing
two walks shows whether calling an oracle changed anything. And it finds the user's functions and
constants behind an oracle or a claim.
"""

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

_LIBRARIES = sys.stdlib_module_names | {"gmpy2", "hypothesis", "lastiterate", "numpy", "scipy"}
"""Libraries whose functions and classes never change while a program runs, so the walk does not
enter them."""
_IMMUTABLE = frozenset({CodeType, str, int, Fraction, Rational})
_UNSEEN = object()
"""Stands for the content of an object that cannot be inspected, such as a generator or an open
file."""


def fingerprint(*objects: object, unseen: bytes = b"") -> bytes:
    """A digest of all that the objects can reach, which is the same in every process. A library's
    functions and classes count by name only. The bytes `unseen` stand in for any content that
    cannot be inspected."""
    digest = hashlib.sha256()
    for _, description in _walk(objects, unseen, _description):
        data = (
            description
            if isinstance(description, bytes)
            else description.encode(errors="backslashreplace")
        )
        digest.update(len(data).to_bytes(8) + data)
    return digest.digest()


def contents(*objects: object) -> list[Any]:
    """A snapshot of all that the objects can reach, to compare with another in the same process. It
    is several times faster than a `fingerprint`."""
    return [description for _, description in _walk(objects, b"", _description_or_itself)]


def function_that_uses_type(*objects: object) -> str | None:
    """The name of a user's function, reachable from the objects, that may ask for an exact type.
    A stand-in passes `isinstance` for the type that it stands for, but `type(x)` exposes it."""
    return next((f.__name__ for f in users_functions(objects) if _uses_type(f)), None)


def function_that_tests_kinds_of_number(*objects: object) -> str | None:
    """Like `function_that_uses_type`, but also finds a function that may ask whether a number is
    rational. An iterate may be rational or a sum of roots, and one trace must serve for both."""
    functions = users_functions(objects)
    return next((f.__name__ for f in functions if _uses_type(f) or _tests_for_fractions(f)), None)


def _uses_type(function: FunctionType) -> bool:
    return not {"type", "__class__"}.isdisjoint(_names(function.__code__))


def _tests_for_fractions(function: FunctionType) -> bool:
    kinds = (Fraction, Rational, numbers.Rational, fractions, numbers)
    return "isinstance" in _names(function.__code__) and any(
        visible is kind for visible in _visible_to(function) for kind in kinds
    )


def users_code(*objects: object) -> Iterator[CodeType]:
    """The code objects of the user's functions that the objects can reach, and of the functions
    defined inside those."""
    pending = [function.__code__ for function in users_functions(objects)]
    while pending:
        yield (code := pending.pop())
        pending += [inner for inner in code.co_consts if isinstance(inner, CodeType)]


def users_functions(objects: object) -> Iterator[FunctionType]:
    """The functions that the objects can reach, other than those of known libraries."""
    for item, _ in _walk(objects, b"", _description_or_itself):
        if isinstance(item, FunctionType) and _package(item.__module__) not in _LIBRARIES:
            yield item


def numbers_held_by(*objects: object) -> Iterator[int | float | Fraction]:
    """The numbers that the objects can reach, such as the constants in a function's code."""
    for item, _ in _walk(objects, b"", _description):
        if isinstance(item, int | float | Fraction) and not isinstance(item, bool):
            yield item


def _walk(
    objects: object, unseen: bytes, describe: Callable[[Any], Any]
) -> Iterator[tuple[Any, Any]]:
    """Each reachable object, with a description of it: its content if it has no parts, and
    otherwise its type and the number of its parts."""
    # Each object is kept alive here, so that its id cannot be reused.
    seen: dict[int, tuple[int, object]] = {}
    pending: list[object] = [objects]
    while pending:
        item = pending.pop()
        if (description := describe(unseen if item is _UNSEEN else item)) is None:
            is_shared = isinstance(item, (tuple, Value))
            if not is_shared and id(item) in seen:
                description = f"again {seen[id(item)][0]}"
            else:
                if not is_shared:
                    seen[id(item)] = len(seen), item
                parts = list(_parts(item))
                description = f"{type(item).__name__} {len(parts)}"
                pending += parts
        yield item, description


def _description(item: Any) -> str | bytes | None:
    """The content of an object that has no parts, as text. None for one that has parts."""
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


def _description_or_itself(item: Any) -> Any:
    """Like `_description`, but an immutable object describes itself, which saves converting it to
    text."""
    return item if type(item) in _IMMUTABLE else _description(item)


def _is_users(definition: type | FunctionType) -> bool:
    """Whether to enter a function or class. A local one is entered even if a library made it, since
    its closure may hold anything."""
    return (
        "<locals>" in definition.__qualname__ or _package(definition.__module__) not in _LIBRARIES
    )


def _package(module: object) -> str:
    return str(module).partition(".")[0]


def _parts(item: Any) -> Iterator[object]:
    """The objects that this one refers to directly."""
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
    """A key that sorts a set's members the same way in every process. A function counts by its code
    alone, since it may refer to the set that holds it."""
    return fingerprint(getattr(member, "__code__", member))


def _visible_to(function: FunctionType) -> list[object]:
    """The globals and closure of a function, and the attributes that it may read from the user's
    own modules."""
    names = list(_names(function.__code__))
    visible = [function.__globals__.get(name) for name in names]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The cell is still empty.
            visible.append(cell.cell_contents)
    opened = set()
    for item in visible:  # The list grows, since a module may hold another.
        is_own = isinstance(item, ModuleType) and _package(item.__name__) not in _LIBRARIES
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
    """The parts of an object of any other type: those that `pickle` would save."""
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
