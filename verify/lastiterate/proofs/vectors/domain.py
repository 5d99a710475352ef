"""A stand-in for every closed convex set, in every dimension."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import z3

from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Formula, formula
from lastiterate.proofs.confirmation import Meaning
from lastiterate.proofs.model_stand_in import ModelStandIn
from lastiterate.proofs.theorem import unprovable
from lastiterate.proofs.vectors.space import Instance, Space
from lastiterate.proofs.vectors.vector import AnyVector
from lastiterate.symbolic.smt import summed


class AnyDomain(ModelStandIn):
    """Any closed convex set. Membership of each point is a Boolean unknown. z3 is told the
    projection inequality and the bound on the diameter, for all the points that are known to be
    inside."""

    def __init__(self, name: str, real: Meaning) -> None:
        self.name, self.real, self._space = name, real, Space.current()
        self.whole_space = z3.Bool(f"{name} is the whole space")
        self._points: list[AnyVector] = self._space.branch.scoped_list()
        self._projected: list[tuple[AnyVector, AnyVector]] = self._space.branch.scoped_list()
        self._space.sources.append(self._instances)

    @property
    def is_bounded(self) -> bool:
        return self.diameter is not math.inf

    @property
    def diameter(self) -> Any:
        return self._space.bound(self, "diameter")

    def point(self, name: str, real: Meaning, is_random: bool = False) -> AnyVector:
        """A stand-in for any point of the set."""
        x = self._space.vector(name, real, is_random)
        self._space.branch.know(self._membership(x))
        return self._remembered(x)

    def __contains__(self, point: Any) -> bool:
        x = self._space.zero.coerce(point)
        if not self.is_known_to_hold(x):
            self._tell_convexity(x)
            if not self._space.whether(
                self._membership(x), lambda case: x.value_in(case) in self.real(case)
            ):
                if x.is_random:
                    raise unprovable(f"a point that depends on the noise may leave {self.name}")
                return False
        self._remembered(x)
        return True

    def project(self, point: Any) -> AnyVector:
        if self.is_known_to_hold(x := self._space.zero.coerce(point)):
            return x
        nearest = self.point(
            f"{self.name}.project({x.label})",
            lambda case: self.real(case).project(x.value_in(case)),
            x.is_random,
        )
        if all(x.key != other.key for other, _ in self._projected):
            self._projected.append((x, nearest))
        return nearest

    def _membership(self, x: AnyVector) -> Formula:
        return z3.Bool(f"{x.label} is in {self.name}")

    def is_known_to_hold(self, x: AnyVector) -> bool:
        """Whether x is already known to be in the set. This never forks."""
        is_known = self._space.is_known
        return is_known(self.whole_space) or is_known(self._membership(x))

    def _remembered(self, x: AnyVector) -> AnyVector:
        """Add x to the points at which the axioms may be instantiated. This states no fact, since x
        may be in the set on only one branch of an integrand."""
        if all(x.key != other.key for other in self._points):
            self._points.append(x)
        return x

    def _tell_convexity(self, x: AnyVector) -> None:
        """Tell z3 that x is in the set if it is a convex combination of named points that are."""
        corners = [AnyVector(self._space, {b: 1}) for b in x.terms]
        if corners and all(map(self.is_known_to_hold, corners)):
            shares = list(map(formula, x.terms.values()))
            is_convex = z3.And(summed(shares) == 1, *(share >= 0 for share in shares))
            applies = z3.And(is_convex, *map(self._membership, corners))
            self._space.branch.know(z3.Implies(applies, self._membership(x)))

    def _instances(self) -> Iterator[Instance]:
        space, points = self._space, list(filter(self.is_known_to_hold, self._points))
        for x, nearest in self._projected:
            for y in points:
                if y.key != nearest.key:
                    angle = space.noted(x - nearest, y - nearest)
                    yield Instance(angle <= 0, Axiom.PROJECTION)
            if self.is_known_to_hold(x):
                yield Instance(space.noted(x - nearest) == 0, Axiom.PROJECTION)
        if (diameter := space.known_bound(self, "diameter")) is not None:
            for x, y in combinations(points, 2):
                yield Instance(space.noted(x - y) <= diameter * diameter, None)
