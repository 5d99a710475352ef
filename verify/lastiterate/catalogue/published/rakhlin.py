"""On a strongly convex function, the last iterate nears the minimiser at the rate 1/T."""

from lastiterate import (
    Comparison,
    Facts,
    Number,
    PowerLaw,
    Problem,
    assuming,
    at_most,
    claim,
    expectation,
    minimum,
)
from lastiterate.catalogue.assumptions import second_moment, strong_convexity
from lastiterate.catalogue.published import ITERATES
from lastiterate.catalogue.published.lacoste_julien import SETTING


@claim(
    "published.rakhlin",
    source="after Rakhlin, Shamir, Sridharan, arXiv:1109.5647v7; from a restatement",
    indexing=ITERATES,
    given=SETTING,
    draws=400,
)
def distance(setting: Problem, mu: Number) -> Comparison:
    """With η_t = 1/(μt), E‖x_T − x⋆‖² ≤ 4G²/(μ²T)."""
    f = setting.objective
    assuming(0 < mu <= strong_convexity(setting), "0 < μ ≤ the strong convexity of f")
    bound = 4 * second_moment(setting) / (mu**2 * setting.horizon)
    error = expectation(setting.replace(stepsize=PowerLaw(1 / mu)), f.squared_distance)
    farthest = minimum(f.domain.diameter**2, 2 * f.largest_gap / f.strong_convexity)
    return at_most(error, bound, ceiling=farthest)


# Planted errors

distance.mutant(
    "fast", "With G²/(μ²T²).", replace={"4": "1", "setting.horizon": "setting.horizon**2"}
)


# Proofs


@distance.proof
def _(facts: Facts, setting: Problem, mu: Number) -> None:
    f, start = setting.objective, setting.start
    # The start is within G/μ of x⋆, as the gradient there has a norm of at most G.
    setting.noise_at(1, start)
    facts.square(setting.subgradient_at(1, start) - mu * (start - f.nearest_minimiser(start)))
    facts.drift(
        lambda t, x: f.squared_distance(x),
        bound=lambda t: 4 * second_moment(setting) / (mu**2 * t),
        contraction=lambda t: max(1 - 2 / t, 0),
    )
