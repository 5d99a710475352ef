"""The worst case in a class of oracles, as a page."""

from pathlib import Path

from lastiterate.engines.backward.worst_case import WorstCase
from lastiterate.model.value import literal
from lastiterate.report.findings import Finding
from lastiterate.report.page import render
from lastiterate.report.plots.canvas import Plot
from lastiterate.report.plots.growth import worst_growth
from lastiterate.report.plots.run import run_image
from lastiterate.report.worst_case import worst_case_rows

_LISTED_LAWS = 24
_SETTING = ("objective", "start", "stepsize", "horizon")


def worst_case_page(found: WorstCase, saved: Path | None, command: str) -> str:
    return render(
        "worst_case.html",
        command=command,
        seed=None,
        findings=_findings(found),
        rows=[(name, text.replace("  ", ": ")) for name, text in worst_case_rows(found, saved)],
        setting={name: literal(getattr(found.problem, name)) for name in _SETTING},
        growth=worst_growth(found),
        run=None if found.is_over_cells else _run(found),
        laws=found.oracle.laws[:_LISTED_LAWS],
        law_count=len(found.oracle.laws),
    )


def _run(found: WorstCase) -> Plot:
    """Drawing it means following the states, so it is left out where they were too many to list."""
    return Plot(
        "run",
        "The run under the worst oracle",
        "It aims at the last iterate alone, so the error at earlier steps need not be the worst.",
        run_image(found.problem),
    )


def _findings(found: WorstCase) -> list[Finding]:
    lower, upper = found.estimate.floats()
    bracket = Finding(
        "passed",
        f"The worst E[f(X_n) − f⋆] at n = {found.problem.horizon:,} is between {lower!r} and "
        f"{upper!r}.",
        "An explicit oracle reaches the first. No oracle in the class passes the second, with or "
        "without memory; that says nothing of noise off the class's lattice.",
    )
    if found.bound is None:
        return [bracket]
    beside = f"Its right side is about {float(found.bound):.6g} here."
    uncovered = "Theorem 2 does not cover this oracle, so the theorem stands."
    verdicts = {
        True: Finding("known", "This oracle breaks bound (2).", f"{beside} {uncovered}"),
        False: Finding("passed", "No oracle in the class breaks bound (2) in this run.", beside),
        None: Finding("open", "Bound (2) lies between the two, so it is undecided.", beside),
    }
    return [bracket, verdicts[found.breaks_bound]]
