"""What a strategy stands for, where that is more than it draws.

A counterexample that no strategy drew counts only if each input is in its strategy's scope. A
strategy with no scope, such as one that a user has filtered, admits only what it has drawn.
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
from lastiterate.model.noise.law import Law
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
        """`drawn` is what the strategy gave for the same input, in the case that was changed, or
        None if that came from another strategy."""


_SCOPES: dict[int, Scope] = {}
"""By the identity of each living strategy."""


def scope_of(strategy: object) -> Scope | None:
    return _SCOPES.get(id(strategy))


def stands_for(
    describe: Callable[..., Scope | None],
) -> Callable[[Callable[Arguments, Strategy]], Callable[Arguments, Strategy]]:
    """Decorates a function that makes strategies. `describe` gets, by name, just those arguments
    that the caller gave."""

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
    """Of a point, or of the points of a domain, an objective or a problem."""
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
    """All the points of a `dimension`: a number, a strategy of numbers, or None for any."""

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
    """As the sides of an objective's domain, all closed convex sets, or all `bounded` ones."""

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
        """None where the sides are particular ones, since a box is no such class."""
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
    """Among others, the runs with no noise on any of the `objectives`. Their step is the one that
    was drawn, and at most `largest_step`/L if there is such a limit. They may have any length,
    unless the step could depend on that, as "1/sqrt(n)" does."""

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
    number: Number

    def admits(self, value: Any, drawn: Any) -> bool:
        return bool(value > 0 and value >= self.number)


@dataclass(frozen=True)
class LowerBounds:
    number: Number

    def admits(self, value: Any, drawn: Any) -> bool:
        return bool(0 < value <= self.number)
