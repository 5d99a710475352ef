"""The runs in which the assumptions are examined."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from random import Random

from lastiterate.arithmetic import Estimate, Number, Rational
from lastiterate.engines.sample.confidence import as_float
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.awkward import examine_awkward_values
from lastiterate.fuzzing.examining import examine
from lastiterate.fuzzing.findings import (
    MEAN,
    NO_MEMORY,
    SAME_IN_STATE,
    SAME_IN_TIME,
    SYMMETRIES,
    VARIANCE,
    Findings,
    Inspection,
    Probe,
)
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.judging import exceeds, is_biased
from lastiterate.fuzzing.measuring import Measurement
from lastiterate.fuzzing.subject import Subject
from lastiterate.model import Law, Mixture, PiecewiseLinear, Problem, Vector
from lastiterate.model.noise.oracle import PAST, STATE

_BREADTH = 64
_VECTOR_BREADTH = 4
_ENORMOUS = 10**20
_GIVEN_BREADTH = 2**16
_WIDER_BREADTHS = (2**14, 2**18)
_HORIZONS = [2, 3, 5, 8, 16, 17, 32, 64, 100]
_DEPENDS_ON = {NO_MEMORY: PAST, SAME_IN_TIME: {"k"}, SAME_IN_STATE: STATE - PAST}


def examine_assumptions(job: Job, subject: Subject) -> Findings:
    """The simplest runs come first, so that the first fault is easy to read. Then z3 reads the
    oracle. Where that does not settle everything, more runs and awkward values follow."""
    found = _first_surveys(job, subject)
    if subject.is_for_vectors:
        found = found.merged(Findings(unproved="it acts on vectors"))
    elif subject.oracle is None:
        found = found.merged(Findings(unproved="it gives no exact law"))
    elif subject.reads or job.prove:
        from lastiterate.fuzzing.branches import read_branches

        found = read_branches(job, subject, found)
    has_one_law = subject.oracle is not None and not (subject.reads or subject.is_for_vectors)
    if not subject.takes_queries or ((has_one_law or _is_settled(found)) and not job.prove):
        return found
    if job.problem is not None or _is_settled(found):
        return _with_awkward_values(job, subject, found)
    found = found.merged(survey_each(job, subject, _further_runs(job, subject, found)))
    found = _with_awkward_values(job, subject, found)
    return found.merged(survey_each(job, subject, _longest_runs(subject, found)))


def _is_settled(found: Findings) -> bool:
    return all(id in found.theorems for id in found.unrefuted)


def _first_surveys(job: Job, subject: Subject) -> Findings:
    if job.problem is not None:
        is_cheap = isinstance(job.problem.objective, PiecewiseLinear)
        breadth = _GIVEN_BREADTH * min(job.effort, 16) if is_cheap else _breadth(job.problem)
        return examine(subject, Inspection(job.problem, breadth), job.variance, job.seed)
    families = runs.families(subject.noise, dimension=subject.dimensions[0])
    short = [family.replace(horizon=4) for family in families]
    is_cheap = subject.takes_queries and subject.oracle is not None and not subject.is_slow
    return survey_each(job, subject, short if is_cheap else short[:1])


def _further_runs(job: Job, subject: Subject, found: Findings) -> Iterator[Problem]:
    """Vectors are asked in their other dimensions at awkward values, which is cheaper."""
    dimension = subject.dimensions[0]
    families = runs.families(subject.noise, dimension=dimension)
    if found.remembers and runs.own_objective(subject.noise) is None:
        yield runs.held_at(runs.usual_query(dimension)._replace(horizon=8))
    if subject.is_for_vectors:
        if subject.reads & (PAST | {"k"}):
            yield runs.stretched(families[0], 256)
    elif subject.is_drawn:
        yield runs.stretched(families[-1], 256)
    elif not subject.is_slow:
        yield families[0].replace(stepsize=families[0].fixed_stepsize / 256, horizon=32)
        yield from drawn_runs(subject, Random(f"{job.seed} 0"))
        yield from (runs.stretched(family, 256) for family in families[-2:])
        yield from runs.own_runs(subject.noise)


def _with_awkward_values(job: Job, subject: Subject, found: Findings) -> Findings:
    """With no σ stated, a variance that grows with those values is not taken for the least σ²."""
    usual = found.largest
    found = examine_awkward_values(job, subject, found)
    if job.variance is None and max(_ENORMOUS, 10**6 * usual) < found.largest < math.inf:
        doubt = (
            f"E[W²] reaches {as_float(found.largest):.3g} at extreme values, so it seems unbounded"
        )
        return replace(found, largest=usual).merged(Findings(doubts={VARIANCE: doubt}))
    return found


def _longest_runs(subject: Subject, found: Findings) -> list[Problem]:
    """Long runs are free where the oracle never reads k, and worth their price where it does to no
    effect so far."""
    if subject.is_for_vectors or subject.is_drawn:
        return []
    reads, horizon = subject.reads, 2**16
    if reads & PAST or ("k" in reads and reads & STATE):
        horizon = 1024
    elif "k" in reads and found.faults:
        horizon = 4096
    return [runs.stretched(runs.families(subject.noise)[0], horizon)]


def drawn_runs(subject: Subject, random: Random) -> list[Problem]:
    if subject.is_for_vectors:
        dimension = random.choice(subject.dimensions)
        start = Vector(Rational(random.randint(-400, 400), 100) for _ in range(dimension))
        return [f.replace(start=start, horizon=4) for f in runs.families(None, dimension=dimension)]
    few = subject.is_slow or isinstance(subject.noise, runs.BringsObjective)
    strategy = runs.varied(subject.noise, Rational(1), _HORIZONS)
    return runs.some_of(strategy, 1 if few else 12, random)


def survey_each(job: Job, subject: Subject, chosen: Iterable[Problem]) -> Findings:
    """Where an oracle has an exact law at some queries only, just one run is sampled."""
    found = Findings()
    for run in chosen:
        may_sample = not found.samples
        where = Inspection(run, _breadth(run))
        found = found.merged(examine(subject, where, job.variance, job.seed, may_sample))
    return found


def _breadth(run: Problem) -> int:
    if isinstance(run.start, Vector):
        return _VECTOR_BREADTH * run.horizon
    return _BREADTH * math.isqrt(min(run.horizon, 1024))


def examine_laws_met(
    job: Job, subject: Subject, measurements: Iterable[Measurement], unrefuted: Collection[str]
) -> Findings:
    """An engine meets every state that a run reaches, and so may meet laws that no survey did. Each
    is held against the assumptions that are still `unrefuted`."""
    found = Findings()
    for measurement in measurements:
        left = [id for id in unrefuted if found.fault(id) is None and id not in found.doubts]
        found = found.merged(Findings(largest=measurement.largest))
        found = found.merged(_examine_run(job, subject, measurement, left))
    return found


def _examine_run(job: Job, subject: Subject, met: Measurement, unrefuted: list[str]) -> Findings:
    """A law that an engine met does not say which path led to it. So where the queries alone do not
    explain it, the run is surveyed, more and more widely."""
    run = met.run
    broken = {id for law in met.laws for id in _broken(law, job.variance) if id in unrefuted}
    at_risk = [id for id in SYMMETRIES if id in unrefuted and met.reads & _DEPENDS_ON[id]]
    at_risk *= len(met.laws) > 1
    if not broken and not at_risk:
        return Findings()
    probes = dict.fromkeys(
        probe
        for query, law in met.answers
        if at_risk or broken.intersection(_broken(law, job.variance))
        for x in [runs.nearby(query.x) if isinstance(query.x, Estimate) else query.x]
        for probe in (Probe(query.k, x), Probe(1, x), Probe(query.k, run.start))
    )
    needs_paths = met.reads & PAST or len(met.answers) < len(met.laws)
    for breadth in (_breadth(run) if needs_paths else 0, *_WIDER_BREADTHS):
        found = examine(subject, Inspection(run, breadth, list(probes)), job.variance, job.seed)
        unexplained = broken.intersection(found.unrefuted)
        if at_risk and set(SYMMETRIES) <= set(unrefuted).intersection(found.unrefuted):
            unexplained.update(at_risk)
        if not unexplained:
            break
    doubt = f"a law met at horizon {run.horizon:,} casts doubt on it, at a query not found"
    return found.merged(Findings(doubts=dict.fromkeys(unexplained, doubt)))


def _broken(law: Law | Mixture, variance: Number | None) -> Iterator[str]:
    if is_biased(law):
        yield MEAN
    if exceeds(law.second_moment, variance):
        yield VARIANCE
