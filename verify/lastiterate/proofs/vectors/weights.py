"""Adding up inequalities with weights, as a paper does, in exact polynomial arithmetic.

Each inequality is linear in the unknowns that depend on vectors, with coefficients that depend on
the constants. If a sum with weights ≥ 0 cancels every such unknown, what is left is a fact about
the constants alone. `WeightedSum.consequence` states that fact, and is true for any weights.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import z3

from lastiterate.proofs.branch import Formula
from lastiterate.proofs.vectors.polynomials import Polynomial, Ratios, Reciprocals


class Inequality(NamedTuple):
    """`larger` ≥, > or = `smaller`."""

    larger: Formula
    relation: str
    smaller: Formula

    @staticmethod
    def of(formula: Formula) -> Inequality | None:
        """The formula as an inequality. None unless it is one comparison, or the negation of one
        inequality."""
        is_denied = z3.is_not(formula)
        plain = formula.arg(0) if is_denied else formula
        if z3.is_not(plain):
            return Inequality.of(plain.arg(0))
        if z3.is_eq(plain) and z3.is_arith(plain.arg(0)) and not is_denied:
            return Inequality(plain.arg(0), "=", plain.arg(1))
        is_strict = z3.is_lt(plain) or z3.is_gt(plain)
        if not (is_strict or z3.is_le(plain) or z3.is_ge(plain)):
            return None
        is_turned = (z3.is_le(plain) or z3.is_lt(plain)) != is_denied
        larger, smaller = plain.children()[:: -1 if is_turned else 1]
        return Inequality(larger, ">" if is_strict != is_denied else "≥", smaller)


class WeightedSum:
    """The slack, larger − smaller, of each inequality as a quotient of polynomials. `unknowns` are
    the positions among the `symbols` of those that depend on vectors."""

    def __init__(
        self,
        inequalities: Sequence[Inequality],
        unknowns: Sequence[Formula],
        reciprocals: Reciprocals,
    ) -> None:
        self.inequalities = inequalities
        self._slacks = [inequality.larger - inequality.smaller for inequality in inequalities]
        self._ratios = ratios = Ratios(self._slacks, reciprocals)
        self.symbols, self.ring = ratios.symbols, ratios.ring
        self.numerators, self.denominators = zip(*map(ratios.ratio, self._slacks), strict=True)
        wanted = {unknown.get_id() for unknown in unknowns}
        self.unknowns = [i for i, symbol in enumerate(self.symbols) if symbol.get_id() in wanted]

    def consequence(self, weights: Sequence[Polynomial]) -> Formula:
        """A formula in the constants alone that follows from the inequalities, given a weight for
        each numerator.

        It says: if no divisor is 0, every unknown cancels, and each inequality's slack has a weight
        ≥ 0, then the constant term of the sum is ≥ 0. It is > 0 if a strict inequality has a
        positive weight.
        """
        total: Polynomial = sum(w * p for w, p in zip(weights, self.numerators, strict=True))
        constant = total.subs(dict.fromkeys(self.unknowns, 0)) if self.unknowns else total
        coefficients = [total.derivative(i) for i in self.unknowns]
        linear = sum(c * self.ring.gen(i) for c, i in zip(coefficients, self.unknowns, strict=True))
        if total != constant + linear:
            return z3.BoolVal(True)
        conditions = list(self._ratios.are_defined)
        conditions += [self._ratios.term(c) == 0 for c in coefficients if c]
        strict = []
        for weight, denominator, inequality in zip(
            weights, self.denominators, self.inequalities, strict=True
        ):
            on_the_slack = self._ratios.term(weight * denominator)
            conditions += [on_the_slack >= 0] if inequality.relation != "=" else []
            strict += [on_the_slack > 0] if inequality.relation == ">" else []
        rest = self._ratios.term(constant)
        return z3.Implies(z3.And(conditions), z3.If(z3.Or(strict), rest > 0, rest >= 0))
