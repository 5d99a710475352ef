"""`fuzz`: each assumption of Theorem 2, then its bound, then how the error grows."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from lastiterate.arithmetic import Evidence, Number, NumberLike, brief, exact, spell, sqrt
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.watch import unwatched
from lastiterate.checking.campaign import campaign
from lastiterate.checking.plan import Plan
from lastiterate.checking.result import Audit, Result, Verdict
from lastiterate.checking.workers import CAN_FORK
from lastiterate.engines.sample.confidence import as_float
from lastiterate.errors import InputError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.assumptions import examine_assumptions, examine_laws_met
from lastiterate.fuzzing.claims import assumption_result, bound_claim, bound_result
from lastiterate.fuzzing.findings import ASSUMPTIONS, BOUND, MEAN, VARIANCE
from lastiterate.fuzzing.growth import Growth, Measured, allowance, measure_growth, steepest_first
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.shards import Shards
from lastiterate.fuzzing.subject import Subject
from lastiterate.model import Problem


@dataclass(frozen=True)
class Diagnosis(Audit):
    """An `Audit` of one oracle.

    `variance` is the σ² that was stated, and `least_variance` the largest E[W²] seen: exact, or for
    sampled noise a lower confidence bound. At least `queries` queries were put to the oracle, in
    runs up to `horizon` (0 for noise that takes no queries). `growth` has the steepest curve first,
    and `remarks` say how the oracle was read.
    """

    variance: Number | None
    least_variance: Number
    queries: int
    horizon: int
    growth: tuple[Growth, ...]
    remarks: tuple[str, ...] = ()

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
            "remarks": list(self.remarks),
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
    job = Job(lambda: oracle, stated_variance(sigma, variance), problem, seed, effort)
    return diagnose(job, plan)


def stated_variance(sigma: NumberLike | None, variance: NumberLike | None) -> Number | None:
    if sigma is not None and variance is not None:
        raise InputError("give sigma or variance, not both")
    name, typed = ("variance", variance) if sigma is None else ("sigma", sigma)
    if typed is None:
        return None
    if (number := exact(typed, name)) < 0:
        raise InputError(f"{name}: {brief(number)} is negative")
    return number if sigma is None else number**2


def diagnose(job: Job, plan: Plan) -> Diagnosis:
    """The first surveys and the growth are computed here, as the workers need their σ."""
    deadline = time.monotonic() + (plan.budget or math.inf)
    job = replace(job, problem=job.problem and _checked(job.problem))
    subject = job.subject()

    findings = examine_assumptions(job, subject)
    measured = measure_growth(job, subject, findings.largest, deadline)
    cases = [case for each in measured for case in each.cases]
    findings = findings.merged(examine_laws_met(job, subject, cases, findings.unrefuted))
    variance = job.assumed_variance(findings.largest)
    has_bound = not subject.why_no_bound(job.variance, variance)

    results = {
        id: assumption_result(subject, id, findings, job.variance, job.seed) for id in ASSUMPTIONS
    }
    is_covered = all(result.as_expected for result in results.values())
    results[BOUND] = _bound_in_runs(job, subject, measured, variance, is_covered)
    _announce(plan, results.values())

    tasks = [BOUND] * (job.problem is None and has_bound)
    if job.problem is None and subject.takes_queries and (plan.effort > 1 or plan.budget):
        # With no σ stated, no further query can break the bound on the variance.
        tasks += [id for id in ASSUMPTIONS if id != VARIANCE or job.variance is not None]
    if tasks := [id for id in tasks if results[id].verdict is not Verdict.REFUTED]:
        left = plan.budget and max(deadline - time.monotonic(), 1e-3)
        shards = Shards(job, variance, findings.unrefuted)
        found = campaign(shards, dict.fromkeys(tasks, True), replace(plan, budget=left))
        others = [other for result in found.values() for other in result.others]
        for result in (*found.values(), *others):
            results[result.id] = results[result.id].merged(replace(result, others=()))
        _announce(plan, (results[other.id] for other in others if other.witness))
    curves = (each.curve.against(variance) if has_bound else each.curve for each in measured)
    return Diagnosis(
        plan.seed,
        tuple(_explained(result, job.variance) for result in results.values()),
        job.variance,
        findings.largest,
        max(findings.queries, results[MEAN].cases),
        findings.horizon * subject.takes_queries,
        steepest_first(curves),
        subject.remarks,
    )


def _announce(plan: Plan, results: Iterable[Result]) -> None:
    for result in results:
        if result.verdict is Verdict.REFUTED and plan.on_refuted is not None:
            plan.on_refuted(result)


def _checked(problem: Problem) -> Problem:
    """Theorem 2 is about one dimension, a fixed step, and at least one update."""
    _ = problem.piecewise_linear, problem.fixed_stepsize
    if problem.horizon < 2:
        raise InputError("horizon: 1 leaves no step at which to ask the oracle")
    return runs.without_noise(problem)


def _bound_in_runs(
    job: Job, subject: Subject, measured: list[Measured], variance: Number, is_covered: bool
) -> Result:
    """The runs that were measured are cases of (2). Unless the noise `is_covered` by Theorem 2, a
    short run that was too costly leaves it open."""
    if why := subject.why_no_bound(job.variance, variance):
        evidence = Evidence.EXACT if subject.stated_moments else Evidence.STATISTICAL
        return Result(BOUND, Verdict.INCONCLUSIVE, evidence=evidence, notes=(why,))
    missed = [each.too_costly for each in measured if each.too_costly and not is_covered]
    notes = tuple(
        f"a run of only {run.horizon} iterates was too costly, and shorter ones say little; "
        "raise the effort, or give a problem"
        for run in missed[:1]
    )
    result = Result(BOUND, Verdict.INCONCLUSIVE, undecided=len(missed), notes=notes)
    known = {case.run: case for each in measured for case in each.cases}
    bound = bound_claim(subject, dict(known), math.inf if job.problem else allowance(job))
    for run in known:
        result = result.merged(bound_result(bound, run, variance, job.seed))
    return result


def _explained(result: Result, variance: Number | None) -> Result:
    """A pass keeps no note of a shard that had nothing to judge."""
    notes = () if result.verdict is Verdict.PASSED else result.notes
    if result.unmet and result.verdict is not Verdict.REFUTED:
        why = "as too costly to bound" + (", or as past the least σ seen" * (variance is None))
        notes += (f"runs that were drawn but left out, {why}: {result.unmet:,}",)
    if result.id == VARIANCE and variance is None and result.verdict is Verdict.PASSED:
        notes += ("no σ was stated, so this says only that the least σ seen is finite",)
    return replace(result, unmet=0, notes=notes)
