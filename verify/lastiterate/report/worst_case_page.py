"""The answer of `worst-case`, as a page."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from lastiterate.engines.backward.worst_case import WorstCase
from lastiterate.errors import TooLargeError
from lastiterate.model.bound import last_iterate_bound
from lastiterate.report.attribution import Attribution, attribute, largest_outcome
from lastiterate.report.error import outward
from lastiterate.report.findings import Finding, counted
from lastiterate.report.page import render
from lastiterate.report.plots.canvas import Plot
from lastiterate.report.plots.growth import worst_growth
from lastiterate.report.plots.oracle import oracle_map
from lastiterate.report.plots.run import run_image
from lastiterate.report.setting import setting_of
from lastiterate.report.worst_case import subgradients_text, worst_case_rows

_LISTED_LAWS = 6
_SHORTEST_TREND = 16
_STEADY = 0.9
"""Growth is steady if a doubling of n adds at least this share of what the one before added."""


def worst_case_page(found: WorstCase, saved: Path | None, command: str) -> str:
    is_silent = found.problem.horizon == 1 or not any(
        law.second_moment for law in found.oracle.laws
    )
    shares = None if is_silent else _attribution(found)
    return render(
        "worst_case.html",
        command=command,
        seed=None,
        findings=[*_findings(found), *_outlook(found), _behaviour(found, shares, is_silent)],
        rows=[(name, text.replace("  ", ": ")) for name, text in worst_case_rows(found, saved)],
        setting=setting_of(found.problem),
        growth=None if found.is_given else worst_growth(found),
        run=None if found.is_over_cells else _run(found),
        map=None if is_silent else oracle_map(found, shares),
        groups=shares.groups(found.problem.piecewise_linear.minimisers) if shares else [],
        uses=shares.worst_laws(_LISTED_LAWS) if shares else [],
        total=shares and shares.total,
    )


def _run(found: WorstCase) -> Plot:
    """The plot of the error over time, and of the law of the last iterate."""
    return Plot(
        "run",
        "The run under the worst oracle",
        "It aims at the last iterate alone, so the error at earlier steps need not be the worst.",
        run_image(found.problem),
    )


def _findings(found: WorstCase) -> list[Finding]:
    lower, upper = outward(found.estimate, 7)
    bracket = Finding(
        "passed",
        f"The worst E[f(X_n) − f⋆] at n = {found.problem.horizon:,} is between {lower} and "
        f"{upper}.",
        "An explicit oracle reaches the lower end. No oracle in the class exceeds the upper end, "
        "with or without memory. That says nothing of noise off the class's lattice.",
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


def _attribution(found: WorstCase) -> Attribution | None:
    if found.is_over_cells:
        return None
    try:
        shares = attribute(found.problem, found.oracle)
    except TooLargeError:
        return None
    return shares if shares.total > 0 else None


def _behaviour(found: WorstCase, shares: Attribution | None, is_silent: bool) -> Finding:
    """The finding that says in one sentence what the worst oracle does."""
    rule = f"G_k is {subgradients_text(found)}. Another rule can change the result greatly."
    if is_silent:
        return Finding("passed", "The worst oracle makes no noise.", rule)
    if shares is None:
        return Finding("passed", "The oracle picks its law by step and state.", rule)
    size, chance = _typical_outcome(shares)
    half, most = (shares.last_steps_causing(share) for share in (0.5, 0.9))
    return Finding(
        "passed",
        f"The oracle typically gives |W| = {size:g} with chance {chance:.2g}, and causes "
        f"half of its error in {_last_steps(half)}.",
        f"With no noise the error would be {shares.without_noise:.4g}, and the oracle adds about "
        f"{shares.total:.4g}: nine tenths of that in {_last_steps(most)}, and half "
        f"of it with {shares.laws_causing(0.5):,} of its "
        f"{counted(len(found.oracle.laws), 'law')}. {rule}",
    )


def _last_steps(count: int) -> str:
    return "the last step" if count == 1 else f"the last {count:,} steps"


def _typical_outcome(shares: Attribution) -> tuple[float, float]:
    """The size and the chance of the oracle's typical large outcome.

    It is the median of the laws' largest |W|, with each law weighted by the error that it adds.
    """
    laws, added = shares.oracle.laws, shares.added_by_law()
    sizes = np.array([abs(largest_outcome(law)) for law in laws])
    order = np.argsort(sizes, kind="stable")
    median = order[np.argmax(np.cumsum(added[order]) >= shares.total / 2)]
    atoms = np.array(laws[median].atoms, float)
    return sizes[median], atoms[abs(atoms[:, 0]) == sizes[median], 1].sum()


def _outlook(found: WorstCase) -> Iterator[Finding]:
    """Estimate where (2) would break, from the upper bound's rise over the last two doublings of
    n."""
    problem, uppers, n = found.problem, found.upper_by_horizon, found.problem.horizon
    if found.breaks_bound is not False:
        return
    at_minimum = problem.replace(start=problem.piecewise_linear.nearest_minimiser(problem.start))
    floor = float(last_iterate_bound(at_minimum, found.limits.variance))
    if problem.objective.largest_gap <= floor:
        yield Finding(
            "passed", "No horizon breaks (2) here.", "It exceeds every gap on the domain."
        )
        return
    # Horizons of one parity, as the iterate may swing about a kink.
    known = [m for m in uppers if (n - m) % 2 == 0]
    quarter, half = (max((m for m in known if m <= n / part + 1), default=0) for part in (4, 2))
    if n < _SHORTEST_TREND or not 0 < quarter < half:
        needs = f"That takes n ≥ {_SHORTEST_TREND}, and the worst error near n/4 and n/2 too."
        yield Finding("open", "There is no estimate of where (2) would break.", needs)
        return
    earlier = (uppers[half] - uppers[quarter]) / math.log(half / quarter)
    slope = (uppers[n] - uppers[half]) / math.log(n / half)
    if not slope >= _STEADY * earlier > 1e-6 * floor:
        yield Finding(
            "open",
            "Estimate: no breach of (2) is in sight.",
            f"The worst error is not rising steadily with log n: it is {uppers[quarter]:.4g}, "
            f"{uppers[half]:.4g} and {uppers[n]:.4g} at n = {quarter:,}, {half:,} and {n:,}. "
            "A larger bound on |W| may let it rise for longer.",
        )
        return
    approach = float(last_iterate_bound(problem, found.limits.variance)) - floor
    # t is log(m/n), for the horizon m at which the line of the last rise meets (2).
    furthest = (floor + approach - uppers[n]) / slope + 1
    t = brentq(lambda t: uppers[n] + slope * t - floor - approach * math.exp(-t), 0, furthest)
    digits = (math.log(n) + t) / math.log(10)
    near = f"{float(f'{10**digits:.1e}'):,.0f}" if digits < 7 else f"10^{{{digits:.0f}}}"
    yield Finding(
        "open",
        f"Estimate: (2) would break near n = {near}.",
        f"The worst error last rose by {slope:.3g} for each unit of log n. This extends that "
        "rise at the same η, and is no bound. It needs the bound on |W|, and the domain, to grow "
        "in proportion to n.",
    )
