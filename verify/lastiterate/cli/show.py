"""`lastiterate show`: all that a claim states."""

import argparse

from lastiterate.checking.search import hypotheses_of
from lastiterate.cli.answer import Answer
from lastiterate.report.claims import details, display_details
from lastiterate.selection import Selection


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("targets", nargs="+", metavar="ID or FILE.py")


def run(arguments: argparse.Namespace) -> Answer:
    claims = Selection.of(arguments.targets)()
    shown = [details(claim, hypotheses_of(claim)) for claim in claims]
    return Answer({"claims": shown}, lambda: display_details(claims, shown))
