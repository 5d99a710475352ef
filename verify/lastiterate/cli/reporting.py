"""`--report` and `--plot`: the files that a command writes for people to look at."""

import argparse
import os
import shlex
from collections.abc import Collection
from pathlib import Path

from lastiterate.cli.answer import postponing
from lastiterate.errors import InputError
from lastiterate.files import write_atomically
from lastiterate.progress import announce

_NO_PART_OF_THE_RESULT = {"run", "json", "report", "jobs", "cluster", "witnesses", "save"}


def add_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--report", type=Path, metavar="FILE.html", help="also write one self-contained page"
    )


def check_output(path: Path | None, formats: Collection[str] = ("html", "htm")) -> None:
    """Check the name of an output file before a long computation starts.

    Requiring its suffix also stops a slip on the command line from overwriting an input file.
    """
    if path is None:
        return
    if format_of(path) not in formats:
        raise InputError(f"{path}: the name must end in {' or '.join(f'.{f}' for f in formats)}")
    folder = next(parent for parent in path.absolute().parents if os.access(parent, os.F_OK))
    if os.access(path, os.F_OK) and path.is_dir():
        announce(f"warning: {path} cannot be written while it is a folder")
    elif not (folder.is_dir() and os.access(folder, os.W_OK)):
        announce(f"warning: {path} cannot be written while {folder} is no writable folder")


def format_of(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def write(path: Path, content: str | bytes) -> None:
    with postponing():
        write_atomically(path, content)
        announce(f"wrote {path}")


def command_line(command: str, arguments: argparse.Namespace, positional: str) -> str:
    """The command that gives the same result again, with its defaults written out."""
    options = {k: v for k, v in vars(arguments).items() if k not in _NO_PART_OF_THE_RESULT}
    given = options.pop(positional)
    words = ["lastiterate", command, *(given if isinstance(given, list) else [given])]
    for name, value in options.items():
        if value is not None and value is not False:
            flag = f"--{name.replace('_', '-')}"
            words += [flag] if value is True else [flag, value]
    return shlex.join(map(str, words))
