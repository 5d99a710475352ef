"""Witnesses on disk."""

import json
from pathlib import Path

from lastiterate.checking.witness import Witness, check_format
from lastiterate.errors import InputError
from lastiterate.files import MEBIBYTE, read_json, write_atomically, writing

MAX_BYTES = 64 * MEBIBYTE


def read_witness(path: Path) -> Witness:
    document = read_json(path, MAX_BYTES)
    try:
        return check_format(document)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_witness(witness: Witness, folder: Path) -> Path:
    """The name comes from the claim's id. A different witness already there is kept, and this one
    gets a number."""
    text = json.dumps(witness, indent=2, ensure_ascii=False) + "\n"
    stem, number = witness["claim"].replace("/", "--"), 1
    path = folder / f"{stem}.json"
    with writing(path):
        while path.is_file() and path.read_bytes() != text.encode():
            path = folder / f"{stem}-{(number := number + 1)}.json"
    write_atomically(path, text)
    return path
