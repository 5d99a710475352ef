"""Since (j + 1)λ ≤ 1, a kick leaves more behind than Lemma 14 says."""

from lastiterate.catalogue.ours import OURS
from lastiterate.catalogue.paper import lemma_14

kick_lasts = lemma_14.kick_lasts.variant(
    "ours.lemma-14", "Under the hypotheses of Lemma 14, f(X_n) − f⋆ ≥ 3ηj.", source=OURS, rate=3
)
