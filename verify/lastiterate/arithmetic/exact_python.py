"""Versions of Python's own numbers and functions that do not round unnoticed inside a claim.

Our numbers can intercept only the operations that they take part in. None takes part in
`sum(0.5**k for k in range(100))`, which Python rounds to exactly 2. So `checking/counting.py` gives
the user's code these replacements:

- `range`, `enumerate`, `len` and `np.arange` count in `Whole` numbers, whose quotients are exact.
- A float that the user typed becomes a `TypedFloat`, whose arithmetic is exact.
- `math` marks its irrational results as `RoundedFloat`s, which decide nothing by a tie.

Each behaves like the original except while `is_computing_exactly()`.
"""

import math
import numbers
import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, singledispatch, wraps
from itertools import count
from types import BuiltinFunctionType, CodeType, ModuleType
from typing import Any

from lastiterate.arithmetic.floats import RoundedFloat, ratio_if_typed
from lastiterate.arithmetic.functions import unrounded
from lastiterate.arithmetic.number import ARITHMETIC, COMPARISONS, NumPyMethods
from lastiterate.arithmetic.rationals import Rational, Whole
from lastiterate.arithmetic.watch import is_computing_exactly
from lastiterate.arithmetic.work import spend
from lastiterate.errors import users_frame

_NANOSECONDS_AN_ELEMENT = 1000
_IRRATIONAL_EXCEPT_AT = {"log": 1} | dict.fromkeys(
    ("exp", "expm1", "log1p", "erf", "erfc", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh"), 0
)
"""The only argument at which each of these functions of `math` is taken to be exact."""


class TypedFloat(float):
    """A float that the user typed, such as the 0.9 of `beta = 0.9`. Inside a claim `1 - beta` is
    exactly 1/10. To NumPy and to all other code it is an ordinary float."""

    __slots__ = ()
    __hash__ = float.__hash__

    def __neg__(self) -> float:
        return TypedFloat(-float(self))


def _is_typed(value: object) -> bool:
    """Whether the value is a float that was typed, and not rounded by a computation."""
    return isinstance(value, float) and math.isfinite(value) and bool(ratio_if_typed(float(value)))


def _exact_operator(name: str) -> Callable[[TypedFloat, Any], Any]:
    in_floats, exactly = getattr(float, name), getattr(Rational, name)

    def method(typed: TypedFloat, other: Any) -> Any:
        if type(other) is RoundedFloat:
            return NotImplemented
        # A library that has been given the float, this package included, keeps to floats.
        is_users = is_computing_exactly() and users_frame() is sys._getframe(1)
        is_exact = is_users and (isinstance(other, numbers.Integral) or _is_typed(other))
        if is_exact and (ratio := ratio_if_typed(float(typed))):
            return exactly(Rational(*ratio), other)
        return in_floats(typed, other)

    return method


for _name in (*ARITHMETIC, *(f"r{name}" for name in ARITHMETIC), *COMPARISONS):
    setattr(TypedFloat, f"__{_name}__", _exact_operator(f"__{_name}__"))


class _WholeRange(Sequence[Any]):
    """A range of `Whole` numbers."""

    def __init__(self, ints: range) -> None:
        self.ints = ints
        self.start, self.stop, self.step = map(Whole, (ints.start, ints.stop, ints.step))

    def __len__(self) -> int:
        return len(self.ints)

    def __iter__(self) -> Iterator[Whole]:
        return map(Whole, self.ints)

    def __getitem__(self, index: Any) -> Any:
        found = self.ints[index]
        return _WholeRange(found) if isinstance(index, slice) else Whole(found)

    def __contains__(self, number: Any) -> bool:
        return (int(number) if type(number) is Whole else number) in self.ints

    def __eq__(self, other: object) -> bool:
        return self.ints == getattr(other, "ints", other)

    def __hash__(self) -> int:
        return hash(self.ints)

    def __repr__(self) -> str:
        return repr(self.ints)


class _RangeType(type):
    def __call__(cls, *ends: Any) -> Any:
        return _WholeRange(range(*ends)) if is_computing_exactly() else range(*ends)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, range | _WholeRange)


class _Range(metaclass=_RangeType):
    """The replacement for `range`. It is a class, so that `isinstance(x, range)` still works."""


def _enumerate(iterable: Iterable[Any], start: int = 0) -> Iterator[tuple[Any, Any]]:
    if not is_computing_exactly():
        return enumerate(iterable, start)
    return zip(map(Whole, count(operator.index(start))), iterable, strict=False)


@singledispatch
def length(collection: Any) -> Any:
    """The replacement for `len`. The prover registers its stand-in for a list of any length."""
    return Whole(len(collection)) if is_computing_exactly() else len(collection)


def _marking(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of `math`, whose result is marked if it is irrational or comes from a marked one.
    Whether one of our numbers is finite is answered without a float, so a proof can ask too."""
    name = function.__name__

    @wraps(function)
    def marked(*arguments: Any, **named: Any) -> Any:
        if not is_computing_exactly() or len(arguments) != 1:
            return function(*arguments, **named)
        if name in ("isfinite", "isinf", "isnan") and isinstance(arguments[0], NumPyMethods):
            return name == "isfinite"
        result = function(*arguments, **named)
        is_rounded = type(arguments[0]) is RoundedFloat or (
            name in _IRRATIONAL_EXCEPT_AT and arguments[0] != _IRRATIONAL_EXCEPT_AT[name]
        )
        return RoundedFloat(result) if is_rounded and type(result) is float else result

    return marked


def _as_ours(number: Any) -> Any:
    return Whole(int(number)) if isinstance(number, numbers.Integral) else unrounded(number)


def _arange(*ends: Any, **options: Any) -> Any:
    import numpy as np

    if options or not is_computing_exactly() or len(ends) not in (1, 2, 3):
        return np.arange(*ends, **options)
    start, stop, step = map(_as_ours, (0, *ends, 1) if len(ends) == 1 else (*ends, 1)[:3])
    size = operator.index(max(math.ceil((stop - start) / step), 0))
    spend(_NANOSECONDS_AN_ELEMENT * size)
    return np.array([start + i * step for i in range(size)], dtype=object)


_MARKED = (*_IRRATIONAL_EXCEPT_AT, "sqrt", "log2", "log10", "isfinite", "isinf", "isnan")
_FUNCTIONS: dict[str, dict[str, Any]] = {
    "math": {name: _marking(getattr(math, name)) for name in _MARKED},
    "numpy": {"arange": _arange},
}
BUILTINS = {"range": _Range, "enumerate": _enumerate, "len": length}


@cache
def _with_replacements(name: str) -> ModuleType:
    """A copy of the module of this name, with some of its functions replaced."""
    module = ModuleType(name)
    vars(module).update(vars(sys.modules[name]), **_FUNCTIONS[name])
    return module


def replacement_for(value: Any) -> Any:
    """What a claim's code should hold in place of this value, which may be the value itself."""
    if type(value) is float and _is_typed(value):
        return TypedFloat(value)
    if type(value) is tuple:
        items = tuple(map(replacement_for, value))
        return value if all(map(operator.is_, items, value)) else items
    if type(value) is CodeType:
        constants = replacement_for(value.co_consts)
        return value if constants is value.co_consts else value.replace(co_consts=constants)
    if type(value) is BuiltinFunctionType:
        return _FUNCTIONS.get(value.__module__, {}).get(value.__name__, value)
    is_replaced = type(value) is ModuleType and value.__name__ in _FUNCTIONS
    return _with_replacements(value.__name__) if is_replaced else value
