"""A claim's inputs as JSON data for a witness, and as Python source for its snippet.

Decoding builds only numbers, containers and the model's own classes, so a witness cannot run code.
Any other input, such as a function, is called opaque, and only its description is stored.
"""

import math
from fractions import Fraction
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic import Estimate, Rational, Surd, Whole, exact, extended, spell, whole
from lastiterate.arithmetic.floats import ratio_if_typed
from lastiterate.errors import InputError, unknown
from lastiterate.model import Value
from lastiterate.model.value import literal

_LARGEST_JSON_INTEGER = 2**53


class OpaqueError(InputError):
    """The value was not stored as data, so it has to be drawn again from its strategy."""


def encode(value: Any) -> Any:
    """The value as JSON data. An exact number becomes a string and a tuple an array. None, bools
    and small ints stay as they are, and anything else becomes an object with a "type"."""
    value = int(value) if type(value) is Whole else value
    kind = type(value)
    if value is None or kind is bool or (kind is int and abs(value) < _LARGEST_JSON_INTEGER):
        return value
    if isinstance(value, Fraction | mpq | Surd):
        return spell(value)
    if kind is tuple:
        return [encode(item) for item in value]
    if kind in (int, float, str):
        return {"type": kind.__name__, "value": spell(value) if kind is int else str(value)}
    if kind in (list, dict):
        return {
            "type": kind.__name__,
            "value": encode(tuple(value.items() if kind is dict else value)),
        }
    if Value.kinds.get(kind.__name__) is kind:
        return {"type": kind.__name__} | {k: encode(v) for k, v in value.arguments().items()}
    return {"type": "opaque", "value": literal(value)}


def decode(data: Any, name: str) -> Any:
    """The value that `encode` stored. `name` is the input's name, for error messages."""
    match data:
        case None | bool() | int():
            return data
        case str() | float():
            return (extended if "inf" in str(data) else exact)(str(data), name)
        case list():
            return tuple(decode(item, name) for item in data)
        case {"type": "str", "value": str(text)}:
            return text
        case {"type": "int", "value": str(text)}:
            return whole(text.lstrip("-"), name) * (-1 if text.startswith("-") else 1)
        case {"type": "float", "value": str(text)}:
            # A claim would refuse a float that looks rounded. This one was drawn as an input, so it
            # means its exact binary value.
            number = float(text)
            return (
                Rational(number) if math.isfinite(number) and not ratio_if_typed(number) else number
            )
        case {"type": "list", "value": list(items)}:
            return list(decode(items, name))
        case {"type": "dict", "value": list(items)}:
            return dict(decode(items, name))
        case {"type": "opaque"}:
            raise OpaqueError(f"{name}: {data.get('value')} is not stored as data")
        case {"type": str(kind), **arguments}:
            if kind not in Value.kinds:
                raise unknown(f"type of {name}:", kind, Value.kinds)
            return Value.kinds[kind](**{str(k): decode(v, str(k)) for k, v in arguments.items()})
    raise InputError(f"{name}: {str(data)[:60]} is not a stored value")


def is_opaque(data: Any) -> bool:
    """Whether any part of the encoded data is opaque."""
    if isinstance(data, dict):
        return data.get("type") == "opaque" or any(map(is_opaque, data.values()))
    return isinstance(data, list) and any(map(is_opaque, data))


def encode_side(side: Any) -> Any:
    """One side of a comparison as data: an exact number, or the exact ends of an interval."""
    if isinstance(side, Estimate) and side.exact is None:
        ends = {"lower": spell(side.lower), "upper": spell(side.upper)}
        return ends | {"evidence": str(side.evidence)}
    return spell(side.exact if isinstance(side, Estimate) else side)


def source_of(value: Any) -> str:
    """Python that rebuilds a claim's input, after `from lastiterate import *`."""
    if isinstance(value, Fraction | mpq | Surd):
        return f"exact({literal(value)})"
    if type(value) in (list, tuple):
        items = ", ".join(map(source_of, value))
        return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"
    if type(value) is dict:
        return "{" + ", ".join(f"{source_of(k)}: {source_of(v)}" for k, v in value.items()) + "}"
    if type(value) is float and not math.isfinite(value):
        return f'float("{value}")'
    return literal(value) if callable(value) else repr(value)
