"""The rule that makes a theorem.

Run a statement's own function on stand-ins, once down each of its branches. If on every branch z3
finds that the goals follow from what is known there, if that knowledge can be satisfied, and if the
formulas reproduce the real function on concrete cases, then the statement is a theorem.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import z3

from lastiterate.arithmetic import Attempt, Evidence, Number, UndecidedError, Whole
from lastiterate.arithmetic.number import RELATIONS
from lastiterate.errors import RoundedError, TooLargeError
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import CURRENT, Branch, Forks, Formula, formula, unprovable
from lastiterate.proofs.confirmation import Piece, TracedBranch, confirm
from lastiterate.proofs.theorem import (
    CounterexampleGuess,
    Goal,
    Inputs,
    Statement,
    Theorem,
    Unprovable,
)
from lastiterate.proofs.vectors.examples import case_with_vectors
from lastiterate.symbolic import StandIn
from lastiterate.symbolic.smt import BRIEFLY, rational_in, solve


def by_branches(statement: Statement) -> Theorem:
    """Raises `Unprovable`, with the reason, where the rule does not apply."""
    lemmas, traced, closed = Lemmas(), [], []
    with Attempt(Attempt.current().seed) as attempt:
        for forks in Forks.every():
            token = CURRENT.set(branch := Branch(forks))
            try:
                inputs = {name: q.stand_in(name) for name, q in statement.quantifiers.items()}
                if (record := _close(statement, branch, inputs, lemmas)) is not None:
                    traced.append(record)
                    closed.append((branch, inputs, record))
            finally:
                CURRENT.reset(token)
    if attempt.evidence is Evidence.STATISTICAL:
        raise Unprovable("it rests on sampling")
    if not any(record.relations and branch.solve()[0] == z3.sat for branch, _, record in closed):
        raise Unprovable("its assumptions were not shown to be satisfiable")
    # The search seldom visits every branch, so z3 is asked for a case on each.
    models = (case for branch, inputs, _ in closed for case in _case_on(statement, branch, inputs))
    cases = (case for case in (*statement.examples, *models) if _covers(statement, case))
    is_enclosed = (
        attempt.evidence is Evidence.ENCLOSURE
        or any(branch.translation.enclosures for branch, _, _ in closed)
        or any(lemma.evidence is Evidence.ENCLOSURE for lemma in lemmas.used)
    )
    axioms = [*(branch.axioms for branch, _, _ in closed), *(t.axioms for t in lemmas.used)]
    return Theorem(
        statement,
        frozenset[Axiom]().union(*axioms),
        tuple(dict.fromkeys(lemma.statement.name for lemma in lemmas.used)),
        Evidence.ENCLOSURE if is_enclosed else Evidence.SMT,
        confirm(statement, traced, cases),
    )


def _close(
    statement: Statement, branch: Branch, inputs: Inputs, lemmas: Lemmas
) -> TracedBranch | None:
    """Prove the statement on one branch. None if no input in its scope takes that branch."""
    if not _covers(statement, inputs):
        return None
    try:
        goals = statement.function(inputs)
    except (RoundedError, TooLargeError, UndecidedError) as obstacle:
        raise Unprovable(str(obstacle)) from obstacle
    except Exception as error:
        if branch.implies(z3.BoolVal(False)):
            return None
        raise Unprovable(f"z3 cannot rule out that {error}") from error
    sides = [branch.expression(side) for goal in goals or () for side in (goal.lhs, goal.rhs)]
    relations = None if goals is None else [goal.relation for goal in goals]
    record = TracedBranch(Piece(branch.guards.copy(), sides), relations, branch.meanings)
    if not goals:
        return record
    wanted = list(map(_as_formula, goals))
    statement.hints(lemmas, inputs)
    for goal in wanted:
        answer, model = branch.solve(z3.Not(goal))
        if answer == z3.unknown:
            raise Unprovable("z3 reached the limit on its work")
        if answer == z3.sat:
            raise CounterexampleGuess(_values(statement, model, branch, inputs))
    return record


class Lemmas:
    """What a statement's hints may call on. None of it can make a false statement provable."""

    def __init__(self) -> None:
        self.used: list[Theorem] = []

    def use(self, theorem: Theorem, inputs: Inputs) -> None:
        """A theorem holds at any inputs in its scope that meet its hypotheses."""
        _outside_expectations()
        self.used += [theorem] * (not any(theorem is known for known in self.used))
        if _covers(theorem.statement, inputs):
            for goal in theorem.statement.function(inputs) or ():
                Branch.current().know(_as_formula(goal))

    def step(self, goal: Goal) -> None:
        """An intermediate goal is known from here on, if it follows from what is known so far."""
        _outside_expectations()
        if (branch := Branch.current()).implies(fact := _as_formula(goal)):
            branch.know(fact)

    def point_above(self, descent: Any, z: Number, level: Number) -> Any:
        _outside_expectations()
        return descent.point_above(z, level)

    def majorant(self, law: Any, quadratic: Callable[[Number], Number]) -> None:
        _outside_expectations()
        law.dominate(quadratic)


def _outside_expectations() -> None:
    """A fact learnt inside an integrand holds only for some outcomes."""
    if Branch.current().bound_variable is not None:
        raise unprovable("its proof calls on a fact inside an expectation")


def _covers(statement: Statement, inputs: Inputs) -> bool:
    quantifiers = statement.quantifiers
    return inputs.keys() == quantifiers.keys() and all(
        quantifier.covers(inputs[name]) for name, quantifier in quantifiers.items()
    )


def _as_formula(goal: Goal) -> Formula:
    return RELATIONS[goal.relation](formula(goal.lhs), formula(goal.rhs))


def _case_on(statement: Statement, branch: Branch, inputs: Inputs) -> Iterator[Inputs]:
    """A concrete case that takes this branch, if its inputs are numbers and z3 finds one."""
    if branch.space is not None:
        yield from case_with_vectors(branch, inputs)
    elif all(
        q.is_pinned or isinstance(inputs[name], StandIn)
        for name, q in statement.quantifiers.items()
    ):
        _, model = solve(branch.known, branch.translation.wholeness, BRIEFLY)
        if model is not None:
            yield _values(statement, model, branch, inputs)


def _values(statement: Statement, model: Any, branch: Branch, inputs: Inputs) -> Inputs:
    """Those inputs to which the model gives a rational value, and those that are pinned."""
    values = {}
    for name, value in inputs.items():
        if statement.quantifiers[name].is_pinned:
            values[name] = value
        elif isinstance(value, StandIn):
            number = rational_in(model, branch.translation(value.expression))
            if number is not None:
                values[name] = Whole(int(number)) if value.expression.is_whole else number
    return values
