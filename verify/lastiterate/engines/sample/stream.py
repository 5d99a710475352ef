"""Which random numbers a question gets."""

import dataclasses
import hashlib
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType

import numpy as np

from lastiterate.arithmetic import Surd, spell
from lastiterate.model import TracedOracle, Value

_DEPTH = 10


def stream(*question: object) -> np.random.Generator:
    """The same question gets the same numbers in every process, so that a replay repeats. Another
    gets fresh ones, so that a search cannot steer its cases toward a lucky stream."""
    digest = hashlib.sha256("\n".join(_words(question, _DEPTH)).encode(errors="replace")).digest()
    return np.random.default_rng(int.from_bytes(digest))


def _words(value: object, depth: int) -> Iterator[str]:
    if isinstance(value, Fraction | Surd) or type(value) is int:
        yield spell(value)
    elif isinstance(value, str | bytes | float | np.generic):
        yield str(value)
    elif isinstance(value, TracedOracle):
        yield from _words(value.oracle, depth)
    else:
        yield type(value).__name__
        for part in _parts(value) if depth else ():
            yield from _words(part, depth - 1)
        yield ")"


def _parts(value: object) -> list[object]:
    """What defines an object, leaving out addresses and caches."""
    if isinstance(value, tuple | list):
        return list(value)
    if isinstance(value, Value):
        return list(value.arguments().values())
    if isinstance(value, FunctionType):
        held = [cell.cell_contents for cell in value.__closure__ or () if _is_filled(cell)]
        fixed = [item for item in held if not isinstance(item, list)]
        return [value.__qualname__, value.__code__, value.__defaults__, *fixed]
    if isinstance(value, CodeType):
        return [value.co_consts]
    if isinstance(value, MethodType):
        return [value.__name__, value.__self__]
    if isinstance(value, partial):
        return [value.func, value.args, *value.keywords.items()]
    if dataclasses.is_dataclass(value):
        return [getattr(value, f.name) for f in dataclasses.fields(value) if f.compare]
    if hasattr(value, "rvs"):  # a frozen scipy.stats law
        return [getattr(value, "args", None), *getattr(value, "kwds", {}).items()]
    return []


def _is_filled(cell: CellType) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return False
    return True
