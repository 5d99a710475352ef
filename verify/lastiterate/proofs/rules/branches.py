"""The rule that makes a theorem.

A statement's own function is run on stand-ins, once down each of its branches. The statement is a
theorem if

- on every branch, z3 proves each goal from what is known there, and no error can be raised;
- nothing that it used was sampled;
- some concrete case meets the hypotheses, so that it is not vacuous; and
- the recorded formulas reproduce the real function on concrete cases.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import z3

from lastiterate.arithmetic import Attempt, Evidence, UndecidedError, Whole
from lastiterate.errors import RoundedError, TooLargeError
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import CURRENT, Branch, Running
from lastiterate.proofs.confirmation import TracedBranch, confirm
from lastiterate.proofs.failures import advice, does_not_follow, may_raise
from lastiterate.proofs.forks import Forks
from lastiterate.proofs.questions import Expectation, Recursion
from lastiterate.proofs.rules.induction import induct
from lastiterate.proofs.rules.invariant import require_defined
from lastiterate.proofs.rules.obligations import as_formula, follow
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
from lastiterate.symbolic.smt import BRIEFLY, SOLVED, rational_in, solve

_RUNS_CONFIRMED = 8
"""How many examples are tested for a claim that takes an expectation. Each one runs an engine
twice."""


class _ProvedBranch(NamedTuple):
    branch: Branch
    inputs: Inputs
    record: TracedBranch


def by_branches(statement: Statement) -> Theorem:
    """The theorem that the statement is true. Raises `Unprovable`, with the reason, if that cannot
    be shown."""
    obligations: list[Any] = []
    token = SOLVED.set(obligations)
    try:
        with Attempt(Attempt.current().seed) as attempt:
            proved = [each for forks in Forks.every() if (each := _prove_branch(statement, forks))]
    finally:
        SOLVED.reset(token)
    branches = [branch for branch, _, _ in proved]
    # A constant may have been sampled before the proof began.
    enclosed = [number.evidence for b in branches for number in b.translation.enclosures]
    if Evidence.STATISTICAL in (attempt.evidence, *enclosed):
        raise Unprovable("the claim rests on sampling")
    with_goals = (branch for branch, _, record in proved if record.relations)
    if all(solve(b.known, b.translation.wholeness, BRIEFLY)[0] == z3.unsat for b in with_goals):
        raise Unprovable(
            "no stand-in meets the hypotheses, which may be contradictory or test a class"
        )
    # The search seldom visits every branch, so z3 is asked for a case on each.
    models = (case for branch, inputs, _ in proved for case in _case_on(statement, branch, inputs))
    cases = (case for case in (*statement.examples, *models) if statement.covers(case))
    has_runs = any(isinstance(q, Expectation) for branch in branches for q in branch.questions)
    records = [record for _, _, record in proved]
    confirm(statement, records, cases, _RUNS_CONFIRMED if has_runs else None)
    lemmas = tuple({key: t for branch in branches for key, t in branch.lemmas.items()}.values())
    is_enclosed = (
        attempt.evidence is Evidence.ENCLOSURE
        or bool(enclosed)
        or any(lemma.evidence is Evidence.ENCLOSURE for lemma in lemmas)
    )
    axioms = frozenset[Axiom]().union(*(b.axioms for b in branches), *(t.axioms for t in lemmas))
    evidence = Evidence.ENCLOSURE if is_enclosed else Evidence.SMT
    return Theorem(statement, axioms, lemmas, evidence, tuple(obligations))


def _prove_branch(statement: Statement, forks: Forks) -> _ProvedBranch | None:
    """Prove the statement on one branch. The result is None if no input in its scope takes that
    branch."""
    token = CURRENT.set(branch := Branch(forks))
    try:
        inputs = {name: q.stand_in(name) for name, q in statement.quantifiers.items()}
        if not statement.covers(inputs):
            return None
        try:
            goals = statement.function(inputs)
        except (RoundedError, TooLargeError, UndecidedError) as obstacle:
            raise Unprovable(str(obstacle)) from obstacle
        except Exception as error:
            _rule_out(statement, inputs, error)
            return None
        except Unprovable:
            if branch.is_impossible():
                return None
            raise
        record = branch.traced(branch.guards, goals)
        if goals or any(isinstance(q, Recursion) and q.may_raise for q in branch.questions):
            _prove_goals(statement, inputs, goals or ())
        return _ProvedBranch(branch, inputs, record)
    finally:
        CURRENT.reset(token)


def _prove_goals(statement: Statement, inputs: Inputs, goals: Sequence[Goal]) -> None:
    branch, wanted = Branch.current(), list(map(as_formula, goals))
    _follow_hints(statement, inputs)
    for goal, fact in zip(goals, wanted, strict=True):
        answer, model = branch.solve(z3.Not(fact))
        if answer != z3.unsat:
            reason = does_not_follow("the comparison", goal, model) + advice()
            if model is None:
                raise Unprovable(reason)
            raise CounterexampleGuess(reason, _values(statement, model, branch, inputs))


def _follow_hints(statement: Statement, inputs: Inputs) -> None:
    """Apply the induction and the proof function, and show that no recursion raises an error."""
    branch = Branch.current()
    try:
        with branch.now_running(Running.PROOF):
            if statement.induction_on is not None:
                follow(induct, statement, inputs, statement.induction_on)
            follow(statement.hints, inputs)
            require_defined()
    except Unprovable:
        if not branch.is_impossible():
            raise


def _rule_out(statement: Statement, inputs: Inputs, error: Exception) -> None:
    """Show that no input takes this branch, on which the statement raised an error. That may need
    an invariant from the proof function."""
    branch = Branch.current()
    if branch.is_impossible():
        return
    obstacle = may_raise(error.__cause__ or error)
    if any(isinstance(question, Recursion) for question in branch.questions):
        _follow_hints(statement, inputs)
        if branch.is_impossible():
            return
    raise obstacle from error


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
