"""What the lattice and the graph both read off a problem."""

import math
from collections.abc import Sequence
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic import Number, Rational, fraction
from lastiterate.errors import InputError
from lastiterate.model import ContinuousLaw, Law, PiecewiseLinear, Problem, Process, TracedOracle


def finite_noise(problem: Problem) -> Law | TracedOracle:
    """The one law, or the oracle behind a `TracedOracle`: the caller's own, if it gave one."""
    Process(problem).require_plain_sgd("this engine")
    noise = problem.noise
    if isinstance(noise, ContinuousLaw):
        raise InputError(f"noise: {noise!r} has infinitely many values; use the engine 'sample'")
    return noise if isinstance(noise, Law | TracedOracle) else TracedOracle(noise)  # type: ignore[arg-type]


def subgradient_table(problem: Problem, k: int | None = None) -> list[Number] | None:
    """G left of corner 0, at corner 0, between corners 0 and 1, ..., right of the last corner.
    None unless G is such a function of x: at step k, or with no k at every step alike."""
    f = problem.objective
    if not isinstance(f, PiecewiseLinear) or (k is None and callable(problem.subgradient)):
        return None
    table = [f.slopes[0]]
    for corner in f.corners:
        table += [problem.subgradient_at(k or 1, corner), f.one_sided_slopes(corner)[1]]
    return table


def over_one_denominator(numbers: Sequence[Any]) -> tuple[list[Any], int]:
    """Whole numerators and their denominator; if any is irrational, the numbers and 1."""
    if any(type(number) is not Rational for number in numbers):
        return list(map(quick, numbers)), 1
    below = math.lcm(*{number.denominator for number in numbers})
    return [number.numerator * (below // number.denominator) for number in numbers], below


def quick(number: Any) -> Any:
    """The same number, in gmpy2 if it is a `Fraction`."""
    return mpq(number.numerator, number.denominator) if type(number) is Rational else number


def plain(number: Any) -> Any:
    """The inverse of `quick`."""
    return fraction(number) if type(number) is mpq else number
