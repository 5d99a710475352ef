"""`lastiterate init`: write the starter files."""

import argparse
from pathlib import Path

from lastiterate.cli.answer import Answer
from lastiterate.formats.starters import STARTERS, write_starters
from lastiterate.report.console import table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="default: this one")


def run(arguments: argparse.Namespace) -> Answer:
    written = write_starters(arguments.folder)
    rows = [
        (str(arguments.folder / name), "written" if new else "kept as it was", STARTERS[name])
        for name, new in written.items()
    ]
    return Answer({"written": written}, lambda: table(("file", "", "try, in that folder"), rows))
