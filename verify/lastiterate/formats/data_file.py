"""One column of numbers, from a CSV or .npy file. docs/fuzzing.md has the rules."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from lastiterate.arithmetic import rational
from lastiterate.errors import InputError, TooLargeError, unknown
from lastiterate.files import MEBIBYTE, read_text
from lastiterate.progress import announce

MAX_BYTES = 128 * MEBIBYTE
MAX_VALUES = 5_000_000
SUFFIXES = (".csv", ".tsv", ".txt", ".npy")

_SEPARATORS = "\t;,| "
_TOP = 200
"""The separator, the header and the first number are looked for in this many rows."""
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_NUMERIC = re.compile(r"[-+−–(]?[$€£]?\s?[.,]?\d[\d.．,/\s'_]*(e[-+−]?\d+)?\s?[-%)€]?", re.I)
_MISSING = re.compile(r"[-+]?(nan|inf|infinity)|#?n/?a|null|none|#[\w/]+[!?]|[-–?]", re.I)
"""What programs write for a value that they lack. It is never taken for a header."""
_WITH_COMMA = re.compile(r"[-+−]?\d+(,\d+)?([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")

Row = tuple[int, list[str]]
"""A line's number, and its cells."""


def read_column(path: Path | str, column: str | None = None) -> Sequence[Any]:
    """The values, each meaning the decimal that it prints as. `column` is a name in the header or
    a position from 1, and may be left out if only one column holds numbers."""
    path = Path(path)
    if path.suffix.lower() == ".npy":
        return _from_array(path, column)
    text = read_text(path, MAX_BYTES)
    try:
        return _from_text(text, column)
    except csv.Error as error:
        raise InputError(f"{path}: not a valid CSV file: {error}") from error
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def _from_array(path: Path, column: str | None) -> Sequence[Any]:
    import numpy as np

    try:
        array = np.lib.format.open_memmap(path, "r")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, EOFError, OverflowError) as error:
        raise InputError(f"{path}: not a .npy file of numbers: {error}") from error
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{path}: {array.dtype} of shape {array.shape} is not a table of numbers")
    table = array.reshape(-1, 1) if 1 in (array.ndim, len(array)) and not column else array
    table = table.reshape(len(table), -1)
    width = table.shape[1]
    if not (column.isdecimal() and 1 <= int(column) <= width if column else width == 1):
        raise InputError(f"{path}: choose a column from 1 to {width}")
    if len(table) > MAX_VALUES:
        raise TooLargeError(f"{path}: more than the limit of {MAX_VALUES:,} values")
    values: Sequence[Any] = np.array(table[:, int(column or 1) - 1])  # type: ignore[assignment]
    return values


def _from_text(text: str, column: str | None) -> list[Any]:
    separator = max(_SEPARATORS, key=lambda each: _fitness(list(islice(_rows(text, each), _TOP))))
    top = list(islice(_rows(text, separator), _TOP))
    header, first = _header(top, column)
    if not (body := top[first:]):
        raise InputError(f"there is no number in its first {_TOP} rows")
    if (
        separator == ","
        and not (header or column)
        and _has_decimal_commas([",".join(c) for _, c in body])
    ):
        raise InputError(
            f"line {body[0][0]}: {','.join(body[0][1])!r} may be one number or two; write "
            "decimals with a point, or add a header"
        )
    index, lines, cells = _position(header, body, column), [], []
    for line, row in islice(_rows(text, separator), first, None):
        if header and any(row[len(header) :]):
            raise InputError(
                f"line {line}: {separator.join(row)[:60]!r} has more cells than the header; "
                "write decimals with a point, and quote text that holds the separator"
            )
        if index >= len(row) or not row[index]:
            raise InputError(f"line {line}: the value is missing; fill it in, or delete the row")
        lines.append(line)
        cells.append(row[index])
        if len(cells) > MAX_VALUES:
            raise TooLargeError(f"more than the limit of {MAX_VALUES:,} values")
    if _has_decimal_commas(cells):
        cells = [cell.replace(",", ".") for cell in cells]
    # Plain decimals are kept as text, which is exact and much faster to read.
    values = [
        cell if _DECIMAL.fullmatch(cell) else rational(cell, f"line {line}")
        for line, cell in zip(lines, cells, strict=True)
    ]
    name = repr(header[index]) if index < len(header) else index + 1
    announce(f"read {len(values):,} values from column {name}, lines {lines[0]} to {lines[-1]}")
    return values


def _rows(text: str, separator: str) -> Iterator[Row]:
    """All but the empty rows and the comments."""
    lines = ("" if line.startswith("# ") else line for line in io.StringIO(text, newline=""))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def _is_data(cells: list[str]) -> bool:
    return any(map(_NUMERIC.fullmatch, cells)) or all(map(_MISSING.fullmatch, cells))


def _lacks(cells: list[str]) -> bool:
    """Whether a cell says that its value is missing. A dash may be a unit instead."""
    return any(len(cell) > 1 and _MISSING.fullmatch(cell) for cell in cells)


def _fitness(rows: list[Row]) -> tuple[int, int]:
    """How many rows a separator leaves with a number in them, and how many it splits."""
    numeric = [cells for _, cells in rows if _is_data(cells)]
    return len(numeric), sum(len(cells) > 1 for cells in numeric)


def _header(top: list[Row], column: str | None) -> tuple[list[str], int]:
    """The names, if any, and the index of the first row of data. Titles may stand above the names,
    and a row of units below them."""
    rows = [cells for _, cells in top]
    first = next((i for i, cells in enumerate(rows) if _is_data(cells)), len(rows))
    if first < len(rows) and rows[first] == ["", *map(str, range(len(rows[first]) - 1))]:
        return [], first + 1  # What pandas writes for columns that have no names.
    while first > 1 and len(rows[first - 2]) == len(rows[first - 1]) and _lacks(rows[first - 1]):
        first -= 1
    if column is not None and not column.isdecimal():
        named = [i for i, cells in enumerate(rows) if _plain(column) in map(_plain, cells)]
        if named:
            place = max(named, key=lambda i: len(rows[i]))
            below = rows[place + 1] if place + 1 < len(rows) else []
            has_units = len(below) > 1 and not (
                any(map(_NUMERIC.fullmatch, below)) or _lacks(below)
            )
            return rows[place], place + 1 + has_units
    return rows[first - 1] if first else [], first


def _has_decimal_commas(cells: list[str]) -> bool:
    """Whether all can be read so, and one cannot be read with a comma between thousands."""
    return all(map(_WITH_COMMA.fullmatch, cells)) and any(
        "," in cell and not _THOUSANDS.fullmatch(cell) for cell in cells
    )


def _position(header: list[str], body: list[Row], column: str | None) -> int:
    width = max(len(cells) for _, cells in body)
    names = [_plain(name) for name in header]
    if column is not None:
        if names.count(_plain(column)) > 1:
            raise InputError(f"two columns are called {column!r}; give a position instead")
        if _plain(column) in names:
            return names.index(_plain(column))
        if column.isdecimal() and 1 <= int(column) <= width:
            return int(column) - 1
        raise unknown("column", column, filter(None, header or map(str, range(1, width + 1))))
    numeric = sorted({i for _, cells in body for i, c in enumerate(cells) if _NUMERIC.fullmatch(c)})
    if len(numeric) > 1 and len(header) != 1:
        choices = (header[i] if i < len(header) and header[i] else str(i + 1) for i in numeric)
        raise InputError(f"several columns hold numbers; choose one of {', '.join(choices)}")
    return numeric[0] if numeric else 0


def _plain(name: str) -> str:
    return "".join(re.split(r"[\s_-]+", name.casefold()))
