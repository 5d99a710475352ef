"""With the sharper Claim 8, the paper's own argument turns (L + σ)² into L² + Lσ + σ²."""

from lastiterate import Excursion, Facts, Number, Problem
from lastiterate.catalogue.ours import OURS, sharper_drift
from lastiterate.catalogue.paper import lemma_10, proposition_6, theorem_2
from lastiterate_strategies import excursions

any_chain = proposition_6.bounded_chain.variant(
    "ours.proposition-6",
    "E[∫₀^{Z_k} m] ≤ (σ² + Lσ)η/2 for every k ≥ 1, whether or not D is finite.",
    source=OURS,
    given={"chain": excursions()},
    without="D is finite",
    uses=["ours.claim-8", "proposition-6.coupling"],
    draws=100,
    cross="1/2",
)


@any_chain.proof
def _(facts: Facts, chain: Excursion) -> None:
    proposition_6.by_drift(facts, chain, sharper_drift.drift)


stays_near_its_level = lemma_10.stays_near_its_level.variant(
    "ours.lemma-10",
    "If f(X_k⋆) ≤ q surely, then E[(f(X_k) − q)₊] ≤ (L² + Lσ + σ²)η for every k ≥ k⋆.",
    source=OURS,
    uses=["ours.proposition-6", "claim-11", "eq-17"],
    cross=1,
)


@stays_near_its_level.proof
def _(facts: Facts, problem: Problem, headroom: Number) -> None:
    lemma_10.by_domination(facts, problem, headroom, any_chain, any_chain)


last_iterate = theorem_2.last_iterate.variant(
    "ours.theorem-2",
    "E[Δ(X_n)] ≤ dist(x₁, X⋆)²/2ηn + (L² + Lσ + σ² + (L² + σ²)/2)η.",
    source=OURS,
    uses=["ours.lemma-10", "eq-19"],
    draws=300,
    cross=1,
)


@last_iterate.proof
def _(facts: Facts, problem: Problem) -> None:
    theorem_2.by_restart(facts, problem, stays_near_its_level)
