"""A step that falls linearly to 0 gives the last iterate the optimal rate, with no logarithm."""

from typing import Any

from lastiterate import (
    Comparison,
    Facts,
    Number,
    Point,
    Problem,
    at_most,
    claim,
    expectation,
    sqrt,
    squared_norm,
)
from lastiterate.catalogue.assumptions import RADIUS_AND_BOUND, assume_lipschitz_setting
from lastiterate.catalogue.published import ITERATES
from lastiterate_strategies import lipschitz_objectives, runs


@claim(
    "published.linear-decay",
    source="after Zamani, Glineur (2025), arXiv:2307.11134, and Defazio, Cutkosky, Mehta, "
    "Mishchenko, arXiv:2310.07831; from a restatement, and derived in this form",
    indexing=ITERATES,
    given={"setting": runs(lipschitz_objectives()), **RADIUS_AND_BOUND},
    draws=400,
)
def linear_decay(setting: Problem, radius: Number, bound: Number) -> Comparison:
    """With η_k = R(N + 1 − k)/(G(N + 1)^(3/2)), E f(x_{N+1}) − f⋆ ≤ GR/√(N + 1)."""
    assume_lipschitz_setting(setting, radius, bound)
    n = setting.horizon  # N + 1
    error = expectation(
        setting.replace(stepsize=lambda k: radius * (n - k) / (bound * sqrt(n) ** 3))
    )
    return at_most(error, bound * radius / sqrt(n), ceiling=setting.objective.largest_gap)


# Planted errors

linear_decay.mutant(
    "fast", "With GR/(N + 1).", replace={"bound * radius / sqrt(n)": "bound * radius / n"}
)


# Proofs


@linear_decay.proof
def _(facts: Facts, setting: Problem, radius: Number, bound: Number) -> None:
    """The potential measures the distance to a point z, which starts at x⋆ and then follows the
    iterates ever more closely."""
    f, n = setting.objective, setting.horizon
    last = radius / (bound * sqrt(n) ** 3)

    def move(k: Number, x: Point, z: Point) -> Point:
        return z + (x - z) / (n - k + 1)

    def potential(k: Number, x: Point, z: Point) -> Number:
        return f.gap(z) + squared_norm(x - z) / (2 * last * (n - k + 1) ** 2) + last * bound**2 / 2

    def because(step: Any) -> None:
        f.subgradient(move(step.k, step.x, step.reference))
        facts.square(step.x - step.reference - last * step.subgradient)

    facts.drift(
        potential,
        bound=lambda k: radius**2 / (2 * last * n**2) + k * last * bound**2 / 2,
        because=because,
        reference=(f.nearest_minimiser(setting.start), move),
    )
