"""The two hints that a paper would give: a square, and a weight."""

from typing import Any

from lastiterate.arithmetic.number import RELATIONS
from lastiterate.proofs.branch import Branch, formula
from lastiterate.proofs.theorem import Goal
from lastiterate.proofs.vectors.space import Space


def square(vector: Any) -> None:
    space = Space.current()
    space.factors.append(space.zero.coerce(vector))


def weight(multiple: Any, goal: Goal) -> None:
    """A hint that cannot be proved is left out."""
    branch, times = Branch.current(), formula(multiple)
    branch.refuse_inside_expectations("a weight")
    lhs, rhs = formula(goal.lhs), formula(goal.rhs)
    has_its_sign = goal.relation == "=" or branch.implies(times >= 0)
    if has_its_sign and branch.implies(RELATIONS[goal.relation](lhs, rhs)):
        term = times * (rhs - lhs)
        branch.know(term >= 0)
        Space.current().weighted.append(term)
