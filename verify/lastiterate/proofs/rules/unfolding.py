"""The rule unfold, which states the definition of a recursion: S_n = Φ(S_{n−1}, n) if n ≥ 1, and
otherwise S_n = S_0."""

from typing import Any

from lastiterate.model import Vector, squared_norm
from lastiterate.model.recursion import exactly, recursion
from lastiterate.proofs.branch import Branch, formula
from lastiterate.proofs.questions import Recursion
from lastiterate.proofs.rules.obligations import question_for
from lastiterate.proofs.theorem import unprovable
from lastiterate.proofs.traced import applied


def unfold(about: int = -1) -> None:
    question = question_for("unfold", about, Recursion)
    if not question.is_over_a_count:
        raise unprovable("the rule unfold needs a number of steps, not a list")
    unfold_last_step(question)


def unfold_last_step(question: Recursion) -> None:
    if (n := question.length) < 1:
        _equate(question.result, question.initial)
        return
    for function in question.functions:
        function.check_unchanged()
    before = recursion(question.advance, question.initial, n - 1)
    _equate(question.result, exactly(applied(question.advance, before, n)))
    for function in question.functions:
        function.check_unchanged()


def _equate(state: Any, other: Any) -> None:
    if isinstance(state, tuple):
        for parts in zip(state, other, strict=True):
            _equate(*parts)
    else:
        difference = squared_norm(state - other) if isinstance(state, Vector) else state - other
        Branch.current().know(formula(difference) == 0)
