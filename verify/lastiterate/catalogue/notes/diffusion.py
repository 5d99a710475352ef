"""The SDE dX = −∇f(X)dt + √(ηΣ)dW approximates SGD weakly, to order one in η."""

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Problem,
    Quadratic,
    assuming,
    at_most,
    claim,
    exp,
    expectation,
)
from lastiterate.catalogue.assumptions import (
    assume_unconstrained,
    fixed_step,
    smoothness,
    squared_radius,
    strong_convexity,
    variance,
)
from lastiterate.catalogue.notes import notes
from lastiterate_strategies import quadratics, smooth_runs


@st.composite
def small_steps(draw: st.DrawFn) -> Problem:
    """Runs whose step is divided by up to 2²⁰, while the time t = ηk is held fixed."""
    problem, parts = draw(smooth_runs(quadratics(dimension=1))), 4 ** draw(st.integers(0, 10))
    updates = (problem.horizon - 1) * parts
    return problem.replace(stepsize=problem.fixed_stepsize / parts, horizon=updates + 1)


@claim(
    "notes.sde",
    source=notes("The SDE / diffusion approximation"),
    indexing="x_0 is the start, and x_k comes after k updates, at the time t = ηk.",
    given=small_steps(),
    draws=200,
)
def weak_order_one(problem: Problem) -> Comparison:
    """On f = μx²/2 with ημ ≤ 1, |E x_k² − E X_t²| ≤ ημx_0²/2 + 3η²σ²/4 at every time t = ηk.

    There X is an Ornstein–Uhlenbeck process: E X_t² = x_0²e^(−2μt) + ησ²(1 − e^(−2μt))/2μ.
    The noise adds a term of order η to both, so the η² in the bound is what tests the diffusion.
    """
    f, stepsize, mu = problem.objective, fixed_step(problem), strong_convexity(problem)
    assume_unconstrained(problem)
    assuming(type(f) is Quadratic and smoothness(problem) == mu, "f = μx²/2")
    assuming(not callable(problem.noise), "the noise is i.i.d., so Σ = σ²")
    assuming(stepsize * mu <= 1, "ημ ≤ 1")
    start, noise = squared_radius(problem), variance(problem)
    decay = exp(-2 * mu * stepsize * (problem.horizon - 1))
    continuous = start * decay + stepsize * noise * (1 - decay) / (2 * mu)
    allowed = stepsize * mu * start / 2 + 3 * stepsize**2 * noise / 4
    return at_most(abs(expectation(problem, f.squared_distance) - continuous), allowed)


weak_order_one.mutant(
    "order-two",
    "With (ημ)²x_0²/2.",
    replace={"stepsize * mu * start": "(stepsize * mu) ** 2 * start"},
)
weak_order_one.mutant("gradient-flow", "Without the diffusion.", replace={"stepsize * noise": "0"})
