"""One column of numbers, from a CSV or .npy file. docs/fuzzing.md has the rules."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import quantiles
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

_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_WITH_POINT = re.compile(r"[-+−]?([1-9]\d{0,2}([,\s'’]\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?")
_WITH_COMMA = re.compile(r"[-+−]?([1-9]\d{0,2}([.\s'’]\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?")
_SUMMARY = re.compile(
    r"(grand |sub-?)?(totals?|sum|mean|average|avg|median|std|stdev|sd|var(iance)?|count|"
    r"min(imum)?|max(imum)?)\b.*",
    re.I,
)


def read_column(path: Path | str, column: str | None = None) -> Sequence[Any]:
    """The values, each meaning the decimal that it prints as. `column` is a name in the header or
    a position from 1, and may be left out if only one column holds numbers. A whole number that
    could be either is written `name:1` or `position:1`."""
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
        sheet = replace(sheet, names=())  # It is a title.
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
    announce("; skipped ".join([read, *remarks]))
    return values


def _cite(sheet: Sheet, line: int) -> str:
    return f"line {line}: {sheet.line(line).strip()[:60]!r}"


def _may_be_one_column(sheet: Sheet, top: list[Row]) -> bool:
    """Whether the separator may only mark thousands or decimals."""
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
    """pandas calls its columns 0, 1, ..., and people call them by years or sizes."""
    first, *below = (cells for _, cells in top)
    if not below or not all(map(str.isdecimal, first)) or _counts_up(top):
        return
    stands_out = not any(re.fullmatch(r"[-+]?\d+", cells[-1]) for cells in below)
    is_from_pandas = first == [str(place) for place in range(len(first))]
    if sum([stands_out, is_from_pandas, len(first) > 1]) >= 2:
        raise InputError(
            f"{_cite(sheet, top[0].line)} may be a header or data; if a header, give --column "
            f"name:{first[-1]}, and if data, add a line of names above it"
        )


def _named(sheet: Sheet, name: str) -> int:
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
    """The column at a position or, with none given, the only one that holds numbers."""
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
    """The lines that hold a value, those values, and what was skipped. A row's label is its first
    other cell, which is where a row of totals says what it is."""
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
    """Only a header, and a separator that is no space, show which cells a short row lacks."""
    is_short = len(row.cells) < width and any(row.cells)
    if any(row.cells[width:]) or (is_short and (not sheet.names or sheet.separator[0] == " ")):
        raise InputError(
            f"{_cite(sheet, row.line)} has {'fewer' if is_short else 'more'} cells than the "
            f"{'header' if sheet.names else 'first row'}; write numbers with a decimal point and "
            "no marks for thousands, and quote text that holds the separator"
        )
    return (row.cells + [""] * width)[:width]


def _without_commas(lines: list[int], cells: list[str]) -> list[str]:
    """Commas mark decimals or thousands, whichever all the cells allow."""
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
    """Among few values, repeated ones or coarse ones, the last may equal the sum by chance."""
    last, others = values[-1], [float(value) for value in values[:-1] if isinstance(value, str)]
    if len(others) < 5 or not isinstance(last, str) or values.count(last) > 1:
        return
    half_a_digit = 10.0 ** min(int(Decimal(last).as_tuple().exponent), 0) / 2
    lower, _, upper = quantiles(others[:TOP])
    total, leeway = sum(others), half_a_digit + (upper - lower) * 1e-12
    for kind, summary in (("sum", total), ("mean", total / len(others))):
        is_equal = abs(float(last) - summary) <= leeway < (upper - lower) / 500
        if is_equal and not _counts_up(replace(sheet, start=lines[-3]).top()):
            raise _may_be_a_summary(sheet, lines[-1], f", as {last} is the {kind} of those above")


def _may_be_a_summary(sheet: Sheet, line: int, reason: str = "") -> InputError:
    return InputError(
        f"{_cite(sheet, line)} may be a summary{reason}; delete that row or, if it is data, "
        "number all the rows in a first column"
    )
