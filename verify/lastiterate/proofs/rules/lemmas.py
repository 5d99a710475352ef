"""The rule lemma: a theorem holds at any inputs in its scope that meet its hypotheses. Two hints
that only instantiate an axiom are here too."""

from collections.abc import Callable
from typing import Any

from lastiterate.arithmetic import Number
from lastiterate.proofs.branch import Branch, Running
from lastiterate.proofs.rules.obligations import as_formula, outside_expectations
from lastiterate.proofs.theorem import Inputs, Statement, Theorem


def use(theorem: Theorem, inputs: Inputs) -> None:
    outside_expectations()
    Branch.current().lemmas[id(theorem)] = theorem
    assume(theorem.statement, inputs)


def assume(statement: Statement, inputs: Inputs) -> bool:
    """Take the statement's comparisons as known at these inputs, if they are in its scope and meet
    its hypotheses, and say whether they do. The caller must know the statement to be true there."""
    branch = Branch.current()
    with branch.now_running(Running.LEMMA):
        goals = statement.function(inputs) if statement.covers(inputs) else None
        for goal in goals or ():
            branch.know(as_formula(goal))
    return goals is not None


def point_above(descent: Any, z: Number, level: Number) -> Any:
    outside_expectations()
    return descent.point_above(z, level)


def majorant(law: Any, quadratic: Callable[[Number], Number]) -> None:
    outside_expectations()
    law.dominate(quadratic)
