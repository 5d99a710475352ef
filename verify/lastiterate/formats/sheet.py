"""Splitting a CSV file into rows of cells, and finding its header among titles and units."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from lastiterate.errors import InputError

TOP = 200
"""The separator, the header and the first number are looked for in this many rows."""
NUMBER = re.compile(
    r"[-+−–－(]?[$€£]?\s?[.,]?\d[\d.．,/\s'’_]*(e[-+−]?\d+)?\s?[-%)€]?|[-+−]?\d*\.\d.*", re.I
)
"""Anything that is meant as a number, even a mistyped one, which must not be taken for a name."""
MISSING = re.compile(r"[-+]?(nan|inf|infinity)|#?n/?a|null|none|#[\w/]+[!?]", re.I)
"""What programs write in place of a missing value."""

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SPLIT_BADLY = re.compile(r"(^|,)-?\d+[;\t ]+-?\d+,", re.M)
_SAMPLE = 1 << 14
_WIDE_GAP = "  "
"""The separator that stands for a run of two or more spaces."""


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """The text of a CSV file, whose data start on line `start`. With no header, `names` is
    empty."""

    text: str
    separator: str
    names: tuple[str, ...] = ()
    start: int = 1

    def rows(self) -> Iterator[Row]:
        """The rows of data, without blank lines and comments."""
        lines = (
            "" if number < self.start or line.startswith("# ") else line
            for number, line in enumerate(io.StringIO(self.text, newline=None), 1)
        )
        separator = self.separator
        if separator.startswith(" "):
            lines = (line.expandtabs().strip() for line in lines)
        if separator == _WIDE_GAP:
            lines, separator = (re.sub(" {2,}", "\t", line) for line in lines), "\t"
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        begins = 1  # A cell in quotes may take several lines.
        try:
            for row in reader:
                if row:
                    yield Row(begins, [cell.strip() for cell in row])
                begins = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"line {begins}: not valid CSV: {error}; check its quotes") from error

    def top(self) -> list[Row]:
        """The first rows that are not empty."""
        return list(islice((row for row in self.rows() if any(row.cells)), TOP))

    def line(self, number: int) -> str:
        return next(islice(io.StringIO(self.text, newline=None), number - 1, None)).rstrip()


def read_sheet(data: bytes, name: str | None) -> Sheet:
    """Decode a file and find its layout. The `name` of a wanted column helps to find the header."""
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)[
        "encoding"
    ]
    if encoding is None or "\0" in (text := data.decode(encoding, errors="replace")):
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV")
    declared = re.match(r'"?sep=(.)', text, re.I)  # Excel's own way to name the separator.
    sheet = Sheet(text, declared[1], start=2) if declared else Sheet(text, _separator(text))
    header, first = _header_and_first_row(sheet, name)
    sheet = replace(sheet, start=first.line)
    if header is None:
        return replace(sheet, names=_names_in_comment(sheet, first))
    if sheet.separator == " ":
        return _aligned(sheet, header, first)
    return replace(sheet, names=tuple(header.cells))


def plain(name: str) -> str:
    """A name without its case, spaces, hyphens and underscores, for comparing."""
    return re.sub(r"^#|[\s_-]+", "", name.casefold())


def _separator(text: str) -> str:
    import clevercsv

    lines = (line for line in io.StringIO(text, newline=None) if not line.startswith("# "))
    top = list(islice(filter(str.strip, lines), TOP))
    # Use the lower half of these lines, which has no titles, and only a few rows of a wide table.
    sample = "".join(top[len(top) // 2 :][: 2 + _SAMPLE // max(map(len, top), default=1)])
    dialect = clevercsv.Detector().detect(sample or ",", delimiters=list(",;\t| "))
    # In "1 0,25" the comma may be a decimal one.
    if dialect is None or (dialect.delimiter == "," and _SPLIT_BADLY.search(sample)):
        raise InputError("its separator is unclear; name it in a first line, such as sep=;")
    return str(dialect.delimiter or ",")


def _header_and_first_row(sheet: Sheet, name: str | None) -> tuple[Row | None, Row]:
    """The header, if there is one, and the first row of data.

    Titles may stand above the header and units below it, and both may hold numbers.
    """
    top = sheet.top()
    named = _rows_that_name(top, name, sheet.separator) if name else []
    header: Row | None = None
    is_sure = False
    for place in range(top.index(named[0]) if named else 0, len(top)):
        row = top[place]
        has_value = any(map(_is_value, row.cells))
        if row in named:
            header, is_sure = row, True
        elif is_sure and (has_value or re.search(r"\d[.,．]\d", " ".join(row.cells))):
            return header, row  # Even a mistyped number must not be skipped as a unit.
        elif has_value and not _holds_names(row, top[place + 1 :]):
            return header, row
        elif not is_sure or (header and not named and len(row.cells) < len(header.cells)):
            is_full = len(list(filter(None, row.cells))) >= len(top[-1].cells)
            header, is_sure = row, is_full and not has_value
    raise InputError(f"there is no number in its first {TOP} rows")


def _rows_that_name(top: list[Row], name: str, separator: str) -> list[Row]:
    """The widest rows that have this name in a cell.

    A name that is a number is looked for only in the first row that holds any number.
    """
    if NUMBER.fullmatch(name):
        top = [row for row in top if any(map(NUMBER.fullmatch, row.cells))][:1]
    rows = [row for row in top if plain(name) in map(plain, row.cells)]
    if not rows and separator == " ":  # The name may hold a space, which has split it.
        rows = [row for row in top if plain(name) in plain("".join(row.cells))]
    return [row for row in rows if len(row.cells) == max(len(each.cells) for each in rows)]


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or MISSING.fullmatch(cell))


def _holds_names(row: Row, below: list[Row]) -> bool:
    """Whether a row with numbers in it is a header all the same.

    It is if it has a word above a column of numbers, or an empty cell above the index that pandas
    writes.
    """
    if row.cells == ["", *map(str, range(len(row.cells) - 1))]:
        return bool(below and below[0].cells[0])
    has_index = [cells[0] for _, cells in below[:2]] == ["0", "1"]
    if has_index and not row.cells[0] and all(row.cells[1:]):
        return True
    for place, cell in enumerate(row.cells):
        column = [cells[place] for _, cells in below if place < len(cells) and cells[place]]
        is_word = re.search(r"[^\W\d]", cell) and not _is_value(cell)
        if is_word and 2 * sum(bool(NUMBER.fullmatch(each)) for each in column) > len(column):
            return True
    return False


def _names_in_comment(sheet: Sheet, first: Row) -> tuple[str, ...]:
    """The names in a comment just above the data, which is how `numpy.savetxt` writes a header."""
    above = sheet.line(first.line - 1) if first.line > 1 else ""
    for gap in ("[,;|\t]", r"\s{2,}", r"\s+", "$^") if above.startswith("# ") else ():
        if len(names := re.split(gap, above[2:].strip())) == len(first.cells):
            return tuple(name.strip() for name in names)
    return ()


def _aligned(sheet: Sheet, header: Row, first: Row) -> Sheet:
    """Read the names of a table that is aligned with spaces, where a name may hold a space too."""
    heading, row = sheet.line(header.line), sheet.line(first.line)
    # pandas prints nothing above its index.
    index = [""] * heading[: row.find(first.cells[0]) + len(first.cells[0])].isspace()
    spaced = index + re.split(r"\s{2,}", heading.strip())
    has_words = not all(map(NUMBER.fullmatch, first.cells))
    if has_words and len(spaced) == len(re.split(r"\s{2,}", row.strip())) > 1:
        return replace(sheet, separator=_WIDE_GAP, names=tuple(spaced))
    names = spaced if len(spaced) == len(first.cells) else index + header.cells
    return replace(sheet, names=tuple(names))
