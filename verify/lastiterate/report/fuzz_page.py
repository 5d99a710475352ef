"""The answer of `fuzz`, as a page."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from lastiterate.checking.result import Result
from lastiterate.formats.oracle_source import OracleSource
from lastiterate.fuzzing.diagnosis import Diagnosis
from lastiterate.fuzzing.findings import BOUND, numbers_and_label
from lastiterate.model import PiecewiseLinear, Problem
from lastiterate.report.findings import Finding
from lastiterate.report.fuzz import WORDING, plain_words, queries_text
from lastiterate.report.page import render
from lastiterate.report.plots.growth import oracle_growth
from lastiterate.report.reproducing import replay_commands
from lastiterate.report.setting import setting_of, subgradient_rule

_TONES = {0: "passed", 1: "surprise", 3: "open"}


def fuzz_page(
    diagnosis: Diagnosis,
    source: OracleSource,
    problem: Problem | None,
    command: str,
    witnesses: Path | None,
) -> str:
    """The page's HTML. `problem` and `witnesses` are the options of those names, if given."""
    points = diagnosis.growth[0].points if diagnosis.growth else ()
    return render(
        "fuzz.html",
        command=command,
        seed=diagnosis.seed,
        oracle=source.reference,
        setting=_setting(problem) if problem else {},
        queries=queries_text(diagnosis),
        commands={
            result.id: replay_commands(
                result.witness, witnesses, source.words(), shlex.split(command)
            )
            for result in diagnosis
            if result.witness
        },
        with_oracle=_with_oracle,
        findings=_findings(diagnosis),
        diagnosis=replace(diagnosis, results=tuple(map(_without_placeholder, diagnosis))),
        wording=WORDING,
        points=points,
        growth=oracle_growth(points) if points else None,
    )


def _findings(diagnosis: Diagnosis) -> list[Finding]:
    first, *others = plain_words(diagnosis)
    findings = [Finding(_TONES[diagnosis.status], first, " ".join(others))]
    if witness := diagnosis[BOUND].witness:
        sides, detail = numbers_and_label(witness["worst"])[0], "In one run, its two sides are"
        findings.insert(0, Finding("surprise", "This oracle breaks bound (2).", detail, (), sides))
    return findings


def _setting(problem: Problem) -> dict[str, str]:
    has_kinks = isinstance(problem.objective, PiecewiseLinear)
    return setting_of(problem) | ({"subgradient": subgradient_rule(problem)} if has_kinks else {})


def _without_placeholder(result: Result) -> Result:
    """The result without the range of `run.noise`, which is only a placeholder for the oracle."""
    extents = {k: v for k, v in result.coverage.ranges.items() if not k.endswith("run.noise")}
    return replace(result, coverage=replace(result.coverage, ranges=extents))


def _with_oracle(case: str) -> str:
    """Show a witness's run with `your_oracle` in place of the zero noise that it stores."""
    case = re.sub(r", breadth=\d+$", "", case)  # It only tells `replay` how widely to search.
    return re.sub(r"noise=Law\(\{[^{}]*: 1\}\)", "noise=your_oracle", case, count=1)
