"""The scope of a strategy: the whole class of values that it stands for, which is larger than what
it draws.

For example, `smooth_objectives()` draws quadratics, but stands for every smooth function. A
counterexample that was computed rather than drawn, such as one from a semidefinite programme,
counts only if each input is in the scope of its strategy. A strategy with no scope, such as one
that a user has filtered, admits only the values that it draws.
"""

from __future__ import annotations

import inspect
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from numbers import Real
from typing import Any, Literal, ParamSpec, Protocol, TypeVar

from lastiterate.arithmetic import Number, rational
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.objectives.objective import Objective
from lastiterate.model.problem import Problem
from lastiterate.model.space.box import Box
from lastiterate.model.space.hull import ConvexHull
from lastiterate.model.space.interval import REALS
from lastiterate.model.space.vector import Vector, squared_norm

Arguments = ParamSpec("Arguments")
Strategy = TypeVar("Strategy")


class Scope(Protocol):
    def admits(self, value: Any, drawn: Any) -> bool:
        """Whether `value` is in the scope. `drawn` is what the strategy gave for the same input in
        the case that `value` was derived from, or None if it drew no such case."""


_SCOPES: dict[int, Scope] = {}
"""The scope of each strategy that still exists, by its id."""


def scope_of(strategy: object) -> Scope | None:
    return _SCOPES.get(id(strategy))


def stands_for(
    describe: Callable[..., Scope | None],
) -> Callable[[Callable[Arguments, Strategy]], Callable[Arguments, Strategy]]:
    """Decorates a function that makes strategies, to declare their scope. `describe` returns the
    scope, and is called with just the arguments that the caller gave, by name."""

    def decorate(make: Callable[Arguments, Strategy]) -> Callable[Arguments, Strategy]:
        signature = inspect.signature(make)

        @wraps(make)
        def declaring(*arguments: Arguments.args, **named: Arguments.kwargs) -> Strategy:
            strategy = make(*arguments, **named)
            scope = describe(**signature.bind(*arguments, **named).arguments)
            if scope is not None and id(strategy) not in _SCOPES:
                _SCOPES[id(strategy)] = scope
                weakref.finalize(strategy, _SCOPES.pop, id(strategy), None)
            return strategy

        return declaring

    return decorate


def dimension_of(thing: Any) -> int:
    """The dimension of a point, a domain, an objective or a problem."""
    match thing:
        case Problem():
            return dimension_of(thing.start)
        case Objective():
            return dimension_of(thing.domain)
        case ConvexHull():
            return len(thing.corners[0])
        case Box():
            return len(thing.sides)
    return len(thing) if isinstance(thing, Vector) else 1


@dataclass(frozen=True)
class Points:
    """All the points of one `dimension`. That is a number, or a strategy of numbers, or None for
    any dimension."""

    dimension: Any = None

    def admits(self, value: Any, drawn: Any) -> bool:
        if self.dimension is None:
            return True
        is_drawn = hasattr(self.dimension, "example")
        return bool(dimension_of(value) == (dimension_of(drawn) if is_drawn else self.dimension))


@dataclass(frozen=True)
class Members:
    """All the vectors of a `domain`."""

    domain: Any

    def admits(self, value: Any, drawn: Any) -> bool:
        return dimension_of(value) == dimension_of(self.domain) and value in self.domain


@dataclass(frozen=True)
class Domains:
    """All closed convex sets, or all `bounded` ones. It is the scope of a strategy for the sides of
    an objective's domain."""

    bounded: bool = False

    def admits(self, value: Any, drawn: Any) -> bool:
        return bool(value.is_bounded or not self.bounded)


@dataclass(frozen=True)
class Objectives:
    """A class of functions, on the whole space or else on any of the `domains`."""

    kind: Literal["convex Lipschitz", "smooth", "smooth strongly convex"]
    domains: Domains | None
    points: Points

    @staticmethod
    def on(kind: Any, side: Any, dimension: Any = None) -> Objectives | None:
        """The class of this `kind`, on the domains that `side` stands for. None if `side` gives
        particular intervals, since boxes are not a class that the prover knows."""
        if isinstance(domains := scope_of(side), Domains):
            return Objectives(kind, domains, Points(dimension))
        return Objectives(kind, None, Points(dimension)) if side == REALS else None

    @staticmethod
    def smooth(strongly_convex: bool, side: Any = REALS) -> Objectives | None:
        return Objectives.on("smooth strongly convex" if strongly_convex else "smooth", side)

    def admits(self, value: Objective, drawn: Any) -> bool:
        is_of_its_kind = {
            "convex Lipschitz": value.strong_convexity >= 0 and value.lipschitz < float("inf"),
            "smooth": value.smoothness < float("inf"),
            "smooth strongly convex": value.strong_convexity > 0,
        }[self.kind]
        domains = self.domains
        fits = value.is_unconstrained if domains is None else domains.admits(value.domain, None)
        return is_of_its_kind and fits and self.points.admits(value, drawn)


@dataclass(frozen=True)
class Runs:
    """The runs with no noise, on any of the `objectives`.

    The stepsize must be the one that was drawn, and at most `largest_step`/L if that limit is
    given. The horizon is free, unless the stepsize may depend on it, as "1/sqrt(n)" does.
    """

    objectives: Objectives
    largest_step: Any
    has_any_horizon: bool

    @staticmethod
    def on(objective: Any, stepsize: Any = 1, largest_step: Any = None, **_: Any) -> Runs | None:
        if not isinstance(objectives := scope_of(objective), Objectives):
            return None
        return Runs(objectives, largest_step, isinstance(stepsize, Real) or callable(stepsize))

    def allows_its_step(self, run: Problem) -> bool:
        return self.largest_step is None or bool(
            run.fixed_stepsize * run.objective.smoothness <= rational(self.largest_step)
        )

    def admits(self, value: Problem, drawn: Problem | None) -> bool:
        if drawn is None:
            return False
        is_quiet = isinstance(value.noise, Law) and not any(map(squared_norm, value.noise.values))
        is_as_long = value.horizon >= 2 if self.has_any_horizon else value.horizon == drawn.horizon
        is_alike = is_quiet and is_as_long and value.stepsize == drawn.stepsize
        fits = self.objectives.admits(value.objective, drawn.objective)
        return is_alike and fits and self.allows_its_step(value)


@dataclass(frozen=True)
class UpperBounds:
    """Every positive number that is at least `number`, such as a valid smoothness constant."""

    number: Number

    def admits(self, value: Any, drawn: Any) -> bool:
        return bool(value > 0 and value >= self.number)


@dataclass(frozen=True)
class LowerBounds:
    """Every positive number that is at most `number`, such as a valid constant of strong
    convexity."""

    number: Number

    def admits(self, value: Any, drawn: Any) -> bool:
        return bool(0 < value <= self.number)
