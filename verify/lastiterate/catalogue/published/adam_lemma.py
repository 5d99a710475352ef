"""A false lemma in the convergence proof of Adam. Its two sides scale differently in g."""

from hypothesis import strategies as st

from lastiterate import Comparison, Number, assuming, at_most, claim, sqrt
from lastiterate_strategies import positives, rationals


@claim(
    "published.adam-lemma",
    source="Kingma, Ba, Adam: A Method for Stochastic Optimization, arXiv:1412.6980, Lemma 10.3",
    indexing="The gradients are g_1, …, g_T, of one coordinate.",
    given={
        "bound": positives(),
        "gradients": lambda bound: st.lists(rationals(-bound, bound), min_size=1, max_size=6),
    },
    expected="refuted",
)
def adam_lemma(bound: Number, gradients: list[Number]) -> Comparison:
    """Σ |g_t|/√t ≤ 2G∞‖g‖₂, where every |g_t| ≤ G∞."""
    assuming(all(abs(g) <= bound for g in gradients), "|g_t| ≤ G∞")
    total = sum(abs(g) / sqrt(t) for t, g in enumerate(gradients, 1))
    return at_most(total, 2 * bound * sqrt(sum(g**2 for g in gradients)))
