"""Checking the assumptions in one run, by the strongest means that the noise allows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from lastiterate.arithmetic import Attempt, Number
from lastiterate.errors import NotFiniteError
from lastiterate.fuzzing.findings import ASSUMPTIONS, Findings, Inspection
from lastiterate.fuzzing.judging.exact import judge, judge_moments
from lastiterate.fuzzing.judging.recorded import judge_recording
from lastiterate.fuzzing.judging.sampled import judge_sampler
from lastiterate.fuzzing.judging.survey import survey
from lastiterate.fuzzing.noise.asking import OracleAnswer, follow, oracle_of, with_cited
from lastiterate.fuzzing.noise.recording import Recording
from lastiterate.fuzzing.noise.subject import Subject, why_not_exact
from lastiterate.model import Process


def examine(
    subject: Subject, where: Inspection, variance: Number | None, seed: int, may_sample: bool = True
) -> Findings:
    """Check the assumptions at the queries that `where` describes.

    A continuous i.i.d. law is judged by its known moments, other exact laws query by query, and a
    black box or a recording by a sample. If an oracle has no exact law at some query, every
    assumption is left in doubt, and the run is also sampled if `may_sample`.
    """
    if subject.known_moments is not None:
        return judge_moments(*subject.known_moments, where.run, variance)
    if subject.oracle is None:
        return _sampled(subject, where, variance, seed)
    found, obstacle = _exactly(subject.process(where.run, subject.oracle), where, variance, seed)
    if obstacle is None:
        return found
    if may_sample:
        found = found.merged(_sampled(subject, where, variance, seed))
    doubt = f"at some queries the noise has no exact law, as {why_not_exact(obstacle)}"
    return Findings(doubts=dict.fromkeys(ASSUMPTIONS, doubt)).merged(found)


def _exactly(
    process: Process, where: Inspection, variance: Number | None, seed: int
) -> tuple[Findings, NotFiniteError | None]:
    """The findings up to the first query that has no exact law, and the error at that query."""
    oracle, obstacle = oracle_of(process), None

    def answers() -> Iterator[OracleAnswer]:
        nonlocal obstacle
        try:
            yield from follow(process, where.probes) if where.probes else ()
            surveyed = survey(process, where.breadth, Random(seed)) if where.breadth else iter(())
            yield from with_cited(process, surveyed, where.cited) if where.cited else surveyed
        except NotFiniteError as error:
            obstacle = error

    # A survey skips the fields that the oracle has not read, so it starts again if one is read.
    while True:
        reads = oracle.reads
        found = process.reliably(lambda: judge(process, answers(), variance, where.breadth))
        if oracle.reads == reads or not where.breadth:
            return found, obstacle


def _sampled(subject: Subject, where: Inspection, variance: Number | None, seed: int) -> Findings:
    with Attempt(seed) as attempt:
        if isinstance(subject.noise, Recording):
            found = judge_recording(subject.noise, where.run, variance)
        else:
            found = judge_sampler(subject.noise, where, variance, seed)
    faults = {id: fault._replace(breadth=where.breadth) for id, fault in found.faults.items()}
    return replace(found, faults=faults, samples=attempt.samples)
