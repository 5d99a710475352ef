"""A stand-in for every closed interval."""

import math
from typing import Any

import z3

from lastiterate.arithmetic import Number
from lastiterate.arithmetic.number import is_infinite
from lastiterate.model import Interval
from lastiterate.proofs.branch import Branch, Formula, formula
from lastiterate.proofs.confirmation import Meaning
from lastiterate.proofs.model_stand_in import field


class AnyInterval(Interval):
    """An interval whose finite ends may be stand-ins. Its projection is one formula, where that of
    an `Interval` would take three branches."""

    @property
    def ends(self) -> tuple[Number, ...]:
        finite = [end for end in (self.lower, self.upper) if not is_infinite(end)]
        return tuple(finite[:1] if self.is_bounded and self.lower == self.upper else finite)

    def project(self, x: Number) -> Number:
        if is_infinite(x):
            return super().project(x)
        larger = Branch.current().larger
        x = x if is_infinite(self.lower) else larger(x, self.lower)
        return x if is_infinite(self.upper) else -larger(-x, -self.upper)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Interval) and self.arguments() == other.arguments()


def any_interval(name: str, real: Meaning, lower: Number | None = None) -> Interval:
    """A stand-in for every closed interval, or for every one that starts at `lower`. The proof
    forks on whether each end is finite."""
    branch = Branch.current()

    def end(side: str, missing: float) -> Any:
        value = field(real, side)
        exists = branch.whether(f"{name} has its {side} end", lambda c: not is_infinite(value(c)))
        return branch.number(f"{name}.{side}", value) if exists else missing

    low = end("lower", -math.inf) if lower is None else lower
    interval = AnyInterval.unchecked(low, end("upper", math.inf))
    if interval.is_bounded:
        branch.know(formula(interval.lower) <= formula(interval.upper))
    return interval


def inside(interval: Interval, x: Formula) -> Formula:
    """The formula that says that x lies in the interval."""
    ends = ((interval.lower, 1), (interval.upper, -1))
    return z3.And([sign * (x - formula(end)) >= 0 for end, sign in ends if not is_infinite(end)])


def any_point(interval: Interval, name: str, real: Meaning, is_whole: bool = False) -> Any:
    """A stand-in for every point of the interval."""
    x = (branch := Branch.current()).number(name, real, is_whole)
    branch.know(inside(interval, formula(x)))
    return x
