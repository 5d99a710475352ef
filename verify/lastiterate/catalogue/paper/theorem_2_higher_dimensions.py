"""Theorem 2 is about dimension one. In higher dimension (2) is false, even with no noise."""

from lastiterate import Comparison, Law, Problem, at_most, claim, expectation
from lastiterate.catalogue.assumptions import assume_convex, assume_plain_sgd, fixed_step
from lastiterate.catalogue.paper import ITERATES, paper
from lastiterate_strategies import lipschitz_objectives, runs


@claim(
    "theorem-2.higher-dimensions",
    source=paper("Theorem 2, on ℝᵈ in place of ℝ"),
    indexing=ITERATES,
    given=runs(lipschitz_objectives()),
    expected="refuted",
    draws=100,
)
def higher_dimensions(problem: Problem) -> Comparison:
    """Bound (2) with σ = 0, in any dimension: Δ(X_n) ≤ dist(x₁, X⋆)²/2ηn + 3L²η/2.

    The paper does not claim this.
    """
    assume_plain_sgd(problem)
    assume_convex(problem)
    f, stepsize = problem.objective, fixed_step(problem)
    approach = f.squared_distance(problem.start) / (2 * stepsize * problem.horizon)
    error = expectation(problem.replace(noise=Law({0: 1})))
    return at_most(error, approach + 3 * f.lipschitz**2 * stepsize / 2)
