"""Bounds on the moments of the stochastic gradient g = G + W, valid on the whole domain."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

from lastiterate.arithmetic import Number, NumberLike, brief, rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.errors import InputError
from lastiterate.model.noise.laws.continuous import ContinuousLaw, second_moment
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.query import Query
from lastiterate.model.objectives.objective import Objective
from lastiterate.model.problem import Problem
from lastiterate.model.space.interval import Interval
from lastiterate.model.space.vector import Vector, squared_norm
from lastiterate.model.value import Value, literal
from lastiterate.symbolic.overriding import overridable


class GradientMoments(NamedTuple):
    """What is known of g, given the past, at every x of the domain. An unknown bound is inf."""

    is_unbiased: bool
    variance: Number
    """A σ² with E‖g − ∇f(x)‖² ≤ σ²."""
    second_moment: Number
    """A G² with E‖g‖² ≤ G²."""


UNKNOWN = GradientMoments(False, math.inf, math.inf)


class KnownOracle(Value, ABC):
    """An oracle whose moments have a closed form."""

    @abstractmethod
    def __call__(self, query: Query) -> Law: ...

    @abstractmethod
    def moments(self, objective: Objective) -> GradientMoments: ...


class OneBit(KnownOracle):
    """In one dimension, g = ±`size`, with the chances that give it the subgradient as its mean."""

    size: Number

    def __init__(self, size: NumberLike = 1) -> None:
        self._store(size=rational(size, "size"))
        if self.size <= 0:
            raise InputError(f"size: {brief(self.size)} is not positive")

    def __call__(self, query: Query) -> Law:
        mean, size = query.subgradient, self.size
        if isinstance(mean, Vector) or abs(mean) > size:
            raise InputError(f"size: ±{brief(size)} cannot have the mean {literal(mean)}")
        up = (size + mean) / (2 * size)
        return Law([(size - mean, up), (-size - mean, 1 - up)])

    def moments(self, objective: Objective) -> GradientMoments:
        if not isinstance(objective.domain, Interval) or objective.lipschitz > self.size:
            return UNKNOWN
        return GradientMoments(True, self.size**2, self.size**2)


@overridable
def gradient_moments(problem: Problem) -> GradientMoments:
    """The moments of the problem's stochastic gradient, from a formula and never from samples.

    For an oracle that is just a function, nothing is known.

    >>> from lastiterate.model import Quadratic
    >>> bowl = Quadratic(1, domain=[-1, 1])
    >>> gradient_moments(Problem(bowl, Law.uniform([-1, 1]), 1, "1/2", 4)).second_moment
    Fraction(2, 1)
    """
    noise, lipschitz = problem.noise, problem.objective.lipschitz
    if isinstance(noise, KnownOracle):
        return noise.moments(problem.objective)
    if not isinstance(noise, Law | ContinuousLaw):
        return UNKNOWN
    variance, is_centred = second_moment(noise, problem.start), squared_norm(noise.mean) == 0
    is_known = is_centred and not (is_infinite(lipschitz) or is_infinite(variance))
    return GradientMoments(is_centred, variance, lipschitz**2 + variance if is_known else math.inf)
