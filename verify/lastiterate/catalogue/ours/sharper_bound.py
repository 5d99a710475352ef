"""With the sharper Claim 8, the paper's own argument turns (L + σ)² into L² + Lσ + σ²."""

from lastiterate.catalogue.ours import OURS
from lastiterate.catalogue.paper import lemma_10, theorem_2

stays_near_its_level = lemma_10.stays_near_its_level.variant(
    "ours.lemma-10",
    "If f(X_k⋆) ≤ q surely, then E[(f(X_k) − q)₊] ≤ (L² + Lσ + σ²)η for every k ≥ k⋆.",
    source=OURS,
    uses=["ours.claim-8", "claim-7", "proposition-6.coupling", "claim-11", "eq-17"],
    cross=1,
)

last_iterate = theorem_2.last_iterate.variant(
    "ours.theorem-2",
    "E[Δ(X_n)] ≤ dist(x₁, X⋆)²/2ηn + (L² + Lσ + σ² + (L² + σ²)/2)η.",
    source=OURS,
    uses=["ours.lemma-10", "eq-19"],
    draws=300,
    cross=1,
)
