"""The rule induction, on a whole input n that has a lower bound.

To prove a statement for all n, it may be assumed at n − 1, with the other inputs unchanged,
wherever those inputs are in its scope and meet its hypotheses. If it were false somewhere, it would
be false at some least n, and there this assumption is true.
"""

from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch
from lastiterate.proofs.questions import Recursion
from lastiterate.proofs.rules.lemmas import assume
from lastiterate.proofs.rules.unfolding import unfold_last_step
from lastiterate.proofs.theorem import Inputs, Statement, unprovable

_BASE_CASE_STEPS = 4
"""At the least n nothing is assumed, so the recursions are unfolded this many times."""


def induct(statement: Statement, inputs: Inputs, name: str) -> None:
    """Assume the statement one step earlier in the input `name`, and relate each of the claim's
    sums and recursions to its value there."""
    if not statement.quantifiers[name].is_well_ordered:
        raise unprovable(f"induction needs a whole number with a lower bound, and {name} is not")
    branch = Branch.current()
    branch.axioms.add(Axiom.INDUCTION)
    is_assumed = assume(statement, {**inputs, name: inputs[name] - 1})
    unfolded = 0
    for _ in range(1 if is_assumed else _BASE_CASE_STEPS):
        # Unfolding a recursion asks a new question, about one step fewer.
        questions, unfolded = branch.questions[unfolded:], len(branch.questions)
        for question in questions:
            if isinstance(question, Recursion) and question.is_over_a_count:
                unfold_last_step(question)
