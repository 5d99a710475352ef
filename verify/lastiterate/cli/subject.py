"""The oracle that `fuzz` or `replay` is given: in a Python file, saved as JSON, or made of data."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from lastiterate.errors import InputError
from lastiterate.formats.code import UserFile, split_reference
from lastiterate.formats.data_file import SUFFIXES, read_column
from lastiterate.formats.oracle_file import read_oracle
from lastiterate.fuzzing.recording import Recording
from lastiterate.model.oracles.quantile import Quantile


def add_data_options(parser: argparse.ArgumentParser) -> None:
    data = parser.add_argument_group("for a CSV or .npy file")
    data.add_argument("--column", metavar="NAME", help="or its position, from 1")
    use = data.add_mutually_exclusive_group()
    use.add_argument(
        "--centre",
        "--center",
        action="store_true",
        help="make the recorded noise an exact law, less its mean",
    )
    use.add_argument(
        "--quantile", metavar="LEVEL", help="judge SGD for this quantile of the data, such as 0.9"
    )
    use.add_argument(
        "--median", dest="quantile", action="store_const", const="1/2", help="--quantile 1/2"
    )


def loader(
    reference: str, arguments: argparse.Namespace
) -> tuple[Callable[[], Any], list[UserFile]]:
    """A function that gives the oracle, also on another machine, and the files of code it runs."""
    if reference.lower().endswith(SUFFIXES):
        return partial(_same, _from_data(Path(reference), arguments)), []
    if arguments.column or arguments.centre or arguments.quantile:
        raise InputError(f"{reference}: --column, --centre and --quantile are for data files")
    if reference.lower().endswith(".json"):
        return partial(_same, read_oracle(Path(reference))), []
    file, name = split_reference(reference)
    return partial(file.get, name), [file]


def _from_data(path: Path, arguments: argparse.Namespace) -> Any:
    recording = Recording(read_column(path, arguments.column))
    if arguments.quantile is not None:
        return Quantile(recording.law(), arguments.quantile)
    return recording.centred() if arguments.centre else recording


def _same(oracle: Any) -> Any:
    return oracle
