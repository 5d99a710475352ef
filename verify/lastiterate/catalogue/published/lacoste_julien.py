"""On a strongly convex function, the average with weights t has the rate 1/T."""

from lastiterate import (
    Average,
    Comparison,
    Facts,
    Number,
    PowerLaw,
    Problem,
    assuming,
    at_most,
    claim,
    expectation,
)
from lastiterate.catalogue.assumptions import second_moment, strong_convexity
from lastiterate.catalogue.published import ITERATES
from lastiterate_strategies import lower_bounds, runs, strongly_convex_objectives

SETTING = {
    "setting": runs(strongly_convex_objectives(), outcomes=64),
    "mu": lambda setting: lower_bounds(setting.objective.strong_convexity),
}


@claim(
    "published.lacoste-julien",
    source="after Lacoste-Julien, Schmidt, Bach, arXiv:1212.2002; from a restatement",
    indexing=ITERATES,
    given=SETTING,
    draws=400,
)
def weighted_average(setting: Problem, mu: Number) -> Comparison:
    """With η_t = 2/(μ(t + 1)) and x̄ = 2 Σ t·x_t/(T(T + 1)), E f(x̄) − f⋆ ≤ 2G²/(μ(T + 1))."""
    assuming(0 < mu <= strong_convexity(setting), "0 < μ ≤ the strong convexity of f")
    bound = 2 * second_moment(setting) / (mu * (setting.horizon + 1))
    run = setting.replace(stepsize=PowerLaw(2 / mu, offset=1))
    error = expectation(run, iterate=Average(lambda t: t))
    return at_most(error, bound, ceiling=setting.objective.largest_gap)


# Planted errors

weighted_average.mutant(
    "variance",
    "With the variance σ² for G².",
    replace={"second_moment(setting)": "gradient_moments(setting).variance"},
)


# Proofs


@weighted_average.proof
def _(facts: Facts, setting: Problem, mu: Number) -> None:
    facts.drift(
        lambda t, x: mu * t * (t - 1) / 4 * setting.objective.squared_distance(x),
        bound=lambda t: (t - 1) * second_moment(setting) / mu,
    )
