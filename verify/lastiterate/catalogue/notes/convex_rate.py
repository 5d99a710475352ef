"""SGD on convex Lipschitz functions."""

from lastiterate import (
    Average,
    Comparison,
    Facts,
    Interval,
    Number,
    Problem,
    at_most,
    claim,
    expectation,
    sqrt,
    squared_norm,
)
from lastiterate.catalogue.assumptions import (
    RADIUS_AND_BOUND,
    assume_lipschitz_setting,
    assume_unconstrained,
)
from lastiterate.catalogue.notes import AVERAGED, notes
from lastiterate_strategies import lipschitz_objectives, runs


@claim(
    "notes.convex-rate",
    source=notes("SGD on convex Lipschitz functions"),
    indexing=AVERAGED,
    given={"setting": runs(lipschitz_objectives(Interval())), **RADIUS_AND_BOUND},
    draws=400,
)
def convex_rate(setting: Problem, radius: Number, bound: Number) -> Comparison:
    """With η = R/(G√T), the averaged iterate has E f(x̄_T) − f⋆ ≤ GR/√T."""
    assume_unconstrained(setting)
    assume_lipschitz_setting(setting, radius, bound)
    root = sqrt(setting.horizon)
    run = setting.replace(stepsize=radius / (bound * root))
    error = expectation(run, iterate=Average())
    return at_most(error, bound * radius / root, ceiling=setting.objective.largest_gap)


# Planted errors

convex_rate.mutant(
    "fast", "With GR/T.", replace={"bound * radius / root": "bound * radius / setting.horizon"}
)


# Proofs


@convex_rate.proof
def _(facts: Facts, setting: Problem, radius: Number, bound: Number) -> None:
    best = setting.objective.nearest_minimiser(setting.start)
    stepsize = radius / (bound * sqrt(setting.horizon))
    facts.drift(
        lambda k, x: squared_norm(x - best) / (2 * stepsize),
        bound=lambda k: radius**2 / (2 * stepsize) + (k - 1) * stepsize * bound**2 / 2,
    )
