"""A number that stands for every real. Comparing two of them forks the branch."""

from __future__ import annotations

from fractions import Fraction
from numbers import Integral
from typing import Any

import z3
from gmpy2 import mpq

from lastiterate.arithmetic import Estimate, Evidence, Number, Surd, exp, log, rational, spell, sqrt
from lastiterate.arithmetic.number import Operators, Relation, is_infinite
from lastiterate.checking.proof.branch import Branch, Unprovable


class Term(Operators):
    __slots__ = ("expression",)

    def __init__(self, expression: Any) -> None:
        self.expression = expression

    @classmethod
    def of(cls, value: Any) -> Term:
        if isinstance(value, Term):
            return value
        if isinstance(value, (Fraction, mpq, Integral)):
            return cls(z3.RealVal(spell(rational(+value))))
        if isinstance(value, Surd):
            return cls.of(sum(c * _root(cls(formula(d))) for d, c in value.terms.items()))
        if isinstance(value, Estimate) and value.evidence is not Evidence.STATISTICAL:
            return cls.of(value.exact) if value.exact is not None else _within(value)
        # Python's fallback would answer `==` with False, and so lose a branch.
        raise Unprovable(f"it computes with a {type(value).__name__}")

    def _plus(self, other: Term) -> Term:
        return Term(self.expression + other.expression)

    def _times(self, other: Term) -> Term:
        return Term(self.expression * other.expression)

    def _reciprocal(self) -> Term:
        if self == 0:
            raise ZeroDivisionError("division by zero")
        branch = Branch.current()
        if z3.is_rational_value(z3.simplify(self.expression)):
            return Term(z3.simplify(1 / self.expression))
        inverse, is_new = branch.value_of("1/", self.expression)
        if is_new:
            branch.know(z3.Implies(self.expression != 0, inverse * self.expression == 1))
        return Term(inverse)

    def _compare(self, other: Term, relation: Relation) -> bool:
        return Branch.current().decide(relation(self.expression, other.expression))

    def __floor__(self) -> int:
        raise Unprovable("floor")

    def __float__(self) -> float:
        raise Unprovable("it rounds an input")

    def __repr__(self) -> str:
        raise Unprovable("it needs the value of an input, as an engine or a model object does")


def formula(value: Any) -> Any:
    """Any number as an expression of z3."""
    return Term.of(value).expression


def _within(estimate: Estimate) -> Term:
    unknown = z3.FreshReal()
    for end, sign in ((estimate.lower, 1), (estimate.upper, -1)):
        if not is_infinite(end):
            Branch.current().know(sign * (unknown - formula(end)) >= 0)
    return Term(unknown)


@sqrt.register(Term)
def _root(x: Term) -> Number:
    if x < 0:
        raise ValueError("sqrt of a negative number")
    branch = Branch.current()
    root, is_new = branch.value_of("sqrt", x.expression)
    if is_new:
        branch.know(z3.And(root >= 0, z3.Implies(x.expression >= 0, root * root == x.expression)))
    return Term(root)


@log.register(Term)
def _logarithm(x: Term) -> Number:
    """z3 is told nothing about log and exp, so only what holds for any function is proved."""
    if x <= 0:
        raise ValueError("log of a number that is not positive")
    return Term(Branch.current().value_of("log", x.expression)[0])


@exp.register(Term)
def _exponential(x: Term) -> Number:
    return Term(Branch.current().value_of("exp", x.expression)[0])
