"""How E[f(X_n) − f⋆]/η grows with log n. Under Theorem 2 it stays bounded; Theorem 3's oracles
make it grow, and yet stay under (2) at any horizon that can be computed."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

from lastiterate.arithmetic import Attempt, Estimate, Number, Rational
from lastiterate.engines.sample.confidence import as_float
from lastiterate.errors import ImpureError, InputError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.findings import Findings
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.measuring import Measurement, measure
from lastiterate.fuzzing.placing import unless_it_raises
from lastiterate.fuzzing.recording import Recording
from lastiterate.fuzzing.subject import Subject
from lastiterate.model import PiecewiseLinear, Problem
from lastiterate.model.bound import last_iterate_bound
from lastiterate.progress import task

_ALLOWANCE = 30_000
_HORIZONS = [4**j for j in range(2, 9)]
_USUAL_LAST = 4096
_LEAST_LAST = 64
"""Short runs seldom break (2), so a pass needs every family to be measured this far."""
_LEVEL = 0.01
"""A rise of less than this share, when n is multiplied by 4, counts as none."""


class GrowthPoint(NamedTuple):
    """One horizon. `error` is E[f(X_n) − f⋆], and `bound` the right side of (2), if σ is finite."""

    run: Problem
    error: Estimate
    is_silent: bool
    """Whether the noise was 0 throughout the run."""
    bound: Number | None = None

    @property
    def in_steps(self) -> tuple[float, float]:
        """The ends of E/η."""
        return (self.error / self.run.fixed_stepsize).floats()  # type: ignore[attr-defined,no-any-return]

    @property
    def height(self) -> float:
        """One float for E/η: its lower end, as a sample bounds that one more closely."""
        return self.in_steps[0]

    @property
    def ceiling(self) -> float | None:
        """The right side of (2), over η."""
        return None if self.bound is None else as_float(self.bound / self.run.fixed_stepsize)

    def to_json(self) -> dict[str, Any]:
        lower, upper = self.in_steps
        return {
            "horizon": self.run.horizon,
            "stepsize": float(self.run.fixed_stepsize),
            "lower": lower,
            "upper": None if upper == math.inf else upper,
            "bound": self.ceiling,
            "evidence": str(self.error.evidence),
        }


@dataclass(frozen=True)
class Growth:
    """One objective and start, at rising horizons. Its summaries are floats, and judge nothing."""

    points: tuple[GrowthPoint, ...]

    @property
    def slope(self) -> float | None:
        """The rise of E/η for each unit of log n, between the last two horizons."""
        if len(self.points) < 2:
            return None
        before, last = self.points[-2:]
        return (last.height - before.height) / math.log(last.run.horizon / before.run.horizon)

    @property
    def is_breached(self) -> bool:
        return any(
            point.bound is not None and point.error.lower > point.bound for point in self.points
        )

    @property
    def is_rising(self) -> bool:
        """Whether the last rise is clear of the intervals' widths, is not dying away, and does not
        merely make up for a fall, as on a lattice whose error swings with n."""
        if len(self.points) < 3:
            return False
        first, second, last = self.points[-3:]
        steady = 2 * (last.height - second.height) > second.height - first.height
        return steady and last.height > max(first.height, second.in_steps[1]) * (1 + _LEVEL)

    @property
    def meets_bound_near(self) -> float | None:
        """The log of the horizon at which (2) would fail, if the last rise went on."""
        if not (self.is_rising and self.slope) or (ceiling := self.points[-1].ceiling) is None:
            return None
        last = self.points[-1]
        return math.log(last.run.horizon) + (ceiling - last.height) / self.slope

    def against(self, variance: Number) -> Growth:
        """With the right side of (2) at each point."""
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


class Measured(NamedTuple):
    """One curve. Its `cases` are the runs that bear on the verdicts, and `too_costly` is a short
    run that could not be measured."""

    curve: Growth
    cases: list[Measurement]
    too_costly: Problem | None = None


def allowance(job: Job) -> float:
    """The work that one run may take."""
    return _ALLOWANCE * min(job.effort, 16)


def measure_growth(job: Job, subject: Subject, found: Findings, deadline: float) -> list[Measured]:
    """One curve for each family of runs, until one breaks (2). The first family starts where the
    noise was found not to be 0, since a run that meets no noise may never move."""
    if isinstance(subject.noise, Recording) or subject.is_for_vectors:
        return []
    if (problem := job.problem) is not None:
        return (
            [_up_to(job, subject, problem)]
            if isinstance(problem.objective, PiecewiseLinear)
            else []
        )
    sigma = runs.scale_of(job.assumed_variance(found.largest))
    families = usual = runs.families(subject.noise, sigma)
    if found.noisy is not None and runs.own_objective(subject.noise) is None:
        noisy = runs.through(found.noisy._replace(stepsize=Rational(1), horizon=1))
        families = list(dict.fromkeys([noisy, *usual]))
    curves: list[Measured] = []
    with task("measuring growth", len(families)) as report:
        for family in families:
            with nullcontext() if family in usual else unless_it_raises([]):
                curves.append(_along(job, subject, family, found.largest, deadline))
            if curves and (
                subject.is_sampled or (job.variance is not None and curves[-1].curve.is_breached)
            ):
                break
            report(len(curves))
    return curves


def steepest_first(curves: Iterable[Growth]) -> tuple[Growth, ...]:
    """Of level ones, the highest comes first. Those that met no noise come last."""

    def interest(curve: Growth) -> tuple[bool, bool, float, float]:
        rise = curve.is_rising * (curve.slope or 0)
        return curve.is_breached, not curve.points[-1].is_silent, rise, curve.points[-1].height

    return tuple(sorted((curve for curve in curves if curve.points), key=interest, reverse=True))


def _up_to(job: Job, subject: Subject, problem: Problem) -> Measured:
    """The given run, after the same with shorter horizons, where the oracle is defined for them."""
    found = []
    with Attempt(job.seed):
        for horizon in (problem.horizon // 4**j for j in (4, 3, 2, 1)):
            if horizon > 1:
                try:
                    found.append(measure(subject, problem.replace(horizon=horizon), allowance(job)))
                except ImpureError:
                    raise
                except InputError:
                    continue
        found.append(measure(subject, problem, math.inf))
    cases = [each for each in found if each is not None]
    return Measured(
        Growth(tuple(GrowthPoint(each.run, each.error, each.is_silent) for each in cases)),
        cases[-1:],
    )


def _along(
    job: Job, subject: Subject, family: Problem, largest: Number, deadline: float
) -> Measured:
    """At horizons that rise by 4 at a time, with η = c/√n. It goes past the usual last one only
    where a breach of (2) is in sight."""
    usual_last = (
        _LEAST_LAST if subject.is_slow else _USUAL_LAST // (16 if subject.is_sampled else 1)
    )
    farthest = math.log(min(4 * usual_last * job.effort, _HORIZONS[-1]))
    sigma = runs.scale_of(job.assumed_variance(largest))
    curve, cases = Growth(()), list[Measurement]()
    for horizon in _HORIZONS:
        is_wanted = horizon <= usual_last or (curve.meets_bound_near or math.inf) < farthest
        is_late = horizon > _LEAST_LAST and time.monotonic() > deadline
        if curve.is_breached or is_late or not is_wanted:
            break
        run = runs.stretched(family, horizon)
        run = runs.confined(run, sigma) if subject.is_sampled else run
        is_rebuilt = isinstance(subject.noise, runs.BuiltForOneRun)
        measured = Subject(subject.noise.rebuilt_for(run)) if is_rebuilt else subject
        with Attempt(job.seed):
            found = measure(measured, run, allowance(job))
        if found is None:
            return Measured(curve, cases, run if horizon <= _LEAST_LAST else None)
        if not is_rebuilt:
            cases.append(found)
            largest = max(largest, found.largest)
        curve = Growth((*curve.points, GrowthPoint(run, found.error, found.is_silent)))
        if not job.why_no_bound(subject, largest):
            curve = curve.against(job.assumed_variance(largest))
    return Measured(curve, cases)
