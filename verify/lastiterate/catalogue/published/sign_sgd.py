"""The sign of an unbiased gradient can point uphill on average."""

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Law,
    Number,
    PiecewiseLinear,
    Problem,
    Signed,
    assuming,
    at_most,
    claim,
    expectation,
)
from lastiterate.catalogue.published import ITERATES
from lastiterate_strategies import centred_laws, positives, stepsizes


@claim(
    "published.sign-sgd",
    source="after Karimireddy et al., arXiv:1901.09847, who show that it is false",
    indexing=ITERATES,
    given={
        "slope": positives(),
        "noise": centred_laws(),
        "stepsize": stepsizes(),
        "horizon": st.integers(2, 6),
    },
    expected="refuted",
)
def descends(slope: Number, noise: Law, stepsize: Number, horizon: int) -> Comparison:
    """signSGD descends in expectation, E f(x_T) ≤ f(x_1).

    Here f is linear on [−1, 1] and x_1 = 0, so a witness cannot come from overshooting a minimum.
    """
    assuming(noise.mean == 0, "E[g | past] = ∇f")
    f = PiecewiseLinear([], [slope], domain=[-1, 1])
    return at_most(expectation(Problem(f, Signed(noise), 0, stepsize, horizon)), f.gap(0))
