"""The base class of model objects: frozen values that are defined by their constructor's
arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, ClassVar, Self

from gmpy2 import mpq

from lastiterate.arithmetic import Number, Rational, Surd, spell
from lastiterate.arithmetic.number import Operators
from lastiterate.arithmetic.rationals import handed


class Value:
    """A subclass annotates its fields. Its `__init__` checks each argument, and stores it under the
    parameter's name. Equality, hashing, `repr`, copying and the form in a witness file are all
    derived from those arguments."""

    kinds: ClassVar[dict[str, type[Value]]] = {}
    """The classes that a data file may name, by name. They are the package's own, and never a
    user's."""

    _defaults: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        cls._defaults = {parameter.name: parameter.default for parameter in parameters}
        is_ours = cls.__module__.startswith("lastiterate.")
        is_stand_in = cls.__module__.startswith("lastiterate.proofs.")
        if is_ours and not is_stand_in and not cls.__name__.startswith("_"):
            Value.kinds[cls.__name__] = cls

    def _store(self, **fields: object) -> None:
        self.__dict__.update(fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is frozen; use .replace({name}=...)")

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments that rebuild this object."""
        return {name: self.__dict__[name] for name in self._defaults}

    def replace(self, **changes: Any) -> Self:
        """A copy with some arguments changed, checked afresh."""
        return type(self)(**self.arguments() | changes)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return self is other or self.arguments() == other.arguments()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __hash__(self) -> int:
        if "_hash" not in self.__dict__:
            self._store(_hash=hash(tuple(self.arguments().values())))
        return int(self.__dict__["_hash"])

    def __getstate__(self) -> dict[str, Any]:
        return self.arguments()

    def _is_default(self, name: str, value: object) -> bool:
        return literal(value) == literal(self._defaults[name])

    def __repr__(self) -> str:
        shown = (
            f"{name}={literal(value)}"
            for name, value in self.arguments().items()
            if not self._is_default(name, value)
        )
        return f"{type(self).__name__}({', '.join(shown)})"


class WholeField:
    """A field that stores an int. A user's function reads it as a `Whole`, so that 1/n is exact
    there."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> int:
        return self if instance is None else handed(vars(instance)[self.name])  # type: ignore[return-value]

    def __set__(self, instance: object, value: int) -> None:
        raise AttributeError(f"{self.name} is frozen")


def literal(value: object) -> str:
    """Short Python source for a constructor's argument: 1/2 is written "1/2"."""
    if isinstance(value, Fraction | mpq | Surd | float):
        text = spell(value)
        return text if text.lstrip("-").isdigit() and len(text) < 1000 else f'"{text}"'
    if type(value) in (tuple, list):
        return f"[{', '.join(map(literal, value))}]"  # type: ignore[call-overload]
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    return str(getattr(value, "__name__", None) or repr(value))


def lift(value: Any, convert: Callable[[Fraction], Number | None]) -> Any:
    """A copy of a value in another arithmetic, with `convert` applied to every rational inside it.
    The copy is not checked again."""
    if type(value) in (Rational, Fraction, mpq) or (
        isinstance(value, Operators) and value.as_rational() is not None
    ):
        return convert(value)
    if type(value) in (tuple, list):
        return type(value)([lift(item, convert) for item in value])
    if isinstance(value, Value):
        lifted = object.__new__(type(value))
        lifted._store(**{name: lift(field, convert) for name, field in value.arguments().items()})
        return lifted
    return value
