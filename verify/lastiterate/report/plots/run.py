"""One problem's run: the error over time, and the law of the last iterate."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lastiterate.arithmetic import Attempt, Evidence, Number, Rational
from lastiterate.engines import expectation, snapshots
from lastiterate.engines.expected_error import ExpectedError
from lastiterate.engines.forward.history import Snapshot
from lastiterate.engines.question import Observable
from lastiterate.errors import TooLargeError
from lastiterate.model import ContinuousLaw, Law, Problem, Quadratic, Vector
from lastiterate.model.bound import last_iterate_bound
from lastiterate.model.noise.laws.continuous import BlackBox
from lastiterate.progress import task
from lastiterate.report.plots.canvas import BLUE, INK, band, canvas, image

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LONGEST = 2**14
_MOST_STEMS = 400
_UNSEEN = 1e-4
"""The mass that may lie beyond each edge of the picture."""


def error_image(found: ExpectedError, format: str, seed: int) -> bytes:
    """The plot for `error --plot`. It shows (2) if that applies, and is sampled if the answer
    was."""
    variance = None if found.bound is None else found.variance
    sampled = found.estimate.evidence is Evidence.STATISTICAL
    try:
        return run_image(found.problem, format, variance, seed, sampled)
    except OverflowError as error:
        raise TooLargeError("--plot: this run has numbers too large for floats") from error


def run_image(
    problem: Problem,
    format: str = "svg",
    variance: Number | None = None,
    seed: int = 0,
    sampled: bool = False,
) -> bytes:
    """Plot the error over time and, if that is affordable in dimension one, the law of X_n."""
    is_scalar, history = not isinstance(problem.start, Vector), []
    if is_scalar and not sampled and not isinstance(problem.noise, ContinuousLaw):
        with suppress(TooLargeError):
            history = list(snapshots(problem, _many_times(problem)))
    is_quick = isinstance(problem.noise, Law | ContinuousLaw) and problem.horizon <= _LONGEST
    has_law = is_scalar and (bool(history) or sampled or is_quick)
    problem = _in_floats(problem) if is_scalar and sampled else problem
    with canvas(columns=1 + has_law) as (figure, [over_time, *law]), Attempt(seed):
        if history:
            _followed(over_time, law[0], history)
        else:
            _estimated_errors(over_time, problem, "sample" if sampled else "auto", seed)
            if law:
                _sampled_law(law[0], _in_floats(problem))
        if variance is not None:
            times = _times(problem, 160)
            bounds = [
                float(last_iterate_bound(problem.replace(horizon=k), variance)) for k in times
            ]
            over_time.plot(times, bounds, "--", color=INK, label="the right side of (2) at $n = k$")
        is_positive = over_time.dataLim.ymin > 0
        over_time.set(xscale="log", yscale="log" if is_positive else "linear", xlabel="step $k$")
        over_time.set_ylabel(r"$\mathrm{E}[f(X_k) - f^\star]$")
        return image(figure, format)


def _times(problem: Problem, count: int) -> list[int]:
    """About `count` steps from 1 to n, evenly spaced on a log scale."""
    n = problem.horizon
    return sorted({n, *(round(n ** (i / count)) for i in range(count))})


def _many_times(problem: Problem) -> list[int]:
    """Steps that are as dense near the end as near the start, since an oracle may strike late."""
    early = _times(problem, 160)
    return sorted({*early, *(problem.horizon + 1 - k for k in early)})


def _followed(over_time: Axes, law: Axes, history: Sequence[Snapshot]) -> None:
    """Draw both panels from the whole law of the iterate at each step, with no sampling."""
    import numpy as np

    times, errors = [each.k for each in history], [each.error for each in history]
    over_time.plot(times, errors, "o-", color=BLUE, markevery=[-1], label="expected error")
    over_time.set_title("from the whole law, in floats; nothing is sampled")
    last = history[-1]
    points, which = np.unique(last.points, return_inverse=True)
    masses = np.bincount(which, last.masses)
    below = np.cumsum(masses)
    seen = (below > _UNSEEN) & (below - masses < below[-1] - _UNSEEN)
    if seen.sum() <= _MOST_STEMS:
        law.vlines(points[seen], 0, masses[seen], color=BLUE, linewidth=min(3, 150 / seen.sum()))
        law.set(ylabel=r"$\mathrm{P}(X_n = x)$", ylim=(0, None))
    else:
        law.step(points[seen], below[seen], where="post", color=BLUE)
        law.set(ylabel=r"$\mathrm{P}(X_n \leq x)$", ylim=(0, 1.02))
    cut = "" if seen.all() else ", less tails of at most $10^{-4}$ each"
    law.set(xlabel="$x$", title=f"the law at $n = {last.k}${cut}")


def _estimated_errors(axes: Axes, problem: Problem, engine: str, seed: int) -> None:
    times, errors = _times(problem, 14), []
    with task("drawing the error", len(times)) as report:
        for k in times:
            with Attempt(seed, refinement=1):
                errors.append(expectation(problem, iterate=k, engine=engine))
            report(len(errors))
    band(axes, times, errors, color=BLUE, label="expected error")
    weakest = max(errors, key=lambda error: error.evidence).engine
    basis = {"exact": "exact", "enclosure": "with a proven enclosure"}
    axes.set_title(basis.get(weakest, "sampled, with a confidence band"))


def _sampled_law(axes: Axes, problem: Problem) -> None:
    """Draw the distribution function of X_n, over the range that a small first sample shows."""
    visited: set[Any] = set()

    def visit(x: Any) -> int:
        visited.add(x)
        return 0

    expectation(problem, Observable(visit, 0, 1), paths=256)
    low, high = float(min(visited)), float(max(visited))
    places, chances = sorted({low + (high - low) * i / 16 for i in range(17)}), []
    with task("drawing the law", len(places)) as report:
        for place in places:
            chances.append(expectation(problem, _at_most(Rational(place)), engine="sample"))
            report(len(chances))
    band(axes, places, chances, color=BLUE, label="_")
    axes.set(xlabel="$x$", ylabel=r"$\mathrm{P}(X_n \leq x)$", ylim=(0, 1.02))
    axes.set_title(f"the law at $n = {problem.horizon}$, sampled, with a confidence band")


def _in_floats(problem: Problem) -> Problem:
    """The problem with a black box for its finite law, if the objective is a quadratic.

    That makes the sampler use floats. Exact states would grow longer at every step, and a quadratic
    has no kink for floats to miss.
    """
    if not (isinstance(problem.objective, Quadratic) and isinstance(problem.noise, Law)):
        return problem
    from scipy.stats import rv_discrete

    values, chances = (list(map(float, side)) for side in zip(*problem.noise.atoms, strict=True))
    return problem.replace(noise=BlackBox(rv_discrete(values=(values, chances))()))


def _at_most(place: Number) -> Observable:
    return Observable(lambda x: int(x <= place), 0, 1)
