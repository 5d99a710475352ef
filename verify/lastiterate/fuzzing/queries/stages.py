"""The order in which queries are tried, from the simplest to the most costly.

1. Short runs on simple objectives are surveyed, so that the first fault is easy to read.
2. z3 looks for a failing query in each traced branch of the oracle (`branches`).
3. If z3 has not settled every assumption, more varied runs are surveyed,
4. then single queries with awkward values are tried (`awkward`),
5. and last one very long run is surveyed.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from random import Random

from lastiterate.arithmetic import Rational
from lastiterate.engines.sample.confidence import as_float
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.findings import (
    VARIANCE,
    Findings,
    Inspection,
)
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.judging.examining import examine
from lastiterate.fuzzing.judging.survey import usual_breadth
from lastiterate.fuzzing.noise.subject import Subject
from lastiterate.fuzzing.queries.awkward import examine_awkward_values
from lastiterate.model import PiecewiseLinear, Problem, Vector
from lastiterate.model.noise.oracle import PAST, STATE

_ENORMOUS = 10**20
_GIVEN_BREADTH = 2**16
"""The breadth of the survey of the user's own run, for each unit of effort."""
_HORIZONS = [2, 3, 5, 8, 16, 17, 32, 64, 100]


def examine_assumptions(job: Job, subject: Subject) -> Findings:
    """Check the five assumptions, through as many stages as it takes to settle them."""
    found = _first_surveys(job, subject)
    if subject.is_for_vectors:
        found = found.merged(Findings(proof_obstacle="it acts on vectors"))
    elif subject.oracle is None:
        found = found.merged(Findings(proof_obstacle="it gives no exact law"))
    elif subject.reads or job.prove:
        from lastiterate.fuzzing.queries.branches import read_branches

        found = read_branches(job, subject, found)
    has_one_law = subject.oracle is not None and not (subject.reads or subject.is_for_vectors)
    if not subject.takes_queries or ((has_one_law or _is_settled(found)) and not job.prove):
        return found
    if job.run is not None or _is_settled(found):
        return _with_awkward_values(job, subject, found)
    found = found.merged(survey_each(job, subject, _further_runs(job, subject, found)))
    found = _with_awkward_values(job, subject, found)
    return found.merged(survey_each(job, subject, _longest_runs(subject, found)))


def _is_settled(found: Findings) -> bool:
    """Whether each assumption is either refuted or has a theorem."""
    return all(id in found.theorems for id in found.unrefuted)


def _first_surveys(job: Job, subject: Subject) -> Findings:
    if job.run is not None:
        is_cheap = isinstance(job.run.objective, PiecewiseLinear)
        breadth = _GIVEN_BREADTH * min(job.effort, 16) if is_cheap else usual_breadth(job.run)
        return examine(subject, Inspection(job.run, breadth), job.variance, job.seed)
    bases = runs.base_runs(subject.noise, dimension=subject.dimensions[0])
    short = [base.replace(horizon=4) for base in bases]
    is_cheap = subject.takes_queries and subject.oracle is not None and not subject.runs_are_slow
    return survey_each(job, subject, short if is_cheap else short[:1])


def _further_runs(job: Job, subject: Subject, found: Findings) -> Iterator[Problem]:
    """Longer and more varied runs. Other dimensions are left to the cheaper awkward values."""
    dimension = subject.dimensions[0]
    bases = runs.base_runs(subject.noise, dimension=dimension)
    if found.remembers and runs.run_on_own_objective(subject.noise) is None:
        yield runs.held_at(runs.usual_query(dimension)._replace(horizon=8))
    if subject.is_for_vectors:
        if subject.reads & (PAST | {"k"}):
            yield runs.with_horizon(bases[0], 256)
    elif subject.is_black_box:
        yield runs.with_horizon(bases[-1], 256)
    elif not subject.runs_are_slow:
        yield bases[0].replace(stepsize=bases[0].fixed_stepsize / 256, horizon=32)
        yield from drawn_runs(subject, Random(f"{job.seed} 0"))
        yield from (runs.with_horizon(base, 256) for base in bases[-2:])
        yield from runs.own_runs(subject.noise)


def _with_awkward_values(job: Job, subject: Subject, found: Findings) -> Findings:
    """Add the findings at awkward values.

    With no σ stated, an E[W²] that grows enormous there is reported as seeming unbounded. It is not
    used as the σ² of (2).
    """
    usual = found.largest_variance
    found = examine_awkward_values(job, subject, found)
    if job.variance is None and max(_ENORMOUS, 10**6 * usual) < found.largest_variance < math.inf:
        reached = as_float(found.largest_variance)
        doubt = f"E[W²] reaches {reached:.3g} at extreme values, so it seems unbounded"
        return replace(found, largest_variance=usual).merged(Findings(doubts={VARIANCE: doubt}))
    return found


def _longest_runs(subject: Subject, found: Findings) -> list[Problem]:
    """One long run, to find a law that changes only at a late step.

    Its length is free if the oracle never reads k. It is shorter where each step costs more, or
    where a fault is already known.
    """
    if subject.is_for_vectors or subject.is_black_box:
        return []
    reads, horizon = subject.reads, 2**16
    if reads & PAST or ("k" in reads and reads & STATE):
        horizon = 1024
    elif "k" in reads and found.faults:
        horizon = 4096
    return [runs.with_horizon(runs.base_runs(subject.noise)[0], horizon)]


def drawn_runs(subject: Subject, random: Random) -> list[Problem]:
    """A few random runs to survey."""
    if subject.is_for_vectors:
        dimension = random.choice(subject.dimensions)
        start = Vector(Rational(random.randint(-400, 400), 100) for _ in range(dimension))
        return [
            f.replace(start=start, horizon=4) for f in runs.base_runs(None, dimension=dimension)
        ]
    few = subject.runs_are_slow or isinstance(subject.noise, runs.BringsObjective)
    strategy = runs.random_runs(subject.noise, Rational(1), _HORIZONS)
    return runs.distinct_draws(strategy, 1 if few else 12, random)


def survey_each(job: Job, subject: Subject, chosen: Iterable[Problem]) -> Findings:
    """Survey each run. If the oracle has no exact law at some queries, only one run is sampled."""
    found = Findings()
    for run in chosen:
        may_sample = not found.samples
        where = Inspection(run, usual_breadth(run))
        found = found.merged(examine(subject, where, job.variance, job.seed, may_sample))
    return found
