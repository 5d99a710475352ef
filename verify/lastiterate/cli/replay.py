"""`lastiterate replay`: recompute a saved counterexample."""

import argparse
from pathlib import Path

from lastiterate.api import replay
from lastiterate.cli import subject
from lastiterate.cli.answer import Answer
from lastiterate.formats.witness_file import read_witness
from lastiterate.report.verdicts import display_audit


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("witness", type=Path, metavar="WITNESS.json")
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE.py[:NAME]",
        help="the file of your own claim; or the oracle, as it was given to `fuzz`",
    )
    subject.add_data_options(parser)


def run(arguments: argparse.Namespace) -> Answer:
    witness, yours = read_witness(arguments.witness), arguments.file
    if "subject" in witness and yours is not None:
        source = subject.source_of(yours, arguments)
        audit = subject.audit_naming(source, replay(witness, source.load()))
    else:
        audit = replay(witness, yours)
    return Answer(audit.to_json(), lambda: display_audit(audit, in_full=True), audit.status)
