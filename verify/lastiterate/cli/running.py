"""Parsing the arguments, running the command, and printing its answer or its errors."""

import argparse
import importlib
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from lastiterate import __version__
from lastiterate.cli.answer import BAD_INPUT, POSTPONED, Answer, postponing
from lastiterate.errors import InputError, UserCodeError, unknown
from lastiterate.report.console import showing_progress, tell

COMMANDS = {
    "audit": "check claims: the catalogue's, or those in your own files",
    "error": "compute E[f(X_n) − f⋆] for a problem file, beside bound (2)",
    "fuzz": "check whether Theorem 2 covers a noise model, and whether its bound holds",
    "worst-case": "find the noise that causes the largest error, within given limits",
    "tighten": "bracket the best value that a claim's constant can take",
    "replay": "recompute a counterexample, with no search",
    "list": "list the catalogue",
    "show": "show one claim's statement, hypotheses, indexing and source",
    "init": "write a starter problem, oracle and lemma",
}


def run(words: Sequence[str]) -> int:
    errors: list[InputError] = []
    token, status = POSTPONED.set(errors), BAD_INPUT
    try:
        with postponing():
            arguments = _parse(words)
            # Whatever the user's own code prints must not end up inside the answer.
            with showing_progress(), redirect_stdout(sys.stderr):
                answer = _answer(arguments)
            _print(answer, arguments.json)
            status = answer.status
    finally:
        POSTPONED.reset(token)
    for message in dict.fromkeys(map(str, errors)):
        tell(f"lastiterate: {message}")
    return BAD_INPUT if errors else status


def _parse(words: Sequence[str]) -> argparse.Namespace:
    if words and not words[0].startswith("-") and words[0] not in COMMANDS:
        raise unknown("command", words[0], COMMANDS)
    parser = argparse.ArgumentParser(
        prog="lastiterate",
        description="Check statements about SGD, and find the simplest case that breaks them.",
        epilog="Exit status: 0 if every verdict is the expected one; 1 if one is not; 2 for bad "
        "input; 3 if nothing is unexpected, but something is inconclusive.",
    )
    parser.add_argument("--version", action="version", version=f"lastiterate {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words and words[0] == name:
            module = importlib.import_module(f"{__package__}.{name.replace('-', '_')}")
            module.configure(command)
            command.add_argument("--json", action="store_true", help="print one JSON document")
            command.set_defaults(run=module.run)
    return parser.parse_args(words)


def _answer(arguments: argparse.Namespace) -> Answer:
    try:
        answer: Answer = arguments.run(arguments)
    except SystemExit as stop:
        raise UserCodeError.wrapping(stop, "a function", "one of its calls") from stop
    return answer


def _print(answer: Answer, as_json: bool) -> None:
    try:
        if as_json:
            print(json.dumps(answer.document, indent=2, allow_nan=False), flush=True)
        else:
            answer.display()
    except BrokenPipeError:
        pass  # A reader such as `head` may leave early.
    except OSError as error:
        raise InputError(f"standard output: cannot write: {error.strerror}") from error
