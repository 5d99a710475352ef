"""The answer of `fuzz` in the terminal, and its summary in plain words."""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lastiterate.arithmetic import Evidence, Number, brief
from lastiterate.arithmetic.number import is_infinite
from lastiterate.checking.result import Result, Verdict
from lastiterate.engines.sample.confidence import as_float
from lastiterate.fuzzing.bound.growth import Growth, GrowthPoint
from lastiterate.fuzzing.diagnosis import Diagnosis
from lastiterate.fuzzing.findings import (
    ASSUMPTIONS,
    BOUND,
    MEAN,
    NO_MEAN,
    NO_MEMORY,
    NO_VARIANCE,
    NOT_IID,
    SAME_IN_STATE,
    SAME_IN_TIME,
    VARIANCE,
    numbers_and_label,
)
from lastiterate.report.console import say, table
from lastiterate.report.verdicts import HEADER, risk_text, row


class Wording(NamedTuple):
    """What one verdict is about: in a table's row, in full, and as a reason if it fails."""

    short: str
    statement: str
    failure: str = ""


WORDING = {
    MEAN: Wording(
        "E[W] = 0", "The noise is centred: E[W_k] = 0, given the past.", "is biased (Assumption 3)"
    ),
    VARIANCE: Wording(
        "E[W²] ≤ σ²", "E[W_k²] ≤ σ², given the past.", "has too large a variance (Assumption 3)"
    ),
    NO_MEMORY: Wording(
        "no memory",
        "Given the step k and the state X_k, the law of W_k does not depend on the past.",
        "depends on the past (Assumption 4)",
    ),
    SAME_IN_TIME: Wording(
        "same at every step",
        "The law of W_k does not depend on the step.",
        "depends on the step (Assumption 5)",
    ),
    SAME_IN_STATE: Wording(
        "same in every state",
        "The law of W_k does not depend on the state.",
        "depends on the state (Assumption 6)",
    ),
    BOUND: Wording("bound (2)", "Inequality (2) alone, whatever the verdicts on the assumptions."),
}
_SIZES = {"x": "|x|", "subgradient": "|G|", "stepsize": "η"}
_WIDTH = 100


def display_diagnosis(diagnosis: Diagnosis) -> None:
    """Print the verdicts, the evidence for each, the steepest growth curve, and a summary."""
    rows = ((result.id, WORDING[result.id].short, *row(result)[1:]) for result in diagnosis)
    table((HEADER[0], "says", *HEADER[1:]), rows, right=HEADER[-2:])
    ids_with_details: dict[str, list[str]] = {}
    for result in diagnosis:
        if lines := list(details(result)):
            ids_with_details.setdefault("\n".join(lines), []).append(result.id)
    for text, ids in ids_with_details.items():
        say(f"\n{', '.join(ids)}:\n{textwrap.indent(text, '  ')}")
    if diagnosis.growth:
        points = diagnosis.growth[0].points
        first = points[0].run
        say(f"\nE[f(X_n) − f⋆]/η from x = {brief(first.start)}, on {_cut(repr(first.objective))}:")
        header = ("n", "η", "E/η", "(2)/η")
        table(header, map(_point_row, points), right=header)
    _say_paragraph([*_coverage_words(diagnosis), *diagnosis.remarks])
    _say_paragraph(_assumption_words(diagnosis), "bold")
    _say_paragraph(_bound_words(diagnosis), "bold")
    if any(result.evidence is Evidence.STATISTICAL for result in diagnosis) and diagnosis.risk:
        say(f"{risk_text(diagnosis)}.", "dim")


def _say_paragraph(sentences: Iterable[str], style: str | None = None) -> None:
    if text := " ".join(sentences):
        text = re.sub(r"(?<=Assumption) |(?<=Theorem) ", "\xa0", text)  # Keep each with its number.
        filled = textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
        say("\n" + filled.replace("\xa0", " "), style)


def details(result: Result) -> Iterator[str]:
    """What fails in one result of `fuzz`, in which run, and any notes, as lines."""
    if result.witness is not None:
        simplest = result.witness["simplest"]
        numbers, label = numbers_and_label(simplest)
        yield label if label.startswith((NO_MEAN, NO_VARIANCE)) else f"{label}: {numbers}"
        if result.id == BOUND or result.witness.get("queries"):
            run = simplest["case"].removeprefix("run=").rpartition(", variance=")[0]
            yield "in " + _cut(run.replace(" noise=Law({0: 1}),", "").replace("objective=", ""))
    yield from result.notes


def _cut(text: str) -> str:
    return text if len(text) <= 240 else f"{text[:80]} ... {text[-120:]}"


def _point_row(point: GrowthPoint) -> tuple[str, ...]:
    lower, upper = (f"{end:.5g}" for end in point.scaled_ends)
    is_narrow = point.error.evidence is not Evidence.STATISTICAL
    error = f"{point.scaled_error:.5g}" if is_narrow else f"{lower} to {upper}"
    ceiling = "–" if point.scaled_bound is None else f"{point.scaled_bound:.5g}"
    return f"{point.run.horizon:,}", _cut(brief(point.run.fixed_stepsize)), error, ceiling


def plain_words(diagnosis: Diagnosis) -> list[str]:
    """The summary, as sentences. The first says whether Theorem 2 applies."""
    return [*_assumption_words(diagnosis), *_bound_words(diagnosis), *_coverage_words(diagnosis)]


def _assumption_words(diagnosis: Diagnosis) -> Iterator[str]:
    verdicts = {id: diagnosis[id].verdict for id in ASSUMPTIONS}
    failed = [id for id in ASSUMPTIONS if verdicts[id] is Verdict.REFUTED]
    unsettled = [id for id in ASSUMPTIONS if verdicts[id] is Verdict.INCONCLUSIVE]
    scope = f" in {diagnosis.queries:,} queries" if diagnosis.horizon else ""
    if failed:
        reasons = _listed([WORDING[id].failure for id in failed], "and")
        yield f"Theorem 2 does not apply: the noise {reasons}."
        if MEAN in failed and diagnosis[MEAN].evidence is Evidence.STATISTICAL:
            yield "(A value too rare to be drawn could cancel the bias, but E[W²] would exceed σ².)"
    elif any(note.startswith(NOT_IID) for note in diagnosis[NO_MEMORY].notes):
        yield "The recording is not i.i.d., so Theorem 2 does not apply."
    elif unsettled:
        yield "It is not known whether Theorem 2 applies."
        yield f"No assumption was refuted{scope}, but these are not settled:"
        yield f"{', '.join(unsettled)}."
    elif diagnosis[BOUND].verdict is Verdict.REFUTED:
        yield f"No assumption failed{scope}, yet one must fail at a query that was not tried."
    elif diagnosis.dimensions:
        yield f"No assumption failed{scope}."
    elif not diagnosis.is_plain_sgd:
        yield f"No assumption failed{scope}, but Theorem 2 is about plain SGD, and not this method."
    elif all(verdict is Verdict.PROVED for verdict in verdicts.values()):
        yield "Every assumption is proved, so Theorem 2 applies."
    elif scope:
        yield f"No assumption failed{scope}. If that holds everywhere, Theorem 2 applies."
    else:
        yield "The noise is i.i.d. and centred, with a finite variance, so Theorem 2 applies."
    if diagnosis.variance is None or VARIANCE in failed:
        yield _least_sigma(diagnosis)


def _bound_words(diagnosis: Diagnosis) -> Iterator[str]:
    bound = diagnosis[BOUND]
    if bound.verdict is Verdict.REFUTED:
        yield "Bound (2) is broken, in the run shown for theorem-2."
    elif bound.verdict is Verdict.PROVED:
        yield "Bound (2) is proved, by Theorem 2."
    elif diagnosis.dimensions:
        yield "Bound (2) is a statement about dimension one, so it was not tried."
    elif bound.verdict is Verdict.PASSED:
        runs = "the one run" if bound.cases == 1 else f"all {bound.cases:,} runs"
        share = f"; the error reached {bound.tightness:.1%} of it" if bound.tightness else ""
        yield f"Bound (2) held in {runs} judged{share}."
    else:
        yield "Whether bound (2) is broken is not settled."
    if diagnosis.growth and diagnosis.growth[0].slope is not None:
        yield _growth_words(diagnosis.growth[0], bound.verdict)


def _listed(items: Sequence[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def queries_text(diagnosis: Diagnosis) -> str:
    """The ranges of the queries that the oracle was asked, in words."""
    spans = [
        f"{_SIZES[name]} {f'= {low:.3g}' if low == high else f'from {low:.3g} to {high:.3g}'}"
        for name, (low, high) in diagnosis.ranges.items()
        if name != "k"
    ]
    if "k" in diagnosis.ranges:
        spans.insert(0, f"k up to {diagnosis.ranges['k'][1]:,.0f}")
    if dimensions := diagnosis.dimensions:
        spans.append(f"dimension{'s' * (len(dimensions) > 1)} {', '.join(map(str, dimensions))}")
    return "; ".join(spans)


def _coverage_words(diagnosis: Diagnosis) -> Iterator[str]:
    if spans := queries_text(diagnosis):
        yield f"The queries had {spans}."
    if ids := [id for id in diagnosis.exhausted if diagnosis[id].verdict is Verdict.PASSED]:
        named = "any assumption" if len(ids) == len(ASSUMPTIONS) else _listed(ids, "or")
        yield f"Beyond those, z3 found that no query breaks {named}; --prove tries to prove that."


def _least_sigma(diagnosis: Diagnosis) -> str:
    if is_infinite(diagnosis.least_variance):
        return "The variance is infinite, so no σ will do."
    if diagnosis[VARIANCE].evidence is Evidence.STATISTICAL:
        return f"The sample shows that σ is at least {float(diagnosis.least_sigma):.3g}."
    return (
        f"The least σ that fits every query is {_short(diagnosis.least_sigma)} "
        f"(σ² = {_short(diagnosis.least_variance)})."
    )


def _short(number: Number) -> str:
    text = brief(number)
    return text if len(text) < 14 and "sqrt" not in text else f"about {as_float(number):.6g}"


def _growth_words(curve: Growth, bound: Verdict) -> str:
    """One sentence on how E/η grows along the steepest curve."""
    is_broken = bound is Verdict.REFUTED
    last = f"n = {curve.points[-1].run.horizon:,}"
    slope = f"{round(curve.slope or 0, 8) + 0:.2g} for each unit of log n"
    if len(curve.points) < 3 and not is_broken:
        return f"E/η was measured only up to {last}, which is too short to tell how it grows."
    if not curve.is_rising and curve.points[-1].error.evidence is Evidence.STATISTICAL:
        return f"Up to {last}, E/η shows no steady growth that these samples can discern."
    if len(curve.points) < 3:
        return f"Up to {last}, E/η changed by {slope}."
    if not curve.is_rising:
        return f"E/η shows no steady growth up to {last}: it last changed by {slope}."
    words = f"E/η is still growing at {last}, by about {slope}"
    if is_broken or bound is Verdict.PROVED or (goal := curve.log_horizon_of_breach) is None:
        return words + "."
    return f"{words}; at that rate it would pass (2) near n = 10^{goal / math.log(10):.0f}."
