"""What is known of an observable before any path is drawn. A sample says nothing of values too
rare to be in it, so each end of an interval needs a bound or a moment from here."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from lastiterate.arithmetic import Number, Rational, sqrt
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.engines.question import Question
from lastiterate.engines.sample.ceilings import gap_ceilings
from lastiterate.engines.sample.confidence import Known
from lastiterate.model import ContinuousLaw, Interval, Law, Problem, Uniform, squared_norm
from lastiterate.model.noise.continuous import BlackBox, second_moment
from lastiterate.model.space.vector import coordinates_of


def known_beforehand(question: Question, stepsizes: Sequence[Number]) -> Known:
    """Each bound holds at every iterate up to the last, and so, by convexity, for averages. There
    is one of the `stepsizes` for each step, or one for all."""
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
    """How far from its start a run can go."""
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
    ceilings, repeats = list(map(_above, stepsizes)), steps // len(stepsizes)
    return repeats * sum(ceilings), repeats * sum(step**2 for step in ceilings)


def _above(number: Number) -> Fraction:
    """A rational just above. Powers of 2 for denominators keep a long sum short."""
    ceiling = rigorous(number).floats()[1]
    return Rational(ceiling if math.isfinite(ceiling) else math.ceil(number))
