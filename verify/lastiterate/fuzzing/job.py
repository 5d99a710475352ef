"""What `fuzz` was asked to do. It is all that a worker on another machine is sent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lastiterate.arithmetic import Number
from lastiterate.arithmetic.number import is_infinite
from lastiterate.fuzzing.recording import Recording
from lastiterate.fuzzing.subject import Subject
from lastiterate.model import PiecewiseLinear, Problem


@dataclass(frozen=True)
class Job:
    """`load` gives the user's object, and `variance` is the σ² that they state. A `problem` fixes
    the run."""

    load: Callable[[], Any]
    variance: Number | None
    problem: Problem | None
    seed: int = 0
    effort: int = 1
    prove: bool = False
    dimension: int | None = None

    def subject(self) -> Subject:
        """A fresh one each time, so that no shard depends on what its worker did before."""
        return Subject.of(self.load(), self.problem, self.dimension)

    def assumed_variance(self, largest_seen: Number) -> Number:
        """The σ² in (2)."""
        return largest_seen if self.variance is None else self.variance

    def why_no_bound(self, subject: Subject, largest_seen: Number) -> str:
        """Why (2) cannot be judged at all; empty if it can."""
        if isinstance(subject.noise, Recording):
            return "a recording cannot be run in other states; centre it to judge its own law"
        if subject.is_for_vectors:
            return "(2) is a statement about dimension one"
        if self.problem is not None and not isinstance(self.problem.objective, PiecewiseLinear):
            return "(2) is judged on piecewise-linear objectives only"
        if is_infinite(self.assumed_variance(largest_seen)):
            return "(2) needs a finite σ"
        is_drawn = subject.is_drawn and not subject.stated_moments
        return "(2) needs σ, which no sample can bound" * (is_drawn and self.variance is None)
