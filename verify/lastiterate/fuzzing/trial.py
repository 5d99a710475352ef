"""The shards of a campaign on one oracle: which runs each one tries, and what it concludes."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from hypothesis import strategies as st

from lastiterate.arithmetic import Number, Rational, sqrt
from lastiterate.arithmetic.number import is_infinite
from lastiterate.checking.case import Status, judge
from lastiterate.checking.claim import Claim
from lastiterate.checking.encoding import encode
from lastiterate.checking.result import Result, Verdict, unrefuted
from lastiterate.checking.search import search
from lastiterate.checking.witness import witness_of
from lastiterate.engines.sample.confidence import as_float
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.claims import Examiner, fault_in
from lastiterate.fuzzing.findings import BOUND, NO_MEMORY, VARIANCE, Findings
from lastiterate.fuzzing.noise import Recording, as_subject
from lastiterate.model import Problem, Value
from lastiterate.model.noise.continuous import BlackBox
from lastiterate.model.noise.oracle import MEMORY, STATE
from lastiterate.model.oracles.quantile import Quantile

_BREADTH = 64
_GIVEN_BREADTH = 2**16
_LONGEST = 2**16
_SEARCH_ALLOWANCE = 4000
_MANY_ATOMS = 2000


class Surveyed(NamedTuple):
    run: Problem
    breadth: int
    findings: Findings


@dataclass
class Trial:
    """`load` gives the user's object; another machine calls it again. `variance` is the σ² that
    they state, and `guess` the least one seen if they state none. `problem` fixes the run."""

    load: Callable[[], Any]
    variance: Number | None
    problem: Problem | None
    seed: int
    effort: int
    guess: Number = Rational(0)

    def __reduce__(self) -> tuple[object, ...]:
        return Trial, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def examiner(self) -> Examiner:
        return Examiner(as_subject(self.load()))

    @property
    def subject(self) -> Any:
        return self.examiner.subject

    @property
    def assumed_variance(self) -> Number:
        """The σ² in (2)."""
        return self.guess if self.variance is None else self.variance

    @property
    def scale(self) -> Fraction:
        """About σ."""
        variance = self.assumed_variance
        return Rational(1) if is_infinite(variance) else runs.simple_size(sqrt(variance))

    @cached_property
    def is_slow(self) -> bool:
        """Whether each run costs a good part of a second."""
        if isinstance(noise := self.subject, BlackBox):
            return not noise.is_batched
        if isinstance(noise, Quantile):
            return len(noise.data.atoms) > _MANY_ATOMS
        law = self.examiner.one_law
        return law is not None and (len(law.atoms) > _MANY_ATOMS or runs.fineness(law) > 2**64)

    @property
    def takes_queries(self) -> bool:
        noise = self.subject
        return noise.takes_query if isinstance(noise, BlackBox) else callable(noise)

    @property
    def varies_by_run(self) -> bool:
        """Whether other runs can tell more about the assumptions."""
        return self.problem is None and self.takes_queries

    def __call__(self, task: str, shard: int) -> Result:
        if task == BOUND:
            return search(self._searched_bound(), self.seed, shard)
        drawn = self._drawn(Random(f"{self.seed} {task} {shard}"))
        return self.verdict(task, [self.survey(run) for run in drawn])

    def first_survey(self) -> list[Surveyed]:
        """The simplest runs come first, so that the first fault is easy to read."""
        if self.problem is not None:
            return [self.survey(self.problem)]
        families = runs.families(self.subject, Rational(1))
        if not self.varies_by_run:
            return [self.survey(families[0].replace(horizon=4))]
        chosen = [family.replace(horizon=4) for family in families]
        if isinstance(self.subject, BlackBox):
            return [self.survey(chosen[0]), self.survey(runs.stretched(families[-1], 256))]
        chosen.append(families[0].replace(stepsize=families[0].fixed_stepsize / 256, horizon=32))
        chosen += self._drawn(Random(f"{self.seed} 0"))
        chosen += [runs.stretched(family, 256) for family in families[-2:]]
        if isinstance(self.subject, Value) and isinstance(
            own := getattr(self.subject, "problem", None), Problem
        ):
            chosen.append(runs.without_noise(own))
        done = [self.survey(run) for run in chosen[: 1 if self.is_slow else None]]
        return [*done, self.survey(runs.stretched(families[0], self._longest(done)))]

    @staticmethod
    def _longest(done: list[Surveyed]) -> int:
        """Long runs are free where the oracle never reads k, and worth their price where it does
        to no effect so far."""
        reads = frozenset().union(*(each.findings.reads for each in done))
        if reads & MEMORY or ("k" in reads and reads & STATE):
            return 1024
        return 4096 if "k" in reads and any(each.findings.faults for each in done) else _LONGEST

    def _drawn(self, random: Random) -> list[Problem]:
        few = self.is_slow or isinstance(self.subject, Quantile)
        strategy = runs.varied(self.subject, Rational(1), [2, 3, 5, 8, 16, 17, 32, 64, 100])
        return runs.some_of(strategy, 1 if few else 12, random)

    def survey(self, run: Problem, breadth: int = 0) -> Surveyed:
        usual = _BREADTH * math.isqrt(min(run.horizon, 1024))
        breadth = breadth or (_GIVEN_BREADTH * min(self.effort, 16) if self.problem else usual)
        return Surveyed(
            run, breadth, self.examiner.findings(run, self.variance, breadth, self.seed)
        )

    def verdict(self, id: str, surveyed: list[Surveyed]) -> Result:
        every = [each.findings for each in surveyed]
        doubts = [findings.doubts[id] for findings in every if id in findings.doubts]
        cases = sum(findings.cases[id] for findings in every)
        largest = max(findings.largest for findings in every)
        result = Result(
            id,
            unrefuted(cases, len(doubts)),
            evidence=every[0].evidence,
            cases=cases,
            tightness=as_float(largest / self.variance)
            if id == VARIANCE and self.variance
            else None,
            undecided=len(doubts),
            samples=sum(findings.samples for findings in every),
            notes=tuple(doubts[:1] or ["no query could have broken it"] * (not cases)),
        )
        memory_matters = any(NO_MEMORY in findings.faults for findings in every)
        faults = [
            (f, each) for each in surveyed if (f := fault_in(each.findings, id, memory_matters))
        ]
        if not faults:
            return result
        fault, (run, breadth, _) = min(faults, key=lambda pair: pair[0].is_hypothetical)
        inputs = {"run": run, "variance": self.variance, "breadth": breadth}
        witness = self.case(self.examiner.assumption(id), inputs).witness
        assert witness is not None
        witness["queries"] = [
            {name: encode(value) for name, value in query._asdict().items() if name != "objective"}
            for query in fault.queries
        ]
        refuted = replace(result, verdict=Verdict.REFUTED, witness=witness, notes=())
        return replace(refuted, cases=max(cases, 1), undecided=0)

    def case(self, claim: Claim, inputs: dict[str, Any]) -> Result:
        """The result of one case alone."""
        case = judge(claim, inputs, self.seed)
        decided, undecided = case.comparison is not None, case.status is Status.UNDECIDED
        fails, vacuous = case.status is Status.FAILS, case.status is Status.VACUOUS
        return Result(
            claim.id,
            Verdict.REFUTED if fails else unrefuted(decided, undecided),
            evidence=case.evidence,
            cases=int(decided),
            tightness=case.tightness,
            witness=witness_of(claim, self.seed, (case, ()), (case, ())) if fails else None,
            undecided=int(undecided),
            vacuous=int(vacuous),
            unmet=int(case.status is Status.UNMET),
            samples=case.samples,
            notes=()
            if decided
            else ("(2) exceeds every gap on the domain" if vacuous else str(case),),
        )

    @property
    def why_no_bound(self) -> str:
        """Why (2) cannot be judged at all."""
        if isinstance(self.subject, Recording):
            return "a recording cannot be run in other states; centre it to judge its own law"
        if is_infinite(self.assumed_variance):
            return "(2) needs a finite σ"
        if self.variance is None and isinstance(self.subject, BlackBox):
            return "" if self.examiner.stated_moments else "(2) needs σ, which no sample can bound"
        return ""

    def _searched_bound(self) -> Claim:
        strategy = runs.varied(self.subject, self.scale, [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64])
        if self.examiner.is_sampled:
            strategy = strategy.map(lambda run: runs.confined(run, self.scale))
        given = {"run": strategy, "variance": st.just(self.assumed_variance)}
        draws = 6 if self.is_slow else 24 if self.examiner.is_sampled else 80
        return self.examiner.bound(given, _SEARCH_ALLOWANCE, draws, lenient=self.variance is None)
