"""Bound (2) of the paper."""

from lastiterate.arithmetic import Number, sqrt
from lastiterate.model.problem import Problem


def last_iterate_bound(problem: Problem, variance: Number) -> Number:
    """dist(x₁, X⋆)²/2ηn + ((L + σ)² + (L² + σ²)/2)·η, where σ² is `variance`.

    The result is exact for a rational σ². This only evaluates the formula: it does not check that
    the noise meets Theorem 2's hypotheses.
    """
    objective, stepsize = problem.piecewise_linear, problem.fixed_stepsize
    lipschitz = objective.lipschitz
    approach = objective.squared_distance(problem.start) / (2 * stepsize * problem.horizon)
    floor = (lipschitz + sqrt(variance)) ** 2 + (lipschitz**2 + variance) / 2
    return approach + floor * stepsize
