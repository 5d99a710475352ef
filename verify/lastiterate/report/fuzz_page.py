"""An oracle's diagnosis, as a page."""

import re
import shlex
from pathlib import Path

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
from lastiterate.model import Problem
from lastiterate.report.findings import Finding
from lastiterate.report.fuzz import plain_words, queries_text
from lastiterate.report.page import render
from lastiterate.report.plots.growth import oracle_growth
from lastiterate.report.reproducing import replay_commands
from lastiterate.report.setting import setting_of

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
    first, *others = plain_words(diagnosis)
    points = diagnosis.growth[0].points if diagnosis.growth else ()
    return render(
        "fuzz.html",
        command=command,
        seed=diagnosis.seed,
        oracle=source.reference,
        setting=setting_of(problem) if problem else {},
        queries=queries_text(diagnosis),
        commands={
            result.id: replay_commands(
                result.witness, witnesses, source.words(), shlex.split(command)
            )
            for result in diagnosis
            if result.witness
        },
        with_oracle=_with_oracle,
        findings=[Finding(_TONES[diagnosis.status], first, " ".join(others))],
        diagnosis=diagnosis,
        statements=_STATEMENTS,
        points=points,
        growth=oracle_growth(points) if points else None,
    )


def _with_oracle(case: str) -> str:
    """A witness stores its run with no noise, as the oracle is no data."""
    return re.sub(r"noise=Law\(\{[^{}]*: 1\}\)", "noise=your_oracle", case, count=1)
