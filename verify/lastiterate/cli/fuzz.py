"""`lastiterate fuzz`: whether Theorem 2 covers an oracle, and whether (2) holds for it."""

import argparse
from dataclasses import replace
from pathlib import Path

from lastiterate.cli import options, reporting, subject
from lastiterate.cli.answer import Answer
from lastiterate.formats.problem_file import read_problem
from lastiterate.fuzzing.fuzzer import diagnose
from lastiterate.fuzzing.job import Job, stated_variance
from lastiterate.model.oracles.counterexamples import SILENCE
from lastiterate.model.oracles.tabulated import Tabulated
from lastiterate.report.fuzz import display_diagnosis


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "oracle",
        metavar="FILE.py:NAME",
        help="an oracle, a law or a sampler; or FILE.json, saved by `worst-case`; or data, "
        "in FILE.csv or FILE.npy",
    )
    limit = parser.add_mutually_exclusive_group()
    limit.add_argument(
        "--sigma", metavar="S", help="the σ in E[W²] ≤ σ² (default: the least that fits)"
    )
    limit.add_argument("--variance", metavar="V", help="σ², in place of --sigma")
    parser.add_argument(
        "--problem", type=Path, metavar="PROBLEM.toml", help="try this run, and no other"
    )
    parser.add_argument("--prove", action="store_true", help="try to prove each pass, with z3")
    parser.add_argument(
        "--dimension", type=int, metavar="D", help="query with vectors of this length"
    )
    options.add_campaign(parser)
    reporting.add_report(parser)
    subject.add_data_options(parser)


def run(arguments: argparse.Namespace) -> Answer:
    reporting.check_output(arguments.report)
    variance = stated_variance(arguments.sigma, arguments.variance)
    source = subject.source_of(arguments.oracle, arguments)
    load, files = source.loader()
    problem = None
    if arguments.problem is not None:
        problem = read_problem(arguments.problem, SILENCE)
        if isinstance(oracle := load(), Tabulated):
            problem = oracle.applied_to(problem)
    plan = replace(
        options.plan_of(arguments, files),
        on_refuted=lambda result: options.keep(subject.result_naming(source, result), arguments),
    )
    diagnosis = diagnose(
        Job(load, variance, problem, plan.seed, plan.effort, arguments.prove, arguments.dimension),
        plan,
    )
    diagnosis = subject.audit_naming(source, diagnosis)
    if arguments.report is not None:
        from lastiterate.report.fuzz_page import fuzz_page

        command = reporting.command_line("fuzz", arguments, "oracle")
        page = fuzz_page(diagnosis, source, problem, command, arguments.witnesses)
        reporting.write(arguments.report, page)
    return Answer(diagnosis.to_json(), lambda: display_diagnosis(diagnosis), diagnosis.status)
