"""Stand-ins for every number, interval, law, function m and objective at once.

Each answers a question with a new variable, and tells the branch two things: what is true of that
variable for any real object, and how a real object would answer. Every such fact is guarded by its
own conditions.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import z3

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.model import Descent, Excursion, Interval, Law, PiecewiseLinear, Point
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch, Formula, formula, unprovable
from lastiterate.proofs.confirmation import Meaning

MAX_TERMS = 3

_DERIVED = {"area", "domain", "shake", "squared_distance", "step", "variance"}
"""The model's own methods that only put questions to the stand-in."""


def _field(real: Meaning, name: str) -> Meaning:
    return lambda case: getattr(real(case), name)


class _Named:
    """`real` gives the object that this stands for in a concrete case. Whatever a stand-in does not
    answer itself would be true of some real objects only."""

    name: str
    real: Meaning

    def __getattribute__(self, attribute: str) -> Any:
        own = (vars(kind) for kind in type(self).__mro__ if issubclass(kind, _Named))
        places = (object.__getattribute__(self, "__dict__"), _DERIVED, *own)
        if attribute.startswith("_") or any(attribute in place for place in places):
            return object.__getattribute__(self, attribute)
        raise unprovable(f"it needs the particular {attribute} of {self.name}")

    def __eq__(self, other: object) -> bool:
        if other is not self:
            raise unprovable(f"it compares {self.name} with another object")
        return True

    def _number(self, field: str) -> Any:
        return Branch.current().number(f"{self.name}.{field}", _field(self.real, field))

    def _answer(self, method: str, argument: Any, part: str = "") -> tuple[Any, bool]:
        """A stand-in for what a method returns, or for a `part` of that, and whether it is new."""

        def meaning(case: Any, x: Any) -> Any:
            answer = getattr(self.real(case), method)(x)
            return getattr(answer, part) if part else answer

        return Branch.current().function_value(f"{self.name}.{method}{part}", argument, meaning)


def any_numbers(name: str, real: Meaning) -> list[Any]:
    """A list of 1 to `MAX_TERMS` numbers."""
    branch, length = Branch.current(), 1

    def is_longer(length: int) -> bool:
        return branch.whether(f"{name} is longer than {length}", lambda c: len(real(c)) > length)

    def term(index: int) -> Any:
        return branch.number(f"{name}[{index}]", lambda case: real(case)[index])

    while length < MAX_TERMS and is_longer(length):
        length += 1
    return list(map(term, range(length)))


def any_interval(name: str, real: Meaning, lower: Number | None = None) -> Interval:
    """An end may be missing, and that is a fork."""
    branch = Branch.current()

    def end(side: str, missing: float) -> Any:
        value = _field(real, side)
        exists = branch.whether(f"{name} has its {side} end", lambda c: not is_infinite(value(c)))
        return branch.number(f"{name}.{side}", value) if exists else missing

    low = end("lower", -math.inf) if lower is None else lower
    interval = Interval.unchecked(low, end("upper", math.inf))
    if interval.is_bounded:
        branch.know(formula(interval.lower) <= formula(interval.upper))
    return interval


def _inside(interval: Interval, x: Formula) -> Formula:
    ends = ((interval.lower, 1), (interval.upper, -1))
    return z3.And([sign * (x - formula(end)) >= 0 for end, sign in ends if not is_infinite(end)])


class _AnyLaw(_Named, Law):
    """Any law on ℝ with a finite second moment, finitely supported or not."""

    def __init__(self, name: str, real: Meaning) -> None:
        self._store(name=name, real=real, integrands=[])
        self._store(mean=self._number("mean"), second_moment=self._number("second_moment"))
        mean, moment = formula(self.mean), formula(self.second_moment)
        Branch.current().know(mean * mean <= moment, Axiom.EXPECTATION)

    def expect(self, function: Callable[[Point], Point]) -> Point:
        branch, outcome = Branch.current(), self._outcome
        integrand, pieces = branch.integrand(function, str(outcome))
        expectation, is_new = branch.translation.unknown(f"E {self.name}", integrand)
        if is_new:
            for other, its_expectation in self.integrands:
                if branch.implies(integrand == other):
                    branch.know(expectation == its_expectation, Axiom.EXPECTATION)
            self.integrands.append((integrand, expectation))
            quadratic, mean = self._quadratic(
                lambda r: z3.substitute(integrand, (outcome, z3.RealVal(r)))
            )
            if z3.is_true(z3.simplify(z3.simplify(integrand - quadratic, som=True) == 0)):
                branch.know(expectation == mean, Axiom.EXPECTATION)
            else:
                branch.axioms.add(Axiom.FINITE)

        def meaning(case: Any) -> Any:
            return self.real(case).expect(lambda w: case.of_pieces(pieces, str(outcome), w))

        return branch.number(str(expectation), meaning)

    def dominate(self, majorant: Callable[[Number], Number]) -> None:
        branch = Branch.current()
        quadratic, mean = self._quadratic(lambda r: formula(majorant(Rational(r))))
        for integrand, expectation in self.integrands:
            if branch.implies(integrand <= quadratic):
                branch.know(expectation <= mean, Axiom.EXPECTATION)

    @property
    def _outcome(self) -> Formula:
        return z3.Real(f"outcome of {self.name}")

    def _quadratic(self, function: Callable[[int], Formula]) -> tuple[Formula, Formula]:
        """The quadratic through the function's values at −1, 0 and 1, and its expectation."""
        below, constant, above = map(function, (-1, 0, 1))
        linear, square = (above - below) / 2, (above + below) / 2 - constant
        r, mean, moment = self._outcome, formula(self.mean), formula(self.second_moment)
        return constant + linear * r + square * r * r, constant + linear * mean + square * moment


class _AnySlope(_Named):
    """Any m ≥ 0 on any [0, D], at most `ceiling` if there is one."""

    def __init__(self, name: str, real: Meaning, ceiling: Formula) -> None:
        self.name, self.real, self.ceiling = name, real, ceiling
        self.domain = any_interval(f"{name}.domain", _field(real, "domain"), lower=Rational(0))
        self.length = self.domain.upper
        self.monotone = z3.Bool(f"{name} is monotone")
        self.heights: list[tuple[Formula, Formula]] = []
        self.areas: list[tuple[Any, Formula]] = []
        self.on_new_height: Callable[[Formula, Formula], None] = lambda z, height: None

    @property
    def is_monotone(self) -> bool:
        return Branch.current().whether(
            f"{self.name} is monotone", _field(self.real, "is_monotone")
        )

    def checked(self, z: Number) -> Number:
        if z not in self.domain:
            raise ValueError("z is outside the domain")
        return z

    def __call__(self, z: Number) -> Any:
        return self.height(self.checked(z))

    def height(self, point: Number) -> Any:
        branch, (value, is_new) = Branch.current(), self._answer("__call__", point)
        if is_new:
            z, height = formula(point), formula(value)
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
        return value

    def area(self, z: Number) -> Any:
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


class _AnyDescent(_Named, Descent):
    slope: Any

    def __init__(self, name: str, real: Meaning, ceiling: Formula = None) -> None:
        self._store(name=name, real=real, suprema=[])
        self._store(stepsize=self._number("stepsize"))
        Branch.current().know(formula(self.stepsize) > 0)
        self._store(slope=_AnySlope(f"{name}.slope", _field(real, "slope"), ceiling))
        self.slope.on_new_height = self._bound_candidate

    def envelope(self, z: Number) -> Any:
        value, is_new = self._answer("envelope", self.slope.checked(z))
        if is_new:
            self.slope.height(z)
            self.suprema.append((formula(z), formula(value)))
            Branch.current().know(formula(value) >= 0, Axiom.SUPREMUM)
            for s, height in self.slope.heights:
                self._bound_candidate(s, height, self.suprema[-1:])
        return value

    def _bound_candidate(self, s: Formula, height: Formula, suprema: Any = None) -> None:
        for z, supremum in suprema or self.suprema:
            bounded = s - formula(self.stepsize) * height <= supremum
            Branch.current().know(z3.Implies(z3.And(s >= 0, s <= z), bounded), Axiom.SUPREMUM)

    def point_above(self, z: Number, level: Number) -> Any:
        branch, supremum = Branch.current(), formula(self.envelope(z))
        # Only a hint sees this point, so no concrete case needs its value.
        point = branch.number(f"s#{len(branch.meanings)}", lambda case: None)
        s, bound = formula(point), formula(level)
        candidate = s - formula(self.stepsize) * formula(self.slope.height(point))
        beats = z3.Implies(supremum > bound, z3.Or(candidate > bound, bound < 0))
        branch.know(z3.And(s >= 0, s <= formula(z), beats), Axiom.SUPREMUM)
        return point


class _AnyExcursion(_AnyDescent, Excursion):
    def __init__(self, name: str, real: Meaning) -> None:
        self._store(name=name, real=real)
        self._store(lipschitz=self._number("lipschitz"), sigma=self._number("sigma"))
        lipschitz, sigma = formula(self.lipschitz), formula(self.sigma)
        _AnyDescent.__init__(self, name, real, lipschitz)
        self._store(noise=_AnyLaw(f"{name}.noise", _field(real, "noise")))
        moment = formula(self.noise.second_moment)
        Branch.current().know(z3.And(lipschitz >= 0, sigma >= 0, moment <= sigma * sigma))


class _AnyObjective(_Named, PiecewiseLinear):
    """Any convex L-Lipschitz function with a minimum, piecewise linear or not."""

    def __init__(self, name: str, real: Meaning) -> None:
        self._store(name=name, real=real, gaps=[], tangents=[])
        self._store(lipschitz=self._number("lipschitz"))
        Branch.current().know(formula(self.lipschitz) >= 0)
        self._store(domain=any_interval(f"{name}.domain", _field(real, "domain")))

    def gap(self, x: Number) -> Any:
        if x not in self.domain:
            raise ValueError("x is outside the domain")
        gap, is_new = self._answer("gap", x)
        if is_new:
            Branch.current().know(formula(gap) >= 0)
            self.gaps.append((formula(x), formula(gap)))
            self._support(self.tangents, self.gaps[-1:])
        return gap

    def nearest_minimiser(self, x: Number) -> Any:
        branch, (best, _) = Branch.current(), self._answer("nearest_minimiser", x)
        branch.know(_inside(self.domain, formula(best)))
        branch.know(formula(self.gap(best)) == 0)
        return best

    def subdifferential(self, x: Number) -> Interval:
        at, gap = formula(x), formula(self.gap(x))
        (lower, is_new), (upper, _) = (
            self._answer("subdifferential", x, e) for e in ("lower", "upper")
        )
        if is_new:
            low, high, limit = formula(lower), formula(upper), formula(self.lipschitz)
            Branch.current().know(z3.And(-limit <= low, low <= high, high <= limit))
            self.tangents.extend([(at, gap, low), (at, gap, high)])
            self._support(self.tangents[-2:], self.gaps)
        return Interval.unchecked(lower, upper)

    def _support(self, tangents: Any, gaps: Any) -> None:
        for x, height, slope in tangents:
            for y, gap in gaps:
                guard = z3.And(_inside(self.domain, x), _inside(self.domain, y))
                below = gap >= height + slope * (y - x)
                Branch.current().know(z3.Implies(guard, below), Axiom.SUBGRADIENT)


STAND_INS: dict[type, tuple[Callable[[str, Meaning], Any], str]] = {
    Interval: (any_interval, "closed interval"),
    Law: (_AnyLaw, "law with a finite variance"),
    Descent: (_AnyDescent, "m, D and η"),
    Excursion: (_AnyExcursion, "m, D, η, L, σ and law"),
    PiecewiseLinear: (_AnyObjective, "convex Lipschitz f"),
}
"""For each type of input: its stand-in, and what a proof then holds for."""
