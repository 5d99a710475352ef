"""What `fuzz` was asked to do. It is all that a worker on another machine is sent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lastiterate.arithmetic import Number
from lastiterate.fuzzing.runs import SIMPLEST
from lastiterate.fuzzing.subject import Subject
from lastiterate.model import Problem


@dataclass(frozen=True)
class Job:
    """`load` gives the user's object, and `variance` is the σ² that they state. A `problem` fixes
    the run."""

    load: Callable[[], Any]
    variance: Number | None
    problem: Problem | None
    seed: int = 0
    effort: int = 1

    def subject(self) -> Subject:
        """A fresh one each time, so that no shard depends on what its worker did before."""
        return Subject.of(self.load(), self.problem or SIMPLEST)

    def assumed_variance(self, largest_seen: Number) -> Number:
        """The σ² in (2)."""
        return largest_seen if self.variance is None else self.variance
