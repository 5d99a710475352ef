"""Stand-ins for every function m of Definition 4, for its map T(z) = sup (s − ηm(s))₊ over s in [0,
z], and for its chain Z."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import z3

from lastiterate.arithmetic import Number, Rational
from lastiterate.engines.forward.chains import largest_mean
from lastiterate.errors import InputError
from lastiterate.model import Descent, Excursion, Interval
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch, Formula, formula, no_meaning
from lastiterate.proofs.confirmation import Meaning, Valuation
from lastiterate.proofs.model_stand_in import ModelStandIn, field
from lastiterate.proofs.questions import ChainExpectation
from lastiterate.proofs.stand_ins.interval import any_interval, any_point
from lastiterate.proofs.stand_ins.law import AnyLaw, MappedLaw
from lastiterate.proofs.theorem import unprovable
from lastiterate.proofs.traced import TracedFunction, key_of


class AnySlope(ModelStandIn):
    """Any function m ≥ 0 on any [0, D], bounded by `ceiling` if there is one. The facts that need m
    to be non-decreasing are conditional on the Boolean `monotone`."""

    def __init__(
        self, name: str, real: Meaning, ceiling: Any = None, domain: Interval | None = None
    ) -> None:
        self.name, self.real, self.ceiling = name, real, ceiling
        self.domain = domain or any_interval(f"{name}.domain", field(real, "domain"), Rational(0))
        self.length, branch = self.domain.upper, Branch.current()
        self.monotone = z3.Bool(f"{name} is monotone")
        self.heights: list[tuple[Formula, Formula]] = branch.scoped_list()
        """Each point z at which m has been evaluated, with m(z)."""
        self.areas: list[tuple[Any, Formula]] = branch.scoped_list()
        """Each point z at which the integral has been taken, with ∫₀ᶻ m."""
        self.on_new_height: Callable[[Formula, Formula], None] = lambda z, height: None

    @property
    def is_monotone(self) -> bool:
        return Branch.current().whether(f"{self.name} is monotone", field(self.real, "is_monotone"))

    def checked(self, z: Number) -> Number:
        """The point z itself. Outside the domain this raises, as a real function m does."""
        if z not in self.domain:
            raise ValueError("z is outside the domain")
        return z

    def __call__(self, z: Number) -> Any:
        return self.height(self.checked(z))

    def height(self, point: Number) -> Any:
        """m at the point, which need not be known to lie in the domain."""
        branch, (value, is_new) = Branch.current(), self._answer("__call__", point)
        if is_new:
            z, height = formula(point), formula(value)
            # Off the domain m may be taken to keep its value at the nearer end.
            is_capped = self.ceiling is None or height <= formula(self.ceiling)
            branch.know(z3.And(height >= 0, is_capped))
            for other, level in self.heights:
                ordered = (
                    z3.Implies(z <= other, height <= level),
                    z3.Implies(other <= z, level <= height),
                )
                branch.know(z3.Implies(self.monotone, z3.And(ordered)))
            self.heights.append((z, height))
            self.on_new_height(z, height)
        return value

    def area(self, z: Number) -> Any:
        """∫₀ᶻ m. For a non-decreasing m, each difference of two such areas lies between two
        rectangles."""
        value, is_new = self._answer("area", self.checked(z))
        if is_new:
            at, area, height = formula(z), formula(value), formula(self.height(z))
            facts = [area >= 0, area <= height * at]
            for other, known in self.areas:
                width = formula(other) - at
                low, high = width * height, width * formula(self.height(other))
                facts.append(z3.And(low <= known - area, known - area <= high))
            applies = z3.And(self.monotone, at >= 0)
            Branch.current().know(z3.Implies(applies, z3.And(facts)), Axiom.INTEGRAL)
            self.areas.append((z, area))
        return value


class AnyDescent(ModelStandIn, Descent):
    """Any map T. `suprema` lists each z at which T has been evaluated, with T(z). The chains that
    are made from this map share that list."""

    derived = frozenset({"area", "domain"})
    slope: Any
    suprema: list[tuple[Formula, Formula]]

    def __init__(self, name: str, real: Meaning, slope: AnySlope, stepsize: Any) -> None:
        self._store(name=name, real=real, slope=slope, stepsize=stepsize)
        self._store(suprema=Branch.current().scoped_list())
        slope.on_new_height = self._bound_candidate

    def driven_by(self, noise: Any, lipschitz: Any = None, sigma: Any = None) -> Excursion:
        if not isinstance(noise, AnyLaw | MappedLaw) or lipschitz is None or sigma is None:
            raise unprovable("a chain needs a law among the claim's inputs, and values for L and σ")
        if self.slope.ceiling is None or lipschitz < self.slope.ceiling:
            raise unprovable("the claim makes a chain with an L that may be below m")
        if sigma < 0 or sigma * sigma < noise.second_moment:
            raise InputError("sigma: it is below the root of E[R²]")

        def real(case: Valuation) -> Excursion:
            descent: Descent = self.real(case)
            return descent.driven_by(noise.real(case), *case.of((lipschitz, sigma)))

        return AnyExcursion(self, real, noise, lipschitz, sigma)

    def envelope(self, z: Number) -> Any:
        """T(z), which is at least 0 and at least s − ηm(s) for each s ≤ z at which m has been
        evaluated."""
        value, is_new = self._answer("envelope", self.slope.checked(z))
        if is_new:
            self.slope.height(z)
            for other, supremum in self.suprema:
                Branch.current().know(z3.Implies(formula(z) == other, formula(value) == supremum))
            self.suprema.append((formula(z), formula(value)))
            Branch.current().know(formula(value) >= 0, Axiom.SUPREMUM)
            for s, height in self.slope.heights:
                self._bound_candidate(s, height, self.suprema[-1:])
        return value

    def _bound_candidate(self, s: Formula, height: Formula, suprema: Any = None) -> None:
        """Tell z3 that s − ηm(s) ≤ T(z) if s lies in [0, z], for each of the `suprema`."""
        for z, supremum in suprema or self.suprema:
            bounded = s - formula(self.stepsize) * height <= supremum
            Branch.current().know(z3.Implies(z3.And(s >= 0, s <= z), bounded), Axiom.SUPREMUM)

    def point_above(self, z: Number, level: Number) -> Any:
        """A point s of [0, z] with (s − ηm(s))₊ > `level`, provided that T(z) > `level`. One exists
        because T(z) is the least upper bound."""
        branch, supremum = Branch.current(), formula(self.envelope(z))
        point = branch.number(branch.fresh_name("s"), no_meaning)
        s, bound = formula(point), formula(level)
        candidate = s - formula(self.stepsize) * formula(self.slope.height(point))
        beats = z3.Implies(supremum > bound, z3.Or(candidate > bound, bound < 0))
        branch.know(z3.And(s >= 0, s <= formula(z), beats), Axiom.SUPREMUM)
        return point


class AnyExcursion(AnyDescent, Excursion):
    """Any chain Z: a map T, with a law of the noise and the constants L and σ."""

    derived = AnyDescent.derived | {"shake", "step"}
    noise: Any

    def __init__(
        self, descent: AnyDescent, real: Meaning, noise: Any, lipschitz: Any, sigma: Any
    ) -> None:
        self._store(**vars(descent) | {"real": real}, noise=noise, lipschitz=lipschitz, sigma=sigma)

    def question(self, of: Callable[[Number], Number]) -> ChainExpectation:
        return ChainExpectation(
            TracedFunction(of, [self.point]), (self.name, self.noise.name), self
        )

    def largest_mean(self, of: Callable[[Number], Number], states: int) -> Any:
        question = self.question(of)

        def meaning(case: Valuation) -> Number:
            return largest_mean(self.real(case), question.of.in_case(case), case.of(states))

        return question.answer(key_of(states), meaning)

    def point(self, name: str, real: Meaning) -> Any:
        """A stand-in for any state of the chain."""
        return any_point(self.domain, name, real)


def any_descent(name: str, real: Meaning, ceiling: Any = None) -> AnyDescent:
    branch = Branch.current()
    stepsize = branch.number(f"{name}.stepsize", field(real, "stepsize"))
    branch.know(formula(stepsize) > 0)
    slope = AnySlope(f"{name}.slope", field(real, "slope"), ceiling)
    return AnyDescent(name, real, slope, stepsize)


def any_excursion(name: str, real: Meaning) -> AnyExcursion:
    branch = Branch.current()
    lipschitz, sigma = (
        branch.number(f"{name}.{c}", field(real, c)) for c in ("lipschitz", "sigma")
    )
    descent = any_descent(name, real, lipschitz)
    noise = AnyLaw(f"{name}.noise", field(real, "noise"))
    limit, root, moment = map(formula, (lipschitz, sigma, noise.second_moment))
    branch.know(z3.And(limit >= 0, root >= 0, moment <= root * root))
    return AnyExcursion(descent, real, noise, lipschitz, sigma)
