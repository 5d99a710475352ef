"""Reading one column of numbers from a CSV or .npy file. docs/data-files.md has the rules.

A misread value would silently change a verdict. So whatever could be either data or something else,
such as a header or a total, is refused with a message that says how to settle it.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from lastiterate.arithmetic import rational
from lastiterate.errors import InputError, TooLargeError, unknown
from lastiterate.files import MEBIBYTE, read_bytes
from lastiterate.formats.sheet import MISSING, NUMBER, TOP, Row, Sheet, plain, read_sheet
from lastiterate.formats.table import within
from lastiterate.progress import announce

MAX_BYTES = 128 * MEBIBYTE
MAX_VALUES = 5_000_000
SUFFIXES = (".csv", ".tsv", ".txt", ".npy")

_MOST_SUMMARIES = 3
"""This many rows at the end are tested for being totals."""
_FEWEST_ABOVE = 5
"""Under fewer values than this, a row may look like their mean, or be set apart, by chance."""

_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_WITH_POINT = re.compile(r"[-+−]?([1-9]\d{0,2}([,\s'’]\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?")
"""A number with a decimal point, and perhaps marks for thousands. The next has a decimal comma."""
_WITH_COMMA = re.compile(r"[-+−]?([1-9]\d{0,2}([.\s'’]\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?")
_SUMMARY = re.compile(
    r"(grand |sub-?)?(totals?|sum|mean|average|avg|median|std|stdev|sd|var(iance)?|count|"
    r"min(imum)?|max(imum)?)\b.*",
    re.I,
)


def read_column(path: Path | str, column: str | None = None) -> Sequence[Any]:
    """The values of one column. Each means the decimal that it prints as.

    `column` is a name in the header or a position from 1. It may be left out if only one column
    holds numbers. A whole number that could be either is written `name:1` or `position:1`.
    """
    path = Path(path)
    if path.suffix.lower() == ".npy":
        return _from_array(path, column)
    data = read_bytes(path, MAX_BYTES)
    with within(f"{path}:"):
        return _from_text(data, column)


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


def _from_text(data: bytes, column: str | None) -> list[Any]:
    is_name = column is not None and not column.removeprefix("position:").isdecimal()
    name = column.removeprefix("name:") if column and is_name else None
    sheet = read_sheet(data, name)
    top = sheet.top()
    if len(sheet.names) == 1 and len(top[0].cells) > 1 and not name:
        sheet = replace(sheet, names=())  # One cell above a wider table is a title.
    if _may_be_one_column(sheet, top):
        if name and len(sheet.names) == 1:
            sheet = replace(sheet, separator="\t")
            top = sheet.top()
        elif not sheet.names and column in (None, "1", "position:1"):
            raise InputError(
                f"{_cite(sheet, top[0].line)} may be one number or two; add a header, and give its "
                "name to --column"
            )
    if not sheet.names:
        _refuse_numbers_as_header(sheet, top)
    index = _named(sheet, name) if name else _numbered(sheet, top, column)
    lines, cells, remarks = _column(sheet, top, index)
    # Plain decimals are kept as text, which is exact and much faster to read.
    values = [
        cell if _DECIMAL.fullmatch(cell) else rational(cell, f"line {line}")
        for line, cell in zip(lines, _without_commas(lines, cells), strict=True)
    ]
    _refuse_unlabelled_summary(sheet, lines, values)
    title = repr(sheet.names[index]) if sheet.names else index + 1
    read = f"read {len(values):,} values from column {title}, lines {lines[0]} to {lines[-1]}"
    if not sheet.names:
        read += f", taking line {top[0].line} for data and not for a header"
    announce("; skipped ".join([read, *remarks]))
    return values


def _cite(sheet: Sheet, line: int) -> str:
    return f"line {line}: {sheet.line(line).strip()[:60]!r}"


def _may_be_one_column(sheet: Sheet, top: list[Row]) -> bool:
    """Whether the rows may be single numbers, with the separator marking thousands or decimals."""
    lines = [sheet.separator.join(cells) for _, cells in top]
    is_split = any(len(cells) > 1 for _, cells in top)
    return is_split and any(all(map(s.fullmatch, lines)) for s in (_WITH_POINT, _WITH_COMMA))


def _counts_up(top: list[Row]) -> bool:
    """Whether the first column numbers the first three rows, in equal steps."""
    if len(top[0].cells) == 1 or not all(re.fullmatch(r"\d{1,18}", c[0]) for _, c in top[:3]):
        return False
    gaps = {int(b.cells[0]) - int(a.cells[0]) for a, b in pairwise(top[:3])}
    return len(gaps) == 1 and min(gaps) > 0


def _refuse_numbers_as_header(sheet: Sheet, top: list[Row]) -> None:
    """Refuse a first row of numbers that looks more like the names of the columns than like data.

    pandas names columns 0, 1, ..., and people name them by years, sizes or learning rates.
    """
    first, *below = (cells for _, cells in top)
    if not below or _counts_up(top):
        return
    if _are_whole_names(first, below) or _are_decimal_names(first, below):
        raise InputError(
            f"{_cite(sheet, top[0].line)} may be a header or data; if a header, give --column "
            f"name:{first[-1]}, and if data, add a line of names above it"
        )


def _are_whole_names(first: list[str], below: list[list[str]]) -> bool:
    """Whether the first row is whole numbers that show at least two signs of being names."""
    if not all(map(str.isdecimal, first)):
        return False
    column = [cells[-1] for cells in below]
    stands_out = not any(re.fullmatch(r"[-+]?\d+", cell) for cell in column)
    is_from_pandas = first == [str(place) for place in range(len(first))]
    is_the_only_zero = first == ["0"] and len(column) > 1 and "0" not in column
    return sum([stands_out or is_the_only_zero, is_from_pandas, len(first) > 1]) >= 2


def _are_decimal_names(first: list[str], below: list[list[str]]) -> bool:
    """Whether each cell of the first row is much rounder than its column, as 0.01 is above 0.4173.

    Such a cell has at least two digits fewer than is usual there, and a number of decimal places
    that no other cell has. A 0 is a likely first value, and an unlikely name.
    """
    for place, cell in enumerate(first):
        typed = [cells[place] for cells in below if place < len(cells)]
        column = [Decimal(each).as_tuple() for each in typed if _DECIMAL.fullmatch(each)]
        if len(column) < 3 or not _DECIMAL.fullmatch(cell):
            return False
        _, digits, exponent = Decimal(cell).as_tuple()
        usual_digits = median(len(each.digits) for each in column)
        if len(digits) + 2 > usual_digits or exponent in {each.exponent for each in column}:
            return False
    return any(map(Decimal, first))


def _named(sheet: Sheet, name: str) -> int:
    """The index of the column with this name."""
    places = [i for i, each in enumerate(sheet.names) if each == name]
    places = places or [i for i, each in enumerate(sheet.names) if plain(each) == plain(name)]
    if not sheet.names:
        raise InputError(f"it has no header that names a column {name!r}; give a position, from 1")
    if not places:
        raise unknown("column", name, filter(None, sheet.names))
    if len(places) > 1:
        raise InputError(f"two columns are called {name!r}; give a position instead")
    return places[0]


def _numbered(sheet: Sheet, top: list[Row], column: str | None) -> int:
    """The index of the column at this position or, with none given, of the only numeric one."""
    names = sheet.names or [str(place + 1) for place in range(len(top[0].cells))]
    if column is None:
        numeric = {i for _, row in top for i, cell in enumerate(row) if NUMBER.fullmatch(cell)}
        if len(numeric) > 1 and names[0] in ("", "Unnamed: 0") and _counts_up(top):
            numeric.discard(0)  # It is pandas' index.
        if len(choices := [names[i] or str(i + 1) for i in sorted(numeric) if i < len(names)]) > 1:
            raise InputError(f"several columns hold numbers; choose one of {', '.join(choices)}")
        return min(numeric, default=0)
    index = int(column.removeprefix("position:")) - 1
    if not 0 <= index < len(names):
        if column in sheet.names:
            return _named(sheet, column)
        raise InputError(f"there is no column {column}; positions go from 1 to {len(names)}")
    if column in sheet.names and names[index] != column:
        raise InputError(
            f"--column {column} may be a name or a position; give name:{column} or "
            f"position:{column}"
        )
    return index


def _column(sheet: Sheet, top: list[Row], index: int) -> tuple[list[int], list[str], list[str]]:
    """The lines that hold a value, those values, and remarks on what was skipped.

    The label of a row is its first cell outside the chosen column. That is where a row of totals
    says what it is.
    """
    header, width, beside = list(sheet.names), len(sheet.names or top[0].cells), int(index == 0)
    numbered = [cells for _, cells in top if len(cells) > beside and cells[beside][:1].isdigit()]
    lines: list[int] = []
    values, labels, summaries, empty = [], [], [], 0
    for row in sheet.rows():
        cells = row.cells if len(row.cells) == width else _padded(sheet, row, width)
        label = cells[beside] if beside < width else ""
        if not cells[index]:
            empty += 1
        elif cells == header and not NUMBER.fullmatch(cells[index]):
            continue  # Files that were joined repeat their header.
        elif label[:1].isalpha() and 2 * len(numbered) > len(top) and not MISSING.fullmatch(label):
            if not _SUMMARY.fullmatch(label):
                raise _may_be_a_summary(sheet, row.line)
            summaries.append(f"the row {label!r} on line {row.line}")
        elif len(lines) == MAX_VALUES:
            raise TooLargeError(f"more than the limit of {MAX_VALUES:,} values")
        else:
            lines.append(row.line)
            values.append(cells[index])
            labels.append(label)
    if not values:
        raise InputError(f"there is no number in column {index + 1}")
    is_odd = _SUMMARY.fullmatch(labels[-1]) or (index > 0 and not labels[-1])
    if is_odd and labels[-1] not in labels[: (len(labels) + 1) // 2]:
        raise _may_be_a_summary(sheet, lines[-1])
    skipped = [f"{empty:,} empty cell{'s' * (empty > 1)}"] if empty else []
    return lines, values, skipped + summaries[:8]


def _padded(sheet: Sheet, row: Row, width: int) -> list[str]:
    """The row's cells, filled up to the table's width.

    A short row is accepted only under a header, and with a separator other than spaces. Otherwise
    there is no telling which cells it lacks.
    """
    is_short = len(row.cells) < width and any(row.cells)
    if any(row.cells[width:]) or (is_short and (not sheet.names or sheet.separator[0] == " ")):
        raise InputError(
            f"{_cite(sheet, row.line)} has {'fewer' if is_short else 'more'} cells than the "
            f"{'header' if sheet.names else 'first row'}; write numbers with a decimal point and "
            "no marks for thousands, and quote text that holds the separator"
        )
    return (row.cells + [""] * width)[:width]


def _without_commas(lines: list[int], cells: list[str]) -> list[str]:
    """Rewrite the cells with decimal points, if they allow only one meaning for the comma."""
    if (first := next((i for i, cell in enumerate(cells) if "," in cell), None)) is None:
        return cells
    with_point, with_comma = (all(map(s.fullmatch, cells)) for s in (_WITH_POINT, _WITH_COMMA))
    if with_point and with_comma:
        raise InputError(
            f"line {lines[first]}: the comma in {cells[first]!r} may mark decimals or thousands; "
            "write decimals with a point, and no marks for thousands"
        )
    if with_comma:
        return [re.sub(r"[.\s'’]", "", cell).replace(",", ".") for cell in cells]
    return [re.sub(r"[,\s'’]", "", cell) for cell in cells] if with_point else cells


def _refuse_unlabelled_summary(sheet: Sheet, lines: list[int], values: list[Any]) -> None:
    """Refuse a value in the last rows that looks like a total, though no label says so.

    Rows that are numbered in equal steps are always data.
    """
    if not all(isinstance(value, str) for value in values):
        return
    numbers = list(map(float, values))
    for place in range(max(3, len(values) - _MOST_SUMMARIES), len(values)):
        reason = _why_a_summary(values[place], values[:place], numbers[:place])
        is_set_apart = lines[place - 1] - lines[0] == place - 1 and _follows_a_blank(
            sheet, lines[place - 1], lines[place]
        )
        if not reason and is_set_apart and place >= _FEWEST_ABOVE:
            reason = "a blank line sets it apart from the other values"
        if reason and not _counts_up(replace(sheet, start=lines[place - 2]).top()):
            raise _may_be_a_summary(sheet, lines[place], f", as {reason}")


def _follows_a_blank(sheet: Sheet, previous: int, line: int) -> bool:
    return line > previous + 1 and not sheet.line(line - 1).strip(f'" {sheet.separator}')


def _why_a_summary(typed: str, cells_above: list[str], above: list[float]) -> str:
    """Why the value seems to be the sum or the mean of those above it, or "" if it does not.

    Coarse or repeated values may match by chance. So a match counts only if it is to about three
    digits, or if the value lies outside the range of all those above.
    """
    if typed in cells_above:
        return ""
    value, total = float(typed), sum(above)
    lower, _, upper = quantiles(above[:TOP])
    leeway = _half_a_digit(typed) + (upper - lower) * 1e-12
    if not min(above) <= value <= max(above):
        # A spreadsheet adds up more digits than it writes. Whole numbers are taken to be exact.
        half = min(map(_half_a_digit, cells_above[:TOP]))
        if abs(value - total) <= leeway + (2 * half * math.sqrt(len(above)) if half < 0.5 else 0):
            return f"{typed} is the sum of those above"
    if len(above) >= _FEWEST_ABOVE and leeway < (upper - lower) / 500:
        for kind, summary in (("sum", total), ("mean", total / len(above))):
            if abs(value - summary) <= leeway:
                return f"{typed} is the {kind} of those above"
    return ""


def _half_a_digit(typed: str) -> float:
    """The most that rounding to the written decimal places can have changed a number."""
    return float(10.0 ** min(int(Decimal(typed).as_tuple().exponent), 0) / 2)


def _may_be_a_summary(sheet: Sheet, line: int, reason: str = "") -> InputError:
    return InputError(
        f"{_cite(sheet, line)} may be a summary{reason}; delete that row or, if it is data, "
        "number all the rows in a first column"
    )
