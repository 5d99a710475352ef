"""The rules drift and Jensen, which bound E h(X_n) or Σ w_k E h(X_k) along a run.

Let V be a potential, r a bound and ρ ≥ 0. Suppose that V(1, X_1) ≤ r(1), and that from every state

    E[V(k + 1, X_{k+1})] + w_k·h(X_k) − r(k + 1) ≤ ρ_k·(V(k, X_k) − r(k)).

With w = 0, induction gives E V(n, X_n) ≤ r(n), which bounds E h(X_n) if h ≤ V(n, ·). With ρ = 1,
summing gives E V(n + 1, X_{n+1}) + Σ w_k E h(X_k) ≤ r(n + 1), which bounds the sum if V ≥ 0. In the
code, h is called `of`.

V may also depend on a reference point z_k of the domain, where z_{k+1} is a function of k, X_k and
z_k. That point is just one more part of the state.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from math import factorial, prod
from typing import Any

import z3

from lastiterate.arithmetic import Rational, Whole
from lastiterate.model.recursion import exactly
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch, formula, no_meaning
from lastiterate.proofs.questions import RunExpectation
from lastiterate.proofs.rules.obligations import Hint, follow, question_for, require_at_most
from lastiterate.proofs.stand_ins.law import AnyLaw
from lastiterate.proofs.theorem import unprovable
from lastiterate.proofs.traced import TracedFunction, applied, whole_from

_DEGREE = 3
"""The highest degree of the weights, as a polynomial in k, for which their total is found."""


def drift(
    potential: Callable[..., Any],
    bound: Any = None,
    contraction: Any = 1,
    because: Hint = None,
    about: int = -1,
    reference: tuple[Any, Callable[..., Any]] | None = None,
) -> None:
    """Prove the premises in this module's docstring, and add the bound on the expectation as a
    fact."""
    branch, question = Branch.current(), question_for("drift", about, RunExpectation)
    problem, n, of, weights = question.problem, question.last, question.of, question.weights
    question.check_unchanged()
    end = n + 1 if weights else n
    z = _Reference(problem, end, reference)
    makers = [*problem.state_makers, *z.makers]
    v = TracedFunction(lambda *at: exactly(potential(*at)), [whole_from(1, end), *makers], True)
    first = v(Whole(1), *problem.initial, *z.initial)
    r = _sequence(first if bound is None else bound, end)
    rho = _sequence(contraction, end - 1)

    def any_step(k: Any) -> Any:
        now = z.added_to(problem.any_step(k))
        for invariant in question.invariants:
            invariant.assume(k, *problem.state_at(now))
        follow(because, now)
        return now

    def step() -> None:
        k = whole_from(1, end - 1)(branch.fresh_name("k"), no_meaning)
        now = any_step(k)
        require_at_most("contraction ≥ 0", 0, rho(k))
        cost = 0
        if weights:
            require_at_most("weights ≥ 0", 0, weights(k))
            require_at_most("contraction = 1, for an average", (rho(k) - 1) ** 2, 0)
            cost = weights(k) * of(now.x)
        before, moved = v(k, *problem.state_at(now), *z.at(now)), z.after(now)
        after = _mean_after(problem, now, lambda *state: v(k + 1, *state, *moved))
        require_at_most("the drift of one step", after + cost, r(k + 1) + rho(k) * (before - r(k)))

    def finish() -> None:
        if weights:
            state = [make(branch.fresh_name("state"), no_meaning) for make in makers]
            require_at_most("the potential ≥ 0 after the last step", 0, v(end, *state))
        else:
            now = any_step(n)
            state = [*problem.state_at(now), *z.at(now)]
            require_at_most("the potential ≥ the error at the end", of(now.x), v(n, *state))

    branch.in_each_case(lambda: require_at_most("the bound at k = 1", first, r(Whole(1))))
    branch.in_each_case(step)
    branch.in_each_case(finish)
    if question.is_at_the_average:
        _require_convex(question)
    total = _total(weights, n) if weights else 1
    question.check_unchanged()
    for function in (v, r, rho, *z.moves):
        function.check_unchanged()
    branch.know(formula(total * question.supremum) <= formula(r(end)), Axiom.DRIFT)


class _Reference:
    """The reference point z_k, as an extra argument of the potential. Each list has one item, or
    none if the proof gives no reference point."""

    def __init__(self, problem: Any, end: Any, given: Any) -> None:
        self._objective, point = problem.objective, problem.objective.point
        self.makers = [point] if given else []
        self.initial = [self._inside(given[0])] if given else []
        self.moves = (
            [TracedFunction(given[1], [whole_from(1, end - 1), point, point], True)]
            if given
            else []
        )

    def _inside(self, z: Any) -> Any:
        if z not in self._objective.domain:
            raise unprovable("the reference point may be outside the domain")
        return z

    def added_to(self, step: Any) -> Any:
        if not self.makers:
            return step
        z = self._objective.point(Branch.current().fresh_name("reference"), no_meaning)
        return step._replace(reference=z)

    def at(self, step: Any) -> list[Any]:
        return [step.reference for _ in self.makers]

    def after(self, step: Any) -> list[Any]:
        return [self._inside(move(step.k, step.x, step.reference)) for move in self.moves]


def _sequence(given: Any, last: Any) -> TracedFunction:
    """A number, or a function of k, as a traced function of k = 1, ..., `last`."""
    function = given if callable(given) else lambda k: given
    return TracedFunction(lambda k: exactly(function(k)), [whole_from(1, last)], may_fail=True)


def _mean_after(problem: Any, step: Any, potential: Callable[..., Any]) -> Any:
    """The expectation of the potential at the next state. On the line, the potential at the
    unprojected point is offered to z3 as a majorant, since its expectation is known if it is a
    quadratic."""
    if isinstance(step.noise, AnyLaw):
        with suppress(ArithmeticError, ValueError):
            step.noise.dominate(lambda w: potential(*problem.state_after(step, w, projected=False)))
    return applied(step.noise.expect, lambda w: potential(*problem.state_after(step, w)))


def _require_convex(question: RunExpectation) -> None:
    """Check the premises of Jensen's inequality, by which the gap at a weighted mean is at most the
    weighted mean of the gaps."""
    branch, f = Branch.current(), question.problem.objective
    if question.problem.question(f.gap).of.key != question.of.key:
        raise unprovable("the rule Jensen is only for the gap f − f⋆ at an average")
    if f.strong_convexity < 0:
        raise unprovable("the rule Jensen needs the hypothesis that f is convex")
    branch.axioms.add(Axiom.JENSEN)


def _total(weights: TracedFunction, n: Any) -> Any:
    """w_1 + ... + w_n. A formula is guessed from Newton's forward differences, and then proved by
    induction."""
    branch, differences = Branch.current(), []
    row = [weights(Whole(k)) for k in range(1, _DEGREE + 2)]
    while row:
        differences.append(row[0])
        row = [b - a for a, b in pairwise(row)]

    def total(k: Any) -> Any:
        choose = [prod(k - i for i in range(j)) * Rational(1, factorial(j)) for j in range(1, 5)]
        return sum(d * c for d, c in zip(differences, choose, strict=True) if not _is_zero(d))

    def step() -> None:
        k = whole_from(1)(branch.fresh_name("k"), no_meaning)
        if not branch.implies(formula(total(k)) == formula(total(k - 1) + weights(k))):
            raise unprovable(f"the weights are not a polynomial in k of degree {_DEGREE} or less")

    branch.in_each_case(step)
    if total(n) <= 0 and not branch.is_impossible():
        raise unprovable("the weights may all be 0")
    return total(n)


def _is_zero(number: Any) -> bool:
    return bool(z3.is_true(z3.simplify(formula(number) == 0)))
