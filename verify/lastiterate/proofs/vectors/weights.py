"""Adding up inequalities with weights, as a paper does, in exact polynomial arithmetic.

Each inequality is linear in the unknowns that depend on vectors, with coefficients that depend on
the constants. If a sum with weights ≥ 0 cancels every such unknown, what is left is a fact about
the constants alone. `WeightedSum.consequence` states that fact, and is true for any weights.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import z3
from flint import fmpq, fmpq_mpoly_ctx

from lastiterate.proofs.branch import Formula

Polynomial: TypeAlias = Any
Ratio: TypeAlias = tuple[Polynomial, Polynomial]

_ARITHMETIC = {z3.Z3_OP_ADD, z3.Z3_OP_SUB, z3.Z3_OP_UMINUS, z3.Z3_OP_MUL}


class Inequality(NamedTuple):
    """`larger` ≥, > or = `smaller`."""

    larger: Formula
    relation: str
    smaller: Formula

    @staticmethod
    def of(formula: Formula) -> Inequality | None:
        """None unless the formula is one comparison, or the denial of one inequality."""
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


def reciprocal_in(fact: Formula) -> tuple[Formula, Formula] | None:
    """The pair (y, x), if the fact says of an unknown y that yx = 1 unless x = 0."""
    if z3.is_implies(fact) and z3.is_eq(fact.arg(1)):
        for side in filter(z3.is_mul, fact.arg(1).children()):
            y, x = side.arg(0), side.arg(side.num_args() - 1)
            if z3.is_const(y) and fact.eq(z3.Implies(x != 0, y * x == 1)):
                return y, x
    return None


class WeightedSum:
    """`reciprocals` pairs each y with an x for which it is known that xy = 1 unless x = 0."""

    def __init__(
        self,
        inequalities: Sequence[Inequality],
        unknowns: Sequence[Formula],
        reciprocals: Sequence[tuple[Formula, Formula]],
    ) -> None:
        self.inequalities = inequalities
        self._inverted = {y.get_id(): x for y, x in reciprocals}
        self._divisors: list[Formula] = []
        slacks = [inequality.larger - inequality.smaller for inequality in inequalities]
        self.symbols = self._symbols_of(slacks)
        self.ring = fmpq_mpoly_ctx.get(("x", len(self.symbols) + 1), "lex")
        self._one = self.ring.constant(1)
        self._ratios: dict[int, Ratio] = {
            symbol.get_id(): (self.ring.gen(i), self._one) for i, symbol in enumerate(self.symbols)
        }
        self.numerators, self.denominators = zip(*map(self._ratio, slacks), strict=True)
        wanted = {unknown.get_id() for unknown in unknowns}
        self.unknowns = [i for i, symbol in enumerate(self.symbols) if symbol.get_id() in wanted]

    def consequence(self, weights: Sequence[Polynomial]) -> Formula:
        """What follows from the inequalities when their numerators have these weights."""
        total: Polynomial = sum(w * p for w, p in zip(weights, self.numerators, strict=True))
        constant = total.subs(dict.fromkeys(self.unknowns, 0)) if self.unknowns else total
        coefficients = [total.derivative(i) for i in self.unknowns]
        linear = sum(c * self.ring.gen(i) for c, i in zip(coefficients, self.unknowns, strict=True))
        if total != constant + linear:
            return z3.BoolVal(True)
        conditions = [divisor != 0 for divisor in self._divisors]
        conditions += [self._term(c) == 0 for c in coefficients if c]
        strict = []
        for weight, denominator, inequality in zip(
            weights, self.denominators, self.inequalities, strict=True
        ):
            on_the_slack = self._term(weight * denominator)
            conditions += [on_the_slack >= 0] if inequality.relation != "=" else []
            strict += [on_the_slack > 0] if inequality.relation == ">" else []
        rest = self._term(constant)
        return z3.Implies(z3.And(conditions), z3.If(z3.Or(strict), rest > 0, rest >= 0))

    def _symbols_of(self, terms: Sequence[Formula]) -> list[Formula]:
        """The parts that are neither numbers, sums, products nor reciprocals."""
        seen, symbols, pending = set(), [], list(terms)
        while pending:
            if (key := (term := pending.pop()).get_id()) in seen:
                continue
            seen.add(key)
            if key in self._inverted:
                self._divisors.append(self._inverted[key])
                pending.append(self._inverted[key])
            elif term.decl().kind() in _ARITHMETIC:
                pending += term.children()
            elif not z3.is_rational_value(term):
                symbols.append(term)
        return symbols

    def _ratio(self, term: Formula) -> Ratio:
        """The term's value wherever no divisor is 0, and there the denominator is not 0."""
        if (key := term.get_id()) not in self._ratios:
            above, below = self._unreduced(term)
            common = above.gcd(below)
            self._ratios[key] = above / common, below / common
        return self._ratios[key]

    def _unreduced(self, term: Formula) -> Ratio:
        if term.get_id() in self._inverted:
            below, above = self._ratio(self._inverted[term.get_id()])
            # A divisor that is always 0 makes the consequence empty, whatever stands here.
            return above, below or self._one
        if z3.is_rational_value(term):
            return self.ring.constant(fmpq(term.as_string())), self._one
        kind, parts = term.decl().kind(), list(map(self._ratio, term.children()))
        if kind == z3.Z3_OP_MUL:
            return reduce(lambda a, b: (a[0] * b[0], a[1] * b[1]), parts)
        if kind != z3.Z3_OP_ADD:
            kept = int(kind == z3.Z3_OP_SUB)
            parts[kept:] = [(-above, below) for above, below in parts[kept:]]
        return reduce(lambda a, b: (a[0] * b[1] + b[0] * a[1], a[1] * b[1]), parts)

    def _term(self, polynomial: Polynomial) -> Formula:
        """In factors, whose signs z3 finds more easily."""
        scale, factors = polynomial.factor()
        repeated = [self._expanded(factor) for factor, power in factors for _ in range(power)]
        return z3.Product([z3.RealVal(str(scale)), *repeated])

    def _expanded(self, polynomial: Polynomial) -> Formula:
        def monomial(powers: Sequence[int], scale: Any) -> Formula:
            symbols = [self.symbols[i] for i, power in enumerate(powers) for _ in range(power)]
            return z3.Product([z3.RealVal(str(scale)), *symbols])

        return z3.Sum([monomial(powers, scale) for powers, scale in polynomial.terms()])
