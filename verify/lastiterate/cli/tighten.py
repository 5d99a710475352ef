"""`lastiterate tighten`: bracket the best value of a claim's constant."""

import argparse

from lastiterate.api import tighten
from lastiterate.cli import options
from lastiterate.cli.answer import Answer
from lastiterate.errors import InputError
from lastiterate.report.verdicts import display_bracket
from lastiterate.selection import find_one


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "claim", nargs="+", metavar="ID or FILE.py", help="an id, a file with one claim, or both"
    )
    parser.add_argument("constant", metavar="CONSTANT", help="`show` lists a claim's constants")
    parser.add_argument(
        "--fix",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="fix one of the claim's inputs",
    )
    options.add_search(parser)


def run(arguments: argparse.Namespace) -> Answer:
    if malformed := [pin for pin in arguments.fix if "=" not in pin]:
        raise InputError(f"--fix: {malformed[0]!r} is not of the form NAME=VALUE")
    pins = {name.strip(): value for name, value in (pin.split("=", 1) for pin in arguments.fix)}
    claim = find_one(arguments.claim)
    bracket = tighten(
        claim, arguments.constant, fix=pins, seed=arguments.seed, effort=arguments.effort
    )
    if arguments.witnesses and bracket.witness:
        options.keep_witness(bracket.witness, arguments)
    found_both = bracket.refuted_at is not None and bracket.passed_at is not None
    return Answer(bracket.to_json(), lambda: display_bracket(bracket), 0 if found_both else 3)
