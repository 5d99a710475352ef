"""Lemmas about expectations, in a file that pytest collects:

pytest examples/lemmas/test_iterates.py --claim-effort 4
"""

from fractions import Fraction

from lastiterate import Average, at_most, claim, expectation
from lastiterate_strategies import problems


def warm_up(k):
    """The stepsizes 0, 1/4, 1/2, 1/2, ... A schedule is a plain function of the step number k."""
    return Fraction(min(k - 1, 2), 4)


@claim(given=problems(stepsize=warm_up, horizon=5))
def weighted_average(problem):
    """For x̄ weighted by the steps: E[f(x̄) − f⋆] ≤ (dist² + (L² + σ²)Ση_k²)/2Ση_k."""
    f, steps = problem.objective, [warm_up(k) for k in range(1, problem.horizon + 1)]
    noise_term = (f.lipschitz**2 + problem.noise.second_moment) * sum(step**2 for step in steps)
    bound = (f.squared_distance(problem.start) + noise_term) / (2 * sum(steps))
    return at_most(expectation(problem, iterate=Average(steps)), bound, ceiling=f.largest_gap)


@claim(given=problems(), expected="refuted")
def error_never_rises(problem):
    """E[f(X_n)] ≤ E[f(X_{n−1})]."""
    return at_most(expectation(problem), expectation(problem, iterate=problem.horizon - 1))
