"""A fixed step on a smooth strongly convex function. The bound is tight on x²/2 at η = 1."""

from lastiterate import Comparison, Facts, Problem, assuming, at_most, claim, expectation
from lastiterate.catalogue.assumptions import (
    assume_unconstrained,
    fixed_step,
    smoothness,
    strong_convexity,
    variance,
)
from lastiterate.catalogue.published import ITERATES
from lastiterate_strategies import intervals, quadratics, smooth_objectives, smooth_runs


@claim(
    "published.bottou",
    source="Bottou, Curtis, Nocedal, Optimization Methods for Large-Scale Machine Learning, "
    "arXiv:1606.04838, Theorem 4.6",
    indexing=ITERATES + " L is smoothness.",
    given=smooth_runs(smooth_objectives(strongly_convex=True)),
    draws=500,
)
def fixed_stepsize(problem: Problem) -> Comparison:
    """With η ≤ 1/L and K = ηLσ²/2μ, E f(x_k) − f⋆ ≤ K + (1 − ημ)^(k−1)(f(x_1) − f⋆ − K)."""
    assume_unconstrained(problem)
    stepsize, smooth, mu = fixed_step(problem), smoothness(problem), strong_convexity(problem)
    assuming(stepsize * smooth <= 1, "η ≤ 1/L")
    floor = stepsize * smooth * variance(problem) / (2 * mu)
    decay = (1 - stepsize * mu) ** (problem.horizon - 1)
    first = problem.objective.gap(problem.start)
    return at_most(expectation(problem), floor + decay * (first - floor))


# Planted errors

fixed_stepsize.mutant(
    "lower-floor", "With 0.99·K.", replace={"variance(problem)": "0.99 * variance(problem)"}
)
fixed_stepsize.mutant(
    "projected",
    "With a projection.",
    without="there is no projection",
    given={"problem": smooth_runs(quadratics(1, intervals()), outcomes=4)},
)


# Proofs


@fixed_stepsize.proof
def _(facts: Facts, problem: Problem) -> None:
    f, stepsize, mu = problem.objective, fixed_step(problem), strong_convexity(problem)
    floor = stepsize * f.smoothness * variance(problem) / (2 * mu)
    best, shrink = f.nearest_minimiser(problem.start), 1 - stepsize * mu
    facts.drift(
        lambda k, x: f.gap(x),
        bound=lambda k: floor + shrink ** (k - 1) * (f.gap(problem.start) - floor),
        contraction=shrink,
        # This square gives ‖∇f‖² ≥ 2μ(f − f⋆).
        because=lambda step: facts.square(step.subgradient - mu * (step.x - best)),
    )
