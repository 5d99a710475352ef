"""SGD for a quantile of data, as an objective and an oracle."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

from lastiterate.arithmetic import Number, NumberLike, Rational, brief, rational
from lastiterate.arithmetic.spelling import recorded_value
from lastiterate.errors import InputError
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.query import Query
from lastiterate.model.objectives.piecewise_linear import PiecewiseLinear
from lastiterate.model.problem import Problem
from lastiterate.model.value import Value


class Quantile(Value):
    """The noise of SGD for a quantile of `data`. It brings its own `objective`, the pinball loss.

    Each step draws one datum D, and uses the subgradient 1{D < x} − `level`. So G = P(D <
    x) − `level`, and the noise is centred, has variance at most 1/4, and depends on the state.

    >>> Quantile([1, 2, 7]).objective.minimisers
    Interval(2, 2)
    """

    data: Law
    level: Fraction

    def __init__(self, data: Law | Iterable[NumberLike], level: NumberLike = "1/2") -> None:
        law = data if isinstance(data, Law) else Law.uniform(map(recorded_value, data))
        self._store(data=law, level=rational(level, "quantile"))
        if not 0 < self.level < 1:
            raise InputError(f"quantile: {brief(self.level)} is not strictly between 0 and 1")

    @cached_property
    def _shares_below(self) -> list[Number]:
        return list(accumulate((mass for _, mass in self.data.atoms), initial=Rational(0)))

    @cached_property
    def objective(self) -> PiecewiseLinear:
        """The mean pinball loss."""
        return PiecewiseLinear(self.data.values, [p - self.level for p in self._shares_below])

    @cached_property
    def spread(self) -> Fraction:
        """A power of 10 near the range of the data: a natural unit for the stepsize."""
        width = self.objective.kinks[-1] - self.objective.kinks[0]
        return Rational(10) ** round(math.log10(width or 1))  # type: ignore[no-any-return]

    def __call__(self, query: Query) -> Law:
        p = self._shares_below[bisect_left(self.objective.kinks, query.x)]
        return Law({1 - p: p, -p: 1 - p})

    def problem(self, start: NumberLike, stepsize: NumberLike, horizon: int) -> Problem:
        """A run of SGD on the pinball loss, with this noise."""
        return Problem(self.objective, self, start, stepsize, horizon, "left")
