"""Numbers and intervals."""

import math
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from hypothesis import strategies as st

from lastiterate.arithmetic import NumberLike, Rational, extended, rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.model import Box, Interval, Vector
from lastiterate.model.range import StrategyRange

FINE = (1, 2, 4, 3, 8, 5, 10, 16, 100, 1000, 2**16)
COARSE = (1, 2, 4, 3, 8)
_REACH = 16


@lru_cache(maxsize=1024)
def rationals(
    lower: NumberLike = -math.inf,
    upper: NumberLike = math.inf,
    denominators: tuple[int, ...] = FINE,
) -> st.SearchStrategy[Fraction]:
    """Fractions in [lower, upper], both ends included, that shrink toward whole numbers near 0.

    On a side with no end they mostly stay within 16, and now and then go 1000 times as far.
    `--prove` and `replay` take the ends as hypotheses.
    """
    bounds = Interval(extended(lower, "lower"), extended(upper, "upper"))
    centre = rational(bounds.project(0))
    ends = [rational(end) for end in bounds.ends]
    scales = [(d, _REACH) for d in dict.fromkeys((*denominators, *(e.denominator for e in ends)))]
    if len(ends) == 2 and 0 < (width := ends[1] - ends[0]) < 1 and denominators == FINE:
        scales += [(d * math.ceil(1 / width), _REACH) for d in (16, 1000)]
    if not bounds.is_bounded:
        scales.append((1, 1000 * _REACH))
    lattices = []
    for denominator, reach in scales:
        low = centre - reach if is_infinite(bounds.lower) else ends[0]
        high = centre + reach if is_infinite(bounds.upper) else ends[-1]
        first, last = math.ceil(low * denominator), math.floor(high * denominator)
        if first <= last:
            lattices.append((denominator, st.integers(first, last)))
    strategy = _on_one_of(st.sampled_from(lattices))
    return StrategyRange(bounds, is_dense=denominators == FINE).declared_for(strategy)


@st.composite
def _on_one_of(
    draw: st.DrawFn, lattices: st.SearchStrategy[tuple[int, st.SearchStrategy[int]]]
) -> Fraction:
    denominator, numerators = draw(lattices)
    return Rational(draw(numerators), denominator)


_SIZES = st.integers(1, 16)
_UNITS = st.sampled_from([Rational(1, d) for d in (1, 2, 4, 3, 8, 5, 10, 16, 64, 1000)])


@cache
def positives() -> st.SearchStrategy[Fraction]:
    """Simple fractions from 1/1000 to 16, that shrink toward 1. A proof is for every x > 0."""
    return StrategyRange(Interval(0), excludes_zero=True).declared_for(_positives())


@st.composite
def _positives(draw: st.DrawFn) -> Fraction:
    unit = draw(_UNITS)
    return draw(_SIZES) * unit


_SHAPES = st.sampled_from(["line", "bounded", "above", "below", "bounded", "bounded", "point"])


@st.composite
def intervals(draw: st.DrawFn, bounded: bool = False) -> Interval:
    """The line, half-lines, bounded intervals and single points; only the last two if `bounded`."""
    shape = draw(_SHAPES)
    if shape == "line" and not bounded:
        return Interval()
    end = draw(rationals(-4, 4, COARSE))
    if shape in ("above", "below") and not bounded:
        return Interval(lower=end) if shape == "above" else Interval(upper=end)
    return Interval(end, end if shape == "point" else end + draw(rationals("1/8", 8, COARSE)))


def points_in(interval: Interval | Box) -> st.SearchStrategy[Any]:
    """Points of an interval or a box on coarse lattices, its ends included."""
    if isinstance(interval, Box):
        return st.tuples(*map(points_in, interval.sides)).map(Vector)
    ends: tuple[Any, Any] = interval.lower, interval.upper
    return rationals(*ends, COARSE)
