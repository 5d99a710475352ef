"""The rule invariant: what holds at the start, and is kept by every step, always holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import z3

from lastiterate.arithmetic import Whole
from lastiterate.arithmetic.watch import Watch
from lastiterate.errors import Unmet
from lastiterate.model.recursion import exactly
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch, formula, no_meaning
from lastiterate.proofs.failures import may_raise
from lastiterate.proofs.questions import Recursion, RunExpectation
from lastiterate.proofs.rules.obligations import Hint, as_formula, follow, question_for, require
from lastiterate.proofs.theorem import Goal
from lastiterate.proofs.traced import (
    StandInMaker,
    TracedFunction,
    any_like,
    applied,
    like,
    numbers_in,
    whole_from,
)

Holds = Callable[..., Goal | Iterable[Goal]]


class Invariant:
    """A user's function of k and a state, which gives one comparison or several. If it yields them,
    each may rely on those before it to be defined, as √s relies on s ≥ 0."""

    def __init__(self, holds: Holds, makers: Sequence[StandInMaker]) -> None:
        self._holds = holds
        self._traced = TracedFunction(
            lambda *given: tuple((g.relation, g.lhs, g.rhs) for g in self._goals(*given)),
            makers,
            may_fail=True,
        )

    def _goals(self, *arguments: Any) -> Iterator[Goal]:
        given = self._holds(*arguments)
        for goal in given if isinstance(given, Iterable) else [given]:
            if not hasattr(type(goal), "relation"):
                raise TypeError("an invariant returns at_most(lhs, rhs) or the like, or several")
            yield goal

    def require(self, step: str, *arguments: Any) -> None:
        """Prove each comparison at these arguments. `step` names the premise in a message."""

        def check() -> None:
            for goal in self._goals(*arguments):
                require(step, goal)
                Branch.current().know(as_formula(goal))

        applied(check)

    def assume(self, *arguments: Any) -> None:
        """Add each comparison at these arguments as a fact."""

        def tell() -> None:
            for goal in self._goals(*arguments):
                Branch.current().know(as_formula(goal), Axiom.INVARIANT)

        applied(tell)

    def check_unchanged(self) -> None:
        self._traced.check_unchanged()


def invariant(holds: Holds, because: Hint = None, about: int = -1) -> None:
    question: Any = question_for("invariant", about, Recursion, RunExpectation)
    if isinstance(question, Recursion):
        _of_recursions(question, holds, because)
    else:
        _of_a_run(question, holds, because)


def require_defined() -> None:
    """Prove that no step of any recursion raises an error. Where the proof has given no invariant,
    that must be so from every state."""
    for question in Branch.current().questions:
        if isinstance(question, Recursion) and question.may_raise:
            _of_recursions(question, lambda *_: (), None)


def _of_recursions(chosen: Recursion, holds: Holds, because: Hint) -> None:
    """The rule for recursions. All those over the same terms advance together, and `holds(k,
    *states)` is about their states after k steps."""
    branch = Branch.current()
    alike = [q for q in branch.questions if isinstance(q, Recursion) and q.over == chosen.over]
    group = list({question.name: question for question in alike}.values())
    claimed = Invariant(holds, [whole_from(0), *(like(q.initial) for q in group)])

    def start() -> None:
        claimed.require(
            "the invariant before the first step", Whole(0), *(q.initial for q in group)
        )

    def step() -> None:
        k = whole_from(1, chosen.length)(branch.fresh_name("k"), no_meaning)
        states = [any_like(q.initial, branch.fresh_name("state"), no_meaning) for q in group]
        for question, state in zip(group, states, strict=True):
            for now, first in zip(numbers_in(state), numbers_in(question.initial), strict=True):
                branch.know(z3.Implies(formula(k) == 1, formula(now) == formula(first)))
        claimed.assume(k - 1, *states)
        term = applied(chosen.any_term, k, states[0])
        follow(because, k, *states, term)
        try:
            with Watch():
                after = [exactly(q.advance(s, term)) for q, s in zip(group, states, strict=True)]
        except Unmet:
            # A hypothesis of the claim fails in this step, so there is nothing to prove.
            return
        except Exception as error:
            raise may_raise(error) from error
        claimed.require("the invariant after a step", k, *after)

    _check_unchanged(group)
    branch.in_each_case(start)
    branch.in_each_case(step)
    _check_unchanged(group)
    claimed.check_unchanged()
    for question in alike:
        question.shown_defined.append(True)
    claimed.assume(chosen.length, *(q.result for q in group))


def _check_unchanged(group: Sequence[Recursion]) -> None:
    for function in (function for question in group for function in question.functions):
        function.check_unchanged()


def _of_a_run(question: RunExpectation, holds: Holds, because: Hint) -> None:
    """The rule for a run. `holds(k, x)` is about X_k, for k up to the last iterate and for every
    value of the noise."""
    branch, problem = Branch.current(), question.problem
    claimed = Invariant(holds, [whole_from(1), *problem.state_makers])

    def step() -> None:
        k = whole_from(1, question.last - 1)(branch.fresh_name("k"), no_meaning)
        now = problem.any_step(k)
        for each in (*question.invariants, claimed):
            each.assume(k, *problem.state_at(now))
        follow(because, now)
        after = problem.state_after(now, now.noise.outcome(branch.fresh_name("W")))
        claimed.require("the invariant after a step", k + 1, *after)

    question.check_unchanged()
    first = Whole(1), *problem.initial
    branch.in_each_case(lambda: claimed.require("the invariant at k = 1", *first))
    branch.in_each_case(step)
    question.invariants.append(claimed)
    question.check_unchanged()
