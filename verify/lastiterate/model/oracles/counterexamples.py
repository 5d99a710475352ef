"""The two oracles of Theorem 3, as built in Section 6 of the paper."""

from __future__ import annotations

import math
import operator
from fractions import Fraction
from functools import cached_property

from lastiterate.arithmetic import Number, NumberLike, Rational, brief, exact, whole
from lastiterate.errors import InputError
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.query import Query
from lastiterate.model.objectives.piecewise_linear import PiecewiseLinear
from lastiterate.model.problem import Problem
from lastiterate.model.value import Value, WholeField

RAMP = PiecewiseLinear(kinks=[0], slopes=[0, 1], domain=[-2, 1])
"""The objective (23): f(x) = x₊ on [−2, 1]. The default subgradient rule gives the g of (24)."""

SILENCE = Law({0: 1})
"""No noise. A `Problem` accepts it in any dimension."""


class Labels(Value):
    """What both constructions share: n, η, the number M of labels, and λ."""

    horizon = WholeField()
    stepsize: Number

    def __init__(self, horizon: int, stepsize: NumberLike) -> None:
        n = whole(horizon, "horizon", least=2)
        self._store(horizon=n, stepsize=exact(stepsize, "stepsize", n))
        if self.stepsize <= 0:
            raise InputError(f"stepsize: {brief(self.stepsize)} is not positive")

    def rebuilt_for(self, run: Problem) -> Labels:
        """The same construction, for another horizon and stepsize."""
        return self.replace(horizon=run.horizon, stepsize=run.fixed_stepsize)

    @cached_property
    def count(self) -> int:
        """M = ⌊1/16η⌋."""
        return operator.index(math.floor(1 / (16 * self.stepsize)))

    @cached_property
    def creep(self) -> Number:
        """λ = min(η, 1/nη)."""
        return min(self.stepsize, 1 / (self.horizon * self.stepsize))

    @cached_property
    def spacing(self) -> Number:
        """ηλ, the distance between labelled states."""
        return self.stepsize * self.creep

    def state(self, j: int) -> Number:
        """s_j = −(j + 1)ηλ."""
        return -(j + 1) * self.spacing

    @staticmethod
    def kick_probability(j: int) -> Fraction:
        """a_j = 1/64j², the probability of the rare outcome −4j."""
        return Rational(1, 64) / j**2


class LabelledStates(Labels):
    """The oracle of Theorem 3, item 1 (Section 6.1). Its noise depends on the state alone."""

    @cached_property
    def _far_law(self) -> Law:
        creep = self.creep
        return Law([(-creep, 1 - creep**2), ((1 - creep**2) / creep, creep**2)])

    def law(self, j: int) -> Law:
        """Q(s_j, ·), for 1 ≤ j ≤ n − 1."""
        if j > self.count:
            return self._far_law
        a = self.kick_probability(j)
        b = self.creep**2 + a
        balance = ((1 - a - b) * self.creep + 4 * j * a) / b  # R_j of (25)
        return Law([(-self.creep, 1 - a - b), (-4 * j, a), (balance, b)])

    def __call__(self, query: Query) -> Law:
        j = -math.floor(query.x / self.spacing) - 1
        return self.law(j) if query.x == self.state(j) and 1 <= j < self.horizon else SILENCE

    @cached_property
    def problem(self) -> Problem:
        return Problem(RAMP, self, self.state(self.horizon - 1), self.stepsize, self.horizon)


class LabelledTimes(Labels):
    """The oracle of Theorem 3, item 2 (Section 6.2). Its noise depends on the step alone."""

    def law(self, j: int) -> Law:
        """The law of W_{n−j}."""
        if not 1 <= j <= self.count:
            return SILENCE
        a = self.kick_probability(j)
        return Law([(-4 * j, a), (0, 1 - 2 * a), (4 * j, a)])

    def __call__(self, query: Query) -> Law:
        return self.law(self.horizon - query.k)

    @cached_property
    def problem(self) -> Problem:
        return Problem(RAMP, self, 0, self.stepsize, self.horizon)
