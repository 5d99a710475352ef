"""Dimensions and horizons. Each claim is true, and its planted error forgets one of them."""

import math

from lastiterate import (
    Average,
    Vector,
    assuming,
    at_least,
    at_most,
    claim,
    expectation,
    sqrt,
    squared_norm,
)
from lastiterate_strategies import points, problems, quadratics


def sizes(x):
    return [abs(c) for c in (x if isinstance(x, Vector) else [x])]


@claim(given=points())
def largest_coordinate(x, cap=math.inf):
    """‖x‖₂² ≤ d‖x‖∞²."""
    return at_most(squared_norm(x), min(len(sizes(x)), cap) * max(sizes(x)) ** 2)


@claim(given=points())
def top_one(x, cap=math.inf):
    """Keeping the largest coordinate leaves at most 1 − 1/d of ‖x‖²."""
    d, left = min(len(sizes(x)), cap), squared_norm(x) - max(sizes(x)) ** 2
    return at_most(d * left, (d - 1) * squared_norm(x))


@claim(given=points())
def scaled_sign(x, cap=math.inf):
    """The scaled sign keeps at least 1/d of ‖x‖²."""
    d = len(sizes(x))
    return at_least(sum(sizes(x)) ** 2 / d, squared_norm(x) / min(d, cap))


@claim(given=points())
def quantised_variance(x, cap=math.inf):
    """Quantising to one level adds a variance of at most √d‖x‖²."""
    variance = sqrt(squared_norm(x)) * sum(sizes(x)) - squared_norm(x)
    return at_most(variance, min(sqrt(len(sizes(x))), cap) * squared_norm(x))


@claim(given=points())
def ternary_moment(x, cap=math.inf):
    """‖x‖₁‖x‖∞ ≤ (1 + √d)/2 · ‖x‖₂²."""
    factor = min((1 + sqrt(len(sizes(x)))) / 2, cap)
    return at_most(sum(sizes(x)) * max(sizes(x)), factor * squared_norm(x))


@claim(given=quadratics())
def trace_of_the_hessian(f, cap=math.inf):
    """The trace is at most dL."""
    return at_most(sum(sizes(f.curvatures)), min(len(sizes(f.curvatures)), cap) * f.smoothness)


@claim(given=problems())
def wandering(problem, cap=math.inf):
    """E dist(X_n)² ≤ dist(x₁)² + nη²(L² + σ²)."""
    f, step = problem.objective, problem.fixed_stepsize
    growth = min(problem.horizon, cap) * step**2 * (f.lipschitz**2 + problem.noise.second_moment)
    return at_most(
        expectation(problem, f.squared_distance), f.squared_distance(problem.start) + growth
    )


@claim(given=problems())
def noise_floor(problem, cap=math.inf):
    """E[Δ(X_n)] ≤ dist²/2ηn + 5η(L² + σ²)/2."""
    f, step, sigma = problem.objective, problem.fixed_stepsize, sqrt(problem.noise.second_moment)
    assuming(f.lipschitz > 0)
    variance = min(sigma / f.lipschitz, cap) * f.lipschitz * sigma
    approach = f.squared_distance(problem.start) / (2 * step * problem.horizon)
    return at_most(expectation(problem), approach + 5 * step * (f.lipschitz**2 + variance) / 2)


@claim(given=problems())
def averaged_floor(problem, cap=math.inf):
    """The averaged iterate has E[Δ] ≤ dist²/2ηn + η(L² + σ²)/2."""
    f, step, n = problem.objective, problem.fixed_stepsize, problem.horizon
    floor = step * (f.lipschitz**2 + problem.noise.second_moment) / 2 * min(n, cap) / n
    bound = f.squared_distance(problem.start) / (2 * step * n) + floor
    return at_most(expectation(problem, iterate=Average()), bound)


largest_coordinate.mutant("no-dimension", "With 8 for d.", cap=8)
top_one.mutant("no-dimension", "With 10 for d.", cap=10)
scaled_sign.mutant("no-dimension", "With 6 for d.", cap=6)
quantised_variance.mutant("no-dimension", "With 2 for √d.", cap=2)
ternary_moment.mutant("no-dimension", "With 2.2 in front.", cap=2.2)
trace_of_the_hessian.mutant("no-dimension", "With 5 for d.", cap=5)
wandering.mutant("no-horizon", "With 100 for n.", cap=100)
noise_floor.mutant("no-variance", "With 2Lσ for σ².", cap=2)
averaged_floor.mutant("vanishing", "With a floor that falls like 100/n.", cap=100)
