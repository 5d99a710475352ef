"""`lastiterate audit`: search claims for counterexamples, and perhaps prove them."""

import argparse
from pathlib import Path

from lastiterate.api import run_audit
from lastiterate.cli import options, reporting
from lastiterate.cli.answer import Answer
from lastiterate.report.verdicts import display_audit
from lastiterate.selection import Selection


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets",
        nargs="*",
        metavar="ID or FILE.py",
        help="default: the catalogue; a prefix such as proposition-5 selects all its parts",
    )
    parser.add_argument(
        "--mutants", action="store_true", help="check the planted errors (false variants) instead"
    )
    parser.add_argument("--prove", action="store_true", help="also try to prove each claim")
    parser.add_argument(
        "--certificates",
        type=Path,
        metavar="FOLDER",
        help="prove, and write what z3 was asked into FOLDER, as SMT-LIB",
    )
    parser.add_argument(
        "--mpmath",
        action="store_true",
        help="compute each pointwise case twice, in mpmath and in Python's integers",
    )
    options.add_campaign(parser)
    reporting.add_report(parser)


def run(arguments: argparse.Namespace) -> Answer:
    reporting.check_output(arguments.report)
    selection = Selection.of(arguments.targets, arguments.mutants)
    plan = options.plan_of(arguments, selection.files)
    audit = run_audit(selection, plan, arguments.prove, arguments.mpmath, arguments.certificates)
    if arguments.report is not None:
        from lastiterate.report.audit_page import AuditReport

        command = reporting.command_line("audit", arguments, "targets")
        report = AuditReport.of(selection, audit, plan, command, arguments.witnesses)
        reporting.write(arguments.report, report.html())
    in_full = len(audit.results) <= 3
    return Answer(audit.to_json(), lambda: display_audit(audit, in_full), audit.status)
