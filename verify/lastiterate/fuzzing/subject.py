"""The noise that is being judged, whatever its kind, and the two things that are done with it: its
assumptions are examined in a run, and a run's error is measured."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from lastiterate.arithmetic import Attempt, Estimate, Number, Rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import size_in_bits
from lastiterate.engines import expectation
from lastiterate.errors import TooLargeError, UnfollowedError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.answers import Answer, follow, with_cited
from lastiterate.fuzzing.findings import ASSUMPTIONS, Findings, Probe
from lastiterate.fuzzing.judging import judge, judge_moments
from lastiterate.fuzzing.recording import Recording
from lastiterate.fuzzing.sampling import judge_recording, judge_sampler
from lastiterate.fuzzing.survey import survey
from lastiterate.model import ContinuousLaw, Law, Mixture, Problem, Query, Sampler, TracedOracle
from lastiterate.model.noise.branch import Branch
from lastiterate.model.noise.continuous import BlackBox
from lastiterate.model.noise.reading import as_noise, black_box
from lastiterate.model.noise.scipy_laws import exact_moments
from lastiterate.model.process import Process

_FINEST = 128
_FEW_PATHS = 2**12
_MANY_ATOMS = 2000
_FIXED_IN_A_RUN = frozenset({"stepsize", "horizon", "objective"})


class Measurement(NamedTuple):
    """The `error` E[f(X_n) − f⋆] of a run, and the `laws` that went into it. `reads` has the fields
    that they depend on, and `answers` one query for each law in each branch that was asked."""

    run: Problem
    error: Estimate
    samples: int
    laws: Sequence[Law]
    reads: frozenset[str] = frozenset()
    answers: Sequence[tuple[Query, Law]] = ()

    @property
    def largest(self) -> Number:
        return max((law.second_moment for law in self.laws), default=Rational(0))


@dataclass(frozen=True, eq=False)
class Subject:
    """`noise` is an oracle, a law, a black box or a recording. `first_answer` is the law that
    an oracle gave to one query, with the fields that it read."""

    noise: Any
    first_answer: tuple[Law | Mixture, frozenset[str]] | None = None
    is_sampler: bool = False

    @classmethod
    def of(cls, given: Any, run: Problem | None = None) -> Subject:
        """Whatever a user calls an oracle. A list or an array is a recording. The first query of
        the `run` shows what kind of law it gives."""
        if isinstance(given, list | tuple) or hasattr(given, "__array__"):
            return cls(Recording(given))
        noise: Any = given if isinstance(given, Recording) else as_noise(given, "oracle")
        if (is_sampler := isinstance(noise, Sampler)) and not noise.takes_query:
            noise = noise.law
        if isinstance(noise, Law):
            return cls(noise, (noise, frozenset()), is_sampler)
        if run is None or not callable(noise):
            return cls(noise, None, is_sampler)
        try:
            law, branch = TracedOracle(noise).ask_any(run.query(1, run.start))
        except UnfollowedError as error:
            return cls(black_box(noise, error.why))
        return cls(noise, (law, branch.reads), is_sampler)

    @cached_property
    def oracle(self) -> TracedOracle | None:
        """None for noise that gives no laws."""
        noise = self.noise
        if isinstance(noise, ContinuousLaw | Recording):
            return None
        return TracedOracle((lambda _: noise) if isinstance(noise, Law) else noise)

    @property
    def takes_queries(self) -> bool:
        return self.noise.takes_query if isinstance(self.noise, BlackBox) else callable(self.noise)

    @cached_property
    def stated_moments(self) -> tuple[Number | None, Number] | None:
        """For a continuous law that serves at every step: its mean, if it has one, and E[W²]."""
        if isinstance(noise := self.noise, BlackBox):
            return exact_moments(noise.draw)
        return (noise.mean, noise.second_moment) if isinstance(noise, ContinuousLaw) else None

    @cached_property
    def one_law(self) -> Law | None:
        """The finite law of an oracle that reads nothing."""
        law, reads = self.first_answer or (None, None)
        return law if isinstance(law, Law) and not reads else None

    @cached_property
    def is_sampled(self) -> bool:
        """Whether sampling is the only way to a long run's error, or by far the quicker one."""
        if self.one_law is not None:
            return runs.fineness(self.one_law) > _FINEST
        return isinstance(self.first_answer[0] if self.first_answer else self.noise, ContinuousLaw)

    @cached_property
    def is_slow(self) -> bool:
        """Whether each run costs a good part of a second."""
        if isinstance(self.noise, BlackBox):
            return not self.noise.is_batched
        if isinstance(self.noise, runs.BringsObjective):
            return len(self.noise.objective.kinks) > _MANY_ATOMS
        if self.first_answer is not None and isinstance(self.first_answer[0], Mixture):
            return not self.first_answer[1] <= _FIXED_IN_A_RUN
        law = self.one_law
        return law is not None and (len(law.atoms) > _MANY_ATOMS or runs.fineness(law) > 2**64)

    @property
    def remarks(self) -> tuple[str, ...]:
        """How the noise was read."""
        said = []
        if self.is_sampler:
            said.append(f"{Sampler.caveat[0].upper()}{Sampler.caveat[1:]}.")
        if self.oracle is not None and self.oracle.obstacle:
            said.append(f"The oracle could not be traced in full: {self.oracle.obstacle}.")
        if isinstance(self.noise, BlackBox) and self.noise.obstacle:
            said.append(f"The noise has no exact law, so it was sampled: {self.noise.obstacle}.")
        return tuple(said)

    def why_no_bound(self, stated: Number | None, assumed: Number) -> str:
        """Why (2) cannot be judged at all, given the σ² that was stated and the one in use."""
        if isinstance(self.noise, Recording):
            return "a recording cannot be run in other states; centre it to judge its own law"
        if is_infinite(assumed):
            return "(2) needs a finite σ"
        if stated is None and isinstance(self.noise, BlackBox) and not self.stated_moments:
            return "(2) needs σ, which no sample can bound"
        return ""

    def examine(
        self,
        run: Problem,
        variance: Number | None,
        breadth: int,
        seed: int,
        probes: Iterable[Probe] = (),
        cited: Sequence[Query] = (),
        may_sample: bool = True,
    ) -> Findings:
        """The assumptions at the `probes`, and then in a survey of the run, unless its `breadth`
        is 0. Noise that gives no laws is judged by its stated moments, or else by a sample."""
        if self.stated_moments is not None:
            return judge_moments(*self.stated_moments, run, variance)
        if self.oracle is None:
            return _sampled(self.noise, run, variance, breadth, seed)
        process, listed = Process(run.replace(noise=self.oracle)), list(probes)
        obstacles: list[UnfollowedError] = []

        def answers() -> Iterator[Answer]:
            try:
                yield from follow(process, listed) if listed else ()
                surveyed = survey(process, breadth, Random(seed)) if breadth else iter(())
                yield from with_cited(process, surveyed, cited) if cited else surveyed
            except UnfollowedError as error:
                obstacles.append(error)

        while True:
            reads = self.oracle.reads
            found = process.reliably(lambda: judge(process, answers(), variance, breadth))
            if self.oracle.reads == reads or not breadth:
                break
        if not obstacles:
            return found
        if may_sample:
            found = found.merged(_sampled(black_box(self.noise), run, variance, breadth, seed))
        doubt = f"at some queries the noise has no exact law, as {obstacles[0].why}"
        return Findings(doubts=dict.fromkeys(ASSUMPTIONS, doubt)).merged(found)

    def measure(self, run: Problem, allowance: float) -> Measurement | None:
        """None if it takes more work than `allowance`, or is past the engines' limits."""
        noise, current = self.noise, Attempt.current()
        try:
            if callable(noise):
                metered = noise = _MeteredOracle(noise, allowance)
                with suppress(UnfollowedError):
                    law, branch = metered.ask_any(run.query(1, run.start))
                    # As a plain law it has a known variance, which a sampled upper bound needs.
                    if branch.reads <= _FIXED_IN_A_RUN:
                        noise = law.simplest() if isinstance(law, Mixture) else law
            engine = "auto"
            if allowance < math.inf and self.one_law is not None and self.is_sampled:
                engine = "sample" if len(noise.atoms) ** (run.horizon - 1) > _FEW_PATHS else "auto"
            with Attempt(current.seed, current.refinement) as attempt:
                error = expectation(run.replace(noise=noise), engine=engine)
        except (_TooCostly, TooLargeError):
            if allowance == math.inf:
                raise
            return None
        if not callable(self.noise):
            return Measurement(run, error, attempt.samples, [noise] * isinstance(noise, Law))
        answers = list(metered.answers.values())
        return Measurement(run, error, attempt.samples, metered.laws(), metered.reads, answers)


def _sampled(
    noise: Recording | BlackBox, run: Problem, variance: Number | None, breadth: int, seed: int
) -> Findings:
    with Attempt(seed) as attempt:
        if isinstance(noise, Recording):
            found = judge_recording(noise, run, variance)
        else:
            found = judge_sampler(noise, run, variance, seed)
    faults = {id: fault._replace(breadth=breadth) for id, fault in found.faults.items()}
    return replace(found, faults=faults, samples=attempt.samples)


class _TooCostly(BaseException):
    """It is no `Exception`, so that no engine falls back to a slower one."""


class _MeteredOracle(TracedOracle):
    """Counts the transitions that an engine asks about. New laws and long numbers count more."""

    def __init__(self, oracle: Any, allowance: float) -> None:
        super().__init__(oracle)
        self.allowance = allowance
        self.answers: dict[tuple[Branch, int], tuple[Query, Any]] = {}

    def ask_any(self, query: Query) -> tuple[Any, Branch]:
        law, branch = super().ask_any(query)
        is_new = self.answers.setdefault((branch, id(law)), (query, law))[0] is query
        self.allowance -= (1 + size_in_bits(query.x) // 128 + 4 * is_new) * len(runs.parts_of(law))
        if self.allowance < 0:
            raise _TooCostly
        return law, branch
