"""Measuring the error at horizons that rise by 4 at a time, with η = c/√n."""

from __future__ import annotations

import math
import time
from contextlib import suppress
from functools import reduce

from lastiterate.arithmetic import Attempt, Evidence
from lastiterate.checking.result import Result, Verdict
from lastiterate.errors import InputError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.claims import Examiner
from lastiterate.fuzzing.findings import BOUND
from lastiterate.fuzzing.growth import Growth, Rung
from lastiterate.fuzzing.noise import Recording
from lastiterate.fuzzing.trial import Trial
from lastiterate.model import LabelledStates, LabelledTimes, Law, Problem
from lastiterate.model.bound import last_iterate_bound
from lastiterate.progress import task

_ALLOWANCE = 30_000
_TOP = 4096
_LEAST_TOP = 64
"""Short runs seldom break (2), so a pass needs every family to be measured this far."""
_HORIZONS = [4**j for j in range(2, 9)]


class Ladders:
    """It raises `trial.guess` to the largest E[W²] among the `laws` that the engines meet."""

    def __init__(self, trial: Trial, deadline: float) -> None:
        self.trial, self.deadline = trial, deadline
        self.laws: dict[Problem, list[Law]] = {}
        self.curves: list[Growth] = []
        self.missed: list[Problem] = []
        if trial.problem is not None:
            self._below(trial.problem)
        elif not isinstance(trial.subject, Recording):
            families = runs.families(trial.subject, trial.scale)[
                : 1 if trial.examiner.is_sampled else None
            ]
            with task("measuring growth", len(families)) as report:
                for family in families:
                    if self._climb(family):
                        break
                    report(len(self.curves))

    @property
    def growth(self) -> tuple[Growth, ...]:
        """The steepest first; of level ones, the highest."""
        curves = [self._with_bounds(curve.rungs) for curve in self.curves if curve.rungs]
        return tuple(sorted(curves, key=_interest, reverse=True))

    def verdict(self, is_covered: bool) -> Result:
        """The runs that were measured are cases of (2); with a fixed problem, its own alone.
        Unless the noise `is_covered` by Theorem 2, those that were `missed` leave it open."""
        trial = self.trial
        if why := trial.why_no_bound:
            is_exact = trial.examiner.stated_moments is not None
            evidence = Evidence.EXACT if is_exact else Evidence.STATISTICAL
            return Result(BOUND, Verdict.INCONCLUSIVE, evidence=evidence, notes=(why,))
        cases = (
            trial.case(
                trial.examiner.bound(allowance=self._allowance(run)),
                {"run": run, "variance": trial.assumed_variance},
            )
            for run in ([trial.problem] if trial.problem else self.laws)
        )
        missed = [] if is_covered else self.missed
        notes = tuple(
            f"a run of only {run.horizon} iterates was too costly, and shorter ones say little; "
            "raise the effort, or give a problem"
            for run in missed[:1]
        )
        left_open = Result(BOUND, Verdict.INCONCLUSIVE, undecided=len(missed), notes=notes)
        return reduce(Result.merged, cases, left_open)

    def _below(self, problem: Problem) -> None:
        """The same run with shorter horizons, for which the oracle need not be defined."""
        if not isinstance(self.trial.subject, Recording):
            examiner, rungs = self.trial.examiner, []
            for j in (4, 3, 2, 1):
                if (n := problem.horizon // 4**j) > 1:
                    with suppress(InputError):
                        rungs.append(self._measure(problem.replace(horizon=n), examiner, False))
            rungs.append(self._measure(problem, examiner, True))
            self.curves.append(Growth(tuple(filter(None, rungs))))

    def _climb(self, family: Problem) -> bool:
        """Whether (2) broke. It goes past the usual top only where that is in sight."""
        trial, curve = self.trial, Growth(())
        top = _LEAST_TOP if trial.is_slow else _TOP // 16 if trial.examiner.is_sampled else _TOP
        farthest = math.log(min(4 * top * trial.effort, _HORIZONS[-1]))
        for horizon in _HORIZONS:
            in_sight = (curve.meets_bound_near or math.inf) < farthest
            if (horizon > top and not in_sight) or (
                horizon > _LEAST_TOP and time.monotonic() > self.deadline
            ):
                break
            run, examiner = runs.stretched(family, horizon), trial.examiner
            if trial.examiner.is_sampled:
                run = runs.confined(run, trial.scale)
            if isinstance(trial.subject, LabelledStates | LabelledTimes):
                # Theorem 3 builds its oracles anew for each horizon and stepsize.
                examiner = Examiner(trial.subject.replace(horizon=horizon, stepsize=run.stepsize))
            if (rung := self._measure(run, examiner, examiner is trial.examiner)) is None:
                self.missed += [run] * (horizon <= _LEAST_TOP)
                break
            curve = self._with_bounds((*curve.rungs, rung))
            if curve.is_breached:
                break
        self.curves.append(curve)
        return curve.is_breached and trial.variance is not None

    def _measure(self, run: Problem, examiner: Examiner, is_a_case: bool) -> Rung | None:
        with Attempt(self.trial.seed):
            if (found := examiner.measure(run, self._allowance(run))) is None:
                return None
        if is_a_case:
            self.laws[run] = found.laws
            self.trial.guess = max(self.trial.guess, found.largest)
        return Rung(run, found.error)

    def _allowance(self, run: Problem) -> float:
        return math.inf if run is self.trial.problem else _ALLOWANCE * min(self.trial.effort, 16)

    def _with_bounds(self, rungs: tuple[Rung, ...]) -> Growth:
        if self.trial.why_no_bound:
            return Growth(rungs)
        variance = self.trial.assumed_variance
        return Growth(tuple(r._replace(bound=last_iterate_bound(r.run, variance)) for r in rungs))


def _interest(curve: Growth) -> tuple[bool, float, float]:
    return curve.is_breached, curve.is_rising * (curve.slope or 0), curve.rungs[-1].height
