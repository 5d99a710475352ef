"""Theorem 2: under i.i.d. noise, the last iterate has no logarithm."""

from hypothesis import strategies as st

from lastiterate import (
    Claim,
    Comparison,
    Facts,
    Number,
    Problem,
    assuming,
    at_most,
    claim,
    expectation,
)
from lastiterate.catalogue.paper import ITERATES, paper
from lastiterate.catalogue.paper.claim_12 import rest_of
from lastiterate.catalogue.paper.eq_18 import good_iterate
from lastiterate.catalogue.paper.lemma_10 import excursion_cost, stays_near_its_level
from lastiterate.catalogue.paper.setting import PARTS, WORST_CHOICE, iid_constants
from lastiterate.engines import worst_subgradient
from lastiterate_strategies import centred_laws, continuous_laws, laws, problems

USES = ["eq-19", "eq-4"]
LONG = st.sampled_from([400, 1024])
"""Horizons at which the error has settled, so that the second term of (2) is what is tested."""


def guarantee(
    problem: Problem, sigma: Number, divisor: Number = 2, square: Number = 1, cross: Number = 2
) -> Number:
    """The right side of (2), with (L + σ)² as L² + 2Lσ + σ²."""
    assuming(problem.horizon >= 2, "n ≥ 2")
    f, stepsize = problem.piecewise_linear, problem.fixed_stepsize
    approach = f.squared_distance(problem.start) / (divisor * stepsize * problem.horizon)
    excursions = square * f.lipschitz**2 + cross * f.lipschitz * sigma + sigma**2
    return approach + (excursions + (f.lipschitz**2 + sigma**2) / 2) * stepsize


@claim(
    "theorem-2",
    source=paper("Theorem 2, equation (2)"),
    indexing=WORST_CHOICE,
    given=problems(horizon=st.integers(2, 24) | st.integers(2, 200)),
    uses=USES,
    draws=600,
)
def last_iterate(
    problem: Problem, *, divisor: Number = 2, square: Number = 1, cross: Number = 2
) -> Comparison:
    """E[Δ(X_n)] ≤ dist(x₁, X⋆)²/2ηn + ((L + σ)² + (L² + σ²)/2)η."""
    _, sigma = iid_constants(problem)
    bound = guarantee(problem, sigma, divisor, square, cross)
    error = worst_subgradient(problem, parts=PARTS)
    return at_most(error, bound, ceiling=problem.objective.largest_gap)


def by_restart(facts: Facts, problem: Problem, lemma_10: Claim) -> None:
    """By Lemma 10, E[Δ(X_n)] ≤ E[Δ(X_j)] + (L + σ)²η for every j. (19) bounds the mean over j."""
    facts.restart(
        excursion_cost(problem, **lemma_10.constants),
        because=lambda j, x: facts.use(lemma_10, rest_of(problem, j, x), 0),
    )
    facts.use(good_iterate, problem)


@last_iterate.proof
def _(facts: Facts, problem: Problem) -> None:
    by_restart(facts, problem, stays_near_its_level)


@claim(
    "theorem-2.sampled",
    source=paper("Theorem 2, equation (2)"),
    indexing=ITERATES,
    given=problems(noise=continuous_laws() | centred_laws(), horizon=st.integers(2, 200) | LONG),
    uses=USES,
    draws=400,
)
def last_iterate_sampled(
    problem: Problem, *, divisor: Number = 2, shrink: Number = 1
) -> Comparison:
    """Bound (2) by simulation, with continuous and heavy-tailed noise too.

    A case holds only where the upper confidence bound is under (2).
    """
    _, sigma = iid_constants(problem)
    bound = guarantee(problem, sigma, divisor) / shrink
    error = expectation(problem, engine="sample")
    return at_most(error, bound, ceiling=problem.objective.largest_gap)


last_iterate.mutant("fifth", "With dist²/5ηn.", divisor=5)
last_iterate.mutant("no-square", "Without the L² of (L + σ)².", square=0)
last_iterate.mutant(
    "biased", "Without E[W] = 0.", without="E[W] = 0", given={"problem": problems(noise=laws())}
)
last_iterate_sampled.mutant("tenth", "With dist²/10ηn.", divisor=10)
last_iterate_sampled.mutant("third", "A third of the bound.", shrink=3)
last_iterate_sampled.mutant(
    "long-third",
    "A third of the bound, on long runs with continuous noise.",
    shrink=3,
    given={"problem": problems(noise=continuous_laws(), horizon=LONG)},
)
