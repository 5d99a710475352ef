"""What the engines need to know of a function to be minimised."""

import math
from abc import ABC, abstractmethod
from typing import Protocol

from lastiterate.arithmetic import Number
from lastiterate.model.space.box import Box, sides_of
from lastiterate.model.space.interval import Interval
from lastiterate.model.space.vector import Point, squared_norm
from lastiterate.model.value import Value


class Domain(Protocol):
    """A closed convex set."""

    def __contains__(self, x: Point) -> bool: ...
    def project(self, x: Point) -> Point: ...
    @property
    def is_bounded(self) -> bool: ...
    @property
    def diameter(self) -> Number: ...


class Objective(Value, ABC):
    """A function with a minimum on its domain. Only f − f⋆ matters, so f itself is never given."""

    domain: Domain

    @abstractmethod
    def gap(self, x: Point) -> Number:
        """Δ(x) = f(x) − f⋆."""

    @abstractmethod
    def subgradient(self, x: Point) -> Point:
        """The gradient, or at a kink the objective's usual choice of subgradient."""

    @abstractmethod
    def nearest_minimiser(self, x: Point) -> Point:
        """The point of X⋆ nearest to x."""

    @property
    def largest_gap(self) -> Number:
        """A bound on Δ over the domain; inf where none is known."""
        return math.inf

    @property
    def lipschitz(self) -> Number:
        """A bound on ‖∇f‖ over the domain; inf where none is known."""
        return math.inf

    @property
    def smoothness(self) -> Number:
        """The least L for which ∇f is L-Lipschitz; inf where none is known."""
        return math.inf

    @property
    def strong_convexity(self) -> Number:
        """The largest μ for which f − μ‖x‖²/2 is convex; −inf where none is known.

        f is convex if μ ≥ 0.
        """
        return -math.inf

    @property
    def is_unconstrained(self) -> bool:
        """Whether the domain is the whole space, so that nothing is ever projected."""
        domain = self.domain
        return isinstance(domain, Interval | Box) and not any(s.ends for s in sides_of(domain))

    def _is_default(self, name: str, value: object) -> bool:
        if name == "domain" and self._defaults[name] is None:
            return self.is_unconstrained
        return super()._is_default(name, value)

    def squared_gradient(self, x: Point) -> Number:
        """‖∇f(x)‖²."""
        return squared_norm(self.subgradient(x))

    def squared_distance(self, x: Point) -> Number:
        """dist(x, X⋆)²."""
        return squared_norm(x - self.nearest_minimiser(x))
