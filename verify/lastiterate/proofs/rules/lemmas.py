"""A theorem holds at any inputs in its scope that meet its hypotheses."""

from collections.abc import Callable
from typing import Any

from lastiterate.arithmetic import Number
from lastiterate.proofs.branch import Branch, Running
from lastiterate.proofs.rules.obligations import as_formula, outside_expectations
from lastiterate.proofs.theorem import Inputs, Theorem


def use(theorem: Theorem, inputs: Inputs) -> None:
    outside_expectations()
    branch = Branch.current()
    branch.lemmas[id(theorem)] = theorem
    with branch.now_running(Running.LEMMA):
        if theorem.statement.covers(inputs):
            for goal in theorem.statement.function(inputs) or ():
                branch.know(as_formula(goal))


def point_above(descent: Any, z: Number, level: Number) -> Any:
    outside_expectations()
    return descent.point_above(z, level)


def majorant(law: Any, quadratic: Callable[[Number], Number]) -> None:
    outside_expectations()
    law.dominate(quadratic)
