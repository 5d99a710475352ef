"""Bounds that depend on the dimension d, the horizon n or the noise. Each slip forgets that."""

from lastiterate import (
    Average,
    Comparison,
    Law,
    Number,
    Point,
    Problem,
    Quadratic,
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


def magnitudes(x: Point) -> list[Number]:
    return [abs(coordinate) for coordinate in (x if isinstance(x, Vector) else [x])]


def dimension(x: Point) -> int:
    return len(magnitudes(x))


def variance_of(problem: Problem) -> Number:
    """σ², for the centred law that `problems()` draws."""
    assert isinstance(problem.noise, Law)
    return problem.noise.second_moment


@claim("slips.largest-coordinate", given=points())
def largest_coordinate(x: Point) -> Comparison:
    """‖x‖₂² ≤ d‖x‖∞²."""
    return at_most(squared_norm(x), dimension(x) * max(magnitudes(x)) ** 2)


@claim("slips.top-one", given=points())
def top_one(x: Point) -> Comparison:
    """Removing the largest coordinate leaves at most 1 − 1/d of ‖x‖²."""
    d, left = dimension(x), squared_norm(x) - max(magnitudes(x)) ** 2
    return at_most(d * left, (d - 1) * squared_norm(x))


@claim("slips.scaled-sign", given=points())
def scaled_sign(x: Point) -> Comparison:
    """The scaled sign, (‖x‖₁/d)·sign x, keeps at least 1/d of ‖x‖²."""
    d = dimension(x)
    return at_least(sum(magnitudes(x)) ** 2 / d, squared_norm(x) / d)


@claim("slips.quantised-variance", given=points())
def quantised_variance(x: Point) -> Comparison:
    """Quantising to one level adds a variance of ‖x‖₂‖x‖₁ − ‖x‖₂², which is at most √d‖x‖₂²."""
    variance = sqrt(squared_norm(x)) * sum(magnitudes(x)) - squared_norm(x)
    return at_most(variance, sqrt(dimension(x)) * squared_norm(x))


@claim("slips.ternary-moment", given=points())
def ternary_moment(x: Point) -> Comparison:
    """‖x‖₁‖x‖∞ ≤ (1 + √d)/2 · ‖x‖₂²."""
    factor = (1 + sqrt(dimension(x))) / 2
    return at_most(sum(magnitudes(x)) * max(magnitudes(x)), factor * squared_norm(x))


@claim("slips.trace", given=quadratics())
def trace(f: Quadratic) -> Comparison:
    """The trace of the Hessian of an L-smooth quadratic is at most dL."""
    return at_most(sum(magnitudes(f.curvatures)), dimension(f.curvatures) * f.smoothness)


@claim("slips.wandering", given=problems())
def wandering(problem: Problem) -> Comparison:
    """E dist(X_n, 𝒳⋆)² ≤ dist(x₁, 𝒳⋆)² + nη²(L² + σ²)."""
    f, step = problem.objective, problem.fixed_stepsize
    growth = problem.horizon * step**2 * (f.lipschitz**2 + variance_of(problem))
    distance = f.squared_distance
    return at_most(expectation(problem, distance), distance(problem.start) + growth)


@claim("slips.noise-floor", given=problems())
def noise_floor(problem: Problem) -> Comparison:
    """E[Δ(X_n)] ≤ dist(x₁, 𝒳⋆)²/(2ηn) + 5η(L² + σ²)/2."""
    f, step, sigma = problem.objective, problem.fixed_stepsize, sqrt(variance_of(problem))
    assuming(f.lipschitz > 0, "L > 0")
    approach = f.squared_distance(problem.start) / (2 * step * problem.horizon)
    return at_most(expectation(problem), approach + 5 * step * (f.lipschitz**2 + sigma**2) / 2)


@claim("slips.averaged-floor", given=problems())
def averaged_floor(problem: Problem) -> Comparison:
    """The averaged iterate has E[Δ] ≤ dist(x₁, 𝒳⋆)²/(2ηn) + η(L² + σ²)/2."""
    f, step, n = problem.objective, problem.fixed_stepsize, problem.horizon
    approach = f.squared_distance(problem.start) / (2 * step * n)
    floor = step * (f.lipschitz**2 + variance_of(problem)) / 2
    return at_most(expectation(problem, iterate=Average()), approach + floor)


largest_coordinate.mutant("no-dimension", "With 8 for d.", replace={"dimension(x)": "8"})
top_one.mutant("no-dimension", "With 10 for d.", replace={"dimension(x)": "10"})
scaled_sign.mutant(
    "no-dimension", "With 1/6 for 1/d.", replace={"squared_norm(x) / d": "squared_norm(x) / 6"}
)
quantised_variance.mutant("no-dimension", "With 2 for √d.", replace={"sqrt(dimension(x))": "2"})
ternary_moment.mutant(
    "no-dimension", "With 2.2 in front.", replace={"(1 + sqrt(dimension(x))) / 2": "2.2"}
)
trace.mutant("no-dimension", "With 5 for d.", replace={"dimension(f.curvatures)": "5"})
wandering.mutant("no-horizon", "With 100 for n.", replace={"problem.horizon": "100"})
noise_floor.mutant(
    "no-variance", "With 2Lσ for σ².", replace={"sigma**2": "2 * f.lipschitz * sigma"}
)
averaged_floor.mutant(
    "vanishing",
    "With a second term that falls like 100/n.",
    replace={"approach + floor": "approach + floor * 100 / n"},
)
