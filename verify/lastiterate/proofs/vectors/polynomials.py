"""z3's terms as quotients of polynomials, in FLINT's exact arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any, TypeAlias

import z3
from flint import fmpq, fmpq_mpoly_ctx

from lastiterate.proofs.branch import Formula
from lastiterate.proofs.vectors.rules import comparisons_in, is_comparison
from lastiterate.symbolic.smt import summed

Polynomial: TypeAlias = Any
Ratio: TypeAlias = tuple[Polynomial, Polynomial]
Reciprocals: TypeAlias = Sequence[tuple[Formula, Formula]]
"""Pairs (y, x) of an unknown and a term, for which z3 knows that xy = 1 unless x = 0."""

_ARITHMETIC = {z3.Z3_OP_ADD, z3.Z3_OP_SUB, z3.Z3_OP_UMINUS, z3.Z3_OP_MUL}


def reciprocal_in(fact: Formula) -> tuple[Formula, Formula] | None:
    """The pair (y, x), if the fact says of an unknown y that yx = 1 unless x = 0."""
    if z3.is_implies(fact) and z3.is_eq(fact.arg(1)):
        for side in filter(z3.is_mul, fact.arg(1).children()):
            y, x = side.arg(0), side.arg(side.num_args() - 1)
            if z3.is_const(y) and fact.eq(z3.Implies(x != 0, y * x == 1)):
                return y, x
    return None


def without_reciprocals(fact: Formula, reciprocals: Reciprocals) -> Formula:
    """A consequence of the fact in which the denominators have been cleared. z3 is far faster on
    that form."""
    comparisons = [c for c in comparisons_in(fact) if is_comparison(c)]
    differences = [c.arg(0) - c.arg(1) for c in comparisons]
    if not (ratios := Ratios(differences, reciprocals)).are_defined:
        return fact
    cleared = []
    for comparison, difference in zip(comparisons, differences, strict=True):
        above, below = ratios.ratio(difference)
        # A quotient has the sign of the product.
        cleared.append((comparison, comparison.decl()(ratios.term(above * below), z3.RealVal(0))))
    return z3.Implies(z3.And(ratios.are_defined), z3.substitute(fact, *cleared))


class Ratios:
    """Converts the `terms` and their parts to quotients of polynomials, in a ring with one
    generator for each of their `symbols`. The caller must keep the terms alive, since z3 reuses the
    id of a dead term."""

    def __init__(self, terms: Sequence[Formula], reciprocals: Reciprocals) -> None:
        self._inverted = {y.get_id(): x for y, x in reciprocals}
        self._divisors: list[Formula] = []
        self.symbols = self._symbols_of(terms)
        self.ring = fmpq_mpoly_ctx.get(("x", len(self.symbols) + 1), "lex")
        self._one = self.ring.constant(1)
        self._ratios: dict[int, Ratio] = {
            symbol.get_id(): (self.ring.gen(i), self._one) for i, symbol in enumerate(self.symbols)
        }
        self.are_defined = [self.term(self.ratio(x)[0]) != 0 for x in self._divisors]
        """Where all of these hold, no divisor is 0."""

    def _symbols_of(self, terms: Sequence[Formula]) -> list[Formula]:
        """The parts of the terms that are neither numbers, sums, products nor reciprocals."""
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

    def ratio(self, term: Formula) -> Ratio:
        """The term as a numerator and a denominator. Wherever no divisor is 0, the denominator is
        not 0 and the quotient equals the term."""
        if (key := term.get_id()) not in self._ratios:
            above, below = self._unreduced(term)
            common = above.gcd(below)
            self._ratios[key] = above / common, below / common
        return self._ratios[key]

    def _unreduced(self, term: Formula) -> Ratio:
        if term.get_id() in self._inverted:
            below, above = self.ratio(self._inverted[term.get_id()])
            # A divisor that is always 0 makes the consequence empty, whatever stands here.
            return above, below or self._one
        if z3.is_rational_value(term):
            return self.ring.constant(fmpq(term.as_string())), self._one
        kind, parts = term.decl().kind(), list(map(self.ratio, term.children()))
        if kind == z3.Z3_OP_MUL:
            return reduce(lambda a, b: (a[0] * b[0], a[1] * b[1]), parts)
        if kind != z3.Z3_OP_ADD:
            kept = int(kind == z3.Z3_OP_SUB)
            parts[kept:] = [(-above, below) for above, below in parts[kept:]]
        return reduce(lambda a, b: (a[0] * b[1] + b[0] * a[1], a[1] * b[1]), parts)

    def term(self, polynomial: Polynomial) -> Formula:
        """The polynomial as a term of z3. It is factorised, since z3 finds the signs of factors
        more easily."""
        scale, factors = polynomial.factor()
        repeated = [self._expanded(factor) for factor, power in factors for _ in range(power)]
        return _product(scale, repeated)

    def _expanded(self, polynomial: Polynomial) -> Formula:
        def monomial(powers: Sequence[int], scale: Any) -> Formula:
            symbols = [self.symbols[i] for i, power in enumerate(powers) for _ in range(power)]
            return _product(scale, symbols)

        return summed([monomial(powers, scale) for powers, scale in polynomial.terms()])


def _product(scale: Any, factors: Sequence[Formula]) -> Formula:
    return z3.Product([z3.RealVal(str(scale)), *factors]) if factors else z3.RealVal(str(scale))
