"""Since (j + 1)λ ≤ 1, the noise −4j leaves a larger error than Lemma 14 says."""

from lastiterate.catalogue.ours import OURS
from lastiterate.catalogue.paper import lemma_14

kick_lasts = lemma_14.kick_lasts.variant(
    "ours.lemma-14",
    "Under the hypotheses of Lemma 14, f(X_n) − f⋆ ≥ 3ηj.",
    source=OURS,
    replace={"2 * labels.stepsize": "3 * labels.stepsize"},
)
