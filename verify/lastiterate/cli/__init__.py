"""The command line. Each command is one module with `configure(parser)` and `run(arguments)`,
and only the one that is asked for is imported."""

import argparse
import importlib
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from typing import Any, NamedTuple

from lastiterate import __version__
from lastiterate.errors import InputError, unknown
from lastiterate.report.console import harmless, showing_progress

COMMANDS = {
    "audit": "check claims: the catalogue's, or those in your own files",
    "error": "compute E[f(X_n) − f⋆] for a problem file, beside bound (2)",
    "fuzz": "judge an oracle: each assumption, then bound (2)",
    "worst-case": "find the worst oracle in a class",
    "tighten": "bracket the best value that a claim's constant can take",
    "replay": "recompute a counterexample, with no search",
    "list": "list the catalogue",
    "show": "show one claim's statement, hypotheses, indexing and source",
    "init": "write a starter problem, oracle and lemma",
}
BAD_INPUT = 2
INTERRUPTED = 130


class Answer(NamedTuple):
    """What a command found: as JSON, as a function that prints it, and as an exit status."""

    document: Any
    display: Callable[[], None]
    status: int = 0


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    parser = argparse.ArgumentParser(
        prog="lastiterate",
        description="Check statements about SGD, and find the simplest case that breaks them.",
        epilog="Exit status: 0 every verdict is the expected one; 1 one is not; 2 bad input; "
        "3 no surprise, but something is inconclusive.",
    )
    parser.add_argument("--version", action="version", version=f"lastiterate {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words and words[0] == name:
            module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
            module.configure(command)
            command.add_argument("--json", action="store_true", help="print one JSON document")
            command.set_defaults(run=module.run)
    try:
        if words and not words[0].startswith("-") and words[0] not in COMMANDS:
            raise unknown("command", words[0], COMMANDS)
        arguments = parser.parse_args(words)
        # Whatever the user's own code prints must not end up inside the answer.
        with showing_progress(), redirect_stdout(sys.stderr):
            answer: Answer = arguments.run(arguments)
    except InputError as error:
        print(f"lastiterate: {harmless(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("lastiterate: interrupted", file=sys.stderr)
        return INTERRUPTED
    # A reader such as `head` may leave early.
    with suppress(BrokenPipeError):
        if arguments.json:
            print(json.dumps(answer.document, indent=2, allow_nan=False), flush=True)
        else:
            answer.display()
    return answer.status
