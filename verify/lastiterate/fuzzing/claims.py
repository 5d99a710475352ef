"""The five assumptions and bound (2), as claims about the user's noise.

A refutation is stored as one case of such a claim. So `replay` and snippets recompute it in the
same way as any other witness.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from lastiterate.arithmetic import Attempt, Number, UndecidedError
from lastiterate.arithmetic.number import is_infinite
from lastiterate.checking.case import Case, Status, judge
from lastiterate.checking.claim import Claim, claim
from lastiterate.checking.comparison import Comparison, Unmet, assuming, at_most, equal
from lastiterate.checking.encoding import encode
from lastiterate.checking.result import Result, Verdict, unrefuted
from lastiterate.checking.witnesses.witness import witness_of
from lastiterate.engines.sample.confidence import as_float
from lastiterate.fuzzing.findings import (
    ASSUMPTIONS,
    BOUND,
    VARIANCE,
    Findings,
    Inspection,
    Probe,
)
from lastiterate.fuzzing.judging.examining import examine
from lastiterate.fuzzing.noise.measuring import Measurement, measure
from lastiterate.fuzzing.noise.recording import Recording
from lastiterate.fuzzing.noise.subject import Subject, SubjectFor
from lastiterate.model import Problem, Query
from lastiterate.model.bound import last_iterate_bound
from lastiterate.model.noise.oracle import STATE

SUBJECT = "oracle"
"""The `subject` of a witness of `fuzz`. It tells `replay` to ask the user for their oracle."""


def claims_about(oracle: Any, cited: Sequence[Query] = ()) -> dict[str, Claim]:
    """The claims by id. Each takes the inputs that a witness of `fuzz` stores.

    `cited` is for a witness that lists its failing queries without the paths that lead to them.
    """
    subject_for = partial(Subject.of, oracle)
    assumptions = {id: assumption_claim(subject_for, id, cited) for id in ASSUMPTIONS}
    return assumptions | {BOUND: BoundCheck(subject_for).claim}


def assumption_claim(subject_for: SubjectFor, id: str, cited: Sequence[Query] = ()) -> Claim:
    """The claim that one assumption holds at the probes of a run, and in a survey of that run."""

    @claim(id, given=dict.fromkeys(("run", "variance", "breadth")))
    def holds(run: Problem, variance: Number | None, breadth: int, probes: Any = ()) -> Comparison:
        """No query at the probes, or in a survey of this run, breaks the assumption."""
        attempt = Attempt.current()
        where = Inspection(run, breadth, [Probe(*probe) for probe in probes], cited)
        findings = examine(subject_for(run), where, variance, attempt.seed)
        attempt.rely_on(findings.evidence)
        if (fault := findings.fault(id)) is not None:
            return fault.comparison
        if doubt := findings.doubt(id):
            raise UndecidedError(doubt)
        return equal(0, 0, f"faults in {findings.queries:,} queries")

    return replace(holds, subject=SUBJECT)


def assumption_result(
    subject: Subject, id: str, findings: Findings, variance: Number | None, seed: int
) -> Result:
    """The verdict that the `findings` give on one assumption, with a witness if it is refuted."""
    tightness = (
        as_float(findings.largest_variance / variance) if id == VARIANCE and variance else None
    )
    result = Result(
        id,
        Verdict.PASSED,
        evidence=findings.evidence,
        cases=findings.cases[id],
        tightness=tightness,
        samples=findings.samples,
    )
    if (fault := findings.fault(id)) is None:
        if doubt := findings.doubt(id):
            is_open = bool(result.cases) or id in findings.doubts
            return replace(
                result, verdict=Verdict.INCONCLUSIVE, undecided=int(is_open), notes=(doubt,)
            )
        return result
    stated = assumption_claim(lambda _: subject, id)
    if fault.probes:
        stated = stated.variant(id, stated.text, probes=tuple(map(tuple, fault.probes)))
    inputs = {"run": fault.run, "variance": variance, "breadth": fault.breadth}
    case = Case(inputs, Status.FAILS, fault.comparison, evidence=fault.evidence)
    witness = witness_of(stated, seed, (case, ()), (case, ()))
    witness["queries"] = [
        {name: encode(value) for name, value in query._asdict().items() if name != "objective"}
        for query in fault.queries
    ]
    refuted = replace(result, verdict=Verdict.REFUTED, evidence=fault.evidence, witness=witness)
    return replace(refuted, cases=max(result.cases, 1))


class BoundCheck:
    """Compares runs with (2), and keeps what it measured so that no run is measured twice.

    A run that needs more work than `allowance` is left out. If `variance_is_guessed`, the user
    stated no σ, and a run whose noise exceeds the guess is left out too. `known` has the runs that
    have been measured already.
    """

    def __init__(
        self,
        subject_for: SubjectFor,
        allowance: float = math.inf,
        variance_is_guessed: bool = False,
        known: Iterable[Measurement] = (),
    ) -> None:
        self._subject_for, self._allowance = subject_for, allowance
        self._variance_is_guessed = variance_is_guessed
        self._measured = {measurement.run: measurement for measurement in known}

    @property
    def measurements(self) -> list[Measurement]:
        return list(self._measured.values())

    @cached_property
    def claim(self) -> Claim:
        @claim(BOUND, given=dict.fromkeys(("run", "variance")))
        def last_iterate(run: Problem, variance: Number) -> Comparison:
            """Inequality (2), whatever the assumptions."""
            return self._compare(run, variance)

        return replace(last_iterate, subject=SUBJECT)

    def result(self, run: Problem, variance: Number, seed: int) -> Result:
        """The verdict on (2) in this one run."""
        case = judge(self.claim, {"run": run, "variance": variance}, seed)
        decided, undecided = case.comparison is not None, case.status is Status.UNDECIDED
        fails, vacuous = case.status is Status.FAILS, case.status is Status.VACUOUS
        note = "(2) exceeds every gap on the domain" if vacuous else str(case)
        return Result(
            BOUND,
            Verdict.REFUTED if fails else unrefuted(decided, undecided),
            evidence=case.evidence,
            cases=int(decided),
            tightness=case.tightness,
            witness=witness_of(self.claim, seed, (case, ()), (case, ())) if fails else None,
            undecided=int(undecided),
            vacuous=int(vacuous),
            unmet=int(case.status is Status.UNMET),
            samples=case.samples,
            notes=() if decided else (note,),
        )

    def _compare(self, run: Problem, variance: Number) -> Comparison:
        subject = self._subject_for(run)
        assuming(not isinstance(subject.noise, Recording), "the noise has a known law")
        bound = last_iterate_bound(run, variance)
        found = self._measurement(subject, run, bound)
        if found is None or (self._variance_is_guessed and found.largest_variance > variance):
            raise Unmet("the run is affordable, and its noise is within σ")
        if self._variance_is_guessed and found.samples and found.reads & STATE:
            # A sampled run does not show every law of such an oracle, so one may exceed the guess.
            assuming(found.error.lower <= bound, "the noise is known to be within σ")
        if self._allowance < math.inf and is_infinite(found.error.upper):
            assuming(found.error.lower > bound, "the error has an upper bound")
        label = "E[f(X_n) − f⋆] against (2)"
        return at_most(found.error, bound, label, ceiling=run.objective.largest_gap)

    def _measurement(self, subject: Subject, run: Problem, bound: Number) -> Measurement | None:
        """The stored measurement, unless the case is being retried with more precision."""
        attempt = Attempt.current()
        if (known := self._measured.get(run)) is not None:
            if not attempt.refinement:
                for _ in range(known.samples):  # This case takes on the risk of those samples.
                    attempt.spend_sample()
                return known
            error = known.error
            if subject.is_black_box and is_infinite(error.upper) and 2 * error.lower < bound:
                # More paths can neither give an upper bound, nor double the lower one.
                raise UndecidedError(f"the error has no upper bound: {error.note}")
        if (found := measure(subject, run, self._allowance)) is not None:
            self._measured[run] = found
        return found
