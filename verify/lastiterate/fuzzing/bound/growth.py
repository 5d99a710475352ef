"""How the scaled error E[f(X_n) − f⋆]/η grows with log n.

Under Theorem 2 it stays bounded. The oracles of Theorem 3 make it grow without limit, yet stay
under (2) at every horizon that can be computed. So growth can warn of a breach that no run shows.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

from lastiterate.arithmetic import Attempt, Estimate, Number, Rational
from lastiterate.checking.result import Result, Verdict
from lastiterate.engines.sample.confidence import as_float
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.claims import BoundCheck
from lastiterate.fuzzing.findings import ASSUMPTIONS, BOUND, Findings
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.noise.measuring import Measurement, measure
from lastiterate.fuzzing.noise.recording import Recording
from lastiterate.fuzzing.noise.subject import Subject
from lastiterate.fuzzing.queries.placing import errors_set_aside
from lastiterate.model import PiecewiseLinear, Problem
from lastiterate.model.bound import last_iterate_bound
from lastiterate.progress import task

_ALLOWANCE = 30_000
"""The transitions that one run may take, for each unit of effort."""
_HORIZONS = [4**j for j in range(2, 9)]
_USUAL_LAST, _SAMPLED_LAST = 4096, 256
_LEAST_LAST = 64
"""Shorter runs seldom break (2), so a pass needs every curve to reach this horizon."""
_LEVEL = 0.01
"""A rise by less than this share, when n is multiplied by 4, counts as no rise."""


class GrowthPoint(NamedTuple):
    """One horizon of a curve. `error` is E[f(X_n) − f⋆], and `bound` is the right side of (2)."""

    run: Problem
    error: Estimate
    is_silent: bool
    """Whether the noise was 0 throughout the run."""
    bound: Number | None = None

    @property
    def scaled_ends(self) -> tuple[float, float]:
        """The lower and the upper end of E/η."""
        return (self.error / self.run.fixed_stepsize).floats()  # type: ignore[attr-defined,no-any-return]

    @property
    def scaled_error(self) -> float:
        """E/η as one float: its lower end, which a sample bounds more closely than the upper."""
        return self.scaled_ends[0]

    @property
    def scaled_bound(self) -> float | None:
        """The right side of (2) divided by η, or None if (2) does not apply."""
        return None if self.bound is None else as_float(self.bound / self.run.fixed_stepsize)

    def to_json(self) -> dict[str, Any]:
        lower, upper = self.scaled_ends
        return {
            "horizon": self.run.horizon,
            "stepsize": float(self.run.fixed_stepsize),
            "lower": lower,
            "upper": None if upper == math.inf else upper,
            "bound": self.scaled_bound,
            "evidence": str(self.error.evidence),
        }


@dataclass(frozen=True)
class Growth:
    """The error on one objective and start, at rising horizons.

    Its slope and other summaries are floats for the report, and decide no verdict.
    """

    points: tuple[GrowthPoint, ...]

    @property
    def slope(self) -> float | None:
        """The rise of E/η for each unit of log n, between the last two horizons."""
        if len(self.points) < 2:
            return None
        before, last = self.points[-2:]
        return (last.scaled_error - before.scaled_error) / math.log(
            last.run.horizon / before.run.horizon
        )

    @property
    def is_breached(self) -> bool:
        return any(
            point.bound is not None and point.error.lower > point.bound for point in self.points
        )

    @property
    def is_rising(self) -> bool:
        """Whether E/η seems to be growing steadily at the last horizon.

        The last rise must exceed the widths of the intervals, and be over half the rise before it.
        It must also reach a new height, since on a lattice the error can swing up and down with n.
        """
        if len(self.points) < 3:
            return False
        first, second, last = self.points[-3:]
        steady = (
            2 * (last.scaled_error - second.scaled_error) > second.scaled_error - first.scaled_error
        )
        return steady and last.scaled_error > max(first.scaled_error, second.scaled_ends[1]) * (
            1 + _LEVEL
        )

    @property
    def log_horizon_of_breach(self) -> float | None:
        """The log of the horizon at which (2) would fail, if the last rise went on."""
        if (
            not (self.is_rising and self.slope)
            or (scaled_bound := self.points[-1].scaled_bound) is None
        ):
            return None
        last = self.points[-1]
        return math.log(last.run.horizon) + (scaled_bound - last.scaled_error) / self.slope

    def against(self, variance: Number) -> Growth:
        """The same curve, with the right side of (2) for this σ² at each point."""
        bounded = (p._replace(bound=last_iterate_bound(p.run, variance)) for p in self.points)
        return Growth(tuple(bounded))

    def to_json(self) -> dict[str, Any]:
        first = self.points[0].run
        return {
            "objective": repr(first.objective),
            "start": float(first.start),
            "slope": self.slope,
            "is_rising": self.is_rising,
            "points": [point.to_json() for point in self.points],
        }


class MeasuredCurve(NamedTuple):
    """A curve, and those of its `measurements` that count towards the verdicts.

    `too_costly` is a short run that could not be measured, if there was one.
    """

    curve: Growth
    measurements: list[Measurement]
    too_costly: Problem | None = None


def allowance(job: Job) -> float:
    """The work that one run may take at the job's effort."""
    return _ALLOWANCE * min(job.effort, 16)


def measure_growth(
    job: Job, subject: Subject, found: Findings, deadline: float
) -> list[MeasuredCurve]:
    """Measure one curve for each base run. Stop after a breach of (2), or after a sampled curve.

    The first curve starts at a query where the noise was not 0, since a run that meets no noise may
    never move.
    """
    if isinstance(subject.noise, Recording) or subject.is_for_vectors:
        return []
    if (problem := job.run) is not None:
        has_bound = isinstance(problem.objective, PiecewiseLinear)
        return [_up_to_given_horizon(job, subject, problem)] if has_bound else []
    sigma = runs.rough_sigma(job.assumed_variance(found.largest_variance))
    bases = usual = runs.base_runs(subject.noise, sigma)
    if found.first_noisy_query is not None and runs.run_on_own_objective(subject.noise) is None:
        noisy = runs.run_through(found.first_noisy_query._replace(stepsize=Rational(1), horizon=1))
        bases = list(dict.fromkeys([noisy, *usual]))
    curves: list[MeasuredCurve] = []
    with task("measuring growth", len(bases)) as report:
        for base in bases:
            # The noisy query may be extreme, so only an error in a usual run is the user's to see.
            with nullcontext() if base in usual else errors_set_aside():
                curves.append(
                    _with_rising_horizons(job, subject, base, found.largest_variance, deadline)
                )
            if curves and (
                subject.runs_are_sampled
                or (job.variance is not None and curves[-1].curve.is_breached)
            ):
                break
            report(len(curves))
    return curves


def bound_on_curves(
    job: Job, subject: Subject, found: Findings, curves: Sequence[MeasuredCurve]
) -> Result:
    """The verdict on (2) in the runs that were measured for the growth curves.

    If even a short run was too costly, the verdict stays open, unless Theorem 2 covers the noise.
    """
    if why := job.why_no_bound(subject, found.largest_variance):
        return Result(BOUND, Verdict.INCONCLUSIVE, evidence=found.evidence, notes=(why,))
    is_covered = not any(found.fault(id) or found.doubt(id) for id in ASSUMPTIONS)
    missed = [each.too_costly for each in curves if each.too_costly and not is_covered]
    notes = tuple(
        f"a run of only {run.horizon} iterates was too costly, and shorter ones say little; "
        "raise the effort, or give a problem"
        for run in missed[:1]
    )
    result = Result(BOUND, Verdict.INCONCLUSIVE, undecided=len(missed), notes=notes)
    check = BoundCheck(
        lambda _: subject,
        allowance(job) if job.problem is None else math.inf,
        job.variance is None,
        known=(measurement for each in curves for measurement in each.measurements),
    )
    variance = job.assumed_variance(found.largest_variance)
    for measurement in check.measurements:
        result = result.merged(check.result(measurement.run, variance, job.seed))
    return result


def steepest_first(curves: Iterable[Growth]) -> tuple[Growth, ...]:
    """Sort curves for the report: a breach first, then by slope, then by height.

    Curves that met no noise come last.
    """

    def interest(curve: Growth) -> tuple[bool, bool, float, float]:
        last, rise = curve.points[-1], curve.slope if curve.is_rising else 0
        return curve.is_breached, not last.is_silent, rise or 0, last.scaled_error

    return tuple(sorted((curve for curve in curves if curve.points), key=interest, reverse=True))


def _up_to_given_horizon(job: Job, subject: Subject, problem: Problem) -> MeasuredCurve:
    """Measure the user's run, and before it the same run at n/256, n/64, n/16 and n/4.

    A shorter horizon at which the oracle raises an error is skipped.
    """
    found = []
    with Attempt(job.seed):
        for horizon in (problem.horizon // 4**j for j in (4, 3, 2, 1)):
            if horizon > 1:
                with errors_set_aside():
                    found.append(measure(subject, problem.replace(horizon=horizon), allowance(job)))
        found.append(measure(subject, problem, math.inf))
    measurements = [each for each in found if each is not None]
    return MeasuredCurve(
        Growth(tuple(GrowthPoint(each.run, each.error, each.is_silent) for each in measurements)),
        measurements[-1:],
    )


def _with_rising_horizons(
    job: Job, subject: Subject, base: Problem, largest: Number, deadline: float
) -> MeasuredCurve:
    """Measure the base run at n = 16, 64, 256, ..., with η = c/√n.

    The curve goes past its usual last horizon only if it is about to reach (2).
    """
    usual_last = _SAMPLED_LAST if subject.runs_are_sampled else _USUAL_LAST
    if subject.runs_are_slow:
        usual_last = _LEAST_LAST
    farthest = math.log(min(4 * usual_last * job.effort, _HORIZONS[-1]))
    sigma = runs.rough_sigma(job.assumed_variance(largest))
    curve, measurements = Growth(()), list[Measurement]()
    for horizon in _HORIZONS:
        is_wanted = horizon <= usual_last or (curve.log_horizon_of_breach or math.inf) < farthest
        is_late = horizon > _LEAST_LAST and time.monotonic() > deadline
        if curve.is_breached or is_late or not is_wanted:
            break
        run = runs.with_horizon(base, horizon)
        run = runs.on_bounded_domain(run, sigma) if subject.runs_are_sampled else run
        # Theorem 3's oracles are rebuilt for each run. Such a run shows growth, but is no case of
        # the oracle that the user gave.
        is_rebuilt = isinstance(subject.noise, runs.BuiltForOneRun)
        measured = Subject(subject.noise.rebuilt_for(run)) if is_rebuilt else subject
        with Attempt(job.seed):
            found = measure(measured, run, allowance(job))
        if found is None:
            return MeasuredCurve(curve, measurements, run if horizon <= _LEAST_LAST else None)
        if not is_rebuilt:
            measurements.append(found)
            largest = max(largest, found.largest_variance)
        curve = Growth((*curve.points, GrowthPoint(run, found.error, found.is_silent)))
        if not job.why_no_bound(subject, largest):
            curve = curve.against(job.assumed_variance(largest))
    return MeasuredCurve(curve, measurements)
