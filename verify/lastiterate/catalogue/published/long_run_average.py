"""A bound on the long-run average is no bound on each iterate: this walk has period two."""

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Number,
    OneBit,
    PiecewiseLinear,
    Problem,
    assuming,
    at_most,
    claim,
    expectation,
)
from lastiterate.catalogue.published import ITERATES
from lastiterate_strategies import rationals, stepsizes


@claim(
    "published.long-run-average",
    source="a tempting step from the stationary law to the last iterate; attributed to no author",
    indexing=ITERATES,
    given={"slope": rationals(0, 1), "stepsize": stepsizes(), "horizon": st.integers(2, 12)},
    expected="refuted",
)
def never_above(slope: Number, stepsize: Number, horizon: int) -> Comparison:
    """For f = ε|x| on ℝ, x_1 = 0 and g = ±1, E f(x_t) never exceeds its long-run average η/2."""
    assuming(0 < slope < 1, "0 < ε < 1")
    run = Problem(PiecewiseLinear([0], [-slope, slope]), OneBit(1), 0, stepsize, horizon)
    return at_most(expectation(run), stepsize / 2)
