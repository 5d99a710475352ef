"""The last iterate under a fixed step, with a harmonic number for the logarithm."""

from lastiterate import Comparison, Number, Problem, Rational, at_most, claim, expectation
from lastiterate.catalogue.assumptions import (
    assume_convex,
    fixed_step,
    second_moment,
    squared_radius,
)
from lastiterate.catalogue.published import ITERATES
from lastiterate_strategies import lipschitz_objectives, problems, runs, stepsizes


@claim(
    "published.orabona",
    source="after Orabona (2020); from a restatement",
    indexing=ITERATES,
    given=problems() | runs(lipschitz_objectives(), stepsizes()),
    draws=500,
)
def last_iterate(problem: Problem, *, share: Number = 1) -> Comparison:
    """With a fixed step, E f(x_T) − f⋆ ≤ R²/(2ηT) + (ηG²/2)(1 + H_{T−1})."""
    assume_convex(problem)
    stepsize, steps = fixed_step(problem), problem.horizon
    harmonic = sum(Rational(1, t) for t in range(1, steps))
    approach = squared_radius(problem) / (2 * stepsize * steps)
    noise = stepsize * second_moment(problem) / 2 * (1 + share * harmonic)
    return at_most(expectation(problem), approach + noise, ceiling=problem.objective.largest_gap)


last_iterate.mutant("no-harmonic", "Without H_{T−1}, as for the averaged iterate.", share=0)
