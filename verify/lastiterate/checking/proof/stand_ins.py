"""Stand-ins for every interval, law, function m and objective at once.

Each answers a question with a new variable, and tells the branch what is true of that variable
for any real object. Every such fact is guarded by its own conditions.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import z3

from lastiterate.arithmetic import Number, Rational
from lastiterate.checking.proof.axioms import Axiom
from lastiterate.checking.proof.branch import Branch, Unprovable
from lastiterate.checking.proof.term import Term, formula
from lastiterate.model import Descent, Excursion, Interval, Law, PiecewiseLinear, Point

_DERIVED = {"area", "domain", "shake", "squared_distance", "step", "variance"}
"""The model's own methods that only put questions to the stand-in."""


class _Named:
    """Whatever a stand-in does not answer itself would be true of some real objects only."""

    name: str

    def __getattribute__(self, attribute: str) -> Any:
        own = (vars(kind) for kind in type(self).__mro__ if issubclass(kind, _Named))
        places = (object.__getattribute__(self, "__dict__"), _DERIVED, *own)
        if attribute.startswith("_") or any(attribute in place for place in places):
            return object.__getattribute__(self, attribute)
        raise Unprovable(f"it needs the particular {attribute} of {self.name}")

    def __eq__(self, other: object) -> bool:
        if other is not self:
            raise Unprovable(f"it compares {self.name} with another object")
        return True


def any_interval(name: str, lower: Number | None = None) -> Interval:
    """An end may be missing, and that is a fork."""
    branch = Branch.current()
    ends: list[Number] = []
    for side, missing in (("lower", -math.inf), ("upper", math.inf)):
        if side == "lower" and lower is not None:
            ends.append(lower)
        elif branch.decide(z3.Bool(f"{name} has its {side} end")):
            ends.append(Term(z3.Real(f"{name}.{side}")))
        else:
            ends.append(missing)
    interval = Interval.unchecked(*ends)
    if interval.is_bounded:
        branch.know(formula(interval.lower) <= formula(interval.upper))
    return interval


def inside(interval: Interval, x: Any) -> Any:
    ends = ((interval.lower, 1), (interval.upper, -1))
    return z3.And([s * (x - formula(end)) >= 0 for end, s in ends if not isinstance(end, float)])


class _AnyLaw(_Named, Law):
    """Any law on ℝ with a finite second moment, finitely supported or not."""

    def __init__(self, name: str) -> None:
        mean, moment = z3.Real(f"E {name}"), z3.Real(f"E {name}²")
        self._store(name=name, mean=Term(mean), second_moment=Term(moment), integrands=[])
        Branch.current().know(mean * mean <= moment, Axiom.EXPECTATION)

    def expect(self, function: Callable[[Point], Point]) -> Point:
        branch, outcome = Branch.current(), self._outcome
        integrand = branch.as_one_term(lambda: formula(function(Term(outcome))), outcome)
        expectation, is_new = branch.value_of(f"E {self.name}", integrand)
        if is_new:
            for other, its_expectation in self.integrands:
                if branch.implies(integrand == other):
                    branch.know(expectation == its_expectation, Axiom.EXPECTATION)
            self.integrands.append((integrand, expectation))
            quadratic, mean = self._quadratic(lambda r: z3.substitute(integrand, (outcome, r)))
            if z3.is_true(z3.simplify(z3.simplify(integrand - quadratic, som=True) == 0)):
                branch.know(expectation == mean, Axiom.EXPECTATION)
        return Term(expectation)

    def dominate(self, majorant: Callable[[Number], Number]) -> None:
        branch = Branch.current()
        quadratic, mean = self._quadratic(lambda r: formula(majorant(Term(r))))
        for integrand, expectation in self.integrands:
            if branch.implies(integrand <= quadratic):
                branch.know(expectation <= mean, Axiom.EXPECTATION)

    @property
    def _outcome(self) -> Any:
        return z3.Real(f"outcome of {self.name}")

    def _quadratic(self, function: Callable[[Any], Any]) -> tuple[Any, Any]:
        """The quadratic through the function's values at −1, 0 and 1, and its expectation."""
        below, constant, above = (function(z3.RealVal(r)) for r in (-1, 0, 1))
        linear, square = (above - below) / 2, (above + below) / 2 - constant
        r, mean, moment = self._outcome, formula(self.mean), formula(self.second_moment)
        return constant + linear * r + square * r * r, constant + linear * mean + square * moment


class _AnySlope(_Named):
    """Any m ≥ 0 on any [0, D], at most `ceiling` if there is one."""

    def __init__(self, name: str, ceiling: Any) -> None:
        self.name, self.ceiling = name, ceiling
        self.domain = any_interval(f"{name}.domain", lower=Rational(0))
        self.length = self.domain.upper
        self.monotone = z3.Bool(f"{name} is monotone")
        self.heights: list[tuple[Any, Any]] = []
        self.areas: list[tuple[Any, Any]] = []
        self.on_new_height: Callable[[Any, Any], None] = lambda z, height: None

    @property
    def is_monotone(self) -> bool:
        return Branch.current().decide(self.monotone)

    def checked(self, z: Number) -> Any:
        if z not in self.domain:
            raise ValueError("z is outside the domain")
        return formula(z)

    def __call__(self, z: Number) -> Number:
        return Term(self.height(self.checked(z)))

    def height(self, z: Any) -> Any:
        branch = Branch.current()
        height, is_new = branch.value_of(self.name, z)
        if is_new:
            # Off the domain m may be taken to keep its value at the nearer end.
            branch.know(z3.And(height >= 0, self.ceiling is None or height <= self.ceiling))
            for other, level in self.heights:
                ordered = (
                    z3.Implies(z <= other, height <= level),
                    z3.Implies(other <= z, level <= height),
                )
                branch.know(z3.Implies(self.monotone, z3.And(ordered)))
            self.heights.append((z, height))
            self.on_new_height(z, height)
        return height

    def area(self, z: Number) -> Number:
        branch, at = Branch.current(), self.checked(z)
        area, is_new = branch.value_of(f"∫{self.name}", at)
        if is_new:
            height = self.height(at)
            facts = [0 <= area, area <= height * at]  # noqa: SIM300
            for other, known in self.areas:
                low, high = (other - at) * height, (other - at) * self.height(other)
                facts.append(z3.And(low <= known - area, known - area <= high))
            branch.know(z3.Implies(z3.And(self.monotone, at >= 0), z3.And(facts)), Axiom.INTEGRAL)
            self.areas.append((at, area))
        return Term(area)


class _AnyDescent(_Named, Descent):
    slope: Any

    def __init__(self, name: str, ceiling: Any = None) -> None:
        stepsize = z3.Real(f"{name}.stepsize")
        Branch.current().know(stepsize > 0)
        slope = _AnySlope(f"{name}.slope", ceiling)
        slope.on_new_height = self._bound_candidate
        self._store(name=name, slope=slope, stepsize=Term(stepsize), suprema=[])

    def envelope(self, z: Number) -> Number:
        branch, at = Branch.current(), self.slope.checked(z)
        supremum, is_new = branch.value_of(f"T of {self.name}", at)
        if is_new:
            self.slope.height(at)
            self.suprema.append((at, supremum))
            branch.know(supremum >= 0, Axiom.SUPREMUM)
            for s, height in self.slope.heights:
                self._bound_candidate(s, height, self.suprema[-1:])
        return Term(supremum)

    def _bound_candidate(self, s: Any, height: Any, suprema: Any = None) -> None:
        for z, supremum in suprema or self.suprema:
            bounded = s - formula(self.stepsize) * height <= supremum
            Branch.current().know(z3.Implies(z3.And(s >= 0, s <= z), bounded), Axiom.SUPREMUM)

    def point_above(self, z: Number, level: Number) -> Number:
        branch, supremum = Branch.current(), formula(self.envelope(z))
        s, bound = z3.FreshReal("s"), formula(level)
        candidate = s - formula(self.stepsize) * self.slope.height(s)
        beats = z3.Implies(supremum > bound, z3.Or(candidate > bound, bound < 0))
        branch.know(z3.And(s >= 0, s <= formula(z), beats), Axiom.SUPREMUM)
        return Term(s)


class _AnyExcursion(_AnyDescent, Excursion):
    def __init__(self, name: str) -> None:
        lipschitz, sigma = z3.Real(f"{name}.lipschitz"), z3.Real(f"{name}.sigma")
        _AnyDescent.__init__(self, name, lipschitz)
        noise = _AnyLaw(f"{name}.noise")
        self._store(noise=noise, lipschitz=Term(lipschitz), sigma=Term(sigma))
        moment = formula(noise.second_moment)
        Branch.current().know(z3.And(lipschitz >= 0, sigma >= 0, moment <= sigma * sigma))


class _AnyObjective(_Named, PiecewiseLinear):
    """Any convex L-Lipschitz function with a minimum, piecewise linear or not."""

    def __init__(self, name: str) -> None:
        lipschitz = z3.Real(f"{name}.lipschitz")
        Branch.current().know(lipschitz >= 0)
        domain = any_interval(f"{name}.domain")
        self._store(name=name, domain=domain, lipschitz=Term(lipschitz), gaps=[], tangents=[])

    def gap(self, x: Number) -> Number:
        branch, at = Branch.current(), self._checked(x)
        gap, is_new = branch.value_of(self.name, at)
        if is_new:
            branch.know(gap >= 0)
            self.gaps.append((at, gap))
            self._support(self.tangents, self.gaps[-1:])
        return Term(gap)

    def nearest_minimiser(self, x: Number) -> Number:
        branch = Branch.current()
        best, _ = branch.value_of(f"minimiser of {self.name}", formula(x))
        branch.know(inside(self.domain, best))
        branch.know(formula(self.gap(Term(best))) == 0)
        return Term(best)

    def subdifferential(self, x: Number) -> Interval:
        branch, at, gap = Branch.current(), self._checked(x), formula(self.gap(x))
        (low, is_new), (high, _) = (branch.value_of(f"∂{s} {self.name}", at) for s in "-+")
        if is_new:
            limit = formula(self.lipschitz)
            branch.know(z3.And(-limit <= low, low <= high, high <= limit))
            self.tangents.extend([(at, gap, low), (at, gap, high)])
            self._support(self.tangents[-2:], self.gaps)
        return Interval.unchecked(Term(low), Term(high))

    def _checked(self, x: Number) -> Any:
        if x not in self.domain:
            raise ValueError("x is outside the domain")
        return formula(x)

    def _support(self, tangents: Any, gaps: Any) -> None:
        for x, height, slope in tangents:
            for y, gap in gaps:
                guard = z3.And(inside(self.domain, x), inside(self.domain, y))
                below = gap >= height + slope * (y - x)
                Branch.current().know(z3.Implies(guard, below), Axiom.SUBGRADIENT)


STAND_INS: dict[type, tuple[Callable[[str], Any], str]] = {
    Interval: (any_interval, "closed interval"),
    Law: (_AnyLaw, "law with a finite variance"),
    Descent: (_AnyDescent, "m, D and η"),
    Excursion: (_AnyExcursion, "m, D, η, L, σ and law"),
    PiecewiseLinear: (_AnyObjective, "convex Lipschitz f"),
}
"""For each type of input: its stand-in, and what a proof then holds for."""
