"""An expected error gives only Markov's bound on the tail."""

from collections.abc import Iterator

from lastiterate import (
    Comparison,
    Law,
    Number,
    PiecewiseLinear,
    Problem,
    Rational,
    assuming,
    at_least,
    at_most,
    claim,
    expectation,
    law_of,
)
from lastiterate.catalogue.notes import LAST, notes
from lastiterate_strategies import lipschitz_objectives, positives, rationals, runs, stepsizes

SOURCE = notes("Expected error does not bound failure probability")


def tail(problem: Problem, level: Number) -> Number:
    """P(f(x_T) − f⋆ > s)."""
    return expectation(problem, lambda x: int(problem.objective.gap(x) > level))


def levels(problem: Problem) -> list[Number]:
    """Values of s just under the two largest gaps of x_T, where the tail is about to drop."""
    gaps = law_of(problem).map(problem.objective.gap).values
    return [gap * Rational(999, 1000) for gap in gaps[-2:] if gap]


@claim(
    "notes.markov.bound",
    source=SOURCE,
    indexing=LAST,
    given=runs(lipschitz_objectives(), stepsizes(), outcomes=8),
    at=levels,
    draws=150,
)
def markov(problem: Problem, level: Number) -> Comparison:
    """If E[f(x_T) − f⋆] ≤ ε, then P(f(x_T) − f⋆ > s) ≤ ε/s."""
    assuming(level > 0, "s > 0")
    return at_most(tail(problem, level), expectation(problem) / level, ceiling=1)


@claim(
    "notes.markov.best-possible",
    source=SOURCE,
    indexing=LAST,
    given={"error": positives(), "level": lambda error: rationals(error), "share": rationals(0, 1)},
    draws=150,
)
def best_possible(error: Number, level: Number, share: Number) -> Iterator[Comparison]:
    """For any ε ≤ s and θ < 1, some run has E[f(x_T) − f⋆] ≤ ε and P(f(x_T) − f⋆ > s) ≥ θε/s.

    The run is one step of size 1 from 0 on f = |x|, with the noise ±s/θ at probability θε/s.
    `error` is ε, `level` is s, and `share` is θ.
    """
    assuming(0 < error <= level, "0 < ε ≤ s")
    assuming(0 < share < 1, "0 < θ < 1")
    jump, chance = level / share, share * error / level
    noise = Law([(-jump, chance / 2), (0, 1 - chance), (jump, chance / 2)])
    run = Problem(PiecewiseLinear([0], [-1, 1]), noise, start=0, stepsize=1, horizon=2)
    yield at_most(expectation(run), error)
    yield at_least(tail(run, level), chance)


# Planted errors

markov.mutant(
    "squared",
    "With (ε/s)².",
    replace={"expectation(problem) / level": "(expectation(problem) / level) ** 2"},
)
best_possible.mutant(
    "attained",
    "With ε/s itself reached.",
    replace={"at_least(tail(run, level), chance)": "at_least(tail(run, level), error / level)"},
)
