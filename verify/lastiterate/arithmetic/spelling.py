"""Reading numbers exactly from what people type, and writing them back as text."""

import math
import numbers
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import gmpy2
from gmpy2 import mpq, mpz

from lastiterate.arithmetic.number import Number, Operators, is_infinite
from lastiterate.arithmetic.rationals import Rational, Whole, as_rational, fraction
from lastiterate.arithmetic.surd import Exact, Surd, bracket
from lastiterate.errors import InputError, TooLargeError

MAX_DIGITS = 10_000
"""The most digits that one typed number may have, counting the size of its exponent."""

_DECIMAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d+))?", re.ASCII)
_ROOT = re.compile(r"(.*?)([*/]?)(?:sqrt\(([^()]+)\)|√(\w+))(?:/(.+))?")
_TERM_START = re.compile(r"(?<=[\dn)])(?=[+-])")
_MAX_TERMS = 64
_TYPOGRAPHY = str.maketrans(dict.fromkeys("−–‐‑‒", "-") | dict.fromkeys("⁄∕", "/") | {"·": "*"})


def rational(value: object, name: str = "number") -> Fraction:
    """The rational that was typed: `0.1` is 1/10, whether it is a float, a `Decimal` or text.
    Anything else, such as a rounded float, raises an error that cites `name`.

    >>> rational(0.1), rational("−1 / 3"), rational("2.5e-3")
    (Fraction(1, 10), Fraction(-1, 3), Fraction(1, 400))
    """
    if type(value) is Rational:
        return value
    if type(value) is int:
        return Rational(value)
    if not isinstance(value, bool | Decimal) and (number := as_rational(value, name)) is not None:
        return number
    if isinstance(value, Operators) and isinstance(known := value.as_exact(), Fraction):
        return fraction(known) if value.has_value else known
    if isinstance(value, bool) or not isinstance(value, str | Real | Decimal):
        raise InputError(f"{name}: {_quoted(value)} is not a rational number")
    return _quotient(_tidy(value, name), value, name)


def recorded_value(value: object, name: str = "data") -> Fraction:
    """Like `rational`, for measured data: a float keeps all the decimals that it prints with."""
    is_float = isinstance(value, Real) and not isinstance(value, numbers.Rational)
    return rational(str(value) if is_float else value, name)


def exact(value: object, name: str = "number", horizon: int | None = None) -> Exact:
    """A rational, or a sum of square roots such as "0.3/sqrt(2)"; `horizon` is the value of n.

    >>> exact("1/sqrt(n)", horizon=8)
    exact('1/4*sqrt(2)')
    """
    if type(value) is Rational:
        return value
    if type(value) is int or type(value) is Whole:
        return Rational(value.numerator)
    if type(value) is Fraction:
        return Rational(*value.as_integer_ratio())
    if getattr(value, "shape", None) == () and value.dtype == object:  # type: ignore[attr-defined]
        value = value.item()  # type: ignore[attr-defined]
    if isinstance(value, Operators) and (known := value.as_exact()) is not None:
        return known  # type: ignore[return-value]
    if not isinstance(value, str) or not re.search("sqrt|√", text := _tidy(value, name)):
        return rational(value, name)
    if len(terms := _TERM_START.split(text)) > _MAX_TERMS:
        raise TooLargeError(f"{name}: {_quoted(value)} has more than {_MAX_TERMS} terms")
    total: Any = sum(_term(term, value, name, horizon) for term in terms)
    return total  # type: ignore[no-any-return]


def extended(value: object, name: str = "number") -> Number:
    """A rational, or ±inf."""
    if isinstance(value, str | float | Decimal) and (
        match := re.fullmatch(r"([+-]?)(inf|infinity|∞)", _tidy(value, name))
    ):
        return -math.inf if match[1] == "-" else math.inf
    return rational(value, name)


def whole(value: object, name: str, least: int = 0) -> int:
    """A whole number, such as 4096 or "1e6"."""
    number = rational(value, name)
    if number.denominator != 1 or number < least:
        raise InputError(f"{name}: {brief(number)} is not a whole number of at least {least}")
    return number.numerator


def spell(number: Any) -> str:
    """Text that reads back as the same number, however many digits it has."""
    is_plain = not (isinstance(number, Operators) or is_infinite(number))
    return str(mpq(number) if is_plain else number)


def brief(number: Any) -> str:
    """The exact spelling where it is short, and otherwise a decimal marked with ≈."""
    if len(text := spell(number)) <= 48:
        return text
    value, _ = bracket(number, 64)
    return f"≈{gmpy2.mpfr(value, 64):.15g}"


def _tidy(value: object, name: str) -> str:
    """The value as lower-case text with no spaces, and with plain signs for typographic ones."""
    text = str(value)
    if len(text) > 2 * MAX_DIGITS:
        raise TooLargeError(f"{name}: {_quoted(value)} has more than {MAX_DIGITS} digits")
    # Dropping these would join the digits of "1 1/2", "1½" or "10²" into another number.
    if re.search(r"[\d.]\s+[\d.]", text) or any(unicodedata.category(c) == "No" for c in text):
        raise InputError(f"{name}: {_quoted(value)} is ambiguous; write it like 3/2, 1.5 or 1e2")
    return "".join(text.translate(_TYPOGRAPHY).lower().split())


def _term(text: str, value: object, name: str, horizon: int | None) -> Number:
    """One term of a sum, such as "3*sqrt(2)/4". `value` and `name` serve only for errors."""
    if not (match := _ROOT.fullmatch(text)):
        return _quotient(text, value, name)
    front, operation, inside, bare, divisor = match.groups()
    inside = inside or bare
    square = horizon if inside == "n" and horizon else _quotient(inside, value, name)
    below = _decimal(divisor or "1", value, name)
    if square <= 0 or below == 0:
        raise InputError(f"{name}: {_quoted(value)} needs a positive radicand and a divisor not 0")
    factor = _quotient(front + "1" if front in ("", "+", "-") else front, value, name) / below
    root = Surd.root(square)
    return factor / root if operation == "/" else factor * root


def _quotient(text: str, value: object, name: str) -> Fraction:
    above, slash, below = text.partition("/")
    divisor = _decimal(below, value, name) if slash else 1
    if divisor == 0:
        raise InputError(f"{name}: {_quoted(value)} divides by zero")
    return _decimal(above, value, name) / divisor


def _decimal(text: str, value: object, name: str) -> Fraction:
    if not (match := _DECIMAL.fullmatch(re.sub(r"(?<=\d)_(?=\d)", "", text))):
        advice = "; write decimals with a point, and no separators" if "," in text else ""
        raise InputError(f"{name}: {_quoted(value)} is not a finite number{advice}")
    sign, units, decimals, power = match.groups("0")
    if len(units + decimals) + abs(mpz(power)) > MAX_DIGITS:
        raise TooLargeError(f"{name}: {_quoted(value)} has more than {MAX_DIGITS} digits")
    return fraction(mpz(sign + units + decimals) * mpq(10) ** (mpz(power) - len(decimals)))


def _quoted(value: object) -> str:
    text = str(value) if isinstance(value, Decimal | Surd) else repr(value)
    return text if len(text) <= 60 else f"{text[:40]}...{text[-15:]}"
