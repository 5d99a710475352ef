"""A stand-in for every objective with a minimum on a closed convex set, in every dimension.

It is convex, smooth or Lipschitz only on the branches where the claim has asked for that constant
and found it finite. Each property is then known through its defining inequality, at every pair of
the points that have been named.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Any, NamedTuple

import z3

from lastiterate.arithmetic import Rational
from lastiterate.model import Box, Objective, Point, Vector
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Formula, formula
from lastiterate.proofs.confirmation import Meaning, Valuation
from lastiterate.proofs.model_stand_in import ModelStandIn
from lastiterate.proofs.vectors.domain import AnyDomain
from lastiterate.proofs.vectors.space import Instance, Space
from lastiterate.proofs.vectors.vector import AnyVector

_CONSTANTS = ("strong_convexity", "smoothness", "lipschitz")
_MAX_STEPPED = 3


class GapValue(NamedTuple):
    """The gap f(x) − f⋆ at a point x."""

    x: AnyVector
    gap: Formula


class Tangent(NamedTuple):
    """A subgradient `slope` at x. It `is_own` if `f.subgradient(x)` returns it, and only then is it
    known to be the gradient of a smooth f."""

    x: AnyVector
    gap: Formula
    slope: AnyVector
    is_own: bool


class AnyVectorObjective(ModelStandIn, Objective):
    """Any objective. It remembers each point at which it is evaluated, and `_instances` gives z3
    its axioms at those points."""

    domain: AnyDomain
    values: list[GapValue]
    tangents: list[Tangent]
    minimisers: list[tuple[AnyVector, AnyVector]]
    """Pairs of a point and its nearest minimiser."""
    _space: Space

    def __init__(self, name: str, real: Meaning) -> None:
        space = Space.current()
        self._store(name=name, real=real, _space=space)
        self._store(domain=AnyDomain(f"{name}.domain", lambda case: real(case).domain))
        for points in ("values", "tangents", "minimisers"):
            self._store(**{points: space.branch.scoped_list()})
        space.sources.append(self._instances)
        space.further_points.append(self._name_gradient_steps)

    @property
    def strong_convexity(self) -> Any:
        return self._in_order(self._space.bound(self, "strong_convexity", -math.inf))

    @property
    def smoothness(self) -> Any:
        return self._in_order(self._space.bound(self, "smoothness"))

    @property
    def lipschitz(self) -> Any:
        return self._space.bound(self, "lipschitz")

    @property
    def largest_gap(self) -> Any:
        return self._space.bound(self, "largest_gap")

    @property
    def is_unconstrained(self) -> bool:
        return self._space.whether(
            self.domain.whole_space, lambda case: self.real(case).is_unconstrained
        )

    def _known(self, constant: str) -> Formula | None:
        """The constant as a term of z3 if it is known to be finite on this branch, and otherwise
        None."""
        return self._space.known_bound(self, constant)

    def _in_order(self, constant: Any) -> Any:
        """Return the constant, after telling z3 that μ ≤ L if both are finite."""
        mu, smooth = self._known("strong_convexity"), self._known("smoothness")
        if mu is not None and smooth is not None:
            self._space.branch.know(mu <= smooth)
        return constant

    def point(self, name: str, real: Meaning) -> AnyVector:
        """A stand-in for any point of the domain."""
        return self.domain.point(name, real)

    def gap(self, point: Any) -> Any:
        if (x := self._space.zero.coerce(point)) not in self.domain:
            raise ValueError("the point is outside the domain, unless `x in f.domain` is assumed")
        if self._is_minimiser(x):
            return Rational(0)
        gap = self._space.value(
            f"{self.name}.gap({x.label})",
            lambda case: self.real(case).gap(x.value_in(case)),
            x.is_random,
        )
        if x.is_random:
            self._space.branch.axioms.add(Axiom.FINITE)
        if all(x.key != value.x.key for value in self.values):
            self.values.append(GapValue(x, formula(gap)))
            self._space.branch.know(formula(gap) >= 0)
        return gap

    def subgradient(self, point: Any) -> AnyVector:
        x = self._space.zero.coerce(point)
        if self._is_minimiser(x) and self._is_flat_at_minimisers:
            return x * 0
        name = f"{self.name}.subgradient({x.label})"
        return self._tangent(x, name, lambda c: self.real(c).subgradient(x.value_in(c)), True)

    def subgradient_at(self, x: AnyVector, name: str, real: Meaning) -> AnyVector:
        """A stand-in for any subgradient that a run may choose at x. For a smooth objective that is
        the gradient."""
        if self._known("smoothness") is not None:
            return self.subgradient(x)
        return self._tangent(x, name, real, False)

    def _tangent(self, x: AnyVector, name: str, real: Meaning, is_own: bool) -> AnyVector:
        gap, slope = formula(self.gap(x)), self._space.vector(name, real, x.is_random)
        if all(slope.key != tangent.slope.key for tangent in self.tangents):
            self.tangents.append(Tangent(x, gap, slope, is_own))
        return slope

    def nearest_minimiser(self, point: Any) -> AnyVector:
        if self._is_minimiser(x := self._space.zero.coerce(point)):
            return x
        return self._only_minimiser() if self._has_one_minimiser else self._minimiser_near(x)

    def _minimiser_near(self, x: AnyVector) -> AnyVector:
        nearest = self.domain.point(
            f"{self.name}.nearest_minimiser({x.label})",
            lambda case: self.real(case).nearest_minimiser(x.value_in(case)),
            x.is_random,
        )
        return self._noted_minimiser(x, nearest)

    def _only_minimiser(self) -> AnyVector:
        def meaning(case: Valuation) -> Point:
            f = self.real(case)
            sides = f.domain.sides if isinstance(f.domain, Box) else None
            return f.nearest_minimiser(Vector([0] * len(sides)) if sides else Rational(0))

        best = self.domain.point(f"the minimiser of {self.name}", meaning)
        return self._noted_minimiser(best, best)

    def _noted_minimiser(self, x: AnyVector, nearest: AnyVector) -> AnyVector:
        if not self._is_minimiser(nearest):
            self.minimisers.append((x, nearest))
        return nearest

    squared_distance = Objective.squared_distance
    squared_gradient = Objective.squared_gradient

    def _is_minimiser(self, x: AnyVector) -> bool:
        return any(x.key == nearest.key for _, nearest in self.minimisers)

    @property
    def _has_one_minimiser(self) -> bool:
        return self._known("strong_convexity") is not None and self.strong_convexity > 0

    @property
    def _is_flat_at_minimisers(self) -> bool:
        """Whether ∇f = 0 at each minimiser, as it is for a smooth f on the whole space."""
        is_smooth = self._known("smoothness") is not None
        return is_smooth and self._space.is_known(self.domain.whole_space)

    def _name_the_usual_points(self) -> None:
        """Name subgradients and a minimiser, if the claim has named none. Jensen's inequality
        mentions no subgradient, and the Polyak–Łojasiewicz inequality no minimiser, but their
        proofs need them."""
        points = [x for x, _ in self.values if self.domain.is_known_to_hold(x)]
        for x in () if self.tangents else points:
            self.subgradient(x)
        if not self.minimisers and (fixed := [x for x in points if not x.is_random]):
            self._minimiser_near(fixed[0])

    def _name_gradient_steps(self) -> bool:
        """Name the points at which the axioms give co-coercivity and ‖∇f‖² ≤ 2L(f − f⋆), and say
        whether any were named. This applies to a smooth f on the whole space."""
        tangents = [(x, slope) for x, _, slope, is_own in self.tangents if is_own]
        tangents += [(best, best * 0) for _, best in self.minimisers]
        if not (self._is_flat_at_minimisers and 2 <= len(tangents) <= _MAX_STEPPED):
            return False
        mu = 0 if self._known("strong_convexity") is None else self.strong_convexity
        for (x, g), (y, h) in permutations(tangents, 2):
            self._space.factors.append(change := g - h - mu * (x - y))
            if self.smoothness > mu:
                self.gap(x - change / (self.smoothness - mu))
        return True

    def _instances(self) -> Iterator[Instance]:
        """The axioms, at all the named points that are known to lie in the domain."""
        self._name_the_usual_points()
        if self.values and all(self._known(constant) is None for constant in _CONSTANTS):
            self._space.branch.steps_left_out.append(
                f"no hypothesis said that {self.name} is convex, smooth or Lipschitz, as "
                f"assuming({self.name}.strong_convexity >= 0) would"
            )
        zero = z3.RealVal(0)
        best = [GapValue(nearest, zero) for _, nearest in self.minimisers]
        values = [value for value in (*self.values, *best) if self.domain.is_known_to_hold(value.x)]
        tangents = [tangent for tangent in self.tangents if self.domain.is_known_to_hold(tangent.x)]
        # 0 is a subgradient at a minimiser, and the gradient there if nothing is in the way.
        if best:
            self._space.branch.axioms.add(Axiom.MINIMISER)
        tangents += [Tangent(x, zero, x * 0, self._is_flat_at_minimisers) for x, _ in best]
        yield from self._curvature(tangents, values)
        yield from self._slopes(tangents, values)
        for x, nearest in self.minimisers:
            for other, _ in best:
                if other.key != nearest.key:
                    is_nearer = self._space.noted(x - nearest) <= self._space.noted(x - other)
                    yield Instance(is_nearer, Axiom.MINIMISER)
        if (largest := self._known("largest_gap")) is not None:
            yield from (Instance(value.gap <= largest, None) for value in values)

    def _curvature(self, tangents: list[Tangent], values: list[GapValue]) -> Iterator[Instance]:
        """The bounds from convexity and smoothness on f(y) − f(x) − ⟨g, y − x⟩."""
        mu, smooth = self._known("strong_convexity"), self._known("smoothness")
        for x, gap, slope, is_own in tangents if mu is not None or smooth is not None else ():
            for y, its_gap in values:
                if y.key == x.key:
                    continue
                excess = its_gap - gap - self._space.noted(slope, y - x)
                distance = self._space.noted(y - x)
                if mu is not None:
                    yield Instance(2 * excess >= mu * distance, Axiom.CONVEXITY)
                if smooth is not None and is_own:
                    yield Instance(2 * excess <= smooth * distance, Axiom.SMOOTHNESS)
                    if mu is None:
                        yield Instance(-2 * excess <= smooth * distance, Axiom.SMOOTHNESS)

    def _slopes(self, tangents: list[Tangent], values: list[GapValue]) -> Iterator[Instance]:
        """The Lipschitz inequalities for the gradient and for f itself."""
        norm = self._space.noted
        if (smooth := self._known("smoothness")) is not None:
            for a, b in combinations([tangent for tangent in tangents if tangent.is_own], 2):
                is_lipschitz = norm(a.slope - b.slope) <= smooth * smooth * norm(a.x - b.x)
                yield Instance(is_lipschitz, Axiom.SMOOTHNESS)
        if (limit := self._known("lipschitz")) is not None:
            for tangent in tangents:
                yield Instance(norm(tangent.slope) <= limit * limit, Axiom.LIPSCHITZ)
            for (x, gap), (y, its_gap) in combinations(values, 2):
                rise = gap - its_gap
                yield Instance(rise * rise <= limit * limit * norm(x - y), Axiom.LIPSCHITZ)
