"""The question that `fuzz` was asked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lastiterate.arithmetic import Number, NumberLike, brief, exact
from lastiterate.arithmetic.number import is_infinite
from lastiterate.errors import InputError
from lastiterate.fuzzing import runs
from lastiterate.fuzzing.noise.dimensions import MAX_DIMENSION
from lastiterate.fuzzing.noise.recording import Recording
from lastiterate.fuzzing.noise.subject import Subject
from lastiterate.model import PiecewiseLinear, Problem


@dataclass(frozen=True)
class Job:
    """The arguments of one call of `fuzz`. A worker on another machine is sent nothing else."""

    load: Callable[[], Any]
    """Returns the user's oracle, law, sampler or recording."""
    variance: Number | None
    """The σ² that the user stated, if any."""
    problem: Problem | None
    """The only run to try, if the user gave one. Its own noise is ignored."""
    seed: int = 0
    effort: int = 1
    prove: bool = False
    dimension: int | None = None

    def __post_init__(self) -> None:
        if self.dimension is not None:
            if not (isinstance(self.dimension, int) and 1 <= self.dimension <= MAX_DIMENSION):
                raise InputError(f"dimension: {self.dimension!r} is not from 1 to {MAX_DIMENSION}")
            if self.problem is not None:
                raise InputError("give a dimension or a problem, not both")
        if self.problem is not None:
            _ = self.problem.fixed_stepsize  # This raises for a schedule, which (2) does not cover.
            if self.problem.horizon < 2:
                raise InputError("horizon: 1 leaves no step at which to ask the oracle")

    @property
    def run(self) -> Problem | None:
        """The user's problem with its noise removed."""
        return None if self.problem is None else runs.without_noise(self.problem)

    def subject(self) -> Subject:
        """Load the noise afresh, so that no shard depends on what its worker did before."""
        return Subject.of(self.load(), self.run, self.dimension)

    def fixes_objective(self, subject: Subject) -> bool:
        """Whether the problem or the oracle dictates the objective. The subgradient of a query then
        follows from its state, and cannot be chosen freely."""
        return self.problem is not None or isinstance(subject.noise, runs.BringsObjective)

    def assumed_variance(self, largest_seen: Number) -> Number:
        """The σ² to use in (2): the stated one, or else the largest E[W²] seen."""
        return largest_seen if self.variance is None else self.variance

    def why_no_bound(self, subject: Subject, largest_seen: Number) -> str:
        """The reason why (2) cannot be judged for this noise, or "" if it can."""
        if isinstance(subject.noise, Recording):
            return "a recording cannot be run in other states; centre it to judge its own law"
        if subject.is_for_vectors:
            return "(2) is a statement about dimension one"
        if self.problem is not None and not isinstance(self.problem.objective, PiecewiseLinear):
            return "(2) is judged on piecewise-linear objectives only"
        if is_infinite(self.assumed_variance(largest_seen)):
            return "(2) needs a finite σ"
        if self.variance is None and subject.is_black_box and not subject.known_moments:
            return "(2) needs σ, which no sample can bound from above; state σ to have it judged"
        return ""


def stated_variance(sigma: NumberLike | None, variance: NumberLike | None) -> Number | None:
    """σ² from whichever of the two the user gave, or None if they gave neither."""
    if sigma is not None and variance is not None:
        raise InputError("give sigma or variance, not both")
    name, typed = ("variance", variance) if sigma is None else ("sigma", sigma)
    if typed is None:
        return None
    if (number := exact(typed, name)) < 0:
        raise InputError(f"{name}: {brief(number)} is negative")
    return number if sigma is None else number**2
