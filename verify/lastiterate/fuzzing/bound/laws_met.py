"""Checking the assumptions on the laws that an engine met while it computed a run's error.

An engine visits every state that the run reaches, so it may meet laws that no survey did. If one of
them contradicts an assumption, the query behind it is tracked down to make a witness.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from lastiterate.arithmetic import Estimate, Number
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.findings import (
    IID_ASSUMPTIONS,
    MEAN,
    NO_MEMORY,
    SAME_IN_STATE,
    SAME_IN_TIME,
    VARIANCE,
    Findings,
    Inspection,
    Probe,
)
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.judging.exact import exceeds, is_biased
from lastiterate.fuzzing.judging.examining import examine
from lastiterate.fuzzing.judging.survey import usual_breadth
from lastiterate.fuzzing.noise.measuring import Measurement
from lastiterate.fuzzing.noise.subject import Subject
from lastiterate.model import Law, Mixture
from lastiterate.model.noise.oracle import PAST, STATE

_WIDER_BREADTHS = (2**14, 2**18)
_DEPENDS_ON = {NO_MEMORY: PAST, SAME_IN_TIME: {"k"}, SAME_IN_STATE: STATE - PAST}
"""For each assumption, the fields that an oracle must read in order to break it."""


def examine_laws_met(
    job: Job, subject: Subject, measurements: Iterable[Measurement], unrefuted: Collection[str]
) -> Findings:
    """Check the assumptions that are still `unrefuted` on the laws of each measured run."""
    found = Findings()
    for measurement in measurements:
        left = [id for id in unrefuted if found.fault(id) is None and id not in found.doubts]
        found = found.merged(Findings(largest_variance=measurement.largest_variance))
        found = found.merged(_examine_run(job, subject, measurement, left))
    return found


def _examine_run(job: Job, subject: Subject, met: Measurement, unrefuted: list[str]) -> Findings:
    """Find the queries that explain a biased, too wide or varying law of one run.

    An engine does not record the path that led to a law. So if asking at its queries does not show
    the fault, the run is surveyed more and more widely. What stays unexplained becomes a doubt.
    """
    run = met.run
    broken = {id for law in met.laws for id in _broken(law, job.variance) if id in unrefuted}
    at_risk = [id for id in IID_ASSUMPTIONS if id in unrefuted and met.reads & _DEPENDS_ON[id]]
    if len(met.laws) < 2:
        at_risk = []
    if not broken and not at_risk:
        return Findings()
    probes = dict.fromkeys(
        probe
        for query, law in met.answers
        if at_risk or broken.intersection(_broken(law, job.variance))
        for x in [runs.simplified(query.x) if isinstance(query.x, Estimate) else query.x]
        for probe in (Probe(query.k, x), Probe(1, x), Probe(query.k, run.start))
    )
    needs_paths = met.reads & PAST or len(met.answers) < len(met.laws)
    for breadth in (usual_breadth(run) if needs_paths else 0, *_WIDER_BREADTHS):
        found = examine(subject, Inspection(run, breadth, list(probes)), job.variance, job.seed)
        unexplained = broken.intersection(found.unrefuted)
        if at_risk and set(IID_ASSUMPTIONS) <= set(unrefuted).intersection(found.unrefuted):
            unexplained.update(at_risk)
        # Continuous laws that may only be written differently stay in doubt at any breadth.
        is_hopeless = unexplained <= found.doubts.keys() and isinstance(met.laws[0], Mixture)
        if not unexplained or is_hopeless:
            break
    doubt = (
        f"a run of {run.horizon:,} iterates met a law that may break this assumption, but the "
        "query that gave that law was not found"
    )
    return found.merged(Findings(doubts=dict.fromkeys(unexplained, doubt)))


def _broken(law: Law | Mixture, variance: Number | None) -> Iterator[str]:
    if is_biased(law):
        yield MEAN
    if exceeds(law.second_moment, variance):
        yield VARIANCE
