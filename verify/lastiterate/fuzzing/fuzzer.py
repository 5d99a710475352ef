"""`fuzz`: check each assumption of Theorem 2, then its bound, and measure how the error grows."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from lastiterate.arithmetic import NumberLike
from lastiterate.arithmetic.watch import unwatched
from lastiterate.checking.campaigns.campaign import campaign
from lastiterate.checking.campaigns.plan import Plan
from lastiterate.checking.campaigns.workers import CAN_FORK
from lastiterate.checking.result import Result, Verdict
from lastiterate.fuzzing.bound.aimed_runs import try_aimed_runs
from lastiterate.fuzzing.bound.growth import bound_on_curves, measure_growth, steepest_first
from lastiterate.fuzzing.bound.laws_met import examine_laws_met
from lastiterate.fuzzing.claims import assumption_result
from lastiterate.fuzzing.diagnosis import Diagnosis
from lastiterate.fuzzing.findings import ASSUMPTIONS, BOUND, MEAN, VARIANCE, Findings
from lastiterate.fuzzing.job import Job, stated_variance
from lastiterate.fuzzing.noise.subject import Subject
from lastiterate.fuzzing.proving import with_proofs
from lastiterate.fuzzing.queries.stages import examine_assumptions
from lastiterate.fuzzing.shards import Shards
from lastiterate.model import Problem, Sampler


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
    prove: bool = False,
    dimension: int | None = None,
) -> Diagnosis:
    """Check whether Theorem 2 covers an oracle, a law, a sampler or recorded noise.

    The diagnosis has one verdict for each assumption and one for bound (2). It is true if none of
    them is refuted or inconclusive. No files are written.

    Give the limit on the noise as `sigma` or as `variance`; with neither, the largest E[W²] seen is
    used. With a `problem`, only that run is tried, and its own noise is ignored. With `prove`, an
    assumption that holds for every query is `proved`. With a `dimension`, the queries hold vectors
    of that length.

    >>> from lastiterate import Law
    >>> fuzz(Law({-1: "1/3", 1: "2/3"}), sigma=1)["assumption-3.mean"].verdict
    <Verdict.REFUTED: 'refuted'>
    """
    plan = Plan(seed, effort, jobs if CAN_FORK else 1, budget)
    job = Job(
        lambda: oracle, stated_variance(sigma, variance), problem, seed, effort, prove, dimension
    )
    return diagnose(job, plan)


def diagnose(job: Job, plan: Plan) -> Diagnosis:
    """Run the stages of `fuzz`. Only the fourth uses workers, as it needs the σ found before it."""
    deadline = time.monotonic() + (plan.budget or math.inf)
    subject = job.subject()

    # 1. Check the assumptions at chosen queries.
    found = examine_assumptions(job, subject)
    if found.error is not None and found.unrefuted == ASSUMPTIONS:
        raise found.error

    # 2. Measure the error at rising horizons. These runs also test (2), and may meet new laws.
    curves = measure_growth(job, subject, found, deadline)
    measured = [measurement for curve in curves for measurement in curve.measurements]
    found = found.merged(examine_laws_met(job, subject, measured, found.unrefuted))
    bound = bound_on_curves(job, subject, found, curves)

    # 3. If Assumption 3 fails, try the runs in which that does most harm.
    if _may_search_for_breach(job, subject, found) and bound.verdict is not Verdict.REFUTED:
        aimed, measured = try_aimed_runs(job, subject, found)
        found = found.merged(examine_laws_met(job, subject, measured, found.unrefuted))
        bound = reduce(Result.merged, aimed, bound)
    results = {
        id: assumption_result(subject, id, found, job.variance, job.seed) for id in ASSUMPTIONS
    } | {BOUND: bound}
    _report_refutations(plan, results.values())

    # 4. Search random runs for whatever still stands.
    time_left = plan.budget and max(deadline - time.monotonic(), 1e-3)
    for later in _search(job, subject, found, results, replace(plan, budget=time_left)):
        results[later.id] = results[later.id].merged(later)
    results = {id: _with_final_notes(job, result, found) for id, result in results.items()}

    # 5. Upgrade the passes that z3 has shown for every query.
    if job.prove:
        results = with_proofs(job, results, found)

    growth = [each.curve for each in curves]
    if not job.why_no_bound(subject, found.largest_variance):
        growth = [curve.against(job.assumed_variance(found.largest_variance)) for curve in growth]
    return Diagnosis(
        plan.seed,
        tuple(results.values()),
        variance=job.variance,
        least_variance=found.largest_variance,
        queries=max(found.queries, results[MEAN].cases),
        horizon=found.horizon if subject.takes_queries else 0,
        growth=steepest_first(growth),
        remarks=tuple(_remarks(subject, found)),
        ranges=found.ranges if subject.takes_queries else {},
        dimensions=subject.dimensions if subject.is_for_vectors else (),
        exhausted=tuple(
            id for id in ASSUMPTIONS if id in found.theorems and results[id].as_expected
        ),
        is_plain_sgd=job.problem is None or job.problem.method is None,
    )


def _may_search_for_breach(job: Job, subject: Subject, found: Findings) -> bool:
    return job.problem is None and not job.why_no_bound(subject, found.largest_variance)


def _search(
    job: Job, subject: Subject, found: Findings, results: Mapping[str, Result], plan: Plan
) -> Sequence[Result]:
    """Search random runs for a breach of (2) and, at a higher effort, for failed assumptions."""
    tasks = [BOUND] if _may_search_for_breach(job, subject, found) else []
    if job.problem is None and subject.takes_queries and (plan.effort > 1 or plan.budget):
        # With no σ stated, no further query can break the limit on the variance.
        tasks += [id for id in ASSUMPTIONS if id != VARIANCE or job.variance is not None]
    if not (tasks := [id for id in tasks if results[id].verdict is not Verdict.REFUTED]):
        return []
    shards = Shards(job, job.assumed_variance(found.largest_variance), found.unrefuted)
    merged = campaign(shards, dict.fromkeys(tasks, True), plan)
    others = [other for result in merged.values() for other in result.others]
    _report_refutations(plan, (r for r in others if r.id not in merged or not merged[r.id].witness))
    return [*(replace(result, others=()) for result in merged.values()), *others]


def _report_refutations(plan: Plan, results: Iterable[Result]) -> None:
    """Let the command save each witness now, in case a later stage is interrupted."""
    for result in results:
        if result.verdict is Verdict.REFUTED and plan.on_refuted is not None:
            plan.on_refuted(result)


def _with_final_notes(job: Job, result: Result, found: Findings) -> Result:
    """Say what was left out. A pass drops the notes of shards that had nothing to judge."""
    notes = result.notes
    if result.verdict is Verdict.PASSED:
        notes = (found.notes[result.id],) if result.id in found.notes else ()
    if result.unmet and result.verdict is not Verdict.REFUTED:
        why = "too costly to bound"
        if job.variance is None:
            why += ", or with a variance above the largest seen before"
        notes += (f"runs left out as {why}: {result.unmet:,}",)
    if result.id == VARIANCE and job.variance is None and result.verdict is Verdict.PASSED:
        notes += ("no σ was stated, so this says only that every E[W²] seen was finite",)
    return replace(result, unmet=0, notes=notes)


def _remarks(subject: Subject, found: Findings) -> Iterator[str]:
    """Sentences for the user on how their noise was read, and on what got in the way."""
    if subject.is_sampler:
        yield f"{Sampler.caveat[0].upper()}{Sampler.caveat[1:]}."
    if subject.is_black_box:
        if why := subject.obstacle or subject.noise.obstacle:
            yield f"The noise has no exact law, so it was sampled: {why}."
    elif subject.oracle is not None and subject.oracle.note:
        yield f"The oracle could not be traced in full: {subject.oracle.obstacle}."
    elif found.proof_obstacle and subject.reads and not subject.is_for_vectors:
        yield f"The search by z3 was incomplete: {found.proof_obstacle}."
    if found.error is not None:
        yield f"Some unusual queries were left out, since {found.error}."
