"""The question that an engine is asked: a function, and the iterate or average to apply it to."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from lastiterate.arithmetic import Estimate, Number, NumberLike, Rational, brief, exact, whole
from lastiterate.arithmetic.functions import rigorous, unrounded
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import quick
from lastiterate.arithmetic.work import spend
from lastiterate.errors import InputError, TooLargeError
from lastiterate.model import Objective, PiecewiseLinear, Point, Problem
from lastiterate.model.user_code import call
from lastiterate.model.value import literal

MAX_AVERAGED = 2**22
MAX_SCHEDULED = 2**22


@dataclass(frozen=True)
class Observable:
    """A function of the state, with bounds that hold on the whole domain. An engine that drops
    mass or samples has only these bounds to account for the states that it never saw."""

    function: Callable[[Point], Number]
    lower: Number = -math.inf
    upper: Number = math.inf
    lipschitz: Number = math.inf

    def __post_init__(self) -> None:
        for name in ("lower", "upper", "lipschitz"):
            object.__setattr__(self, name, unrounded(getattr(self, name)))

    def value(self, x: Point) -> Any:
        """The same value as `checked`, in the quickest kind of number that can hold it."""
        return quick(self.checked(x))

    def checked(self, x: Point) -> Number:
        """The function's value at x. A rounded float is refused, and so is a value outside the
        stated bounds, as every interval would then be wrong."""
        spend(15_000)
        value = unrounded(self.function(x) if self._is_ours else call(self.function, x=x))
        if is_infinite(value):
            raise InputError(f"of: it is {value} at x = {literal(x)}, not a finite number")
        if self.has_stated_bounds:
            low, high = (
                (value.lower, value.upper) if isinstance(value, Estimate) else (value, value)
            )
            if high < getattr(self.lower, "lower", self.lower) or low > getattr(
                self.upper, "upper", self.upper
            ):
                raise InputError(
                    f"of: it is {rigorous(value)} at x = {literal(x)}, outside its bounds "
                    f"[{brief(self.lower)}, {brief(self.upper)}]"
                )
        return value  # type: ignore[no-any-return]

    @cached_property
    def _is_ours(self) -> bool:
        """Whether the function is a method of one of the package's own objectives."""
        owner = getattr(self.function, "__self__", None)
        return isinstance(owner, Objective) and self.function.__module__.startswith("lastiterate.")

    @cached_property
    def has_stated_bounds(self) -> bool:
        """Whether there are bounds, other than those that an objective gives for its own gap."""
        f: Any = self._is_ours and self.function.__self__  # type: ignore[attr-defined]
        if f and self.function == f.gap and (self.lower, self.upper) == (0, f.largest_gap):
            return False
        return not (is_infinite(self.lower) and is_infinite(self.upper))

    @classmethod
    def gap(cls, problem: Problem) -> Observable:
        """The observable f − f⋆."""
        f = problem.objective
        return cls(
            f.gap, 0, f.largest_gap, f.lipschitz if isinstance(f, PiecewiseLinear) else math.inf
        )

    @classmethod
    def read(
        cls, problem: Problem, of: Observable | Callable[[Point], Number] | None
    ) -> Observable:
        """The observable that a user's `of` stands for: by default the gap. A bare function gets no
        bounds."""
        if isinstance(of, Observable):
            return of
        if of is None or of == problem.objective.gap:
            return cls.gap(problem)
        if not callable(of):
            raise InputError(f"of: {of!r} is not a function")
        return cls(of)


@dataclass(frozen=True)
class _Weighted:
    """Weights on the iterates: a list, a function of k, or None for equal ones."""

    weights: Sequence[NumberLike] | Callable[[int], NumberLike] | None = None

    def shares(self, horizon: int) -> list[Number]:
        """The weights of X_1, ..., X_n, scaled to sum to 1. A short list ends in zeros."""
        if horizon > MAX_AVERAGED:
            raise TooLargeError(f"horizon: {horizon} is past the limit of {MAX_AVERAGED} iterates")
        if self.weights is None:
            return [Rational(1, horizon)] * horizon
        weigh = self.weights
        typed = [call(weigh, k=k + 1) for k in range(horizon)] if callable(weigh) else list(weigh)
        weights = [exact(weight, "weights") for weight in typed + [0] * (horizon - len(typed))]
        if len(weights) > horizon or min(weights) < 0 or not (total := sum(weights)):
            raise InputError(
                f"weights: {literal(weights[:8])} must be at most {horizon} numbers ≥ 0, not all 0"
            )
        return [weight / total for weight in weights]


class Average(_Weighted):
    """The function at the averaged iterate: of(Σ w_k X_k / Σ w_k). Equal weights by default."""


class TimeAverage(_Weighted):
    """The average of the function along the run: Σ w_k of(X_k) / Σ w_k."""


Iterate: TypeAlias = int | Average | TimeAverage


class Question(NamedTuple):
    """What `expectation` was asked, after checking, in the one form that all engines read."""

    problem: Problem
    of: Observable
    steps: int
    """The number of updates that lead to the last iterate that is asked about."""
    mixture: Sequence[Number] | None = None
    """For a `TimeAverage`, the weight of each iterate. They sum to 1."""
    average: Sequence[Number] | None = None
    """For an `Average`, the weight of each iterate. They sum to 1."""

    @classmethod
    def read(
        cls,
        problem: Problem,
        of: Observable | Callable[[Point], Number] | None,
        iterate: Iterate | None,
    ) -> Question:
        observable, n = Observable.read(problem, of), problem.horizon
        if isinstance(iterate, TimeAverage):
            return cls(problem, observable, n - 1, mixture=iterate.shares(n))
        if isinstance(iterate, Average):
            return cls(problem, observable, n - 1, average=iterate.shares(n))
        check_schedule_length(problem, steps := iterate_number(problem, iterate) - 1)
        return cls(problem, observable, steps)


def check_schedule_length(problem: Problem, steps: int) -> None:
    """Refuse a schedule that is too long, before any of its steps is computed."""
    if not problem.has_fixed_stepsize and steps >= MAX_SCHEDULED:
        raise TooLargeError(
            f"horizon: {steps + 1} is past the limit of {MAX_SCHEDULED} for a schedule of stepsizes"
        )


def iterate_number(problem: Problem, iterate: object) -> int:
    """The k of the iterate X_k that is asked for. By default it is the horizon."""
    k = problem.horizon if iterate is None else whole(iterate, "iterate", least=1)
    if k > problem.horizon:
        raise InputError(f"iterate: {k} is past the horizon {problem.horizon}")
    return k
