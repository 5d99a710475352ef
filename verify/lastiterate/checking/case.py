"""Judging a claim at one case."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from hypothesis.errors import UnsatisfiedAssumption

from lastiterate.arithmetic import Attempt, Evidence, UndecidedError, fraction
from lastiterate.checking.comparison import Comparison, Unmet
from lastiterate.checking.inputs import Inputs
from lastiterate.errors import TooLargeError, UserCodeError
from lastiterate.model.value import lift, literal

if TYPE_CHECKING:
    from lastiterate.checking.claim import Claim

REFINEMENTS = 4


class Status(Enum):
    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"
    VACUOUS = "vacuous"
    UNMET = "outside the hypotheses"


@dataclass(slots=True, repr=False)
class Case:
    """`comparison` is the one that fails worst, or else the one nearest to failing."""

    inputs: Inputs
    status: Status
    comparison: Comparison | None = None
    excess: float = -2.0
    tightness: float | None = None
    evidence: Evidence = Evidence.EXACT
    samples: int = 0
    reason: str = ""

    def __bool__(self) -> bool:
        return self.status is Status.HOLDS

    def __repr__(self) -> str:
        if self.comparison is None:
            return self.status.value + (f": {self.reason}" if self.reason else "")
        return f"{self.status.value}: {self.comparison.describe(bool(self))}"


def judge(claim: Claim, inputs: Inputs, seed: int) -> Case:
    """An undecided case is tried again, with more spent on it each time."""
    samples = 0
    for refinement in range(REFINEMENTS):
        with Attempt(seed, refinement) as attempt:
            case = _judge_once(claim, inputs)
        samples += attempt.samples
        case.evidence, case.samples = attempt.evidence, samples
        if case.status is not Status.UNDECIDED:
            break
    return case


def _judge_once(claim: Claim, inputs: Inputs) -> Case:
    try:
        return _decide(inputs, claim(**claim.prepare(inputs)))
    except (Unmet, UnsatisfiedAssumption) as unmet:
        return Case(inputs, Status.UNMET, reason=str(unmet))
    except (UndecidedError, TooLargeError) as obstacle:
        return Case(inputs, Status.UNDECIDED, reason=str(obstacle))
    except UserCodeError:
        raise
    except (Exception, SystemExit) as error:
        raise UserCodeError.wrapping(error, claim.function, describe(inputs)) from error


def _decide(inputs: Inputs, comparisons: list[Comparison]) -> Case:
    case, obstacle = Case(inputs, Status.VACUOUS), None
    for comparison in comparisons:
        try:
            holds = comparison.holds()
        except UndecidedError as error:
            holds, obstacle = None, obstacle if comparison.cannot_fail() else error
        if holds is None or (holds and comparison.cannot_fail()):
            continue
        excess, ratio = comparison.measure(holds)
        if ratio is not None and (case.tightness is None or ratio > case.tightness):
            case.tightness = ratio
        if (not holds, excess) > (case.status is Status.FAILS, case.excess):
            case.status = Status.HOLDS if holds else Status.FAILS
            case.comparison, case.excess = comparison, excess
    if obstacle is not None and case.status is not Status.FAILS:
        raise obstacle
    return case


def agrees_with_mpmath(claim: Claim, case: Case) -> bool:
    """Recompute a pointwise case in mpmath. False where that would round; a disagreement is a
    fault in this package, and stops the run."""
    from lastiterate.arithmetic.mp import MpRatio, WouldRoundError

    inputs = claim.prepare(case.inputs)
    try:
        theirs = claim(**{name: lift(value, MpRatio.of) for name, value in inputs.items()})
    except WouldRoundError:
        return False
    for ours, other in zip(claim(**inputs), theirs, strict=True):
        if MpRatio.of(ours.lhs) is None or MpRatio.of(ours.rhs) is None:
            return False
        if not (other.lhs == ours.lhs and other.rhs == ours.rhs):
            raise ArithmeticError(f"{claim.id}: mpmath and gmpy2 differ at {describe(inputs)}")
    return True


def describe(inputs: Inputs) -> str:
    shown = (f"{name}={literal(lift(value, fraction))}" for name, value in inputs.items())
    return ", ".join(shown) or "no inputs"
