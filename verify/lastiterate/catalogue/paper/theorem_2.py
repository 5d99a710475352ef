"""Theorem 2: under i.i.d. noise, the bound on the last iterate has no logarithm."""

from fractions import Fraction

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Facts,
    Number,
    PiecewiseLinear,
    Problem,
    assuming,
    at_most,
    claim,
    expectation,
)
from lastiterate.catalogue.paper import ITERATES, paper
from lastiterate.catalogue.paper.claim_12 import rest_of
from lastiterate.catalogue.paper.eq_18 import good_iterate
from lastiterate.catalogue.paper.lemma_10 import NO_SQUARE, excursion_cost, stays_near_its_level
from lastiterate.catalogue.paper.setting import PARTS, WORST_CHOICE, iid_constants
from lastiterate.engines import worst_subgradient
from lastiterate_strategies import centred_laws, continuous_laws, laws, problems

USES = ["eq-19", "eq-4"]


def guarantee(problem: Problem, sigma: Number) -> Number:
    """The right side of (2)."""
    assuming(problem.horizon >= 2, "n ≥ 2")
    f, stepsize = problem.piecewise_linear, problem.fixed_stepsize
    lipschitz = f.lipschitz
    approach = f.squared_distance(problem.start) / (2 * stepsize * problem.horizon)
    return approach + ((lipschitz + sigma) ** 2 + (lipschitz**2 + sigma**2) / 2) * stepsize


@claim(
    "theorem-2",
    source=paper("Theorem 2, equation (2)"),
    indexing=WORST_CHOICE,
    given=problems(horizon=st.integers(2, 24) | st.integers(2, 200)),
    uses=USES,
    draws=600,
)
def last_iterate(problem: Problem) -> Comparison:
    """E[Δ(X_n)] ≤ dist(x₁, X⋆)²/2ηn + ((L + σ)² + (L² + σ²)/2)η."""
    _, sigma = iid_constants(problem)
    bound = guarantee(problem, sigma)
    error = worst_subgradient(problem, parts=PARTS)
    return at_most(error, bound, ceiling=problem.objective.largest_gap)


LONG = st.sampled_from([400, 401, 1024])
"""Horizons at which the start is forgotten, so that it is the second term of (2) that is tested."""


def valleys(horizon: st.SearchStrategy[int], faintest: int = 12) -> st.SearchStrategy[Problem]:
    """Runs on |x| from its minimum, with continuous noise of a scale from 16 down to 2^−`faintest`.

    The second term of (2) is nearest to tight here: with faint noise the iterate keeps crossing the
    kink, and its error nears ηL².
    """
    scales = st.integers(-4, faintest).map(lambda power: Fraction(1, 2) ** power)
    absolute = PiecewiseLinear([0], [-1, 1])
    return problems(absolute, continuous_laws(scales), horizon=horizon, start=0)


def sampled_runs(horizon: st.SearchStrategy[int]) -> st.SearchStrategy[Problem]:
    return problems(noise=continuous_laws() | centred_laws(), horizon=horizon) | valleys(horizon)


@claim(
    "theorem-2.sampled",
    source=paper("Theorem 2, equation (2)"),
    indexing=ITERATES,
    given=sampled_runs(st.integers(2, 200) | LONG),
    uses=USES,
    draws=400,
)
def last_iterate_sampled(problem: Problem) -> Comparison:
    """Bound (2) by simulation, with continuous and heavy-tailed noise too.

    A case holds only where the upper confidence bound is under (2). No run is known to exceed two
    thirds of the bound, so the planted errors lie a little below that.
    """
    _, sigma = iid_constants(problem)
    bound = guarantee(problem, sigma)
    error = expectation(problem, engine="sample")
    return at_most(error, bound, ceiling=problem.objective.largest_gap)


# Planted errors

last_iterate.mutant("fifth", "With dist²/5ηn.", replace={"2 * stepsize": "5 * stepsize"})
last_iterate.mutant("no-square", "Without the L² of (L + σ)².", replace=NO_SQUARE)
last_iterate.mutant(
    "biased", "Without E[W] = 0.", without="E[W] = 0", given={"problem": problems(noise=laws())}
)
last_iterate_sampled.mutant("tenth", "With dist²/10ηn.", replace={"2 * stepsize": "10 * stepsize"})
last_iterate_sampled.mutant(
    "three-fifths",
    "With 0.6 of the bound, where the most that a run is known to reach is 2/3.",
    replace={"bound": "0.6 * bound"},
)
last_iterate_sampled.mutant(
    "long-three-fifths",
    "With 0.6 of the bound, on long runs with continuous noise alone.",
    replace={"bound": "0.6 * bound"},
    given={"problem": problems(noise=continuous_laws(), horizon=LONG) | valleys(LONG)},
)
last_iterate_sampled.mutant(
    "loud-quarter",
    "With a quarter of the bound, on long runs with σ > L. Such runs settle at η(L² + σ²)/2, which "
    "nears a third of the bound as σ grows.",
    replace={"bound": "bound / 4"},
    given={"problem": valleys(LONG, faintest=-1)},
)


# Proofs


@last_iterate.proof
def _(facts: Facts, problem: Problem) -> None:
    """By Lemma 10, E[Δ(X_n)] ≤ E[Δ(X_j)] + (L + σ)²η for every j. (19) bounds the mean over j."""
    facts.restart(
        excursion_cost(problem),
        because=lambda j, x: facts.use(stays_near_its_level, rest_of(problem, j, x), 0),
    )
    facts.use(good_iterate, problem)
