"""Numbers and intervals."""

import math
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from hypothesis import strategies as st

from lastiterate.arithmetic import NumberLike, Rational, extended, rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.model import Box, ConvexHull, Interval, Vector
from lastiterate.model.inputs.range import StrategyRange
from lastiterate.model.inputs.scope import Domains, Members, stands_for
from lastiterate.model.inputs.slot import Kind, Slot
from lastiterate_strategies.parts import adjustable

FINE = (1, 2, 4, 3, 8, 5, 10, 16, 100, 1000, 2**16)
COARSE = (1, 2, 4, 3, 8)
_REACH = 16


def rationals(
    lower: NumberLike = -math.inf,
    upper: NumberLike = math.inf,
    denominators: tuple[int, ...] = FINE,
) -> st.SearchStrategy[Fraction]:
    """Fractions in [lower, upper], both ends included, that shrink toward whole numbers near 0.

    On a side with no end they mostly stay within 16, and now and then go 1000 times as far. The
    search goes on to any fraction in the range, unless `denominators` are given. `--prove` and
    `replay` take the ends as hypotheses.
    """
    ends: tuple[Any, Any] = extended(lower, "lower"), extended(upper, "upper")
    return _rationals(*ends, denominators)


@lru_cache(maxsize=1024)
def _rationals(
    lower: Any, upper: Any, denominators: tuple[int, ...], role: str = ""
) -> st.SearchStrategy[Fraction]:
    """Fractions on lattices with these denominators. The search may leave the lattices if they are
    the default ones, or if the numbers are given a `role`."""
    bounds = Interval(lower, upper)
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
    is_dense = bool(role) or denominators == FINE
    slot = Slot(role or "number", Kind.REAL, lower, upper, centre) if is_dense else None
    strategy = _on_one_of(st.sampled_from(lattices), slot)
    return StrategyRange(bounds, is_dense=is_dense).declared_for(strategy)


@st.composite
def _on_one_of(
    draw: st.DrawFn,
    lattices: st.SearchStrategy[tuple[int, st.SearchStrategy[int]]],
    slot: Slot | None,
) -> Fraction:
    def usual() -> Fraction:
        denominator, numerators = draw(lattices)
        return Rational(draw(numerators), denominator)

    return usual() if slot is None else slot.filled(usual)


_RATIONALS = rationals()


def sequences(
    elements: st.SearchStrategy[Any] = _RATIONALS, min_size: int = 1
) -> st.SearchStrategy[list[Any]]:
    """Lists of any length from `min_size` on. The search varies the length, and moves the terms
    together."""
    return st.lists(elements, min_size=min_size)


_SIZES = st.integers(1, 16)
_UNITS = st.sampled_from([Rational(1, d) for d in (1, 2, 4, 3, 8, 5, 10, 16, 64, 1000)])


@cache
def positives() -> st.SearchStrategy[Fraction]:
    """Fractions above 0, that shrink toward 1. They are drawn from 1/1000 to 16, and the search
    goes on to any magnitude."""
    return StrategyRange(Interval(0), excludes_zero=True).declared_for(_positives())


_POSITIVE = Slot.positive("positive")


@st.composite
def _positives(draw: st.DrawFn) -> Fraction:
    number: Fraction = _POSITIVE.filled(lambda: draw(_UNITS) * draw(_SIZES))
    return number


_SHAPES = st.sampled_from(["line", "bounded", "above", "below", "bounded", "bounded", "point"])
_ENDS = adjustable(rationals(-4, 4, COARSE), Slot("end"))
_WIDTHS = adjustable(rationals("1/8", 8, COARSE), Slot.positive("width"))


@stands_for(Domains)
@st.composite
def intervals(draw: st.DrawFn, bounded: bool = False) -> Interval:
    """The line, half-lines, bounded intervals and single points; only the last two if `bounded`."""
    shape = draw(_SHAPES)
    if shape == "line" and not bounded:
        return Interval()
    end = draw(_ENDS)
    if shape in ("above", "below") and not bounded:
        return Interval(lower=end) if shape == "above" else Interval(upper=end)
    return Interval(end, end if shape == "point" else end + draw(_WIDTHS))


@stands_for(lambda interval: None if isinstance(interval, Interval) else Members(interval))
def points_in(interval: Interval | Box | ConvexHull) -> st.SearchStrategy[Any]:
    """Points of an interval or a box, its ends included, drawn on coarse lattices. For a convex
    hull, only its corners are drawn."""
    if isinstance(interval, ConvexHull):
        return st.sampled_from(interval.corners)
    if isinstance(interval, Box):
        return st.tuples(*map(points_in, interval.sides)).map(Vector)
    ends: tuple[Any, Any] = extended(interval.lower), extended(interval.upper)
    return _rationals(*ends, COARSE, "point")
