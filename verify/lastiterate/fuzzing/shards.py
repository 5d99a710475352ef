"""The part of `fuzz` that is shared out among workers: the search for a breach of (2), and the
surveys of further runs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from random import Random

from hypothesis import strategies as st

from lastiterate.arithmetic import Number
from lastiterate.checking.result import Result
from lastiterate.checking.search import search
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.assumptions import drawn_runs, examine_laws_met, survey_each
from lastiterate.fuzzing.claims import assumption_result, bound_claim
from lastiterate.fuzzing.findings import BOUND, NO_MEMORY, Findings
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.measuring import Measurement
from lastiterate.fuzzing.subject import Subject
from lastiterate.model import Problem

_ALLOWANCE = 4000
_HORIZONS = [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64]


@dataclass(frozen=True)
class Shards:
    """`variance` is the σ² in (2), and `unrefuted` has the assumptions that still stand."""

    job: Job
    variance: Number
    unrefuted: tuple[str, ...]

    def __call__(self, task: str, shard: int) -> Result:
        job, subject = self.job, self.job.subject()
        if task != BOUND:
            drawn = drawn_runs(subject, Random(f"{job.seed} {task} {shard}"))
            return self._result(subject, task, survey_each(job, subject, drawn))
        measured: dict[Problem, Measurement] = {}
        bound = bound_claim(
            lambda _: subject, measured, _ALLOWANCE, is_guessed=job.variance is None
        )
        given = {"run": self._runs(subject), "variance": st.just(self.variance)}
        draws = 6 if subject.is_slow else 24 if subject.is_sampled else 80
        result = search(replace(bound, given=given, draws=draws), job.seed, shard)
        found = examine_laws_met(job, subject, measured.values(), self.unrefuted)
        judged = (self._result(subject, id, found) for id in self.unrefuted)
        return replace(result, others=tuple(r for r in judged if r.witness or r.undecided))

    def _runs(self, subject: Subject) -> st.SearchStrategy[Problem]:
        sigma = runs.scale_of(self.variance)
        strategy = runs.varied(subject.noise, sigma, _HORIZONS)
        return (
            strategy.map(lambda run: runs.confined(run, sigma)) if subject.is_sampled else strategy
        )

    def _result(self, subject: Subject, id: str, found: Findings) -> Result:
        """A shard's few runs may not show that the memory matters, where others have."""
        if NO_MEMORY not in self.unrefuted:
            found = replace(found, faults_unless_memory={})
        return assumption_result(subject, id, found, self.job.variance, self.job.seed)
