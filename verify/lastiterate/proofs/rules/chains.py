"""The rules about the chain Z_{k+1} = Φ(Z_k, R_k), with Z_1 = 0 and i.i.d. R_k.

- Monotone. If Φ(·, r) and h are non-decreasing, then E h(Z_k) never falls: 0 is the least state, so
  the chain that starts one step later, on the same noise, stays below the other.
- Limit. If also V ≥ 0 and E V(Φ(z, R)) + h(z) ≤ V(z) + b for every z, then for every N the first N
  terms E h(Z_k) sum to at most V(0) + Nb. As they never fall, none exceeds b.
- Domination. Drive chains by the very noise of a run. If depth(X_k) ≤ Z_k is an invariant for each,
  and then of(X_k) ≤ c + Σ ∫₀^{Z_k} m, the same holds of the expectations.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from lastiterate.arithmetic import Rational
from lastiterate.model.recursion import exactly
from lastiterate.proofs.axioms import Axiom
from lastiterate.proofs.branch import Branch, formula, no_meaning
from lastiterate.proofs.questions import ChainExpectation, RunExpectation
from lastiterate.proofs.rules.obligations import Hint, follow, question_for, require_at_most
from lastiterate.proofs.stand_ins.descent import AnyExcursion
from lastiterate.proofs.stand_ins.law import MappedLaw
from lastiterate.proofs.theorem import unprovable
from lastiterate.proofs.traced import TracedFunction, applied, whole_from


class Coupling(NamedTuple):
    """A `chain` for which depth(X_k) ≤ Z_k has been shown, on every path of a run."""

    chain: AnyExcursion
    depth: TracedFunction


def _any_state(chain: AnyExcursion, name: str = "Z") -> Any:
    return chain.point(Branch.current().fresh_name(name), no_meaning)


def monotone(because: Hint = None, about: int = -1) -> None:
    """Show that Φ(·, r) and the question's function h are non-decreasing, so that E h(Z_k) never
    falls."""
    branch, question = Branch.current(), question_for("monotone", about, ChainExpectation)
    chain, h = question.chain, question.of

    def step() -> None:
        lower, upper = _any_state(chain, "the lower Z"), _any_state(chain, "the upper Z")
        branch.know(formula(lower) <= formula(upper))
        r = branch.number(branch.fresh_name("R"), no_meaning)
        follow(because, lower, upper, r)
        require_at_most("a step is non-decreasing", chain.step(lower, r), chain.step(upper, r))
        require_at_most("the function is non-decreasing", h(lower), h(upper))

    h.check_unchanged()
    branch.in_each_case(step)
    h.check_unchanged()
    branch.axioms.add(Axiom.MONOTONE)
    question.shown_monotone.append(True)


def limit(
    potential: Callable[[Any], Any], bound: Any, because: Hint = None, about: int = -1
) -> None:
    """Show that the potential V ≥ 0 has E V(Φ(z, R)) + h(z) ≤ V(z) + `bound`, and conclude that E
    h(Z_k) ≤ `bound` for every k."""
    branch, question = Branch.current(), question_for("limit", about, ChainExpectation)
    if not question.shown_monotone:
        raise unprovable("the rule limit needs the rule monotone first")
    chain, h = question.chain, question.of
    v = TracedFunction(lambda z: exactly(potential(z)), [chain.point])

    def step() -> None:
        require_at_most("the potential ≥ 0", 0, v(z := _any_state(chain)))
        follow(because, z)
        after = applied(chain.noise.expect, lambda r: v(chain.step(z, r)))
        require_at_most("the drift of one step", after + h(z), v(z) + bound)

    branch.in_each_case(step)
    for function in (h, v):
        function.check_unchanged()
    branch.axioms.add(Axiom.DRIFT)
    branch.know(formula(question.supremum) <= formula(bound), Axiom.LIMIT)


def couple(chain: Any, depth: Callable[[Any], Any], because: Hint = None, about: int = -1) -> None:
    """Show that depth(X_k) ≤ Z_k is an invariant, where the run's own noise drives the chain."""
    branch, question = Branch.current(), question_for("couple", about, RunExpectation)
    problem, law = question.problem, question.problem.iid_law("couple")
    if not (isinstance(chain, AnyExcursion) and isinstance(chain.noise, MappedLaw)) or (
        chain.noise.base is not law
    ):
        raise unprovable("the rule couple needs a chain that is driven by problem.noise.map(...)")
    traced = TracedFunction(lambda x: exactly(depth(x)), [problem.objective.point])

    def start() -> None:
        require_at_most("the chain dominates at k = 1", traced(problem.start), Rational(0))

    def step() -> None:
        now, z = (
            problem.any_step(whole_from(1)(branch.fresh_name("k"), no_meaning)),
            _any_state(chain),
        )
        branch.know(formula(traced(now.x)) <= formula(z))
        follow(because, now, z)
        w = law.outcome(branch.fresh_name("W"))
        (x,), moved = problem.state_after(now, w), chain.step(z, chain.noise.factor * w)
        require_at_most("the chain dominates after a step", traced(x), moved)

    branch.in_each_case(start)
    branch.in_each_case(step)
    traced.check_unchanged()
    branch.axioms.add(Axiom.INVARIANT)
    question.couplings.append(Coupling(chain, traced))


def dominate(margin: Any, because: Hint = None, about: int = -1) -> None:
    """Show that the run's function is at most `margin` + Σ ∫₀^Z m over the coupled chains, and
    conclude the same of the expectations."""
    branch, question = Branch.current(), question_for("dominate", about, RunExpectation)
    couplings: list[Coupling] = question.couplings
    if question.is_at_the_average:
        raise unprovable("the rule dominate is not for an averaged iterate")

    def pointwise() -> None:
        x, areas = question.problem.objective.point(branch.fresh_name("X"), no_meaning), []
        follow(because, x)
        for chain, depth in couplings:
            branch.know(formula(depth(x)) <= formula(z := _any_state(chain)))
            areas.append(chain.area(z))
        require_at_most("the chains bound the function", question.of(x), margin + sum(areas))

    question.check_unchanged()
    branch.in_each_case(pointwise)
    question.check_unchanged()
    for _, depth in couplings:
        depth.check_unchanged()
    means = sum(chain.question(chain.area).supremum for chain, _ in couplings)
    branch.know(formula(question.supremum) <= formula(margin + means), Axiom.EXPECTATION)
