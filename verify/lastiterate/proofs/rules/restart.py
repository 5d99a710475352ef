"""The rule restart, which compares the last iterate with the mean along the run.

Let the noise be i.i.d., the step fixed, and the method plain SGD. Given the past, the run from step
j on is itself a run from X_j, with n − j + 1 iterates and some predictable choice of subgradients.
Suppose that every such run has E(h(X_n) − h(X_j))₊ ≤ c. Then E h(X_n) ≤ E h(X_j) + c for each j ≤
n, and so for the mean over j. In the code, h is called `of`.
"""

from typing import Any

from lastiterate.arithmetic import positive_part
from lastiterate.engines import TimeAverage
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch, formula, no_meaning
from lastiterate.proofs.questions import RunExpectation
from lastiterate.proofs.rules.obligations import Hint, follow, question_for, require_at_most
from lastiterate.proofs.theorem import unprovable
from lastiterate.proofs.traced import key_of, whole_from


def restart(rise: Any, because: Hint = None, about: int = -1) -> None:
    branch, question = Branch.current(), question_for("restart", about, RunExpectation)
    problem, of, n = question.problem, question.of, question.problem.horizon
    problem.iid_law("restart")
    if not problem.has_fixed_stepsize:
        raise unprovable("the rule restart needs a fixed stepsize")
    if question.weights or key_of(question.last) != key_of(n):
        raise unprovable("the rule restart is only for the last iterate")

    def from_any_step() -> None:
        j = whole_from(1, n)(branch.fresh_name("j"), no_meaning)
        x = problem.objective.point(branch.fresh_name("X"), no_meaning)
        follow(because, j, x)
        rest, level = problem.replace(start=x, horizon=n - j + 1), of(x)
        excess = rest.question(lambda y: positive_part(of(y) - level))
        require_at_most("the rise after step j", excess.supremum, rise)

    question.check_unchanged()
    branch.in_each_case(from_any_step)
    question.check_unchanged()
    mean = problem.question(of.function, TimeAverage()).supremum
    branch.know(formula(question.supremum) <= formula(mean + rise), Axiom.RESTART)
