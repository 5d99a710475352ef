"""The rules of the adversary's game: what may be chosen at each step, and how far a step can go."""

import math
from functools import cached_property
from itertools import cycle, islice
from typing import NamedTuple

from lastiterate.arithmetic import Number, Rational
from lastiterate.engines.backward.worst_case.keys import keys_for
from lastiterate.model import Interval, Problem
from lastiterate.model.noise.laws.noise_limits import NoiseLimits


class Rules(NamedTuple):
    """One step's size, and the subgradients on offer at each corner of the objective."""

    stepsize: Number
    options: tuple[tuple[Number, ...], ...]


def subgradient_grid(
    problem: Problem, parts: int | None
) -> dict[Number, tuple[Number, ...]] | None:
    """The subgradients that the adversary may choose from at each corner, or None if it has no
    choice."""
    f = problem.piecewise_linear
    return {x: tuple(f.subgradient_grid(x, parts)) for x in f.corners} if parts else None


class Game:
    """A problem whose noise, and with `parts` also its subgradients, an adversary chooses."""

    def __init__(self, problem: Problem, limits: NoiseLimits, parts: int | None) -> None:
        self.problem, self.limits = problem, limits
        self.objective = f = problem.piecewise_linear
        self.reach, self.variance = limits.reach, limits.lattice_variance
        self.grid = subgradient_grid(problem, parts)

        steps, by_step = range(1, problem.horizon), callable(problem.subgradient) and not parts
        self.is_stationary = problem.has_fixed_stepsize and not by_step
        options = list(map(self._options_at, steps if by_step else steps[:1]))
        each = map(Rules, map(problem.stepsize_at, steps), cycle(options))
        self.rules = list(islice(each, 1)) * len(steps) if self.is_stationary else list(each)
        varying = self.rules[:1] if self.is_stationary else self.rules
        self.stepsizes = dict.fromkeys(rules.stepsize for rules in varying)
        offered = {g for row in options for choices in row for g in choices}
        self.keys = keys_for(problem, self.stepsizes, {limits.spacing, *f.slopes, *offered})

    def _options_at(self, k: int) -> tuple[tuple[Number, ...], ...]:
        if self.grid is not None:
            return tuple(self.grid.values())
        return tuple((self.problem.subgradient_at(k, x),) for x in self.objective.corners)

    @cached_property
    def largest_stepsize(self) -> Number:
        return max(self.stepsizes, default=Rational(0))

    @cached_property
    def longest_move(self) -> Number:
        """A bound on how far one step can move a state."""
        return self.largest_stepsize * (self.objective.lipschitz + self.reach * self.limits.spacing)

    def farthest(self, window: Interval) -> Number:
        """A bound on |x| over the corners, and over all that one step from the window touches."""
        return max(map(abs, (*window.ends, *self.objective.corners))) + 2 * self.longest_move

    def has_short_keys(self, window: Interval) -> bool:
        """Whether 64-bit integers can hold the keys."""
        return self.keys.pitch is not None and self.keys.of(self.farthest(window)) < 1 << 60

    def distance(self, x: Number) -> Number:
        """The distance from x to the minimisers."""
        return abs(x - self.objective.nearest_minimiser(x))

    @cached_property
    def scale(self) -> Number:
        """The unit of all errors that are floats. None exceeds n units, so none overflows."""
        length = self.distance(self.problem.start) + self.longest_move
        return self.objective.lipschitz * length or Rational(1)

    def ceiling(self, distance: Number) -> Number:
        """A bound on the final error, from any step and any state within `distance` of X⋆.

        By (18), a step adds at most η²(L² + σ²) to E[dist²], whatever the adversary does.
        """
        lipschitz = self.objective.lipschitz
        spread = math.isqrt(self.problem.horizon) + 1
        return min(self.objective.largest_gap, lipschitz * (distance + spread * self.longest_move))
