"""A stand-in for every law on ℝ.

The expectation of a function is an unknown. z3 is told its value if the function is a quadratic,
that it equals the expectation of any equal function, and that it is at most the expectation of any
quadratic majorant that a proof supplies.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import Any

import z3

from lastiterate.arithmetic import Number, Rational
from lastiterate.model import Law, Point
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch, Formula, formula, no_meaning
from lastiterate.proofs.confirmation import Meaning
from lastiterate.proofs.model_stand_in import ModelStandIn
from lastiterate.proofs.theorem import unprovable
from lastiterate.proofs.traced import key_of


class AnyLaw(ModelStandIn, Law):
    """Any law on ℝ with a finite second moment, finitely supported or not."""

    derived = frozenset({"variance"})

    def __init__(self, name: str, real: Meaning) -> None:
        scoped_list = Branch.current().scoped_list
        self._store(name=name, real=real, integrands=scoped_list(), majorants=scoped_list())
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
                self._compare(self.integrands[-1:], self.majorants)

        def meaning(case: Any) -> Any:
            return self.real(case).expect(lambda w: case.of_pieces(pieces, str(outcome), w))

        return branch.number(str(expectation), meaning)

    def dominate(self, majorant: Callable[[Number], Number]) -> None:
        """Offer a quadratic as a majorant. Each expectation, earlier or later, whose integrand z3
        shows to lie below it is bounded by its expectation."""
        self.majorants.append(self._quadratic(lambda r: formula(majorant(Rational(r)))))
        self._compare(self.integrands, self.majorants[-1:])

    def _compare(self, integrands: Any, majorants: Any) -> None:
        """Tell z3 that E[integrand] ≤ E[majorant], for each pair in which it proves integrand ≤
        majorant."""
        branch = Branch.current()
        for (integrand, expectation), (quadratic, mean) in product(integrands, majorants):
            if branch.implies(integrand <= quadratic):
                branch.know(expectation <= mean, Axiom.EXPECTATION)

    def outcome(self, name: str) -> Any:
        """A stand-in for any one value of the noise."""
        return Branch.current().number(name, no_meaning)

    def map(self, function: Callable[[Point], Point]) -> Law:
        return MappedLaw(self, function)

    @property
    def _outcome(self) -> Formula:
        return z3.Real(f"outcome of {self.name}")

    def _quadratic(self, function: Callable[[int], Formula]) -> tuple[Formula, Formula]:
        """The quadratic through the function's values at −1, 0 and 1, and its expectation."""
        below, constant, above = map(function, (-1, 0, 1))
        linear, square = (above - below) / 2, (above + below) / 2 - constant
        r, mean, moment = self._outcome, formula(self.mean), formula(self.second_moment)
        return constant + linear * r + square * r * r, constant + linear * mean + square * moment


class MappedLaw(ModelStandIn, Law):
    """The law of `factor`·W, where W has the law `base`."""

    derived = AnyLaw.derived
    base: AnyLaw
    factor: Number

    def __init__(self, base: AnyLaw, function: Callable[[Point], Point]) -> None:
        branch, factor = Branch.current(), function(Rational(1))
        integrand, _ = branch.integrand(function, str(base._outcome))
        if not branch.implies(integrand == formula(factor) * base._outcome):
            raise unprovable("a proof can map a law only by w ↦ c·w")
        self._store(name=branch.name_for(base.name, key_of(factor)), base=base, factor=factor)
        self._store(real=lambda case: base.real(case).map(lambda w: case.of(factor) * w))
        self._store(mean=factor * base.mean, second_moment=factor * factor * base.second_moment)

    def expect(self, function: Callable[[Point], Point]) -> Point:
        return self.base.expect(lambda w: function(self.factor * w))

    def dominate(self, majorant: Callable[[Number], Number]) -> None:
        self.base.dominate(lambda w: majorant(self.factor * w))
