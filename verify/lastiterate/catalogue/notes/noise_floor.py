"""Constant-step SGD on strongly convex smooth functions, and the value of its noise floor."""

from lastiterate import (
    Comparison,
    Facts,
    Number,
    Problem,
    Quadratic,
    assuming,
    at_most,
    claim,
    equal,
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
from lastiterate.catalogue.notes import LAST, notes
from lastiterate_strategies import quadratics, smooth_objectives, smooth_runs


def assume_setting(problem: Problem) -> tuple[Number, Number]:
    """Assume the hypotheses of the theorem on f and on the step, and return η and μ."""
    assume_unconstrained(problem)
    stepsize, mu = fixed_step(problem), strong_convexity(problem)
    assuming(2 * stepsize * smoothness(problem) <= 1, "η ≤ 1/(2L)")
    return stepsize, mu


@claim(
    "notes.noise-floor",
    source=notes("Constant-step SGD on strongly convex smooth functions"),
    indexing=LAST,
    given=smooth_runs(smooth_objectives(strongly_convex=True), largest_step="1/2"),
    draws=500,
)
def noise_floor(problem: Problem) -> Comparison:
    """With η ≤ 1/(2L), E‖x_T − x⋆‖² ≤ (1 − ημ)ᵀ‖x_0 − x⋆‖² + ησ²/μ."""
    stepsize, mu = assume_setting(problem)
    floor = stepsize * variance(problem) / mu
    bound = (1 - stepsize * mu) ** (problem.horizon - 1) * squared_radius(problem) + floor
    return at_most(expectation(problem, problem.objective.squared_distance), bound)


@claim(
    "notes.floor-value.corrected",
    source=notes("Key idea on the noise floor (corrected)"),
    indexing=LAST,
    given=smooth_runs(quadratics(dimension=1), largest_step="1/2"),
    draws=150,
)
def floor_value(problem: Problem) -> Comparison:
    """On f = μ(x − x⋆)²/2 with i.i.d. noise, E(x_T − x⋆)² tends to F = ησ²/(μ(2 − ημ)).

    What is checked is E(x_T − x⋆)² = F + (1 − ημ)²ᵀ((x_0 − x⋆)² − F). That holds for the limit, and
    for no other F.
    """
    f, stepsize, mu = problem.objective, fixed_step(problem), strong_convexity(problem)
    assume_unconstrained(problem)
    assuming(type(f) is Quadratic and smoothness(problem) == mu, "f = μ(x − x⋆)²/2")
    assuming(not callable(problem.noise), "the noise is i.i.d.")
    assuming(2 * stepsize * mu <= 1, "η ≤ 1/(2L)")
    floor = stepsize * variance(problem) / (mu * (2 - stepsize * mu))
    decay = (1 - stepsize * mu) ** (2 * (problem.horizon - 1))
    error = expectation(problem, f.squared_distance, engine="exact")
    return equal(error, floor + decay * (squared_radius(problem) - floor))


as_written = floor_value.variant(
    "notes.floor-value.as-written",
    """The error converges to ησ²/μ.

    That bounds the floor, but is not its value.
    """,
    source=notes("Key idea on the noise floor"),
    replace={"mu * (2 - stepsize * mu)": "mu"},
    expected="refuted",
)

# Planted errors

noise_floor.mutant(
    "half-floor",
    "With ησ²/2μ, the floor of the limit η → 0.",
    replace={"variance(problem)": "variance(problem) / 2"},
)
floor_value.mutant("small-step", "With F = ησ²/2μ.", replace={"2 - stepsize * mu": "2"})


# Proofs


@noise_floor.proof
def _(facts: Facts, problem: Problem) -> None:
    prove_by_contraction(facts, problem, variance(problem))


def prove_by_contraction(facts: Facts, problem: Problem, noise: Number) -> None:
    """Each step shrinks E‖x − x⋆‖² by the factor 1 − ημ, and adds η²σ², where σ² is `noise`."""
    f, stepsize, mu = problem.objective, fixed_step(problem), strong_convexity(problem)
    facts.drift(
        lambda k, x: f.squared_distance(x),
        bound=lambda k: (
            (1 - stepsize * mu) ** (k - 1) * squared_radius(problem) + stepsize * noise / mu
        ),
        contraction=1 - stepsize * mu,
    )
