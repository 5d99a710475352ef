"""Exports each formula that a proof relied on as a file of SMT-LIB, for another solver to check."""

from collections.abc import Iterator
from typing import Any

import z3

from lastiterate.proofs.theorem import Theorem


def certificates(theorem: Theorem) -> Iterator[tuple[str, str]]:
    """The relative path and the text of each file, for this theorem and each lemma that it uses."""
    for each in _with_lemmas(theorem).values():
        name = each.statement.name
        distinct = {question.get_id(): question for question in each.obligations}
        for number, question in enumerate(distinct.values(), 1):
            yield f"{name}/{number:04}.smt2", _script(question, f"obligation {number} of {name}")


def _with_lemmas(theorem: Theorem) -> dict[int, Theorem]:
    found = {id(theorem): theorem}
    for lemma in theorem.lemmas:
        found |= {} if id(lemma) in found else _with_lemmas(lemma)
    return found


def _script(question: Any, title: str) -> str:
    solver = z3.Solver()
    # z3 would print an empty conjunction as the bare word "and".
    solver.add(z3.substitute(question, (z3.And(), z3.BoolVal(True))))
    body = solver.sexpr()
    # A solver that is told the logic picks a complete method for the reals.
    logic = "QF_NIRA" if " () Int)" in body or "(is_int " in body else "QF_NRA"
    return f"; {title}\n(set-info :status unsat)\n(set-logic {logic})\n{body}(check-sat)\n"
