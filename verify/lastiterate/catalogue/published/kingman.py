"""On a ramp, SGD is the waiting time of a queue, and Kingman's bound on its mean applies."""

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Law,
    Number,
    PiecewiseLinear,
    Problem,
    assuming,
    at_most,
    claim,
    expectation,
)
from lastiterate.catalogue.published import ITERATES
from lastiterate_strategies import laws, stepsizes

GRADIENTS = laws().map(lambda law: law.map(lambda g: -g) if law.mean < 0 else law)
"""Laws of g with a mean ≥ 0."""


def walk(gradient: Law, stepsize: Number, horizon: int) -> Problem:
    """SGD from x_1 = 0 on f = εx over [0, ∞), with i.i.d. gradients of mean ε."""
    assuming(gradient.mean >= 0, "f = εx has a minimum on [0, ∞)")
    ramp = PiecewiseLinear([], [gradient.mean], domain=[0, "inf"])
    return Problem(ramp, gradient.map(lambda g: g - gradient.mean), 0, stepsize, horizon)


@claim(
    "published.kingman",
    source="after Kingman (1962); from a restatement",
    indexing=ITERATES,
    given={"gradient": GRADIENTS, "stepsize": stepsizes(), "horizon": st.integers(2, 100)},
    draws=200,
)
def waiting_time(gradient: Law, stepsize: Number, horizon: int) -> Comparison:
    """For f = εx on [0, ∞), x_1 = 0 and i.i.d. g, E f(x_n) − f⋆ ≤ η·Var(g)/2."""
    assuming(gradient.mean > 0, "ε > 0")
    error = expectation(walk(gradient, stepsize, horizon))
    return at_most(error, stepsize * gradient.variance / 2)


waiting_time.mutant("quarter", "With η·Var(g)/4.", replace={"2": "4"})
