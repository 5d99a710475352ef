"""What a tabulated oracle does, over step and state."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from lastiterate.report.attribution import (
    Attribution,
    Floats,
    choices_at,
    largest_outcome,
    middle_range,
)
from lastiterate.report.plots.canvas import Plot, canvas, image

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lastiterate.engines.backward.worst_case import WorstCase

_COLUMNS, _ROWS = 80, 100
_UNSEEN = 1e-3
"""The share of the error that may be caused beyond each edge of the picture."""


def oracle_map(found: WorstCase, attribution: Attribution | None) -> Plot:
    """The oracle's largest outcome by step and state and, given an attribution, the error it
    adds."""
    n = found.problem.horizon
    left = np.unique(np.geomspace(1, n, _COLUMNS + 1).round().astype(int))
    rows = _rows(found, attribution)
    with canvas(columns=1 if attribution is None else 2) as (figure, panels):
        _draw_kicks(panels[0], found, left, rows)
        caption = "The colour is the outcome of W that is furthest from 0, in the law used there."
        if attribution is not None:
            _draw_shares(panels[1], attribution, left, rows)
            caption += (
                " The second panel weighs each law by the chance of meeting it, and by what it "
                "would add to the final error if no noise came after it."
            )
        for axes in panels:
            axes.set(xscale="log", xlim=(n, 1), xlabel="steps left, $n - k$", ylabel="state $x$")
            axes.grid(False)
        return Plot("oracle", "The oracle at each step and state", caption, image(figure))


def _rows(found: WorstCase, attribution: Attribution | None) -> Floats:
    """The edges of the picture's rows, each of which spans a whole number of the oracle's units."""
    problem: Any = found.problem
    if attribution is None:
        kick = float(problem.stepsize_at(1) * found.limits.bound)
        core = float(problem.start), float(problem.objective.nearest_minimiser(problem.start))
        low, high = min(core) - kick, max(core) + kick
    else:
        low, high = middle_range(attribution.states, attribution.added, _UNSEEN)
    unit = float(found.oracle.unit)
    margin = max(float(problem.stepsize_at(1) * found.limits.spacing), (high - low) / 20)
    low = max(low - margin, float(found.window.lower))
    high = min(high + margin, float(found.window.upper))
    height = unit * max(1, np.ceil((high - low) / unit / _ROWS))
    first = unit * (np.floor(low / unit) - 0.5)
    return np.asarray(first + height * np.arange(np.ceil((high - first) / height) + 1), float)


def _draw_kicks(axes: Axes, found: WorstCase, left: Floats, rows: Floats) -> None:
    from matplotlib.colors import SymLogNorm

    oracle, n = found.oracle, found.problem.horizon
    kicks = np.array([largest_outcome(law) for law in oracle.laws])
    middles = (rows[:-1] + rows[1:]) / 2
    table = np.array([kicks[choices_at(oracle, n - int(j), middles)] for j in left[:-1]]).T
    spacing = float(found.limits.spacing)
    top = max(abs(table).max(), spacing)
    norm = SymLogNorm(linear := max(spacing, top / 100), vmin=-top, vmax=top)
    mesh = axes.pcolormesh(left, rows, table, cmap="RdBu_r", norm=norm, rasterized=True)
    sizes = np.array([float(f"{size:.2g}") for size in np.geomspace(linear, 0.95 * top, 3)])
    axes.figure.colorbar(mesh, format="%g", ticks=[*-sizes, 0, *sizes]).minorticks_off()
    axes.set_title("the largest outcome of $W_k$")


def _draw_shares(axes: Axes, found: Attribution, left: Floats, rows: Floats) -> None:
    from matplotlib.colors import LogNorm

    weights = 100 * found.added / found.total
    table = np.histogram2d(
        found.states, found.horizon - found.steps, [rows, left], weights=weights
    )[0]
    norm = LogNorm(table.max() / 1000, table.max())
    shown = np.ma.masked_less(table, table.max() / 1000)
    mesh = axes.pcolormesh(left, rows, shown, cmap="YlOrRd", norm=norm, rasterized=True)
    axes.figure.colorbar(mesh, format="%g%%")
    axes.set_title("the share of the error caused there")
