"""Reading and writing saved oracles, which are JSON files of numbers.

docs/worst-case.md has the format.
"""

import json
import reprlib
from pathlib import Path
from typing import Any

from lastiterate.arithmetic import exact, rational, spell
from lastiterate.errors import InputError, TooLargeError
from lastiterate.files import MEBIBYTE, read_json, write_atomically
from lastiterate.formats.problem_file import MAX_ATOMS, finite_law
from lastiterate.formats.table import Table, within
from lastiterate.model import Law
from lastiterate.model.oracles.tabulated import Subgradients, Tabulated

FORMAT = "lastiterate-oracle"
VERSION = 1
MAX_BYTES = 64 * MEBIBYTE

_LARGEST_JSON_INTEGER = 2**53


def check_name(path: Path) -> None:
    """Require the suffix .json, by which commands know a saved oracle.

    This also stops a slip on the command line from overwriting a problem file.
    """
    if path.suffix.lower() != ".json":
        raise InputError(f"{path}: the name of a saved oracle must end in .json")


def write_oracle(path: Path | str, oracle: Tabulated) -> None:
    """Save a tabulated oracle, such as the one that `worst_case` finds, as JSON."""
    document: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "unit": spell(oracle.unit),
        "laws": [
            {
                "values": [spell(value) for value, _ in law.atoms],
                "probabilities": [spell(mass) for _, mass in law.atoms],
            }
            for law in oracle.laws
        ],
        "steps": [
            {
                "edges": [e if abs(e) < _LARGEST_JSON_INTEGER else spell(e) for e in edges],
                "choices": choices,
            }
            for edges, choices in oracle.steps
        ],
    }
    if (rule := oracle.subgradients) is not None:
        document["subgradients"] = {
            "corners": list(map(spell, rule.corners)),
            "steps": [list(map(spell, row)) for row in rule.steps],
        }
    text = json.dumps(document, separators=(",", ":")) + "\n"
    if len(text) > MAX_BYTES:
        raise TooLargeError(
            f"{path}: the oracle takes {len(text) // MEBIBYTE} MiB, "
            f"past the limit of {MAX_BYTES // MEBIBYTE} MiB"
        )
    write_atomically(Path(path), text)


def read_oracle(path: Path | str) -> Tabulated:
    """Load a saved oracle. Only its form is checked; use `fuzz` to check the assumptions."""
    document = read_json(Path(path), MAX_BYTES, parse_float=str)
    with within(f"{path}:"):
        file = Table.of(document, "the file")
        if file.entries.get("format") != FORMAT:
            raise InputError(f"format: it is not {FORMAT!r}, so this is no saved oracle")
        if (version := file.number("version", rational)) != VERSION:
            raise InputError(f"version: {version} cannot be read by this release, only {VERSION}")
        file.allow("format", "version", "unit", "laws", "steps", "subgradients")
        has_rule = file.entries.get("subgradients") is not None
        return Tabulated(
            (_law(index, law) for index, law in enumerate(file.items("laws"))),
            file.number("unit", exact),
            (_step(k, step) for k, step in enumerate(file.items("steps"), 1)),
            _subgradients(file.table("subgradients")) if has_rule else None,
        )


def _law(index: int, data: object) -> Law:
    with within(f"law {index}:"):
        table = Table.of(data, "it")
        table.allow("values", "probabilities")
        return finite_law(table, table.numbers("values", exact, MAX_ATOMS))


def _step(k: int, data: object) -> tuple[list[int], list[int]]:
    with within(f"step {k}:"):
        table = Table.of(data, "it")
        table.allow("edges", "choices")
        return _integers(table, "edges"), _integers(table, "choices")


def _integers(table: Table, key: str) -> list[int]:
    return [item if type(item) is int else _integer(item, key) for item in table.items(key)]


def _integer(typed: object, key: str) -> int:
    if (number := rational(typed, key)).denominator != 1:
        raise InputError(f"{key}: {reprlib.repr(typed)} is not a whole number")
    return number.numerator


def _subgradients(table: Table) -> Subgradients:
    table.allow("corners", "steps")
    if not all(isinstance(row, list) for row in table.items("steps")):
        raise InputError("subgradients: each step must be a list")
    return Subgradients(table.items("corners"), table.items("steps"))
