"""Judging a claim at one case: one value for each of its inputs."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any

from hypothesis.errors import UnsatisfiedAssumption

from lastiterate.arithmetic import Attempt, Evidence, UndecidedError
from lastiterate.arithmetic.floats import passes_for_another_number
from lastiterate.arithmetic.rationals import as_rational
from lastiterate.arithmetic.watch import Watch
from lastiterate.checking.comparison import Comparison, Unmet
from lastiterate.checking.inputs import Inputs
from lastiterate.errors import ImpureError, RoundedError, TooLargeError, UserCodeError
from lastiterate.model.value import lift, literal

if TYPE_CHECKING:
    from lastiterate.checking.claim import Claim

REFINEMENTS = 4
"""How many attempts an undecided case gets, each with more precision than the last."""


class Status(Enum):
    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"
    VACUOUS = "vacuous"
    UNMET = "outside the hypotheses"
    LEFT_OUT = "left out"


@dataclass(slots=True, repr=False)
class Case:
    """What a claim gave at some inputs. A case is true if the claim holds there.

    Of the claim's comparisons, `comparison` is the one that fails worst, or else the one nearest to
    failing, and `excess` is its (lhs − rhs)/(|lhs| + |rhs|). They are None and −2 if nothing was
    decided. `tightness` is the largest lhs/rhs, and `samples` counts the confidence intervals.
    """

    inputs: Inputs
    status: Status
    comparison: Comparison | None = None
    excess: float = -2.0
    tightness: float | None = None
    evidence: Evidence = Evidence.EXACT
    samples: int = 0
    reason: str = ""
    is_too_large: bool = False
    """Whether it is undecided only because an engine found it past its limits."""

    def __bool__(self) -> bool:
        return self.status is Status.HOLDS

    def __repr__(self) -> str:
        if self.comparison is None:
            return self.status.value + (f": {self.reason}" if self.reason else "")
        return f"{self.status.value}: {self.comparison.describe(bool(self))}"


def judge(claim: Claim, inputs: Inputs, seed: int) -> Case:
    """Run the claim at these inputs. An undecided case is tried again with more precision."""
    samples = 0
    for refinement in range(REFINEMENTS):
        with Attempt(seed, refinement) as attempt:
            case = _judge_once(claim, inputs, watch := Watch())
        samples += attempt.samples
        case.evidence, case.samples = attempt.evidence, samples
        if case.status is not Status.UNDECIDED:
            if watch.first_float:
                return _unless_rounding_decides(claim, case, attempt, watch)
            break
    return case


def _judge_once(claim: Claim, inputs: Inputs, watch: Watch) -> Case:
    try:
        # A claim about the user's oracle or step is the package's own code, and works in floats.
        with nullcontext() if claim.subject else watch:
            comparisons = claim(**claim.prepare(inputs))
        return _decide(inputs, comparisons)
    except (Unmet, UnsatisfiedAssumption) as unmet:
        return Case(inputs, Status.UNMET, reason=str(unmet))
    except (UndecidedError, TooLargeError) as obstacle:
        is_too_large = type(obstacle) is TooLargeError
        return Case(inputs, Status.UNDECIDED, reason=str(obstacle), is_too_large=is_too_large)
    except (UserCodeError, ImpureError):
        raise
    except (Exception, SystemExit) as error:
        raise UserCodeError.wrapping(error, claim.function, describe(inputs)) from error


def _unless_rounding_decides(claim: Claim, case: Case, attempt: Attempt, watch: Watch) -> Case:
    """Floats that are compared only with each other, as in `math.log(n, 5) > 3`, never meet the
    rule for floats. So the case is judged again with each of them moved a little, either way.

    A conversion may round onto a number that looks typed, as float(1 − 10⁻¹⁷) does. It is an error
    if such a float is then read as exact.

    A float that has saturated, as `math.tanh(20)` has at 1.0, does not move and looks typed. So a
    comparison that holds or fails only by a tie, which no such move disturbs, is undecided.
    """
    cause = f"a number is turned into a float ({watch.first_float})"
    advice = (
        "use lastiterate's sqrt, log and exp, or np.sqrt and np.log2, in place of math's, and no "
        "float()"
    )
    was_read = False
    for nudge in (1, -1):
        try:
            with Attempt(attempt.seed, attempt.refinement):
                moved = _judge_once(claim, case.inputs, Watch(nudge=nudge))
        except UserCodeError:
            # The moved float has met one of our numbers, so the rule has seen the unmoved one too.
            was_read = True
            continue
        if (moved.status, moved.excess) != (case.status, case.excess):
            raise RoundedError(
                f"{claim.id}: {cause}, and at {describe(case.inputs)} its rounding would decide "
                f"the result; {advice}"
            )
    # A float that has underflowed to 0 is not moved, so any later reading may have been of it.
    if any(
        (was_read or (not nearest and watch.read_float_after))
        and passes_for_another_number(nearest, ratio)
        for nearest, ratio in watch.conversions
    ):
        raise RoundedError(
            f"{claim.id}: {cause}, and at {describe(case.inputs)} it is rounded to one that looks "
            f"like a typed number; {advice}"
        )
    may_have_saturated = watch.read_float_after and not was_read
    if may_have_saturated and case.comparison is not None and case.comparison.is_tie():
        reason = f"{cause}, and the two sides may be equal only by rounding; {advice}"
        return Case(case.inputs, Status.UNDECIDED, samples=case.samples, reason=reason)
    return case


def _decide(inputs: Inputs, comparisons: list[Comparison]) -> Case:
    """A failure decides the case. Otherwise an undecided comparison raises `UndecidedError`."""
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


def plainly(value: Any) -> Any:
    """An input with any mpmath numbers in it turned back into rationals."""
    return lift(value, as_rational)


def describe(inputs: Inputs) -> str:
    """The inputs as keyword arguments, such as `x="1/3", n=2`."""
    shown = (f"{name}={literal(plainly(value))}" for name, value in inputs.items())
    return ", ".join(shown) or "no inputs"
