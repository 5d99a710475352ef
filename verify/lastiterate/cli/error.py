"""`lastiterate error`: the expected error of one problem, beside bound (2)."""

import argparse
from functools import partial
from pathlib import Path

from lastiterate.cli import reporting
from lastiterate.cli.answer import Answer, postponing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", type=Path, metavar="PROBLEM.toml", help="a problem file")
    parser.add_argument(
        "--engine",
        default="auto",
        metavar="auto|exact|enclosure|sample",
        help="auto, the default, takes the most exact engine that is quick enough",
    )
    parser.add_argument("--paths", metavar="N", help="sample this many paths")
    parser.add_argument(
        "--oracle",
        metavar="FILE.py:NAME",
        help="use this noise in place of [noise]; or FILE.json, saved by `worst-case`",
    )
    parser.add_argument("--seed", default="0", help="for sampling (default 0)")
    parser.add_argument("--jobs", metavar="N", help="threads for sampling (default: every core)")
    parser.add_argument(
        "--plot",
        type=Path,
        metavar="FILE",
        help="draw the error over time and the law of X_n, as .png, .svg or .pdf",
    )


def run(arguments: argparse.Namespace) -> Answer:
    from lastiterate.arithmetic import whole
    from lastiterate.engines.compiled.threads import using_threads
    from lastiterate.engines.expected_error import expected_error
    from lastiterate.formats.oracle_reference import read_run_with
    from lastiterate.report.error import expected_error_document, show_expected_error
    from lastiterate.report.plots.canvas import FORMATS
    from lastiterate.report.stopwatch import Stopwatch

    reporting.check_output(arguments.plot, FORMATS)
    seed = whole(arguments.seed, "--seed")
    paths = None if arguments.paths is None else whole(arguments.paths, "--paths", least=1)
    jobs = None if arguments.jobs is None else whole(arguments.jobs, "--jobs", least=1)
    problem, iterate = read_run_with(arguments.problem, arguments.oracle)
    with using_threads(jobs), Stopwatch() as watch:
        found = expected_error(problem, iterate, arguments.engine, paths, seed)
    if arguments.plot is not None:
        from lastiterate.report.plots.run import error_image

        with postponing(), using_threads(jobs):
            drawn = error_image(found, reporting.format_of(arguments.plot), seed)
            reporting.write(arguments.plot, drawn)
    return Answer(
        expected_error_document(found, watch.seconds),
        partial(show_expected_error, found, watch.seconds),
    )
