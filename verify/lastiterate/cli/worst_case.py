"""`lastiterate worst-case`: the worst oracle in a class, and an upper bound for the class."""

import argparse
from functools import partial
from pathlib import Path

from lastiterate.cli import reporting
from lastiterate.cli.answer import Answer, postponing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "problem",
        type=Path,
        metavar="PROBLEM.toml",
        help="a problem file whose [noise] gives sigma or variance, bound and spacing",
    )
    parser.add_argument(
        "--subgradients",
        metavar="PARTS",
        help="let the adversary choose the subgradient at each kink and end, from the points that "
        "cut the subdifferential into PARTS equal parts (1 gives just its two ends)",
    )
    parser.add_argument(
        "--oracle",
        metavar="FILE.json",
        help="evaluate this saved oracle instead of searching, as for a horizon that is too long "
        "to solve; or FILE.py:NAME, for a Tabulated",
    )
    parser.add_argument(
        "--save",
        type=Path,
        metavar="FILE.json",
        help="write the worst oracle, for `error --oracle` and `fuzz`",
    )
    reporting.add_report(parser)


def run(arguments: argparse.Namespace) -> Answer:
    from lastiterate.engines.backward.worst_case import worst_case
    from lastiterate.formats.oracle_file import check_name, write_oracle
    from lastiterate.formats.oracle_reference import read_reference
    from lastiterate.formats.problem_file import read_noise_limits
    from lastiterate.report.stopwatch import Stopwatch
    from lastiterate.report.worst_case import show_worst_case, worst_case_document

    reporting.check_output(arguments.report)
    problem, limits = read_noise_limits(arguments.problem)
    if arguments.save is not None:
        check_name(arguments.save)
    oracle = None if arguments.oracle is None else read_reference(arguments.oracle)
    with Stopwatch() as watch:
        found = worst_case(problem, limits, subgradient_parts=arguments.subgradients, oracle=oracle)
    saved = None
    if arguments.save is not None:
        with postponing():
            write_oracle(arguments.save, found.oracle)
            saved = arguments.save
    if arguments.report is not None:
        from lastiterate.report.worst_case_page import worst_case_page

        command = reporting.command_line("worst-case", arguments, "problem")
        reporting.write(arguments.report, worst_case_page(found, saved, command))
    return Answer(
        worst_case_document(found, watch.seconds, saved),
        partial(show_worst_case, found, watch.seconds, saved),
    )
