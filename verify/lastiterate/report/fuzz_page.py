"""An oracle's diagnosis, as a page."""

from lastiterate.fuzzing.findings import (
    BOUND,
    MEAN,
    NO_MEMORY,
    SAME_IN_STATE,
    SAME_IN_TIME,
    VARIANCE,
)
from lastiterate.fuzzing.fuzzer import Diagnosis
from lastiterate.report.findings import Finding
from lastiterate.report.fuzz import plain_words
from lastiterate.report.page import render
from lastiterate.report.plots.growth import oracle_growth

_STATEMENTS = {
    MEAN: "The noise is centred: E[W_k] = 0, given the past.",
    VARIANCE: "E[W_k²] ≤ σ², given the past.",
    NO_MEMORY: "Given the step k and the state X_k, the law of W_k does not depend on the past.",
    SAME_IN_TIME: "The law of W_k does not depend on the step.",
    SAME_IN_STATE: "The law of W_k does not depend on the state.",
    BOUND: "Inequality (2) alone, whatever the verdicts on the assumptions.",
}
_TONES = {0: "passed", 1: "surprise", 3: "open"}


def fuzz_page(diagnosis: Diagnosis, oracle: str, command: str) -> str:
    first, *others = plain_words(diagnosis)
    points = diagnosis.growth[0].points if diagnosis.growth else ()
    return render(
        "fuzz.html",
        command=command,
        seed=diagnosis.seed,
        oracle=oracle,
        findings=[Finding(_TONES[diagnosis.status], first, " ".join(others))],
        diagnosis=diagnosis,
        statements=_STATEMENTS,
        points=points,
        growth=oracle_growth(points) if points else None,
    )
