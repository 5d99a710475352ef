"""The assumptions and bound (2), as claims about one oracle."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from lastiterate.arithmetic import Attempt, Estimate, Evidence, Number, Rational, UndecidedError
from lastiterate.arithmetic.number import is_infinite
from lastiterate.checking.claim import Claim, claim
from lastiterate.checking.comparison import Comparison, Unmet, assuming, at_most, equal
from lastiterate.engines import expectation
from lastiterate.errors import TooLargeError, UserCodeError
from lastiterate.fuzzing.findings import (
    ASSUMPTIONS,
    BOUND,
    MEAN,
    NO_MEMORY,
    SAME_IN_TIME,
    VARIANCE,
    Fault,
    Findings,
)
from lastiterate.fuzzing.noise import Recording, Subject, as_subject
from lastiterate.fuzzing.runs import bits, fineness
from lastiterate.fuzzing.sampling import survey_recording, survey_sampler
from lastiterate.fuzzing.survey import survey
from lastiterate.model import ContinuousLaw, Law, Problem, Query, TracedOracle
from lastiterate.model.bound import last_iterate_bound
from lastiterate.model.noise.continuous import BlackBox
from lastiterate.model.noise.scipy_laws import exact_moments

SUBJECT = "oracle"
"""What a witness of one of these claims has for its `subject`."""

_FINEST = 128
_FEW_PATHS = 2**12


class Measurement(NamedTuple):
    """E[f(X_n) − f⋆], and the finite laws that went into it."""

    error: Estimate
    laws: list[Law]
    samples: int

    @property
    def largest(self) -> Number:
        return max((law.second_moment for law in self.laws), default=Rational(0))


class _TooCostly(BaseException):
    """It is no `Exception`, so that no engine falls back to a slower one."""


class _Metered(TracedOracle):
    """Counts the transitions that an engine asks about. New laws and long numbers count more."""

    allowance = math.inf

    def ask(self, query: Query) -> tuple[Law, Any]:
        known, answer = len(self._laws), super().ask(query)
        weight = 1 + bits(query.x) // 64 + 4 * (len(self._laws) - known)
        self.allowance -= weight * len(answer[0].atoms)
        if self.allowance < 0:
            raise _TooCostly
        return answer


@dataclass
class Examiner:
    """Puts questions about runs to one oracle, and remembers the latest answers."""

    subject: Subject
    _survey: Any = field(init=False, repr=False)
    _measure: Any = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self._survey = lru_cache(256)(self._survey_afresh)
        self._measure = lru_cache(64)(self._measure_afresh)

    @property
    def stated_moments(self) -> tuple[Number | None, Number] | None:
        """For one law that serves at every step: its mean, if it has one, and E[W²]."""
        if isinstance(noise := self.subject, BlackBox):
            return exact_moments(noise.draw)
        return (noise.mean, noise.second_moment) if isinstance(noise, ContinuousLaw) else None

    @cached_property
    def one_law(self) -> Law | None:
        """The finite law of an oracle that reads nothing."""
        if not callable(self.subject):
            return self.subject if isinstance(self.subject, Law) else None
        try:
            law, branch = TracedOracle(self.subject).ask(
                Query(1, Rational(0), Rational(0), Rational(1), 4)
            )
        except UserCodeError:  # That query need not occur. One that does will raise in its turn.
            return None
        return None if branch.reads else law

    @cached_property
    def is_sampled(self) -> bool:
        """Whether sampling is the only way to a long run's error, or by far the quicker one."""
        if self.one_law is not None:
            return fineness(self.one_law) > _FINEST
        return isinstance(self.subject, ContinuousLaw)

    def findings(self, run: Problem, variance: Number | None, breadth: int, seed: int) -> Findings:
        return self._survey(run, variance, breadth, seed)  # type: ignore[no-any-return]

    def _survey_afresh(
        self, run: Problem, variance: Number | None, breadth: int, seed: int
    ) -> Findings:
        subject = self.subject
        with Attempt(seed) as attempt:
            if (moments := self.stated_moments) is not None:
                findings = _from_moments(*moments, variance)
            elif isinstance(subject, Recording):
                findings = survey_recording(subject, variance)
            elif isinstance(subject, BlackBox):
                findings = survey_sampler(subject, run, variance, seed)
            else:
                oracle: Any = (lambda _: subject) if isinstance(subject, Law) else subject
                findings = survey(oracle, run, variance, breadth, seed)
        findings.samples = attempt.samples
        return findings

    def measure(self, run: Problem, allowance: float) -> Measurement | None:
        """None if it takes more than `allowance` questions, or is past the engines' limits."""
        attempt = Attempt.current()
        before = attempt.samples
        found: Measurement | None = self._measure(run, allowance, attempt.seed, attempt.refinement)
        attempt.samples = before + (found.samples if found else 0)
        return found

    def _measure_afresh(
        self, run: Problem, allowance: float, seed: int, refinement: int
    ) -> Measurement | None:
        noise: Any = self.subject
        if not isinstance(noise, Law | ContinuousLaw):
            noise = _Metered(noise)
            noise.allowance = allowance
            g = run.subgradient_at(1, run.start)
            law, branch = noise.ask(Query(1, run.start, g, run.fixed_stepsize, run.horizon))
            # As a plain law it has a known variance, which a sampled upper bound needs.
            noise = law if branch.reads <= {"stepsize", "horizon"} else noise
        engine = "auto"
        if allowance < math.inf and self.one_law is not None and self.is_sampled:
            engine = "sample" if len(noise.atoms) ** (run.horizon - 1) > _FEW_PATHS else "auto"
        try:
            with Attempt(seed, refinement) as attempt:
                error = expectation(run.replace(noise=noise), engine=engine)
        except (_TooCostly, TooLargeError):
            if allowance == math.inf:
                raise
            return None
        laws = noise.laws() if isinstance(noise, TracedOracle) else [noise] * isinstance(noise, Law)
        return Measurement(error, laws, attempt.samples)

    def assumption(self, id: str) -> Claim:
        @claim(id, given=dict.fromkeys(("run", "variance", "breadth")))
        def holds(run: Problem, variance: Number | None, breadth: int) -> Comparison:
            """No query along this run breaks the assumption."""
            attempt = Attempt.current()
            before = attempt.samples
            findings = self.findings(run, variance, breadth, attempt.seed)
            attempt.samples = before + findings.samples
            attempt.rely_on(findings.evidence)
            if (fault := fault_in(findings, id, NO_MEMORY in findings.faults)) is not None:
                return fault.comparison
            if id in findings.doubts:
                raise UndecidedError(findings.doubts[id])
            assuming(findings.cases[id] > 0, "the run has a query that could break it")
            return equal(0, 0, f"faults in {findings.queries:,} queries")

        return replace(holds, subject=SUBJECT)

    def bound(
        self, given: Any = None, allowance: float = math.inf, draws: int = 1, lenient: bool = False
    ) -> Claim:
        """With a finite `allowance`, runs that the engines cannot afford are left out. If
        `lenient`, so are those whose noise exceeds a σ that was only a guess."""

        @claim(BOUND, given=given or dict.fromkeys(("run", "variance")), draws=draws)
        def last_iterate(run: Problem, variance: Number) -> Comparison:
            """Inequality (2), whatever the assumptions."""
            assuming(not isinstance(self.subject, Recording), "the noise has a known law")
            limit = last_iterate_bound(run, variance)
            if isinstance(self.subject, BlackBox) and Attempt.current().refinement:
                with Attempt(Attempt.current().seed):
                    first = self.measure(run, allowance)
                # More paths can neither give an upper bound nor close a gap this wide.
                if first and is_infinite(first.error.upper) and 2 * first.error.lower < limit:
                    raise UndecidedError(f"the error has no upper bound: {first.error.note}")
            found = self.measure(run, allowance)
            if found is None or (lenient and found.largest > variance):
                raise Unmet("the run is affordable, and within σ")
            if allowance < math.inf and is_infinite(found.error.upper):
                assuming(found.error.lower > limit, "the error has an upper bound")
            return at_most(
                found.error, limit, "E[f(X_n) − f⋆] against (2)", ceiling=run.objective.largest_gap
            )

        return replace(last_iterate, subject=SUBJECT)


def fault_in(findings: Findings, id: str, memory_matters: bool) -> Fault | None:
    drift = findings.drift if id == SAME_IN_TIME and not memory_matters else None
    return findings.faults.get(id, drift)


def _from_moments(mean: Number | None, second_moment: Number, variance: Number | None) -> Findings:
    findings = Findings(Evidence.EXACT, queries=1)
    findings.cases.update(ASSUMPTIONS)
    if mean is None:
        findings.faults[MEAN] = Fault(at_most(1, 0, "moments needed, and finite: W has no mean"))
    elif mean != 0:
        rounded = not is_infinite(second_moment) and mean**2 * 10**24 < second_moment
        hint = "; this looks like rounding in a decimal parameter" * rounded
        findings.faults[MEAN] = Fault(equal(mean, 0, "E[W]" + hint))
    if is_infinite(second_moment):
        label = "moments needed, and finite: E[W²] is infinite"
        findings.faults[VARIANCE] = Fault(at_most(2, int(mean is not None), label))
    elif variance is not None and second_moment > variance:
        findings.faults[VARIANCE] = Fault(at_most(second_moment, variance, "E[W²] against σ²"))
    findings.largest = second_moment
    return findings


def claims_about(oracle: Any) -> dict[str, Claim]:
    """By id. They take the inputs that a witness of `fuzz` stores."""
    examiner = Examiner(as_subject(oracle))
    return {id: examiner.assumption(id) for id in ASSUMPTIONS} | {BOUND: examiner.bound()}
