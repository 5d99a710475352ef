"""An oracle's diagnosis, ending in plain words."""

import math
import textwrap
from collections.abc import Iterator

from lastiterate.arithmetic import Evidence, Number, brief
from lastiterate.arithmetic.number import is_infinite
from lastiterate.checking.result import Result, Verdict
from lastiterate.engines.sample.confidence import as_float
from lastiterate.fuzzing.findings import (
    ASSUMPTIONS,
    BOUND,
    MEAN,
    NO_MEMORY,
    NOT_IID,
    SAME_IN_STATE,
    SAME_IN_TIME,
    VARIANCE,
)
from lastiterate.fuzzing.fuzzer import Diagnosis
from lastiterate.fuzzing.growth import Growth, GrowthPoint
from lastiterate.report.console import say, table
from lastiterate.report.verdicts import HEADER, risk_text, row

_FAILURES = {
    MEAN: "Assumption 3 fails, as the mean of the noise, given the past, is not 0.",
    VARIANCE: "Assumption 3 fails, as the variance exceeds σ².",
    NO_MEMORY: "Assumption 4 fails, as the noise depends on the past.",
    SAME_IN_TIME: "Assumption 5 fails, as the noise depends on the step.",
    SAME_IN_STATE: "Assumption 6 fails, as the noise depends on the state.",
}
_SIZES = {"x": "|x|", "subgradient": "|G|", "stepsize": "η"}
_WIDTH = 100


def display_diagnosis(diagnosis: Diagnosis) -> None:
    table(HEADER, map(row, diagnosis), right=HEADER[-2:])
    remarks: dict[str, list[str]] = {}
    for result in diagnosis:
        if lines := list(_remarks(result)):
            remarks.setdefault("\n".join(lines), []).append(result.id)
    for text, ids in remarks.items():
        say(f"\n{', '.join(ids)}:\n{textwrap.indent(text, '  ')}")
    for remark in diagnosis.remarks:
        say("\n" + textwrap.fill(remark, _WIDTH, break_long_words=False, break_on_hyphens=False))
    if diagnosis.growth:
        points = diagnosis.growth[0].points
        first = points[0].run
        say(f"\nE[f(X_n) − f⋆]/η from x = {brief(first.start)}, on {_cut(repr(first.objective))}:")
        header = ("n", "η", "E/η", "(2)/η")
        table(header, map(_point_row, points), right=header)
    say("\n" + textwrap.fill(" ".join(plain_words(diagnosis)), _WIDTH), "bold")
    if any(result.evidence is Evidence.STATISTICAL for result in diagnosis) and diagnosis.risk:
        say(f"{risk_text(diagnosis)}.", "dim")


def _remarks(result: Result) -> Iterator[str]:
    if result.witness is not None:
        simplest = result.witness["simplest"]
        yield simplest["sides"]
        if result.id == BOUND or result.witness.get("queries"):
            run = simplest["case"].removeprefix("run=").rpartition(", variance=")[0]
            yield "in " + _cut(run.replace(" noise=Law({0: 1}),", "").replace("objective=", ""))
    yield from result.notes


def _cut(text: str) -> str:
    return text if len(text) <= 240 else f"{text[:80]} ... {text[-120:]}"


def _point_row(point: GrowthPoint) -> tuple[str, ...]:
    lower, upper = (f"{end:.5g}" for end in point.in_steps)
    is_narrow = point.error.evidence is not Evidence.STATISTICAL
    error = f"{point.height:.5g}" if is_narrow else f"{lower} to {upper}"
    ceiling = "–" if point.ceiling is None else f"{point.ceiling:.5g}"
    return f"{point.run.horizon:,}", _cut(brief(point.run.fixed_stepsize)), error, ceiling


def plain_words(diagnosis: Diagnosis) -> Iterator[str]:
    """Sentences: the assumptions, σ if none was stated, bound (2), and the growth."""
    verdicts = {id: diagnosis[id].verdict for id in ASSUMPTIONS}
    failed = [id for id in ASSUMPTIONS if verdicts[id] is Verdict.REFUTED]
    open_ = [id for id in ASSUMPTIONS if verdicts[id] is Verdict.INCONCLUSIVE]
    bound = diagnosis[BOUND]
    scope = f" in {diagnosis.queries:,} queries"
    scope *= bool(diagnosis.horizon)
    if failed:
        yield from (_FAILURES[id] for id in failed)
        if MEAN in failed and diagnosis[MEAN].evidence is Evidence.STATISTICAL:
            yield "(Or else a value too rare to be drawn restores the mean, and breaks σ.)"
        yield "So Theorem 2 does not apply."
    elif any(note.startswith(NOT_IID) for note in diagnosis[NO_MEMORY].notes):
        yield "The recording is not i.i.d., so Theorem 2 does not apply."
    elif open_:
        yield f"No assumption was refuted{scope}, but these are not settled: {', '.join(open_)}."
        yield "So it is not known whether Theorem 2 applies."
    elif bound.verdict is Verdict.REFUTED:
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
        yield "One centred law serves at every step and in every state, so Theorem 2 applies."
    if diagnosis.variance is None or VARIANCE in failed:
        yield _least_sigma(diagnosis)
    yield from _coverage(diagnosis)
    if bound.verdict is Verdict.REFUTED:
        yield "Bound (2) is in fact broken, in the run of its witness."
    elif bound.verdict is Verdict.PROVED:
        yield "Bound (2) is proved, by Theorem 2."
    elif diagnosis.dimensions:
        yield "Bound (2) is a statement about dimension one, so it was not tried."
    elif bound.verdict is Verdict.PASSED:
        runs = "the one run" if bound.cases == 1 else f"all {bound.cases:,} runs"
        share = f"; the error reached {bound.tightness:.1%} of it" if bound.tightness else ""
        yield f"Bound (2) held in {runs} {'not left out' if bound.notes else 'tried'}{share}."
    else:
        yield "Whether bound (2) is broken is not settled."
    if diagnosis.growth and diagnosis.growth[0].slope is not None:
        yield _growth_words(diagnosis.growth[0], bound.verdict)


def queries_text(diagnosis: Diagnosis) -> str:
    """The ranges in which the oracle was asked."""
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


def _coverage(diagnosis: Diagnosis) -> Iterator[str]:
    if spans := queries_text(diagnosis):
        yield f"The queries had {spans}."
    if ids := [id for id in diagnosis.exhausted if diagnosis[id].verdict is Verdict.PASSED]:
        listed = " or ".join(filter(None, [", ".join(ids[:-1]), ids[-1]]))
        named = "any assumption" if len(ids) == len(ASSUMPTIONS) else listed
        yield f"Beyond those, z3 found that no query breaks {named}; --prove checks that further."


def _least_sigma(diagnosis: Diagnosis) -> str:
    if is_infinite(diagnosis.least_variance):
        return "The variance is infinite, so no σ will do."
    if diagnosis[VARIANCE].evidence is Evidence.STATISTICAL:
        return f"The sample shows that σ is at least {float(diagnosis.least_sigma):.3g}."
    return (
        f"The least σ seen is {_short(diagnosis.least_sigma)} "
        f"(σ² = {_short(diagnosis.least_variance)})."
    )


def _short(number: Number) -> str:
    text = brief(number)
    return text if len(text) < 14 and "sqrt" not in text else f"about {as_float(number):.6g}"


def _growth_words(curve: Growth, bound: Verdict) -> str:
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
    if is_broken or bound is Verdict.PROVED or (goal := curve.meets_bound_near) is None:
        return words + "."
    return f"{words}; at that rate it would pass (2) near n = 10^{goal / math.log(10):.0f}."
