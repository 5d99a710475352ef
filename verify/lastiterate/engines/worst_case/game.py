"""What the adversary may do at each step."""

import math
from collections import Counter
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from lastiterate.arithmetic import Number
from lastiterate.engines.worst_case.keys import keys_for
from lastiterate.model import Problem
from lastiterate.model.noise_limits import NoiseLimits


class Rules(NamedTuple):
    """One step's size, and the subgradients on offer at each corner of the objective."""

    stepsize: Number
    options: tuple[tuple[Number, ...], ...]


class Game:
    """A problem whose noise, and with `parts` also its subgradients, an adversary chooses."""

    def __init__(self, problem: Problem, limits: NoiseLimits, parts: int | None) -> None:
        self.problem, self.limits = problem, limits
        self.objective = f = problem.piecewise_linear
        self.reach, self.variance = limits.reach, limits.lattice_variance
        self.grid = {x: tuple(f.subgradient_grid(x, parts)) for x in f.corners} if parts else None

        self.is_stationary = problem.has_fixed_stepsize and not callable(problem.subgradient)
        steps = problem.horizon - 1
        if self.is_stationary:
            self.rules = [self._rules_at(1)] * steps
            self.stepsizes = Counter({problem.fixed_stepsize: steps})
            distinct = self.rules[:1]
        else:
            shared: dict[Rules, Rules] = {}
            each = map(self._rules_at, range(1, steps + 1))
            self.rules = [shared.setdefault(rules, rules) for rules in each]
            self.stepsizes = Counter(rules.stepsize for rules in self.rules)
            distinct = list(shared)
        offered = {g for rules in distinct for options in rules.options for g in options}
        self.keys = keys_for(problem, self.stepsizes, {limits.spacing, *f.slopes, *offered})

    def _rules_at(self, k: int) -> Rules:
        problem = self.problem
        if self.grid is not None:
            return Rules(problem.stepsize_at(k), tuple(self.grid.values()))
        chosen = ((problem.subgradient_at(k, x),) for x in self.objective.corners)
        return Rules(problem.stepsize_at(k), tuple(chosen))

    @cached_property
    def largest_stepsize(self) -> Number:
        return max(self.stepsizes, default=Fraction(0))

    @cached_property
    def longest_move(self) -> Number:
        return self.largest_stepsize * (self.objective.lipschitz + self.reach * self.limits.spacing)

    def distance(self, x: Number) -> Number:
        return abs(x - self.objective.nearest_minimiser(x))

    @cached_property
    def scale(self) -> Number:
        """The unit of all floats. No error is above n of these, so none overflows."""
        length = self.distance(self.problem.start) + self.longest_move
        return self.objective.lipschitz * length or Fraction(1)

    def ceiling(self, distance: Number) -> Number:
        """A bound on the final error, from any step and any state within `distance` of X⋆.

        By (18), a step adds at most η²(L² + σ²) to E[dist²], whatever the adversary does.
        """
        lipschitz = self.objective.lipschitz
        spread = math.isqrt(self.problem.horizon) + 1
        return min(self.objective.largest_gap, lipschitz * (distance + spread * self.longest_move))
