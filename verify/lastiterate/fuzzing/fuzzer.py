"""`fuzz`: each assumption of Theorem 2, then its bound, then how the error grows."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from lastiterate.arithmetic import Number, NumberLike, brief, exact, spell, sqrt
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
from lastiterate.fuzzing.breaches import try_aimed_runs
from lastiterate.fuzzing.claims import assumption_result, bound_claim, bound_result
from lastiterate.fuzzing.dimensions import MAX_DIMENSION
from lastiterate.fuzzing.findings import ASSUMPTIONS, BOUND, MEAN, VARIANCE, Findings
from lastiterate.fuzzing.growth import Growth, Measured, allowance, measure_growth, steepest_first
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.proving import with_proofs
from lastiterate.fuzzing.shards import Shards
from lastiterate.fuzzing.subject import Subject
from lastiterate.model import Problem, Sampler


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
    remarks: tuple[str, ...]
    ranges: Mapping[str, tuple[float, float]]
    """By field of the query, the least and the greatest size other than 0 that was asked."""
    dimensions: tuple[int, ...]
    """Those that were tried, for noise that acts on vectors."""
    exhausted: tuple[str, ...]
    """The assumptions for which z3 found that no query fails, in any of the oracle's branches."""
    is_plain_sgd: bool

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
            "ranges": {
                name: [min(end, sys.float_info.max) for end in ends]
                for name, ends in self.ranges.items()
            },
            "dimensions": list(self.dimensions),
            "exhausted": list(self.exhausted),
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
    prove: bool = False,
    dimension: int | None = None,
) -> Diagnosis:
    """Judge an oracle, a law, a sampler or recorded noise. `problem` fixes the run; its own noise
    is ignored. With `prove`, what holds for every query is `proved`. `dimension` asks it on vectors
    of that length. It writes no files, and the answer is true if nothing is refuted or in doubt.

    >>> from lastiterate import Law
    >>> fuzz(Law({-1: "1/3", 1: "2/3"}), sigma=1)["assumption-3.mean"].verdict
    <Verdict.REFUTED: 'refuted'>
    """
    plan = Plan(seed, effort, jobs if CAN_FORK else 1, budget)
    job = Job(
        lambda: oracle, stated_variance(sigma, variance), problem, seed, effort, prove, dimension
    )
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
    """All but the last stage is computed here, as the workers need the σ that it finds."""
    deadline = time.monotonic() + (plan.budget or math.inf)
    job = _checked(job)
    subject = job.subject()

    found = examine_assumptions(job, subject)
    if found.error is not None and found.unrefuted == ASSUMPTIONS:
        raise found.error
    curves = measure_growth(job, subject, found, deadline)
    cases = [case for curve in curves for case in curve.cases]
    found = found.merged(examine_laws_met(job, subject, cases, found.unrefuted))
    bound = _bound_in_growth(job, subject, found, curves)
    is_searched = job.problem is None and not job.why_no_bound(subject, found.largest)
    if is_searched and bound.verdict is not Verdict.REFUTED:
        aimed, cases = try_aimed_runs(job, subject, found)
        found = found.merged(examine_laws_met(job, subject, cases, found.unrefuted))
        bound = reduce(Result.merged, aimed, bound)

    results = {
        id: assumption_result(subject, id, found, job.variance, job.seed) for id in ASSUMPTIONS
    }
    results[BOUND] = bound
    _announce(plan, results.values())
    left = plan.budget and max(deadline - time.monotonic(), 1e-3)
    for later in _shared_out(job, subject, found, results, replace(plan, budget=left)):
        results[later.id] = results[later.id].merged(later)
    results = {id: _explained(result, job.variance, found) for id, result in results.items()}

    growth = [each.curve for each in curves]
    if not job.why_no_bound(subject, found.largest):
        growth = [curve.against(job.assumed_variance(found.largest)) for curve in growth]
    return Diagnosis(
        plan.seed,
        tuple((with_proofs(job, results, found) if job.prove else results).values()),
        variance=job.variance,
        least_variance=found.largest,
        queries=max(found.queries, results[MEAN].cases),
        horizon=found.horizon * subject.takes_queries,
        growth=steepest_first(growth),
        remarks=tuple(_remarks(subject, found)),
        ranges=found.ranges if subject.takes_queries else {},
        dimensions=subject.dimensions * subject.is_for_vectors,
        exhausted=tuple(
            id for id in ASSUMPTIONS if id in found.theorems and results[id].as_expected
        ),
        is_plain_sgd=job.problem is None or job.problem.method is None,
    )


def _shared_out(
    job: Job, subject: Subject, found: Findings, results: dict[str, Result], plan: Plan
) -> list[Result]:
    """The search for a breach, and at a higher effort the surveys of further runs."""
    if job.problem is not None:
        return []
    tasks = [BOUND] * (not job.why_no_bound(subject, found.largest))
    if subject.takes_queries and (plan.effort > 1 or plan.budget):
        # With no σ stated, no further query can break the bound on the variance.
        tasks += [id for id in ASSUMPTIONS if id != VARIANCE or job.variance is not None]
    if not (tasks := [id for id in tasks if results[id].verdict is not Verdict.REFUTED]):
        return []
    shards = Shards(job, job.assumed_variance(found.largest), found.unrefuted)
    merged = campaign(shards, dict.fromkeys(tasks, True), plan)
    others = [other for result in merged.values() for other in result.others]
    _announce(plan, (r for r in others if r.id not in merged or not merged[r.id].witness))
    return [*(replace(result, others=()) for result in merged.values()), *others]


def _remarks(subject: Subject, found: Findings) -> Iterator[str]:
    """How the noise was read."""
    if subject.is_sampler:
        yield f"{Sampler.caveat[0].upper()}{Sampler.caveat[1:]}."
    if subject.is_drawn:
        if why := subject.obstacle or subject.noise.obstacle:
            yield f"The noise has no exact law, so it was sampled: {why}."
    elif subject.oracle is not None and subject.oracle.note:
        yield f"The oracle could not be traced in full: {subject.oracle.obstacle}."
    elif found.unproved and subject.reads and not subject.is_for_vectors:
        yield f"The oracle could not be read in full: {found.unproved}."
    if found.error is not None:
        yield f"Some unusual queries were left out, since {found.error}."


def _announce(plan: Plan, results: Iterable[Result]) -> None:
    for result in results:
        if result.verdict is Verdict.REFUTED and plan.on_refuted is not None:
            plan.on_refuted(result)


def _checked(job: Job) -> Job:
    """Theorem 2 is about a fixed step, and at least one update."""
    if job.dimension is not None:
        if not (isinstance(job.dimension, int) and 1 <= job.dimension <= MAX_DIMENSION):
            raise InputError(f"dimension: {job.dimension!r} is not from 1 to {MAX_DIMENSION}")
        if job.problem is not None:
            raise InputError("give a dimension or a problem, not both")
    if job.problem is None:
        return job
    _ = job.problem.fixed_stepsize
    if job.problem.horizon < 2:
        raise InputError("horizon: 1 leaves no step at which to ask the oracle")
    return replace(job, problem=runs.without_noise(job.problem))


def _bound_in_growth(
    job: Job, subject: Subject, found: Findings, measured: list[Measured]
) -> Result:
    """The runs that were measured are cases of (2). Unless Theorem 2 covers the noise, a short run
    that was too costly leaves it open."""
    if why := job.why_no_bound(subject, found.largest):
        return Result(BOUND, Verdict.INCONCLUSIVE, evidence=found.evidence, notes=(why,))
    is_covered = not any(found.fault(id) or found.doubt(id) for id in ASSUMPTIONS)
    variance = job.assumed_variance(found.largest)
    missed = [each.too_costly for each in measured if each.too_costly and not is_covered]
    notes = tuple(
        f"a run of only {run.horizon} iterates was too costly, and shorter ones say little; "
        "raise the effort, or give a problem"
        for run in missed[:1]
    )
    result = Result(BOUND, Verdict.INCONCLUSIVE, undecided=len(missed), notes=notes)
    known = {case.run: case for each in measured for case in each.cases}
    bound = bound_claim(
        lambda _: subject,
        dict(known),
        math.inf if job.problem else allowance(job),
        job.variance is None,
    )
    for run in known:
        result = result.merged(bound_result(bound, run, variance, job.seed))
    return result


def _explained(result: Result, variance: Number | None, found: Findings) -> Result:
    """A pass keeps no note of a shard that had nothing to judge."""
    notes = result.notes
    if result.verdict is Verdict.PASSED:
        notes = (found.notes[result.id],) if result.id in found.notes else ()
    if result.unmet and result.verdict is not Verdict.REFUTED:
        why = "as too costly to bound" + (", or as past the least σ seen" * (variance is None))
        notes += (f"runs that were drawn but left out, {why}: {result.unmet:,}",)
    if result.id == VARIANCE and variance is None and result.verdict is Verdict.PASSED:
        notes += ("no σ was stated, so this says only that the least σ seen is finite",)
    return replace(result, unmet=0, notes=notes)
