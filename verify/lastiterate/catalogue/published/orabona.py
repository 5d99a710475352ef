"""The last iterate under a fixed step, with a harmonic number for the logarithm."""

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
    squared_norm,
    total,
)
from lastiterate.catalogue.assumptions import (
    assume_convex,
    fixed_step,
    second_moment,
    squared_radius,
)
from lastiterate.catalogue.published import ITERATES
from lastiterate_strategies import lipschitz_objectives, problems, runs, stepsizes


def harmonic(n: Number) -> Number:
    """H_n = 1 + 1/2 + ... + 1/n."""
    return total(lambda t: 1 / t, n)  # type: ignore[no-any-return]


@claim(
    "published.orabona",
    source="after Orabona (2020); from a restatement",
    indexing=ITERATES,
    given=problems() | runs(lipschitz_objectives(), stepsizes()),
    draws=500,
)
def last_iterate(problem: Problem) -> Comparison:
    """With a fixed step, E f(x_T) − f⋆ ≤ R²/(2ηT) + (ηG²/2)(1 + H_{T−1})."""
    assume_convex(problem)
    stepsize, steps = fixed_step(problem), problem.horizon
    approach = squared_radius(problem) / (2 * stepsize * steps)
    noise = stepsize * second_moment(problem) / 2 * (1 + harmonic(steps - 1))
    return at_most(expectation(problem), approach + noise, ceiling=problem.objective.largest_gap)


# Planted errors

last_iterate.mutant(
    "no-harmonic",
    "Without H_{T−1}, as for the averaged iterate.",
    replace={"harmonic(steps - 1)": "0"},
)


# Proofs


@last_iterate.proof
def _(facts: Facts, problem: Problem) -> None:
    """The potential measures the distance to a point z, which starts at x⋆ and then follows the
    iterates ever more closely. A bare call only mentions its value, so that z3 learns of it."""
    f, stepsize, n = problem.objective, fixed_step(problem), problem.horizon
    approach = squared_radius(problem) / (2 * stepsize * n)
    noise = stepsize * second_moment(problem) / 2

    def move(t: Number, x: Point, z: Point) -> Point:
        return z + (x - z) / (n - t + 1)

    def because(step: Any) -> None:
        f.subgradient(move(step.k, step.x, step.reference))
        facts.square(step.x - step.reference - stepsize * step.subgradient)
        harmonic(n - step.k)
        facts.unfold()

    facts.drift(
        lambda t, x, z: f.gap(z) + squared_norm(x - z) / (2 * stepsize * (n - t + 1)) + noise,
        bound=lambda t: approach + noise * (1 + harmonic(n - 1) - harmonic(n - t)),
        because=because,
        reference=(f.nearest_minimiser(problem.start), move),
    )
    harmonic(n - n)
    facts.unfold()
