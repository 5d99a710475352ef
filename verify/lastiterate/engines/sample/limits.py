"""What is known of an observable before any path is drawn.

A sample says nothing of values that are too rare to appear in it. So each end of a confidence
interval needs a bound, a moment or a ceiling from here.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from lastiterate.arithmetic import Number, Rational, sqrt
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.engines.question import Question
from lastiterate.engines.sample.ceilings import gap_ceilings
from lastiterate.engines.sample.confidence import Known, as_float
from lastiterate.engines.sample.rounding import in_range
from lastiterate.model import ContinuousLaw, Interval, Law, Problem, Uniform, squared_norm
from lastiterate.model.noise.laws.continuous import BlackBox, second_moment
from lastiterate.model.space.vector import coordinates_of


def known_beforehand(question: Question, stepsizes: Sequence[Number]) -> Known:
    """The bounds, second moment and ceilings of the question's observable. They hold at every
    iterate, and so by convexity for averages. `stepsizes` has one entry for each step, or one for
    all."""
    return replace(_range_and_moment(question, stepsizes), ceilings=gap_ceilings(question))


def _range_and_moment(question: Question, stepsizes: Sequence[Number]) -> Known:
    problem, of, f = question.problem, question.of, question.problem.objective
    if is_infinite(of.lipschitz) or is_infinite(f.lipschitz):
        why = "no bound is known for the function, nor Lipschitz constants for it and for f"
        return Known(of.lower, of.upper, note=why)
    total, total_of_squares = _summed_steps(stepsizes, question.steps)
    lower, upper = of.lower, of.upper
    diameter = f.domain.diameter if isinstance(f.domain, Interval) else math.inf
    if not is_infinite(reach := min(diameter, _reach(problem, total))):
        first = rigorous(of.checked(problem.start))
        lower = max(lower, first.lower - of.lipschitz * reach)
        upper = min(upper, first.upper + of.lipschitz * reach)
    if why := _why_no_moment(problem):
        return Known(lower, upper, note=f"the domain is unbounded, and {why}")
    # Inequality (18), summed: E(X_k − x⋆)² ≤ (x₁ − x⋆)² + (L² + σ²)·Ση².
    assert isinstance(problem.noise, Law | ContinuousLaw)
    force = f.lipschitz**2 + second_moment(problem.noise, problem.start)
    moment = f.squared_distance(problem.start) + force * total_of_squares
    centre = of.checked(f.nearest_minimiser(problem.start))
    why = "the moments of the iterate are past the range of floats"
    return Known(lower, upper, centre, of.lipschitz**2 * moment, why)


def _why_no_moment(problem: Problem) -> str:
    """Why inequality (18) gives no second moment for this run, or an empty string if it does."""
    noise = problem.noise
    if problem.method is not None:
        return "the moments of the iterate are established only for plain SGD"
    if isinstance(noise, BlackBox) or not isinstance(noise, Law | ContinuousLaw):
        return "the mean and variance of this noise are not established"
    if problem.objective.strong_convexity < 0:
        return "f is not known to be convex"
    if squared_norm(noise.mean) != 0:
        return "the noise is not centred"
    return "the noise has infinite variance" if is_infinite(noise.second_moment) else ""


def _reach(problem: Problem, total_step: Number) -> Number:
    """A bound on how far from its start a run can go, if its stepsizes sum to `total_step`."""
    noise, lipschitz = problem.noise, problem.objective.lipschitz
    if problem.method is not None:
        return math.inf
    if isinstance(noise, Law):
        square = max(map(squared_norm, noise.values))
    elif isinstance(noise, Uniform):
        square = noise.scale**2 * len(coordinates_of(problem.start))
    else:
        return math.inf
    return total_step * (_above(lipschitz) + _above(sqrt(_above(square))))


def _summed_steps(stepsizes: Sequence[Number], steps: int) -> tuple[Number, Number]:
    """Rationals no less than Ση_k and Ση_k²."""
    repeats = steps // len(stepsizes)
    if len(stepsizes) > 1 and in_range(*(floats := [as_float(step) for step in stepsizes if step])):
        # Each float errs by a few roundings, and `fsum` adds only one more.
        sums = math.fsum(floats), math.fsum(step * step for step in floats)
        return Rational(sums[0] * (1 + 2.0**-40)), Rational(sums[1] * (1 + 2.0**-40))
    ceilings = list(map(_above, stepsizes))
    return repeats * sum(ceilings), repeats * sum(step**2 for step in ceilings)


def _above(number: Number) -> Fraction:
    """A rational just above the number. Its denominator is a power of 2, which keeps sums short."""
    ceiling = rigorous(number).floats()[1]
    return Rational(ceiling if math.isfinite(ceiling) else math.ceil(number))
