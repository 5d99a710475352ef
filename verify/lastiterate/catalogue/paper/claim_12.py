"""Claim 12 and (4): after any iterate, the error rises by O(η) at most."""

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Facts,
    Law,
    Number,
    Observable,
    Problem,
    assuming,
    at_most,
    claim,
)
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.lemma_10 import (
    NO_SQUARE,
    excess,
    excursion_cost,
    stays_near_its_level,
)
from lastiterate.catalogue.paper.setting import PARTS, WORST_CHOICE
from lastiterate.engines import worst_subgradient
from lastiterate.engines.forward.paths import successors
from lastiterate_strategies import problems, stepsizes

RUNS = {
    "problem": problems(horizon=st.integers(2, 8), stepsize=stepsizes()),
    "since": st.integers(1, 3),
}
INDEXING = f"k⋆ is `since`, and k = n. {WORST_CHOICE}"


def rest_of(problem: Problem, since: int, x: Number) -> Problem:
    """The rest of the run from step k⋆ = `since` on, given that X_k⋆ = x."""
    return problem.replace(start=x, horizon=problem.horizon - since + 1)


def rise_from(problem: Problem, since: int, x: Number) -> Number:
    """E[(f(X_n) − f(X_k⋆))₊ | F_k⋆], where X_k⋆ = x."""
    return excess(rest_of(problem, since, x), problem.objective.gap(x))


def reachable(problem: Problem, since: int) -> list[Number]:
    """Every value of X_k⋆, under every choice of subgradients from the grid."""
    f, states = problem.piecewise_linear, {problem.start}
    assert isinstance(problem.noise, Law)
    for _ in range(since - 1):
        states = successors(f, states, problem.fixed_stepsize, problem.noise.values, PARTS)
    return sorted(states)


@claim(
    "claim-12",
    source=paper("Claim 12, equation (20)"),
    indexing=INDEXING,
    given=RUNS,
    at=reachable,
    uses=["lemma-10"],
    draws=150,
)
def conditional_rise(problem: Problem, since: int, x: Number) -> Comparison:
    """E[(f(X_k) − f(X_k⋆))₊ | F_k⋆] ≤ (L + σ)²η almost surely, for k⋆ ≤ k ≤ n.

    It is checked at every value x of X_k⋆, for any fixed index in place of k⋆.
    """
    assuming(1 <= since <= problem.horizon, "1 ≤ k⋆ ≤ k")
    assuming(x in problem.objective.domain, "x is a value of X_k⋆")
    bound, f = excursion_cost(problem), problem.objective
    return at_most(rise_from(problem, since, x), bound, ceiling=f.largest_gap - f.gap(x))


@claim(
    "eq-4",
    source=paper("equation (4)"),
    indexing=INDEXING,
    given=RUNS,
    uses=["claim-12"],
    draws=150,
)
def rise(problem: Problem, since: int) -> Comparison:
    """E[(f(X_k) − f(X_k⋆))₊] ≤ (L + σ)²η, for k⋆ ≤ k ≤ n.

    It is checked for any fixed index in place of k⋆.
    """
    assuming(1 <= since <= problem.horizon, "1 ≤ k⋆ ≤ k")
    bound = excursion_cost(problem)
    later = Observable(lambda x: rise_from(problem, since, x), lower=0)
    worst = worst_subgradient(problem, later, iterate=since, parts=PARTS)
    return at_most(worst, bound, ceiling=problem.objective.largest_gap)


# Planted errors

conditional_rise.mutant("no-square", "Without the L² of (L + σ)².", replace=NO_SQUARE)
rise.mutant("no-square", "Without the L² of (L + σ)².", replace=NO_SQUARE)


# Proofs


@conditional_rise.proof
def _(facts: Facts, problem: Problem, since: int, x: Number) -> None:
    """Lemma 10 applies to the rest of the run, with q = f(x)."""
    facts.use(stays_near_its_level, rest_of(problem, since, x), 0)


@rise.proof
def _(facts: Facts, problem: Problem, since: int) -> None:
    """A function that is bounded at every x has a bounded mean."""
    facts.dominate(
        excursion_cost(problem), because=lambda x: facts.use(conditional_rise, problem, since, x)
    )
