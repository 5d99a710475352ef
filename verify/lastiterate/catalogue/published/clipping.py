"""Clipping moves the point where SGD comes to rest."""

from lastiterate import (
    Clipped,
    Comparison,
    FiniteSum,
    Number,
    Problem,
    Sampling,
    assuming,
    claim,
    equal,
)
from lastiterate_strategies import finite_sums, positives


@claim(
    "published.clipping",
    source="after Chen, Wu, Hong, arXiv:2006.15429, who show that it is false",
    given={"f": finite_sums(dimension=1, alike=True), "threshold": positives()},
    expected="refuted",
    draws=100,
)
def stationary(f: FiniteSum, threshold: Number) -> Comparison:
    """Clipped SGD is stationary at the optimum, where its mean gradient is 0."""
    assuming(f.is_unconstrained, "there is no projection")
    run = Problem(f, Clipped(Sampling(f), threshold), start=f.centre, stepsize=1, horizon=2)
    return equal(f.subgradient(f.centre) + run.noise_at(1, f.centre).mean, 0)
