"""Oracles that the tests share, written as a user would write them."""

from fractions import Fraction
from pathlib import Path

from lastiterate import Law, PiecewiseLinear, Problem

EXAMPLES = Path(__file__).parents[2] / "examples" / "fuzzing"
COIN = Law.uniform([-1, 1])
WIDE = Law.uniform([-2, 2])
BIASED = Law({-1: Fraction(1, 2) - Fraction(1, 10**30), 1: Fraction(1, 2) + Fraction(1, 10**30)})
ABSOLUTE = PiecewiseLinear([0], [-1, 1])
MEAN, VARIANCE = "assumption-3.mean", "assumption-3.variance"
MEMORY, TIME, STATE, BOUND = "assumption-4", "assumption-5", "assumption-6", "theorem-2"


def run(horizon=12, objective=ABSOLUTE, start=0, stepsize=1):
    return Problem(objective, COIN, start, stepsize, horizon)


def with_verdict(diagnosis, verdict):
    return {result.id for result in diagnosis if result.verdict == verdict}


def refuted(diagnosis):
    return with_verdict(diagnosis, "refuted")
