"""Corollary 9: Proposition 6 on the half-line."""

from collections.abc import Iterator

from lastiterate import Comparison, Excursion, Number, assuming, claim
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.proposition_6 import CHAIN, areas_along
from lastiterate_strategies import excursions


@claim(
    "corollary-9",
    source=paper("Corollary 9"),
    indexing=CHAIN,
    given=excursions(bounded=False),
    uses=["proposition-6"],
    draws=150,
)
def open_chain(chain: Excursion, *, cross: Number = 1) -> Iterator[Comparison]:
    """E[∫₀^{Z_k} m] ≤ (σ²/2 + Lσ)η for every k ≥ 1, on I = [0, ∞)."""
    assuming(not chain.domain.is_bounded, "D is infinite")
    yield from areas_along(chain, cross)


open_chain.mutant("quarter-cross", "With Lσ/4 for Lσ.", cross="1/4")
