"""Two hints that a paper would give: a square to use, and the weight of an inequality."""

from typing import Any

from lastiterate.arithmetic.number import RELATIONS
from lastiterate.proofs.branch import Branch, formula
from lastiterate.proofs.theorem import Goal
from lastiterate.proofs.vectors.space import Space


def square(vector: Any) -> None:
    """Offer ‖vector‖² ≥ 0 to the search for a weighted sum."""
    space = Space.current()
    space.factors.append(space.zero.coerce(vector))


def weight(multiple: Any, goal: Goal) -> None:
    """Offer this multiple of an inequality. It is left out unless z3 proves both the inequality and
    that the multiple is not negative."""
    branch, times = Branch.current(), formula(multiple)
    branch.refuse_inside_expectations("a weight")
    lhs, rhs = formula(goal.lhs), formula(goal.rhs)
    has_its_sign = goal.relation == "=" or branch.implies(times >= 0)
    if has_its_sign and branch.implies(RELATIONS[goal.relation](lhs, rhs)):
        term = times * (rhs - lhs)
        branch.know(term >= 0)
        Space.current().weighted.append(term)
