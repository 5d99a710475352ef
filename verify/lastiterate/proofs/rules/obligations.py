"""What the rules share: proving a premise, following a user's hints, and finding the question that
a rule is about."""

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
"""A user's function that may call on facts, and yield intermediate comparisons."""

Question = TypeVar("Question")


class AtMost(NamedTuple):
    lhs: Any
    rhs: Any
    place: str
    relation: str = "≤"


def as_formula(goal: Goal) -> Formula:
    return RELATIONS[goal.relation](formula(goal.lhs), formula(goal.rhs))


def require(step: str, goal: Goal) -> None:
    """Refuse the proof unless z3 proves the goal from what is known. `step` names the premise in
    the message."""
    answer, model = Branch.current().solve(z3.Not(as_formula(goal)))
    if answer != z3.unsat:
        raise unprovable(does_not_follow(step, goal, model))


def require_at_most(step: str, lhs: Any, rhs: Any) -> None:
    require(step, AtMost(lhs, rhs, statement_line()))


def follow(hint: Hint, *arguments: Any) -> None:
    """Run a hint. Each comparison that it yields becomes a fact if z3 proves it, and is otherwise
    left out."""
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
        # Leaving out the rest of a hint is safe, since it can only lose the proof.
        why = f"{type(error).__name__}: {error} ({failing_line(error)})"
        branch.steps_left_out.append(f"the proof function stopped early, at {why}")
    except Exception as error:
        why = f"{type(error).__name__}: {error} ({failing_line(error)})"
        raise unprovable(f"the proof function raised {why}") from error


def outside_expectations() -> None:
    """Refuse a rule inside an integrand or another traced function, where its conclusion would hold
    only for some arguments."""
    branch = Branch.current()
    if branch.bound_variable is not None or branch.depth:
        raise unprovable("the proof function calls on a fact inside an expectation")


def question_for(rule: str, about: int, *kinds: type[Question]) -> Question:
    """Among the questions of these kinds that the claim has asked, the one at index `about`."""
    outside_expectations()
    asked = [question for question in Branch.current().questions if isinstance(question, kinds)]
    if not -len(asked) <= about < len(asked):
        raise unprovable_here(f"the rule {rule} finds nothing in the claim that it applies to")
    return asked[about]
