"""`fuzz`: each assumption of Theorem 2, then its bound, then how the error grows."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from lastiterate.arithmetic import Number, NumberLike, brief, exact, spell, sqrt
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.watch import unwatched
from lastiterate.checking.campaign import campaign
from lastiterate.checking.encoding import decode
from lastiterate.checking.plan import Plan
from lastiterate.checking.result import Audit, Result, Verdict
from lastiterate.checking.workers import CAN_FORK
from lastiterate.engines.sample.confidence import as_float
from lastiterate.errors import InputError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.findings import ASSUMPTIONS, BOUND, MEAN, SYMMETRIES, VARIANCE
from lastiterate.fuzzing.growth import Growth
from lastiterate.fuzzing.ladders import Ladders
from lastiterate.fuzzing.trial import Surveyed, Trial
from lastiterate.model import Law, Problem

_BREADTHS = (2**14, 2**18, 2**22)


@dataclass(frozen=True)
class Diagnosis(Audit):
    """An `Audit` of one oracle.

    `variance` is the σ² that was stated, and `least_variance` the largest E[W²] seen: exact, or for
    sampled noise a lower confidence bound. At least `queries` queries were put to the oracle, in
    runs up to `horizon` (0 for noise that takes no queries). `growth` has the steepest curve first.
    """

    variance: Number | None
    least_variance: Number
    queries: int
    horizon: int
    growth: tuple[Growth, ...]

    @property
    def least_sigma(self) -> Number:
        return (
            self.least_variance if is_infinite(self.least_variance) else sqrt(self.least_variance)
        )

    def to_json(self) -> dict[str, Any]:
        finite = not is_infinite(self.least_variance)
        return super().to_json() | {
            "variance": None if self.variance is None else spell(self.variance),
            "least_variance": spell(self.least_variance),
            "least_sigma": as_float(self.least_sigma) if finite else None,
            "queries": self.queries,
            "horizon": self.horizon,
            "growth": [curve.to_json() for curve in self.growth],
        }

    def __str__(self) -> str:
        return "\n".join(
            f"{result.id}: {result.verdict}"
            + (f": {result.witness['simplest']['sides']}" if result.witness else "")
            for result in self
        )


@unwatched
def fuzz(
    oracle: Any,
    sigma: NumberLike | None = None,
    *,
    variance: NumberLike | None = None,
    problem: Problem | None = None,
    seed: int = 0,
    effort: int = 1,
    budget: float | None = None,
    jobs: int | None = 1,
) -> Diagnosis:
    """Judge an oracle, a law, a sampler or recorded noise. `problem` fixes the run; its own noise
    is ignored. It writes no files, and the answer is true if nothing is refuted or in doubt.

    >>> from lastiterate import Law
    >>> fuzz(Law({-1: "1/3", 1: "2/3"}), sigma=1)["assumption-3.mean"].verdict
    <Verdict.REFUTED: 'refuted'>
    """
    plan = Plan(seed, effort, jobs if CAN_FORK else 1, budget)
    return diagnose(lambda: oracle, stated_variance(sigma, variance), problem, plan)


def stated_variance(sigma: NumberLike | None, variance: NumberLike | None) -> Number | None:
    if sigma is not None and variance is not None:
        raise InputError("give sigma or variance, not both")
    name, typed = ("variance", variance) if sigma is None else ("sigma", sigma)
    if typed is None:
        return None
    if (number := exact(typed, name)) < 0:
        raise InputError(f"{name}: {brief(number)} is negative")
    return number if sigma is None else number**2


def diagnose(
    load: Callable[[], Any], variance: Number | None, problem: Problem | None, plan: Plan
) -> Diagnosis:
    """The first survey and the growth are computed here, as the other shards need their σ."""
    deadline = time.monotonic() + (plan.budget or math.inf)
    trial = Trial(load, variance, problem and _checked(problem), plan.seed, plan.effort)
    surveyed = trial.first_survey()
    trial.guess = max(each.findings.largest for each in surveyed)
    ladders = Ladders(trial, deadline)
    results = _assumptions(trial, surveyed, ladders)
    results[BOUND] = ladders.verdict(all(result.as_expected for result in results.values()))
    for result in results.values():
        if result.verdict is Verdict.REFUTED and plan.on_refuted is not None:
            plan.on_refuted(result)

    queries = sum(each.findings.queries for each in surveyed)
    tasks = [BOUND] * (problem is None and not trial.why_no_bound)
    if trial.varies_by_run and (plan.effort > 1 or plan.budget):
        # With no σ stated, no further query can break the bound on the variance.
        tasks += [id for id in ASSUMPTIONS if id != VARIANCE or variance is not None]
    if tasks := [id for id in tasks if results[id].verdict is not Verdict.REFUTED]:
        left = plan.budget and max(deadline - time.monotonic(), 1e-3)
        found = campaign(trial, dict.fromkeys(tasks, True), replace(plan, budget=left))
        results |= {id: results[id].merged(result) for id, result in found.items()}
        queries += max((found[id].cases for id in ASSUMPTIONS if id in found), default=0)
        breach = results[BOUND].witness
        if breach and not any(results[id].witness for id in ASSUMPTIONS):
            # By Theorem 2 an assumption fails in that very run.
            run = decode(breach["simplest"]["inputs"]["run"], "run")
            surveyed.append(trial.survey(run, _BREADTHS[1]))
            queries += surveyed[-1].findings.queries
            for id in ASSUMPTIONS:
                if (result := trial.verdict(id, surveyed)).witness:
                    results[id] = result
                    if plan.on_refuted is not None:
                        plan.on_refuted(result)
    return Diagnosis(
        plan.seed,
        tuple(_explained(result, variance) for result in results.values()),
        variance,
        trial.guess,
        queries,
        max(each.run.horizon for each in surveyed) if trial.takes_queries else 0,
        ladders.growth,
    )


def _checked(problem: Problem) -> Problem:
    """Theorem 2 is about one dimension, a fixed step, and at least one update."""
    _ = problem.piecewise_linear, problem.fixed_stepsize
    if problem.horizon < 2:
        raise InputError("horizon: 1 leaves no step at which to ask the oracle")
    return runs.without_noise(problem)


def _assumptions(trial: Trial, surveyed: list[Surveyed], ladders: Ladders) -> dict[str, Result]:
    """An engine meets every state that a run reaches. Where its laws belie a pass, that run joins
    `surveyed`, at a breadth that grows until the query to blame is found."""
    results = {id: trial.verdict(id, surveyed) for id in ASSUMPTIONS}
    for run, laws in ladders.laws.items():
        for breadth in _BREADTHS:
            if _belied(results, laws, trial.variance):
                surveyed.append(trial.survey(run, breadth))
                results = {id: trial.verdict(id, surveyed) for id in ASSUMPTIONS}
        for id in _belied(results, laws, trial.variance):
            note = f"a law met at horizon {run.horizon:,} casts doubt on it, at a query not found"
            results[id] = replace(
                results[id], verdict=Verdict.INCONCLUSIVE, undecided=1, notes=(note,)
            )
    return results


def _belied(results: dict[str, Result], laws: list[Law], variance: Number | None) -> list[str]:
    passed = [id for id, result in results.items() if result.verdict is Verdict.PASSED]
    doubted = [MEAN] if MEAN in passed and any(law.mean != 0 for law in laws) else []
    if variance is not None and any(law.second_moment > variance for law in laws):
        doubted.append(VARIANCE)
    if len(laws) > 1 and set(SYMMETRIES) <= set(passed):
        doubted += SYMMETRIES
    return [id for id in doubted if id in passed]


def _explained(result: Result, variance: Number | None) -> Result:
    """A pass keeps no note of a shard that had nothing to judge."""
    notes = () if result.verdict is Verdict.PASSED else result.notes
    if result.unmet and result.verdict is not Verdict.REFUTED:
        why = "as too costly to bound" + (", or as past the least σ seen" * (variance is None))
        notes += (f"runs that were drawn but left out, {why}: {result.unmet:,}",)
    if result.id == VARIANCE and variance is None and result.verdict is Verdict.PASSED:
        notes += ("no σ was stated, so this says only that the least σ seen is finite",)
    return replace(result, unmet=0, notes=notes)
