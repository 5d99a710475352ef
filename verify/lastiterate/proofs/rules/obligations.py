"""What the rules share: goals that must follow, and the hints that help them to."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import z3

from lastiterate.arithmetic.number import RELATIONS
from lastiterate.arithmetic.watch import Watch
from lastiterate.errors import Unmet, failing_line, statement_line
from lastiterate.proofs.branch import Branch, Formula, formula
from lastiterate.proofs.failures import does_not_follow
from lastiterate.proofs.theorem import Goal, unprovable, unprovable_here

Hint: TypeAlias = Callable[..., Iterable[Goal] | None] | None
"""It may call on lemmas, and yield intermediate steps."""

Question = TypeVar("Question")


class AtMost(NamedTuple):
    lhs: Any
    rhs: Any
    place: str
    relation: str = "≤"


def as_formula(goal: Goal) -> Formula:
    return RELATIONS[goal.relation](formula(goal.lhs), formula(goal.rhs))


def require(step: str, goal: Goal) -> None:
    """The goal must follow from what is known. `step` names it, if it does not."""
    answer, model = Branch.current().solve(z3.Not(as_formula(goal)))
    if answer != z3.unsat:
        raise unprovable(does_not_follow(step, goal, model))


def require_at_most(step: str, lhs: Any, rhs: Any) -> None:
    require(step, AtMost(lhs, rhs, statement_line()))


def follow(hint: Hint, *arguments: Any) -> None:
    """Each step that the hint yields is known from there on, if it follows."""
    branch = Branch.current()
    try:
        with Watch():
            for goal in (hint and hint(*arguments)) or ():
                outside_expectations()
                answer, model = branch.solve(z3.Not(fact := as_formula(goal)))
                if answer == z3.unsat:
                    branch.know(fact)
                else:
                    branch.steps_left_out.append(does_not_follow("a step", goal, model))
    except (Unmet, ZeroDivisionError, ValueError) as error:
        # To leave out the rest of a hint can only lose the proof.
        why = f"{type(error).__name__}: {error} ({failing_line(error)})"
        branch.steps_left_out.append(f"its proof stopped early, at {why}")
    except Exception as error:
        why = f"{type(error).__name__}: {error} ({failing_line(error)})"
        raise unprovable(f"its proof raised {why}") from error


def outside_expectations() -> None:
    """A fact learnt inside an integrand holds only for some outcomes."""
    branch = Branch.current()
    if branch.bound_variable is not None or branch.depth:
        raise unprovable("its proof calls on a fact inside an expectation")


def question_for(rule: str, about: int, *kinds: type[Question]) -> Question:
    """Among the questions of these kinds that the claim has asked, the one at index `about`."""
    outside_expectations()
    asked = [question for question in Branch.current().questions if isinstance(question, kinds)]
    if not -len(asked) <= about < len(asked):
        raise unprovable_here(f"the rule {rule} finds nothing in the claim that it applies to")
    return asked[about]
