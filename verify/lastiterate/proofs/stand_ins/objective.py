"""A stand-in for every convex Lipschitz function on an interval of ℝ that has a minimum.

Each gap f(x) − f⋆ and each end of a subdifferential is an unknown. z3 is told the subgradient
inequality for every pair of the points that have been named.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from itertools import product
from typing import Any, NoReturn

import z3

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.number import Operators, is_infinite
from lastiterate.engines.forward.paths import worst_state
from lastiterate.errors import InputError
from lastiterate.model import Descent, Interval, PiecewiseLinear
from lastiterate.model.excursions.excursion import descent_beyond
from lastiterate.model.problem import update
from lastiterate.model.recursion import exactly
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch, Formula, Running, formula, no_meaning
from lastiterate.proofs.confirmation import Meaning, Valuation
from lastiterate.proofs.model_stand_in import ModelStandIn, field
from lastiterate.proofs.questions import Recursion
from lastiterate.proofs.stand_ins.descent import AnyDescent, AnySlope
from lastiterate.proofs.stand_ins.interval import AnyInterval, any_interval, any_point, inside
from lastiterate.proofs.stand_ins.sequence import AnySequence
from lastiterate.proofs.theorem import unprovable
from lastiterate.proofs.traced import TracedFunction, any_like, key_of, like, whole_from


class AnyScalarObjective(ModelStandIn, PiecewiseLinear):
    """Any convex L-Lipschitz function with a minimum, piecewise linear or not."""

    derived = frozenset({"squared_distance", "is_unconstrained"})
    gaps: list[Any]
    """Each point x at which f has been evaluated, with f(x) − f⋆."""
    tangents: list[Any]
    """Triples (x, gap, slope). Each point has two in a row, for the two ends of its
    subdifferential."""
    sublevels: list[Any]
    """The name, the level and the interval of each sublevel set that has been taken."""
    descents: dict[Hashable, AnyDescent]

    def __init__(self, name: str, real: Meaning) -> None:
        branch = Branch.current()
        self._store(name=name, real=real, descents=branch.scoped({}))
        self._store(**{kept: branch.scoped_list() for kept in ("gaps", "tangents", "sublevels")})
        self._store(lipschitz=self._number("lipschitz"))
        branch.know(formula(self.lipschitz) >= 0)
        self._store(domain=any_interval(f"{name}.domain", field(real, "domain")))

    @property
    def strong_convexity(self) -> Any:  # type: ignore[override]
        Branch.current().know(formula(mu := self._number("strong_convexity")) >= 0)
        return mu

    @property
    def largest_gap(self) -> Any:
        return _CeilingOnly(f"the largest gap of {self.name}")

    def point(self, name: str, real: Meaning) -> Any:
        """A stand-in for any point of the domain."""
        return any_point(self.domain, name, real)

    def gap(self, x: Number) -> Any:
        if x not in self.domain:
            raise ValueError("the point is outside the domain, unless `x in f.domain` is assumed")
        return self._gap(x)

    def _gap(self, x: Number) -> Any:
        """f(x) − f⋆, for an x that need not be known to lie in the domain. The facts that relate it
        to other points are conditional on that."""
        branch, (gap, is_new) = Branch.current(), self._answer("gap", x)
        if is_new:
            at, height = formula(x), formula(gap)
            branch.know(height >= 0)
            for y, other in self.gaps:
                branch.know(z3.Implies(at == y, height == other))
            self.gaps.append((at, height))
            self._tell_tangents(self.tangents, self.gaps[-1:])
            self._tell_sublevels(self.sublevels, self.gaps[-1:])
        return gap

    def nearest_minimiser(self, x: Number) -> Any:
        branch, (best, is_new) = Branch.current(), self._answer("nearest_minimiser", x)
        if is_new:
            branch.know(z3.And(inside(self.domain, formula(best)), formula(self._gap(best)) == 0))
        return best

    def subdifferential(self, x: Number) -> Interval:
        self.gap(x)
        return AnyInterval.unchecked(self._slope(x, "lower"), self._slope(x, "upper"))

    def _slope(self, x: Number, end: str) -> Any:
        """The "lower" or the "upper" end of the subdifferential at x."""
        at, gap = formula(x), formula(self._gap(x))
        (lower, is_new), (upper, _) = (
            self._answer("subdifferential", x, e) for e in ("lower", "upper")
        )
        if is_new:
            low, high, limit = formula(lower), formula(upper), formula(self.lipschitz)
            Branch.current().know(z3.And(-limit <= low, low <= high, high <= limit))
            for (y, _, its_low), (_, _, its_high) in zip(
                self.tangents[::2], self.tangents[1::2], strict=True
            ):
                Branch.current().know(z3.Implies(at == y, z3.And(low == its_low, high == its_high)))
            self.tangents.extend([(at, gap, low), (at, gap, high)])
            self._tell_tangents(self.tangents[-2:], self.gaps)
        return lower if end == "lower" else upper

    def subgradient_at(self, x: Number, name: str, real: Meaning) -> Any:
        """A stand-in for any point of ∂f(x) ∩ [−L, L]."""
        return any_point(self.subdifferential(x), name, real)

    def _tell_tangents(self, tangents: Any, gaps: Any) -> None:
        """Tell z3 that f lies above each of these tangents, at each of these points."""
        for (x, height, slope), (y, gap) in product(tangents, gaps):
            guard = z3.And(inside(self.domain, x), inside(self.domain, y))
            below = gap >= height + slope * (y - x)
            Branch.current().know(z3.Implies(guard, below), Axiom.SUBGRADIENT)

    def sublevel(self, level: Number) -> Interval:
        """The set where f − f⋆ ≤ `level`. It is an interval because f is convex, and closed because
        f is continuous."""
        Branch.current().refuse_inside_expectations("a sublevel set")
        if level < 0:
            raise unprovable("the claim takes a sublevel set that may be empty")
        branch, levelled = Branch.current(), Branch.current().expression(level)
        name = branch.name_for(f"{self.name}.sublevel", key_of(level))

        def end(side: str) -> Any:
            real = field(lambda case: self.real(case).sublevel(case(levelled)), side)
            outer = getattr(self.domain, side)
            if is_infinite(outer) and branch.whether(
                f"{name} has no {side} end", lambda case: is_infinite(real(case))
            ):
                return outer
            return branch.number(f"{name}.{side}", real)

        found = AnyInterval.unchecked(end("lower"), end("upper"))
        if all(name != known for known, _, _ in self.sublevels):
            self.sublevels.append((name, formula(level), found))
            self._tell_sublevels(self.sublevels[-1:], self.gaps)
            for x in (x for x in (found.lower, found.upper) if not is_infinite(x)):
                branch.know(z3.And(inside(self.domain, formula(x)), inside(found, formula(x))))
                self._gap(x)
        return found

    def _tell_sublevels(self, sublevels: Any, gaps: Any) -> None:
        """Tell z3 that a point of the domain is in a sublevel set exactly if its gap is at most the
        level."""
        for (_, level, interval), (x, gap) in product(sublevels, gaps):
            fact = inside(interval, x) == (gap <= level)
            Branch.current().know(z3.Implies(inside(self.domain, x), fact))

    def descent_beyond(self, edge: Number, side: int, stepsize: Number) -> Descent:
        """The map T for the slope of f beyond `edge`, on this `side`. It raises wherever the real
        function would."""
        Branch.current().refuse_inside_expectations("a descent")
        if (key := (key_of(edge), side := int(side), key_of(stepsize))) not in self.descents:
            end = self.domain.upper if side > 0 else self.domain.lower
            if side not in (-1, 1) or edge not in self.domain or edge == end or stepsize <= 0:
                raise InputError("edge: the domain has no room beyond it, or η is not positive")
            if side * (edge - self.nearest_minimiser(edge)) < 0:
                raise InputError("edge: f falls beyond it")
            name = Branch.current().name_for(f"{self.name} beyond", key)

            def real(case: Valuation) -> Descent:
                return descent_beyond(self.real(case), case.of(edge), side, case.of(stepsize))

            length = math.inf if is_infinite(end) else side * (end - edge)
            slope = _SlopeBeyond(f"{name}.slope", field(real, "slope"), self, edge, side, length)
            self.descents[key] = AnyDescent(name, real, slope, stepsize)
        return self.descents[key]

    def worst_state(
        self,
        start: Number,
        stepsize: Number,
        noises: Any,
        follow: Callable[[Number, Number], Number],
        badness: Callable[[Number, Number], Any],
        parts: int,
    ) -> Any:
        """A stand-in for the state that the engine `worst_state` returns. All that is known is that
        some choice of subgradients reaches it, so it is the result of a recursion over some of the
        noises."""
        branch, number = Branch.current(), like(0)
        if not isinstance(noises, AnySequence) or branch.running is not Running.STATEMENT:
            raise unprovable(
                "worst_state must be called by the claim itself, on a list that is an input"
            )
        if start not in self.domain or noises.length < 1:
            raise InputError("start: it is outside the domain, or there is no noise")
        functions = [
            TracedFunction(
                lambda z, w: exactly(follow(z, w)), (number, noises.term), may_fail=True
            ),
            TracedFunction(badness, (self.point, number)),
        ]
        if any(not isinstance(case.outcome, Exception | Rational) for case in functions[0].cases):
            raise unprovable("the `follow` of worst_state must return a number, and assume nothing")

        def meaning(case: Valuation) -> Any:
            follows, ranks = (function.in_case(case) for function in functions)
            x, step, cuts = case.of((start, stepsize, parts))
            return worst_state(self.real(case), x, step, noises.real(case), follows, ranks, cuts)

        def any_term(k: Any, state: Any) -> Any:
            subgradient = self.subgradient_at(state[0], branch.fresh_name("G"), no_meaning)
            return subgradient, noises.term(branch.fresh_name("W"), no_meaning)

        def advance(state: Any, term: Any) -> Any:
            return update(self.domain, state[0], stepsize, *term), follow(state[1], term[1])

        initial, name = exactly((start, 0)), branch.fresh_name("path#")
        result = any_like(initial, name, meaning)
        steps = whole_from(1, noises.length)(f"{name}.steps", no_meaning)
        branch.questions.append(
            Recursion(initial, advance, any_term, steps, result, name, name, functions)
        )
        return result


class _CeilingOnly(Operators):
    """A bound that may be infinite, and that can serve only as the `ceiling` of a comparison. A
    fork on whether it is finite would double the branches of every proof about a run."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __add__(self, other: Any) -> Any:
        return self

    __sub__ = __add__

    def _refuse(self, *_: object) -> NoReturn:
        raise unprovable(f"{self.name} can serve only as the `ceiling` of a comparison")

    of = _plus = _times = _reciprocal = _compare = _relate = _refuse  # type: ignore[assignment]
    __float__ = __floor__ = as_exact = as_rational = _refuse


class _SlopeBeyond(AnySlope):
    """The left derivative of z ↦ f(edge + side·z), which is taken to be 0 at z = 0."""

    def __init__(
        self,
        name: str,
        real: Meaning,
        f: AnyScalarObjective,
        edge: Number,
        side: int,
        length: Number,
    ) -> None:
        super().__init__(name, real, f.lipschitz, AnyInterval.unchecked(Rational(0), length))
        self.f, self.edge, self.side = f, edge, side
        Branch.current().know(self.monotone)

    def __call__(self, z: Number) -> Any:
        height = super().__call__(z)
        inner = self.f._slope(self.edge + self.side * z, "lower" if self.side > 0 else "upper")
        at, derivative = formula(z), formula(self.side * inner)
        fact = formula(height) == z3.If(at > 0, derivative, 0)
        self._know_at(z, fact)
        return height

    def area(self, z: Number) -> Any:
        area = super().area(z)
        rise = self.f._gap(self.edge + self.side * z) - self.f._gap(self.edge)
        self._know_at(z, formula(area) == formula(rise))
        return area

    def _know_at(self, z: Number, fact: Formula) -> None:
        """Tell z3 a fact about m at z. It is conditional on `monotone`, which is known only in a
        scope where f has been checked not to fall beyond the edge."""
        applies = z3.And(self.monotone, inside(self.domain, formula(z)))
        Branch.current().know(z3.Implies(applies, fact), Axiom.DERIVATIVE)
