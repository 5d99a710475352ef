"""What an engine is asked: a function, and the iterate that it is applied to."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from lastiterate.arithmetic import Number, NumberLike, exact
from lastiterate.errors import InputError
from lastiterate.model import PiecewiseLinear, Point, Problem
from lastiterate.model.value import literal


@dataclass(frozen=True)
class Observable:
    """A function of the state, with bounds that hold on the whole domain. An engine that drops
    mass or samples has only these bounds to account for the states that it never saw."""

    function: Callable[[Point], Number]
    lower: Number = -math.inf
    upper: Number = math.inf
    lipschitz: Number = math.inf

    @classmethod
    def gap(cls, problem: Problem) -> Observable:
        """f − f⋆."""
        f = problem.objective
        return cls(
            f.gap, 0, f.largest_gap, f.lipschitz if isinstance(f, PiecewiseLinear) else math.inf
        )


@dataclass(frozen=True)
class _Weighted:
    weights: Sequence[NumberLike] | Callable[[int], NumberLike] | None = None

    def shares(self, horizon: int) -> list[Number]:
        """The weights of X_1, ..., X_n, scaled to sum to 1. A short list ends in zeros."""
        if callable(self.weights):
            typed = [self.weights(k) for k in range(1, horizon + 1)]
        else:
            typed = [1] * horizon if self.weights is None else list(self.weights)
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
