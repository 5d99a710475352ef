"""The expectations and recursions that a claim takes, which are called its questions.

The answer to one is a new unknown, of which z3 is told almost nothing. The question is stored on
the branch, where a rule can find it and prove a bound. So a rule is always about the very number
that the claim compares.

An engine tries only some choices of subgradients, or some steps of a chain, so its answer is at
most the `supremum` over all of them. The rules bound only that supremum, and z3 knows only that
answer ≤ supremum. A theorem therefore also holds with the supremum in place of the answer, and that
is how a lemma is read when it is used.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from lastiterate.arithmetic import Whole
from lastiterate.errors import InputError, Unmet
from lastiterate.model.recursion import exactly, folded, recursion
from lastiterate.proofs.abstract_vector import is_constant
from lastiterate.proofs.branch import Branch, Running, formula, no_meaning
from lastiterate.proofs.confirmation import Meaning
from lastiterate.proofs.theorem import unprovable, unprovable_here
from lastiterate.proofs.traced import (
    StandInMaker,
    TracedFunction,
    any_like,
    key_of,
    like,
    shape_of,
    whole_from,
)
from lastiterate.symbolic import StandIn


def _scoped_list() -> list[Any]:
    return Branch.current().scoped_list()


def _unknown(name: str, meaning: Meaning) -> Any:
    """A stand-in for an expectation. Where there are vectors, it is registered as one of the
    unknowns that a weighted sum of inequalities must cancel."""
    if (branch := Branch.current()).space is None:
        return branch.number(name, meaning)
    return branch.space.value(name, meaning, is_random=False)


@dataclass(eq=False)
class Expectation:
    """The question of E[`of`(X)]. Two questions with the same `key` are about the same random X."""

    of: TracedFunction
    key: Hashable

    @property
    def supremum(self) -> Any:
        """The largest that the expectation can be, over all the choices that the question leaves
        open."""
        branch = Branch.current()
        return _unknown(branch.name_for("supremum", (self.key, self.of.key)), no_meaning)

    def answer(self, engine: Hashable, meaning: Meaning) -> Any:
        """The stand-in that the claim receives. `engine` identifies the engine and its options."""
        if (branch := Branch.current()).running is Running.LEMMA:
            return self.supremum
        value = _unknown(branch.name_for("E", (engine, self.key, self.of.key)), meaning)
        branch.know(formula(value) <= formula(self.supremum))
        branch.questions.append(self)
        return value


@dataclass(eq=False)
class RunExpectation(Expectation):
    """An expectation at iterate number `last` of a problem. With `weights`, it is the weighted mean
    of the expectations up to that iterate; or, if it `is_at_the_average`, the expectation at the
    weighted mean of the iterates. The rules store what they have shown of the run in `invariants`
    and `couplings`."""

    problem: Any
    last: Any
    weights: TracedFunction | None = None
    is_at_the_average: bool = False
    invariants: list[Any] = field(default_factory=_scoped_list)
    couplings: list[Any] = field(default_factory=_scoped_list)

    def check_unchanged(self) -> None:
        self.problem.check_unchanged()
        for function in filter(None, (self.of, self.weights, *self.invariants)):
            function.check_unchanged()


@dataclass(eq=False)
class ChainExpectation(Expectation):
    """An expectation at any step of the chain Z of Definition 4, from Z_1 = 0."""

    chain: Any
    shown_monotone: list[bool] = field(default_factory=_scoped_list)


@dataclass(eq=False)
class Recursion:
    """The question of the `result` of `length` steps of `state = advance(state, term)`, from
    `initial`.

    `any_term(k, state)` makes a stand-in for the term of step k. Recursions with the same `over`
    have the same terms, and those with the same `name` have the same result. `functions` are the
    user's functions that a step calls.
    """

    initial: Any
    advance: Callable[[Any, Any], Any]
    any_term: Callable[[Any, Any], Any]
    length: Any
    result: Any
    over: Hashable
    name: str
    functions: Sequence[TracedFunction]
    shown_defined: list[bool] = field(default_factory=_scoped_list)

    @property
    def is_over_a_count(self) -> bool:
        """Whether its terms are 1, ..., n, and not those of a list."""
        return self.over == key_of(self.length)

    @property
    def may_raise(self) -> bool:
        """Whether a step raises an error from some state, and no invariant has yet ruled that
        out."""
        outcomes = (case.outcome for function in self.functions for case in function.cases)
        return not self.shown_defined and any(isinstance(each, Exception) for each in outcomes)


def recursion_over(
    over: Any,
    length: Any,
    term: StandInMaker,
    key: Hashable,
    step: Any,
    initial: Any,
    real: Meaning,
) -> Any:
    """A stand-in for the result of `recursion(step, initial, over)`, where `over` is a stand-in for
    a count or a list. `key` identifies `over`, `real` is its meaning, and `term` makes a stand-in
    for any one of its terms."""
    branch = Branch.current()
    initial = given = exactly(initial)
    if is_constant(given, 0) and branch.space is not None:
        # A sum of vectors starts from the number 0, which then means the zero vector.
        first = TracedFunction(lambda each: exactly(step(given, each)), [term], may_fail=True)
        if any(shape_of(case.outcome) == "vector" for case in first.cases):
            initial = branch.space.zero
    traced = TracedFunction(lambda *at: exactly(step(*at)), (like(initial), term), may_fail=True)
    is_the_claims_own = branch.running is Running.STATEMENT and not branch.depth
    for outcome in (case.outcome for case in traced.cases):
        if not isinstance(outcome, BaseException):
            if shape_of(outcome) != shape_of(initial):
                raise unprovable_here(
                    "a step of a recursion gives a state of another shape than the first",
                    "start each vector in a tuple as a vector, such as 0 * x",
                )
        # A lemma has been proved not to raise, but a hypothesis in its steps may still fail.
        elif not is_the_claims_own and (
            isinstance(outcome, Unmet) or branch.running is not Running.LEMMA
        ):
            raise unprovable(
                "a recursion inside a helper function or a proof may fail at some step"
            )
    result = any_like(
        initial,
        name := branch.name_for("recursion", (key, key_of(initial), traced.key)),
        lambda case: recursion(traced.in_case(case), case.of(given), real(case)),
    )

    def any_term(k: Any, state: Any) -> Any:
        return k if over is length else term(branch.fresh_name("term"), no_meaning)

    if branch.running is not Running.LEMMA:
        asked = Recursion(initial, traced.function, any_term, length, result, key, name, [traced])
        branch.questions.append(asked)
    return result


def as_whole(number: Any, name: str, least: int) -> Any:
    """The number as a whole stand-in. On the branch where it is not whole, or is below `least`,
    this raises as the real code would."""
    count = math.floor(number := Whole(number) if type(number) is int else number)
    if (not isinstance(number, Whole) and count != number) or count < least:
        raise InputError(f"{name}: it is not a whole number of at least {least}")
    return count


@folded.register(StandIn)
def _over_a_count(count: Any, step: Any, initial: Any) -> Any:
    if count.has_value:
        return folded(count.recorder.pin(count, "use as a count"), step, initial)
    count = as_whole(count, "over", least=0)
    term, key = whole_from(1, count), key_of(count)
    return recursion_over(count, count, term, key, step, initial, lambda case: case.of(count))
