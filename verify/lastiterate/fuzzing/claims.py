"""The assumptions and bound (2), as claims about one oracle. A witness is one case of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from lastiterate.arithmetic import Attempt, Number, UndecidedError
from lastiterate.arithmetic.number import is_infinite
from lastiterate.checking.case import Case, Status, judge
from lastiterate.checking.claim import Claim, claim
from lastiterate.checking.comparison import Comparison, Unmet, assuming, at_most, equal
from lastiterate.checking.encoding import encode
from lastiterate.checking.result import Result, Verdict, unrefuted
from lastiterate.checking.witness import witness_of
from lastiterate.engines.sample.confidence import as_float
from lastiterate.fuzzing.examining import examine
from lastiterate.fuzzing.findings import ASSUMPTIONS, BOUND, VARIANCE, Findings, Inspection, Probe
from lastiterate.fuzzing.measuring import Measurement, measure
from lastiterate.fuzzing.recording import Recording
from lastiterate.fuzzing.subject import Subject
from lastiterate.model import Problem, Query
from lastiterate.model.bound import last_iterate_bound
from lastiterate.model.noise.oracle import STATE

SUBJECT = "oracle"
"""What a witness of one of these claims has for its `subject`."""

Reader = Callable[[Problem], Subject]
"""Gives the noise for a run, as the run tells whether that is in one dimension."""


def claims_about(oracle: Any, cited: Sequence[Query] = ()) -> dict[str, Claim]:
    """By id. They take the inputs that a witness of `fuzz` stores. `cited` has the queries of a
    witness that stores no probes."""
    subject_in = partial(Subject.of, oracle)
    assumptions = {id: assumption_claim(subject_in, id, cited) for id in ASSUMPTIONS}
    return assumptions | {BOUND: bound_claim(subject_in, {})}


def assumption_claim(subject_in: Reader, id: str, cited: Sequence[Query] = ()) -> Claim:
    @claim(id, given=dict.fromkeys(("run", "variance", "breadth")))
    def holds(run: Problem, variance: Number | None, breadth: int, probes: Any = ()) -> Comparison:
        """No query at the probes, or in a survey of this run, breaks the assumption."""
        attempt = Attempt.current()
        where = Inspection(run, breadth, [Probe(*probe) for probe in probes], cited)
        findings = examine(subject_in(run), where, variance, attempt.seed)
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
    tightness = as_float(findings.largest / variance) if id == VARIANCE and variance else None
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


def bound_claim(
    subject_in: Reader,
    measured: dict[Problem, Measurement],
    allowance: float = math.inf,
    is_guessed: bool = False,
) -> Claim:
    """A run is measured unless it is already in `measured`, and is then added to it. Runs that take
    more than the `allowance` are left out, and so are those whose noise exceeds a σ that
    `is_guessed`."""

    @claim(BOUND, given=dict.fromkeys(("run", "variance")))
    def last_iterate(run: Problem, variance: Number) -> Comparison:
        """Inequality (2), whatever the assumptions."""
        subject = subject_in(run)
        assuming(not isinstance(subject.noise, Recording), "the noise has a known law")
        limit, attempt = last_iterate_bound(run, variance), Attempt.current()
        found = measured.get(run)
        if found is not None and not attempt.refinement:
            attempt.samples += found.samples
        else:
            if found is not None and subject.is_drawn:
                _give_up_if_unbounded(found, limit)
            if (found := measure(subject, run, allowance)) is not None:
                measured[run] = found
        if found is None or (is_guessed and found.largest > variance):
            raise Unmet("the run is affordable, and within σ")
        if is_guessed and found.samples and found.reads & STATE:
            # The sampler does not show every law of such an oracle, so some may exceed the guess.
            assuming(found.error.lower <= limit, "the noise is known to be within σ")
        if allowance < math.inf and is_infinite(found.error.upper):
            assuming(found.error.lower > limit, "the error has an upper bound")
        label = "E[f(X_n) − f⋆] against (2)"
        return at_most(found.error, limit, label, ceiling=run.objective.largest_gap)

    return replace(last_iterate, subject=SUBJECT)


def _give_up_if_unbounded(found: Measurement, limit: Number) -> None:
    """More paths can neither give an upper bound nor close a gap this wide."""
    if is_infinite(found.error.upper) and 2 * found.error.lower < limit:
        raise UndecidedError(f"the error has no upper bound: {found.error.note}")


def bound_result(bound: Claim, run: Problem, variance: Number, seed: int) -> Result:
    """The result of one run alone."""
    case = judge(bound, {"run": run, "variance": variance}, seed)
    decided, undecided = case.comparison is not None, case.status is Status.UNDECIDED
    fails, vacuous = case.status is Status.FAILS, case.status is Status.VACUOUS
    note = "(2) exceeds every gap on the domain" if vacuous else str(case)
    return Result(
        BOUND,
        Verdict.REFUTED if fails else unrefuted(decided, undecided),
        evidence=case.evidence,
        cases=int(decided),
        tightness=case.tightness,
        witness=witness_of(bound, seed, (case, ()), (case, ())) if fails else None,
        undecided=int(undecided),
        vacuous=int(vacuous),
        unmet=int(case.status is Status.UNMET),
        samples=case.samples,
        notes=() if decided else (note,),
    )
