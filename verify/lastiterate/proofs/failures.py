"""The messages for a proof that fails: the step, its line, and the values that z3 found."""

import re
from typing import Any

import z3

from lastiterate.arithmetic import brief
from lastiterate.errors import Unmet, failing_line
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch, formula
from lastiterate.proofs.theorem import Goal, Unprovable
from lastiterate.symbolic.smt import BRIEFLY, rational_in, solve

_MOST_VALUES = 10
_SERIAL = re.compile(r"·\d+( [\w.<>]+$)?")
_NEGATIONS = {"≤": ">", "<": "≥", "=": "≠"}


def does_not_follow(step: str, goal: Goal, model: Any) -> str:
    """The message for a goal that z3 did not prove. `model` is z3's counterexample, or None if it
    gave no answer."""
    subject = f"{step} ({goal.place})" if goal.place else step
    if model is None:
        reason = f"z3 reached the limit on its work in {subject}"
    else:
        lhs, rhs = (_value(model, formula(side)) for side in (goal.lhs, goal.rhs))
        reason = (
            f"{subject} does not follow from the facts that z3 was given, which allow "
            f"{lhs} {_NEGATIONS[goal.relation]} {rhs}{_where(model)}"
        )
    return ". Earlier, ".join([reason, *Branch.current().steps_left_out[:1]])


def advice() -> str:
    """A sentence to add if the claim takes a sum or an expectation, and no rule has been applied to
    it."""
    branch = Branch.current()
    if not branch.questions or branch.axioms & {Axiom.INVARIANT, Axiom.DRIFT, Axiom.RESTART}:
        return ""
    return (
        ". To hold at every horizon or length, the claim needs a proof function that calls "
        "facts.invariant(...) or facts.drift(...)"
    )


def may_raise(error: BaseException) -> Unprovable:
    """The refusal for an error that is raised on a branch that z3 has not ruled out."""
    branch = Branch.current()
    _, model = solve(branch.known, branch.translation.wholeness, BRIEFLY)
    if isinstance(error, Unmet):
        what = "`assuming` may fail inside an integrand, a potential or a schedule"
    else:
        what = f"the claim may raise {type(error).__name__}: {error}"
    return Unprovable(f"{what} ({failing_line(error)}){_where(model) if model else ''}")


def _where(model: Any) -> str:
    """The values in z3's model, for the variables whose names a user would recognise."""
    present = {declaration.name() for declaration in model.decls()}
    values = [
        f"{_SERIAL.sub('', name)} = {_value(model, z3.Real(name))}"
        for name in Branch.current().meanings
        if name in present and "#" not in name and model[z3.Real(name)] is not None
    ]
    return f", at {', '.join(values[-_MOST_VALUES:])}" if values else ""


def _value(model: Any, term: Any) -> str:
    if (number := rational_in(model, term)) is not None:
        return brief(number)
    value = model.eval(term, True)
    return f"≈{value.as_decimal(6).rstrip('?')}" if z3.is_algebraic_value(value) else "any"
