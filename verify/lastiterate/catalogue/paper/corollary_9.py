"""Corollary 9: Proposition 6 on the half-line."""

from lastiterate import Comparison, Excursion, Facts, Number, assuming, claim
from lastiterate.catalogue.paper import claim_8, paper
from lastiterate.catalogue.paper.proposition_6 import CHAIN, by_drift, largest_area
from lastiterate_strategies import excursions


@claim(
    "corollary-9",
    source=paper("Corollary 9"),
    indexing=CHAIN,
    given=excursions(bounded=False),
    uses=["proposition-6"],
    draws=150,
)
def open_chain(chain: Excursion, *, cross: Number = 1) -> Comparison:
    """E[∫₀^{Z_k} m] ≤ (σ²/2 + Lσ)η for every k ≥ 1, on I = [0, ∞)."""
    assuming(not chain.domain.is_bounded, "D is infinite")
    return largest_area(chain, cross)


@open_chain.proof
def _(facts: Facts, chain: Excursion) -> None:
    by_drift(facts, chain, claim_8.drift)


open_chain.mutant("quarter-cross", "With Lσ/4 for Lσ.", cross="1/4")
