"""The error against the horizon, for a user's oracle and for the worst in a class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lastiterate.arithmetic import brief
from lastiterate.model.bound import last_iterate_bound
from lastiterate.report.plots.canvas import BLUE, INK, RED, Plot, band, canvas, image, in_steps

if TYPE_CHECKING:
    from lastiterate.engines.backward.worst_case import WorstCase
    from lastiterate.fuzzing.bound.growth import GrowthPoint


def oracle_growth(points: Sequence[GrowthPoint]) -> Plot:
    horizons, first = [point.run.horizon for point in points], points[0].run
    scaled = [in_steps(point.error, point.run) for point in points]
    with canvas() as (figure, [axes]):
        band(axes, horizons, scaled, BLUE, label="this oracle")
        if ceilings := {
            r.run.horizon: r.scaled_bound for r in points if r.scaled_bound is not None
        }:
            axes.plot(list(ceilings), list(ceilings.values()), "_--", color=INK, label="bound (2)")
        axes.set(xscale="log", xlabel="horizon $n$", ylim=(0, None))
        axes.set_xticks(horizons, [f"{n:,}" for n in horizons])
        axes.set_xticks([], minor=True)
        axes.set_ylabel(r"$\mathrm{E}[f(X_n) - f^\star]\,/\,\eta$")
        return Plot(
            "growth",
            "How the error grows",
            f"The steepest of the runs tried, from x₁ = {brief(first.start)}. Under Theorem 2 the "
            "curve stays bounded. The table gives each value to five digits, and what it rests on.",
            image(figure),
        )


def worst_growth(found: WorstCase) -> Plot:
    problem = found.problem
    horizons, uppers = zip(*sorted(found.upper_by_horizon.items()), strict=True)
    with canvas() as (figure, [axes]):
        style = "-" if len(horizons) > 1 else "v"
        axes.plot(horizons, uppers, style, color=RED, label="upper bound for the class")
        axes.plot(problem.horizon, float(found.lower), "o", color=BLUE, label="the oracle found")
        if found.bound is not None:
            spaced = sorted({*horizons[:64], *horizons[:: len(horizons) // 256 + 1], horizons[-1]})
            runs = (problem.replace(horizon=n) for n in spaced)
            bounds = [float(last_iterate_bound(run, found.limits.variance)) for run in runs]
            axes.plot(spaced, bounds, "--", color=INK, label="the right side of (2)")
            axes.set_ylim(0, 1.15 * max(*uppers, bounds[-1]) or None)
        axes.set(xscale="log", xlabel="horizon $n$", ylabel=r"$\mathrm{E}[f(X_n) - f^\star]$")
        return Plot(
            "worst-by-horizon",
            "The worst error at each horizon",
            "Each point of the curve is a proven upper bound for a run from the same start that "
            "takes only the last n − 1 steps. The dot is a proven lower bound at the full horizon.",
            image(figure),
        )
