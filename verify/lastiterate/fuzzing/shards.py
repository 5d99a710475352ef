"""The stage of `fuzz` that workers share: random runs, to break (2) or an assumption."""

from __future__ import annotations

from dataclasses import dataclass, replace
from random import Random

from hypothesis import strategies as st

from lastiterate.arithmetic import Number
from lastiterate.checking.result import Result
from lastiterate.checking.search import search
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.bound.laws_met import examine_laws_met
from lastiterate.fuzzing.claims import BoundCheck, assumption_result
from lastiterate.fuzzing.findings import BOUND, NO_MEMORY, Findings
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.noise.subject import Subject
from lastiterate.fuzzing.queries.stages import drawn_runs, survey_each
from lastiterate.model import Problem

_ALLOWANCE = 4000
"""The work that one random run may take. There are many, so it is less than for growth."""
_HORIZONS = [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64]


@dataclass(frozen=True)
class Shards:
    """A function that runs one numbered shard of the search, for (2) or for one assumption.

    `variance` is the σ² in (2), and `unrefuted` has the assumptions that earlier stages left
    standing.
    """

    job: Job
    variance: Number
    unrefuted: tuple[str, ...]

    def __call__(self, task: str, shard: int) -> Result:
        job, subject = self.job, self.job.subject()
        if task != BOUND:
            drawn = drawn_runs(subject, Random(f"{job.seed} {task} {shard}"))
            return self._result(subject, task, survey_each(job, subject, drawn))
        check = BoundCheck(lambda _: subject, _ALLOWANCE, job.variance is None)
        given = {"run": self._runs(subject), "variance": st.just(self.variance)}
        draws = 6 if subject.runs_are_slow else 24 if subject.runs_are_sampled else 80
        result = search(replace(check.claim, given=given, draws=draws), job.seed, shard)
        found = examine_laws_met(job, subject, check.measurements, self.unrefuted)
        judged = (self._result(subject, id, found) for id in self.unrefuted)
        return replace(result, others=tuple(r for r in judged if r.witness or r.undecided))

    def _runs(self, subject: Subject) -> st.SearchStrategy[Problem]:
        sigma = runs.rough_sigma(self.variance)
        strategy = runs.random_runs(subject.noise, sigma, _HORIZONS)
        return (
            strategy.map(lambda run: runs.on_bounded_domain(run, sigma))
            if subject.runs_are_sampled
            else strategy
        )

    def _result(self, subject: Subject, id: str, found: Findings) -> Result:
        """The verdict on one assumption from this shard's findings."""
        if NO_MEMORY not in self.unrefuted:
            # The memory is known to matter, even if this shard's few runs do not show it.
            found = replace(found, faults_unless_memory={})
        return assumption_result(subject, id, found, self.job.variance, self.job.seed)
