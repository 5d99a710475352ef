"""With the sharper Claim 8, the paper's own argument turns (L + σ)² into L² + Lσ + σ²."""

from hypothesis import strategies as st

from lastiterate import Comparison, Excursion, Facts, Number, Problem, assuming, at_most, claim
from lastiterate.catalogue.ours import OURS, sharper_drift
from lastiterate.catalogue.paper import claim_12, eq_18, lemma_10, proposition_6
from lastiterate.catalogue.paper.setting import PARTS, WORST_CHOICE, iid_constants
from lastiterate.engines import worst_subgradient
from lastiterate_strategies import excursions, problems

any_chain = proposition_6.bounded_chain.variant(
    "ours.proposition-6",
    "E[∫₀^{Z_k} m] ≤ (σ² + Lσ)η/2 for every k ≥ 1, whether or not D is finite.",
    source=OURS,
    replace=sharper_drift.SMALLER_C,
    given={"chain": excursions()},
    without="D is finite",
    uses=["ours.claim-8", "proposition-6.coupling"],
    draws=100,
)

stays_near_its_level = lemma_10.stays_near_its_level.variant(
    "ours.lemma-10",
    "If f(X_k⋆) ≤ q surely, then E[(f(X_k) − q)₊] ≤ (L² + Lσ + σ²)η for every k ≥ k⋆.",
    source=OURS,
    replace={"(lipschitz + sigma) ** 2": "lipschitz**2 + lipschitz * sigma + sigma**2"},
    uses=["ours.proposition-6", "claim-11", "eq-17"],
)


@claim(
    "ours.theorem-2",
    source=OURS,
    indexing=WORST_CHOICE,
    given=problems(horizon=st.integers(2, 24) | st.integers(2, 200)),
    uses=["ours.lemma-10", "eq-19"],
)
def last_iterate(problem: Problem) -> Comparison:
    """E[Δ(X_n)] ≤ dist(x₁, X⋆)²/2ηn + (L² + Lσ + σ² + (L² + σ²)/2)η."""
    lipschitz, sigma = iid_constants(problem)
    f, stepsize, n = problem.objective, problem.fixed_stepsize, problem.horizon
    assuming(n >= 2, "n ≥ 2")
    constant = lipschitz**2 + lipschitz * sigma + sigma**2 + (lipschitz**2 + sigma**2) / 2
    bound = f.squared_distance(problem.start) / (2 * stepsize * n) + constant * stepsize
    return at_most(worst_subgradient(problem, parts=PARTS), bound, ceiling=f.largest_gap)


# Proofs


@any_chain.proof
def _(facts: Facts, chain: Excursion) -> None:
    constant = (chain.sigma**2 + chain.lipschitz * chain.sigma) / 2
    proposition_6.prove_by_drift(facts, chain, sharper_drift.drift, linear=1, constant=constant)


@stays_near_its_level.proof
def _(facts: Facts, problem: Problem, headroom: Number) -> None:
    lemma_10.prove_by_domination(facts, problem, headroom, any_chain, any_chain)


@last_iterate.proof
def _(facts: Facts, problem: Problem) -> None:
    """The sharper Lemma 10 bounds E[Δ(X_n)] − E[Δ(X_j)] for every j, and (19) the mean over j."""
    lipschitz, sigma = iid_constants(problem)
    facts.restart(
        (lipschitz**2 + lipschitz * sigma + sigma**2) * problem.fixed_stepsize,
        because=lambda j, x: facts.use(stays_near_its_level, claim_12.rest_of(problem, j, x), 0),
    )
    facts.use(eq_18.good_iterate, problem)
