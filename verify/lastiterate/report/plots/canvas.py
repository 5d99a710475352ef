"""The style that all plots share, and saving a plot as an image."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from lastiterate.arithmetic import Estimate, Evidence
from lastiterate.arithmetic.functions import rigorous

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from lastiterate.model import Problem

FORMATS = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
"""The image formats, each with the metadata to leave out so that one plot is always one file."""

INK, BLUE, RED, GREEN, AMBER = "#22252a", "#1f5f9e", "#b2382b", "#1d7a57", "#b07410"

_STYLE = {
    "font.family": "STIXGeneral",
    "font.size": 12,
    "mathtext.fontset": "stix",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "errorbar.capsize": 2.5,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "legend.fontsize": 11,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "savefig.dpi": 200,
    "svg.hashsalt": "lastiterate",
}


class Plot(NamedTuple):
    name: str
    title: str
    caption: str
    svg: bytes


@contextmanager
def canvas(rows: int = 1, columns: int = 1) -> Iterator[tuple[Figure, list[Axes]]]:
    """Yield a figure and its panels. Draw, and call `image`, inside the block.

    It needs no display, and leaves pyplot's state alone.
    """
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]):
        figure = Figure(figsize=(5 * columns, 4.3), layout="constrained")
        yield figure, list(figure.subplots(rows, columns, sharex="col", squeeze=False).flat)


def image(figure: Figure, format: str = "svg") -> bytes:
    """The figure as a file, with one legend under all the panels, where it hides no data."""
    if any(axes.get_legend_handles_labels()[0] for axes in figure.axes):
        figure.legend(loc="outside lower center", ncols=2, columnspacing=1.2)
    figure.savefig(buffer := io.BytesIO(), format=format, metadata=FORMATS[format])
    return buffer.getvalue()


def in_steps(error: Estimate, problem: Problem) -> Estimate:
    """The error divided by η."""
    return rigorous(error / problem.fixed_stepsize)


def band(
    axes: Axes, xs: Sequence[float], estimates: Sequence[Estimate], color: str, **look: Any
) -> None:
    """Draw each estimate's interval, shaded.

    The middle of a confidence interval means nothing, so sampled estimates get bars and no line. If
    an upper end is missing, only the lower ends are drawn, and the legend says so.
    """
    lower, upper = zip(*(estimate.floats() for estimate in estimates), strict=True)
    if math.inf in upper:
        axes.plot(xs, lower, "^:", color=color, label=f"{look['label']}: lower ends only")
        return
    axes.fill_between(xs, lower, upper, color=color, alpha=0.22, linewidth=0)
    if any(estimate.evidence is Evidence.STATISTICAL for estimate in estimates):
        heights = [high - low for low, high in zip(lower, upper, strict=True)]
        axes.errorbar(xs, lower, [[0] * len(xs), heights], fmt="none", color=color, **look)
    else:
        look.setdefault("marker", "o")
        axes.plot(xs, list(map(float, estimates)), color=color, **look)
