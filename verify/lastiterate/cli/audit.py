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
        help="default: the catalogue; an id takes the ids below it too",
    )
    parser.add_argument("--mutants", action="store_true", help="check the planted errors instead")
    parser.add_argument("--prove", action="store_true", help="hand the claims to z3 as well")
    parser.add_argument(
        "--certificates",
        type=Path,
        metavar="FOLDER",
        help="prove, and write each obligation of each proof there as SMT-LIB",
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
