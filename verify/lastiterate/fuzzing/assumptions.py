"""The runs in which the assumptions are examined."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from random import Random

from lastiterate.arithmetic import Number, Rational
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.findings import (
    MEAN,
    NO_MEMORY,
    SAME_IN_STATE,
    SAME_IN_TIME,
    SYMMETRIES,
    VARIANCE,
    Findings,
    Probe,
)
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.judging import exceeds
from lastiterate.fuzzing.subject import Measurement, Subject
from lastiterate.model import Law, Mixture, Problem
from lastiterate.model.noise.oracle import MEMORY, STATE

_BREADTH = 64
_GIVEN_BREADTH = 2**16
_WIDER_BREADTHS = (2**14, 2**18)
_HORIZONS = [2, 3, 5, 8, 16, 17, 32, 64, 100]
_DEPENDS_ON = {NO_MEMORY: MEMORY, SAME_IN_TIME: {"k"}, SAME_IN_STATE: STATE - MEMORY}


def examine_assumptions(job: Job, subject: Subject) -> Findings:
    """The simplest runs come first, so that the first fault is easy to read."""
    if job.problem is not None:
        breadth = _GIVEN_BREADTH * min(job.effort, 16)
        return subject.examine(job.problem, job.variance, breadth, job.seed)
    families = runs.families(subject.noise, Rational(1))
    short = [family.replace(horizon=4) for family in families]
    if not subject.takes_queries:
        return survey_each(job, subject, short[:1])
    if subject.oracle is None:
        return survey_each(job, subject, [short[0], runs.stretched(families[-1], 256)])
    chosen = [
        *short,
        families[0].replace(stepsize=families[0].fixed_stepsize / 256, horizon=32),
        *drawn_runs(subject, Random(f"{job.seed} 0")),
        *(runs.stretched(family, 256) for family in families[-2:]),
        *runs.own_runs(subject.noise),
    ]
    found = survey_each(job, subject, chosen[: 1 if subject.is_slow else None])
    longest = runs.stretched(families[0], _longest(subject.oracle.reads, found))
    return found.merged(survey_each(job, subject, [longest]))


def _longest(reads: frozenset[str], found: Findings) -> int:
    """Long runs are free where the oracle never reads k, and worth their price where it does to no
    effect so far."""
    if reads & MEMORY or ("k" in reads and reads & STATE):
        return 1024
    return 4096 if "k" in reads and found.faults else 2**16


def drawn_runs(subject: Subject, random: Random) -> list[Problem]:
    few = subject.is_slow or isinstance(subject.noise, runs.BringsObjective)
    strategy = runs.varied(subject.noise, Rational(1), _HORIZONS)
    return runs.some_of(strategy, 1 if few else 12, random)


def survey_each(job: Job, subject: Subject, chosen: Iterable[Problem]) -> Findings:
    """Where an oracle has an exact law at some queries only, just one run is sampled."""
    found = Findings()
    for run in chosen:
        may_sample = not found.samples
        more = subject.examine(run, job.variance, _breadth(run), job.seed, may_sample=may_sample)
        found = found.merged(more)
    return found


def _breadth(run: Problem) -> int:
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
        for probe in (Probe(query.k, query.x), Probe(1, query.x), Probe(query.k, run.start))
    )
    needs_paths = met.reads & MEMORY or len(met.answers) < len(met.laws)
    for breadth in (_breadth(run) if needs_paths else 0, *_WIDER_BREADTHS):
        found = subject.examine(run, job.variance, breadth, job.seed, probes)
        unexplained = broken.intersection(found.unrefuted)
        if at_risk and set(SYMMETRIES) <= set(unrefuted).intersection(found.unrefuted):
            unexplained.update(at_risk)
        if not unexplained:
            break
    doubt = f"a law met at horizon {run.horizon:,} casts doubt on it, at a query not found"
    return found.merged(Findings(doubts=dict.fromkeys(unexplained, doubt)))


def _broken(law: Law | Mixture, variance: Number | None) -> Iterator[str]:
    if law.mean != 0:
        yield MEAN
    if exceeds(law.second_moment, variance):
        yield VARIANCE
