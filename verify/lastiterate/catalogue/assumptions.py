"""The standard assumptions of SGD theory, which the notes and the published results share.

Each function assumes a hypothesis, and returns the best constant for which it is known to hold. A
bound that only grows with looser constants needs no others.

Where a theorem tunes the stepsize to a constant, the claim takes that constant as an input. Its
problem is then called `setting`, and the claim replaces the stepsize of that problem.
"""

import math

from lastiterate import Number, Problem, assuming, gradient_moments, sqrt
from lastiterate_strategies import upper_bounds


def assume_plain_sgd(problem: Problem) -> None:
    assuming(problem.method is None, "the method is plain SGD")


def assume_convex(problem: Problem) -> None:
    assuming(problem.objective.strong_convexity >= 0, "f is convex")


def assume_unconstrained(problem: Problem) -> None:
    assuming(problem.objective.is_unconstrained, "there is no projection")


def fixed_step(problem: Problem) -> Number:
    """Assume a constant stepsize, and return it: η."""
    assuming(problem.has_fixed_stepsize, "the step η is constant")
    return problem.fixed_stepsize


def smoothness(problem: Problem) -> Number:
    """Assume that f is smooth, and return its L."""
    assuming(problem.objective.smoothness < math.inf, "f is L-smooth")
    return problem.objective.smoothness


def strong_convexity(problem: Problem) -> Number:
    """Assume that f is strongly convex, and return its μ."""
    assuming(problem.objective.strong_convexity > 0, "f is μ-strongly convex")
    return problem.objective.strong_convexity


def variance(problem: Problem) -> Number:
    """Assume SGD with unbiased gradients of bounded variance, and return the bound σ²."""
    assume_plain_sgd(problem)
    moments = gradient_moments(problem)
    assuming(moments.is_unbiased, "E[g | past] is a subgradient")
    assuming(moments.variance < math.inf, "E[‖g − ∇f(x)‖² | past] ≤ σ²")
    return moments.variance


def second_moment(problem: Problem) -> Number:
    """Assume SGD with unbiased gradients of bounded second moment, and return the bound G²."""
    assume_plain_sgd(problem)
    moments = gradient_moments(problem)
    assuming(moments.is_unbiased, "E[g | past] is a subgradient")
    assuming(moments.second_moment < math.inf, "E[‖g‖² | past] ≤ G² on the whole domain")
    return moments.second_moment


def squared_radius(problem: Problem) -> Number:
    """R², the squared distance from the start to the nearest minimiser."""
    return problem.objective.squared_distance(problem.start)


def assume_lipschitz_setting(problem: Problem, radius: Number, bound: Number) -> None:
    """Assume that f is convex, and that R = `radius` and G = `bound` are valid constants."""
    assume_convex(problem)
    assuming(radius > 0 and squared_radius(problem) <= radius**2, "the start is within R of x⋆")
    assuming(bound > 0 and second_moment(problem) <= bound**2, "G² ≥ the largest E‖g‖²")


RADIUS_AND_BOUND = {
    "radius": lambda setting: upper_bounds(sqrt(squared_radius(setting))),
    "bound": lambda setting: upper_bounds(sqrt(gradient_moments(setting).second_moment)),
}
