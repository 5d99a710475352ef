"""An oracle's diagnosis, as a page."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from lastiterate.checking.result import Result
from lastiterate.formats.oracle_source import OracleSource
from lastiterate.fuzzing.findings import (
    BOUND,
    MEAN,
    NO_MEMORY,
    SAME_IN_STATE,
    SAME_IN_TIME,
    VARIANCE,
)
from lastiterate.fuzzing.fuzzer import Diagnosis
from lastiterate.model import PiecewiseLinear, Problem
from lastiterate.report.findings import Finding
from lastiterate.report.fuzz import plain_words, queries_text
from lastiterate.report.page import render
from lastiterate.report.plots.growth import oracle_growth
from lastiterate.report.reproducing import replay_commands
from lastiterate.report.setting import setting_of, subgradient_rule

_STATEMENTS = {
    MEAN: "The noise is centred: E[W_k] = 0, given the past.",
    VARIANCE: "E[W_k²] ≤ σ², given the past.",
    NO_MEMORY: "Given the step k and the state X_k, the law of W_k does not depend on the past.",
    SAME_IN_TIME: "The law of W_k does not depend on the step.",
    SAME_IN_STATE: "The law of W_k does not depend on the state.",
    BOUND: "Inequality (2) alone, whatever the verdicts on the assumptions.",
}
_TONES = {0: "passed", 1: "surprise", 3: "open"}


def fuzz_page(
    diagnosis: Diagnosis,
    source: OracleSource,
    problem: Problem | None,
    command: str,
    witnesses: Path | None,
) -> str:
    """`problem` is the one run that was asked for, and `witnesses` the folder that was named."""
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
        statements=_STATEMENTS,
        points=points,
        growth=oracle_growth(points) if points else None,
    )


def _findings(diagnosis: Diagnosis) -> list[Finding]:
    first, *others = plain_words(diagnosis)
    findings = [Finding(_TONES[diagnosis.status], first, " ".join(others))]
    if witness := diagnosis[BOUND].witness:
        sides = witness["worst"]["sides"]
        breach = Finding("surprise", "This oracle breaks bound (2).", "One run gives", quoted=sides)
        findings.insert(0, breach)
    return findings


def _setting(problem: Problem) -> dict[str, str]:
    has_kinks = isinstance(problem.objective, PiecewiseLinear)
    return setting_of(problem) | ({"subgradient": subgradient_rule(problem)} if has_kinks else {})


def _without_placeholder(result: Result) -> Result:
    """The runs are drawn with no noise, which says nothing of the noise that a pass covered."""
    extents = {k: v for k, v in result.coverage.ranges.items() if not k.endswith("run.noise")}
    return replace(result, coverage=replace(result.coverage, ranges=extents))


def _with_oracle(case: str) -> str:
    """A witness stores its run with no noise, as the oracle is no data."""
    return re.sub(r"noise=Law\(\{[^{}]*: 1\}\)", "noise=your_oracle", case, count=1)
