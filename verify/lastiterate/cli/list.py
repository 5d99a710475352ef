"""`lastiterate list`: the id and the statement of each claim."""

import argparse

from lastiterate.cli.answer import Answer
from lastiterate.report.claims import display_claims, summary
from lastiterate.selection import Selection


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets", nargs="*", metavar="ID or FILE.py", help="default: the catalogue"
    )
    parser.add_argument("--mutants", action="store_true", help="list the planted errors instead")


def run(arguments: argparse.Namespace) -> Answer:
    claims = Selection.of(arguments.targets, arguments.mutants)()
    return Answer({"claims": [summary(claim) for claim in claims]}, lambda: display_claims(claims))
