"""Reading typed values from a TOML table or a JSON object.

A decimal is kept as text until it is read, so it means exactly what was typed. Every error names
the key and the value.
"""

from __future__ import annotations

import math
import re
import reprlib
import tomllib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, TypeVar

from lastiterate.arithmetic import rational
from lastiterate.arithmetic.spelling import MAX_DIGITS
from lastiterate.errors import InputError, TooLargeError, unknown

T = TypeVar("T")
MAX_DIMENSION = 100

# What text pasted from a paper or a word processor holds, and TOML refuses outside a string.
_PASTED = str.maketrans(dict.fromkeys("−–‐‑‒", "-") | dict.fromkeys("“”", '"') | {"\xa0": " "})
_TOO_MANY_DIGITS = 10**MAX_DIGITS
# tomllib's time and memory are quadratic in the parts of a dotted key.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")


class Table:
    """A mapping read from a file. Its keys, and names among its values, may be in any letter case.

    A `read` argument is a function such as `rational`, which is given a value and its key.
    """

    def __init__(self, entries: dict[str, Any]) -> None:
        self.entries: dict[str, Any] = {}
        for typed, value in entries.items():
            if (key := typed.lower()) in self.entries:
                raise InputError(f"{key}: it is given twice")
            self.entries[key] = value

    @classmethod
    def of(cls, data: object, name: str) -> Table:
        if not isinstance(data, dict):
            raise InputError(f"{name} is {_shown(data)}, not a JSON object")
        return cls(data)

    @classmethod
    def parse(cls, text: str) -> Table:
        text = text.translate(_PASTED)
        if _LONG_KEY.search(text):
            raise TooLargeError("a key has too many dots")
        try:
            entries = tomllib.loads(text, parse_float=str)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"not valid TOML: {error}{_quote_line(text, str(error))}") from error
        except RecursionError as error:
            raise TooLargeError("its brackets are nested too deeply") from error
        except ValueError as error:
            raise TooLargeError("a whole number is too long for TOML; put it in quotes") from error
        return cls(entries)

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def allow(self, *keys: str, kind: str = "key") -> None:
        """Refuse any key but these."""
        for key in self.entries:
            if key not in keys:
                raise unknown(kind, key, keys)

    def holds(self, key: str, kind: type) -> bool:
        return isinstance(self.entries.get(key), kind)

    def table(self, key: str) -> Table:
        return Table(self._get(key, dict, "a table"))

    def items(self, key: str) -> list[Any]:
        return list(self._get(key, list, "a list"))

    def name(self, key: str, choices: Collection[str]) -> str:
        """The value, which must be one of the `choices`."""
        typed = self._get(key, str, f"one of {', '.join(choices)}")
        if (name := re.sub(r"[\s_]+", "-", typed.strip().lower())) not in choices:
            raise unknown(key, typed, choices)
        return name

    def text(self, key: str) -> str:
        """The value in lower case if it is text, and otherwise ""."""
        return str(self.entries[key])[:80].lower() if self.holds(key, str) else ""

    def number(self, key: str, read: Callable[[Any, str], T]) -> T:
        return _number(self._get(key, object, "a number"), key, read)

    def numbers(self, key: str, read: Callable[[Any, str], T], limit: int) -> list[T]:
        return _numbers(self._get(key, list, "a list of numbers"), key, read, limit)

    def point(self, key: str, read: Callable[[Any, str], T]) -> T | list[T]:
        """A number, or a list of numbers for a vector."""
        return _point(self._get(key, object, "a number"), key, read)

    def points(self, key: str, read: Callable[[Any, str], T], limit: int) -> list[T | list[T]]:
        values = _limited(self.items(key), key, limit)
        return [_point(value, key, read) for value in values]

    def rationals(self, key: str, limit: int) -> list[Fraction]:
        """A list of rationals, whose common denominator is limited so that they can be summed."""
        numbers, common = self.numbers(key, rational, limit), 1
        for number in numbers:
            if (common := math.lcm(common, number.denominator)) > _TOO_MANY_DIGITS:
                raise TooLargeError(f"{key}: the common denominator has over {MAX_DIGITS} digits")
        return numbers

    def _get(self, key: str, kind: type, wanted: str) -> Any:
        if key not in self.entries:
            raise InputError(f"{key}: it is missing, and must be {wanted}")
        if not isinstance(value := self.entries[key], kind):
            raise InputError(f"{key}: {_shown(value)} is not {wanted}")
        return value


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put `place` before the message of any `InputError` that is raised inside."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place} {error}") from error


def _number(value: Any, key: str, read: Callable[[Any, str], T]) -> T:
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise InputError(f"{key}: {_shown(value)} is not a number")
    if isinstance(value, int) and abs(value) >= _TOO_MANY_DIGITS:
        raise TooLargeError(f"{key}: a number has more than {MAX_DIGITS} digits")
    return read(value, key)


def _numbers(values: list[Any], key: str, read: Callable[[Any, str], T], limit: int) -> list[T]:
    return [_number(value, key, read) for value in _limited(values, key, limit)]


def _point(value: Any, key: str, read: Callable[[Any, str], T]) -> T | list[T]:
    if not (isinstance(value, list) and value):
        return _number(value, key, read)
    return _numbers(value, key, read, MAX_DIMENSION)


def _limited(values: list[Any], key: str, limit: int) -> list[Any]:
    if len(values) > limit:
        raise TooLargeError(f"{key}: {len(values)} entries are past the limit of {limit}")
    return values


def _shown(value: object) -> str:
    try:
        return reprlib.repr(value) if isinstance(value, str | list | dict) else str(value).lower()
    except ValueError:  # It holds an integer that Python will not print.
        return "the value"


def _quote_line(text: str, message: str) -> str:
    """The line that a TOML error is about, with advice if it holds a common slip."""
    if not (place := re.search(r"line (\d+), column", message)):
        return ""
    line = text.split("\n")[int(place[1]) - 1].strip()
    unquoted = re.sub(r'"[^"]*"|#.*', "", line)
    advice = '; write such a number in quotes, like "1/2"' * bool(
        re.search(r"[/√∞]|sqrt|(?<!\d)\.\d", unquoted)
    )
    if re.fullmatch(r"[^\[{]*=.*\d,\d.*", unquoted) and not re.search(r"[\[{]", unquoted):
        advice = "; write decimals with a point, and no separators"
    return f", in {line[:80]!r}{advice}"
