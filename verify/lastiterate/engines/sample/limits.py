"""What is known of an observable before any path is drawn. A sample says nothing of values too
rare to be in it, so each end of an interval needs a bound or a moment from here."""

import math
from fractions import Fraction

from lastiterate.arithmetic import Number
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.engines.integral import evaluate
from lastiterate.engines.pieces import plain
from lastiterate.engines.question import Question
from lastiterate.engines.sample.confidence import Range
from lastiterate.model import ContinuousLaw, Law, PiecewiseLinear, Problem, Uniform
from lastiterate.model.continuous import BlackBox


def known_range(question: Question) -> Range:
    """Each bound holds at every iterate up to the last, and so, by convexity, for averages."""
    problem, of, f = question.problem, question.of, question.problem.objective
    if is_infinite(of.lipschitz) or not isinstance(f, PiecewiseLinear):
        why = "no bound or Lipschitz constant of the function is known on this domain"
        return Range(of.lower, of.upper, note=why)
    total, total_of_squares = _summed_steps(problem, question.steps)
    lower, upper = of.lower, of.upper
    if not is_infinite(reach := min(f.domain.diameter, _reach(problem, total))):
        first = rigorous(plain(evaluate(of.function, problem.start)))
        lower = max(lower, first.lower - of.lipschitz * reach)
        upper = min(upper, first.upper + of.lipschitz * reach)
    if why := _why_no_moment(problem):
        return Range(lower, upper, note=f"the domain is unbounded, and {why}")
    # Inequality (18), summed: E(X_k − x⋆)² ≤ (x₁ − x⋆)² + (L² + σ²)·Ση².
    assert isinstance(problem.noise, Law | ContinuousLaw)
    force = f.lipschitz**2 + problem.noise.second_moment
    moment = f.squared_distance(problem.start) + force * total_of_squares
    centre = plain(evaluate(of.function, f.nearest_minimiser(problem.start)))
    why = "the moments of the iterate are past the range of floats"
    return Range(lower, upper, centre, of.lipschitz**2 * moment, why)


def _why_no_moment(problem: Problem) -> str:
    noise = problem.noise
    if isinstance(noise, BlackBox) or not isinstance(noise, Law | ContinuousLaw):
        return "the mean and variance of this noise are not established"
    if noise.mean != 0:
        return "the noise is not centred"
    return "the noise has infinite variance" if is_infinite(noise.second_moment) else ""


def _reach(problem: Problem, total_step: Number) -> Number:
    """How far from its start a run can go."""
    noise, lipschitz = problem.noise, problem.piecewise_linear.lipschitz
    if isinstance(noise, Law):
        largest: Number = max(-noise.atoms[0][0], noise.atoms[-1][0])
        return total_step * (lipschitz + largest)
    return total_step * (lipschitz + noise.scale) if isinstance(noise, Uniform) else math.inf


def _summed_steps(problem: Problem, steps: int) -> tuple[Number, Number]:
    """Rationals no less than Ση_k and Ση_k²."""
    if problem.has_fixed_stepsize:
        step = _above(problem.fixed_stepsize)
        return steps * step, steps * step**2
    ceilings = [_above(problem.stepsize_at(k)) for k in range(1, steps + 1)]
    return sum(ceilings), sum(step**2 for step in ceilings)


def _above(step: Number) -> Fraction:
    """Powers of 2 for denominators keep a long sum short."""
    ceiling = rigorous(step).floats()[1]
    return Fraction(ceiling if math.isfinite(ceiling) else math.ceil(step))
