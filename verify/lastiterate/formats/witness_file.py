"""Reading and writing witness files."""

import json
from pathlib import Path

from lastiterate.checking.witnesses.witness import Witness, check_format
from lastiterate.errors import InputError
from lastiterate.files import MEBIBYTE, read_json, write_atomically, writing

MAX_BYTES = 64 * MEBIBYTE
FOLDER = Path("witnesses")


def read_witness(path: Path) -> Witness:
    document = read_json(path, MAX_BYTES)
    try:
        return check_format(document)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_witness(witness: Witness, folder: Path) -> Path:
    with writing(folder / f"{_stem(witness)}.json"):
        path = path_for(witness, folder)
    write_atomically(path, _text(witness))
    return path


def path_for(witness: Witness, folder: Path) -> Path:
    """The file that holds this witness, or else the file that it would be written to.

    The name comes from the claim's id. If a different witness has that name, a number is added.
    """
    path, number = folder / f"{_stem(witness)}.json", 1
    while path.is_file() and path.read_bytes() != _text(witness).encode():
        path = folder / f"{_stem(witness)}-{(number := number + 1)}.json"
    return path


def _stem(witness: Witness) -> str:
    return str(witness["claim"]).replace("/", "--")


def _text(witness: Witness) -> str:
    return json.dumps(witness, indent=2, ensure_ascii=False) + "\n"
