"""Corollary 9: Proposition 6 on the half-line."""

from lastiterate import Comparison, Excursion, assuming, claim
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_31 import CROSS_TERM
from lastiterate.catalogue.paper.proposition_6 import CHAIN, area_stays_small, prove_by_claim_8
from lastiterate_strategies import excursions


@claim(
    "corollary-9",
    source=paper("Corollary 9"),
    indexing=CHAIN,
    given=excursions(bounded=False),
    uses=["proposition-6"],
    draws=150,
)
def unbounded_chain(chain: Excursion) -> Comparison:
    """E[∫₀^{Z_k} m] ≤ (σ²/2 + Lσ)η for every k ≥ 1, on I = [0, ∞)."""
    assuming(not chain.domain.is_bounded, "D is infinite")
    return area_stays_small(chain)


unbounded_chain.mutant(
    "quarter-cross", "With Lσ/4 for Lσ.", replace={CROSS_TERM: f"{CROSS_TERM} / 4"}
)
unbounded_chain.proof(prove_by_claim_8)
