import argparse
from pathlib import Path

from lastiterate.api import replay
from lastiterate.cli import Answer
from lastiterate.report.verdicts import display_audit


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("witness", type=Path, metavar="WITNESS.json")
    parser.add_argument("file", nargs="?", metavar="FILE.py", help="where the claim is, if yours")


def run(arguments: argparse.Namespace) -> Answer:
    audit = replay(arguments.witness, arguments.file)
    return Answer(audit.to_json(), lambda: display_audit(audit, in_full=True), audit.status)
