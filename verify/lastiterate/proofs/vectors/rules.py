"""What is true of inner products in every dimension.

Numbers Gᵢⱼ are the inner products of n vectors exactly if they are a sum of products tᵢtⱼ, with one
choice of t₁, ..., tₙ for each coordinate.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import z3

from lastiterate.proofs.branch import Formula

Products = Mapping[tuple[str, str], Formula]

MAX_FORMS = 2
_NOT_POLYNOMIAL = 1000
_CONNECTIVES = {z3.Z3_OP_AND, z3.Z3_OP_OR, z3.Z3_OP_NOT, z3.Z3_OP_IMPLIES}
_RELATIONS = {z3.Z3_OP_LE, z3.Z3_OP_LT, z3.Z3_OP_GE, z3.Z3_OP_GT, z3.Z3_OP_EQ, z3.Z3_OP_DISTINCT}
_SUMS = {z3.Z3_OP_ADD, z3.Z3_OP_SUB, z3.Z3_OP_UMINUS}


def square(xx: Formula) -> Formula:
    """‖x‖² ≥ 0."""
    return xx >= 0


def cauchy_schwarz(xx: Formula, xy: Formula, yy: Formula) -> Formula:
    """⟨x, y⟩² ≤ ‖x‖²‖y‖²."""
    return z3.And(xx >= 0, yy >= 0, xy * xy <= xx * yy)


def with_surplus(denial: Formula, surplus: Formula) -> Formula | None:
    """From the `denial` "not a ≤ b" and `surplus` ≥ 0, the consequence "not a + surplus ≤ b".
    Likewise for <, ≥ and >. None for any other formula."""
    if not z3.is_not(denial):
        return None
    goal = denial.arg(0)
    if z3.is_le(goal) or z3.is_lt(goal):
        return z3.Not(goal.decl()(goal.arg(0) + surplus, goal.arg(1)))
    if z3.is_ge(goal) or z3.is_gt(goal):
        return z3.Not(goal.decl()(goal.arg(0), goal.arg(1) + surplus))
    return None


def in_dimension_one(formulas: Sequence[Formula], products: Products) -> list[Formula] | None:
    """The same formulas with each vector replaced by a number. If the given formulas can be
    satisfied in some dimension, so can these. The result is None unless at most two comparisons
    contain inner products, and are linear in them.

    By Dines's theorem, the pairs of values that two quadratic forms take are a convex cone. So the
    sum of such pairs over the coordinates is itself the pair of values at some one point. With
    three forms that is false: unit vectors can be orthogonal, but not on a line.
    """
    degree = Degrees(list(products.values()))
    comparisons = {
        c.get_id(): c for formula in formulas for c in comparisons_in(formula) if degree(c)
    }
    if len(comparisons) > MAX_FORMS or any(degree(c) > 1 for c in comparisons.values()):
        return None
    on_a_line = [
        (unknown, z3.Real(f"{a} on a line") * z3.Real(f"{b} on a line"))
        for (a, b), unknown in products.items()
    ]
    return [z3.substitute(formula, *on_a_line) for formula in formulas]


def comparisons_in(formula: Formula) -> Iterator[Formula]:
    """The atomic formulas that the formula's and, or, not and implies join."""
    if formula.decl().kind() in _CONNECTIVES:
        for part in formula.children():
            yield from comparisons_in(part)
    else:
        yield formula


def is_comparison(formula: Formula) -> bool:
    """Whether the formula compares two numbers."""
    is_binary = formula.decl().kind() in _RELATIONS and formula.num_args() == 2
    return is_binary and bool(z3.is_arith(formula.arg(0)))


class Degrees:
    """Calling it gives an upper bound on the degree of a term, or of a formula's terms, in the
    `unknowns`."""

    def __init__(self, unknowns: Sequence[Formula]) -> None:
        # Each term is kept, since z3 gives the id of a dead term to another.
        self._known = {unknown.get_id(): (1, unknown) for unknown in unknowns}

    def add(self, unknown: Formula) -> None:
        """Add an unknown. It must not occur in any term whose degree has been asked for."""
        self._known[unknown.get_id()] = 1, unknown

    def __call__(self, term: Formula) -> int:
        if (key := term.get_id()) not in self._known:
            self._known[key] = self._degree(term), term
        return self._known[key][0]

    def _degree(self, term: Formula) -> int:
        parts = term.children()
        if not any(degrees := list(map(self, parts))):
            return 0
        kind = term.decl().kind()
        if kind == z3.Z3_OP_MUL:
            return sum(degrees)
        is_linear = is_comparison(term) or kind in _SUMS | _CONNECTIVES
        return max(degrees) if is_linear else _NOT_POLYNOMIAL
