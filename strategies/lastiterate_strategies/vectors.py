"""Points and domains in d dimensions. In one dimension they are numbers and intervals."""

from fractions import Fraction

from hypothesis import strategies as st

from lastiterate.arithmetic import Rational
from lastiterate.model import Box, Interval, Point, Vector
from lastiterate.model.inputs.scope import Points, stands_for
from lastiterate.model.inputs.slot import Slot
from lastiterate_strategies.numbers import intervals
from lastiterate_strategies.parts import Part, adjustable, pick

DIMENSION_REACH = 16
DIMENSIONS = adjustable(st.sampled_from([1, 1, 2, 3]), Slot.size("dimension", 1, DIMENSION_REACH))
_SIMPLE = st.sampled_from(
    [Rational(text) for text in "0 1 -1 2 -2 1/2 -1/2 3 -3 1/4 -1/3 -3/4 5/2 8 -1/16".split()]  # noqa: SIM905
)
INTERVALS = intervals()


def coordinates(role: str) -> st.SearchStrategy[Fraction]:
    """Simple numbers. The search moves those of one `role` together."""
    return adjustable(_SIMPLE, Slot(role))


COORDINATES = coordinates("coordinate")


def draw_point(
    draw: st.DrawFn, dimension: int, coordinates: st.SearchStrategy[Fraction] = COORDINATES
) -> Point:
    drawn = [draw(coordinates) for _ in range(dimension)]
    return Vector(drawn) if dimension > 1 else drawn[0]


def draw_domain(draw: st.DrawFn, dimension: int, side: Part[Interval]) -> Interval | Box:
    sides: list[Interval] = [pick(draw, side) for _ in range(dimension)]
    return Box(sides) if dimension > 1 else sides[0]


@stands_for(Points)
@st.composite
def points(draw: st.DrawFn, dimension: Part[int] = DIMENSIONS) -> Point:
    """Numbers in one dimension and vectors in more, with simple coordinates."""
    return draw_point(draw, pick(draw, dimension))


@st.composite
def domains(
    draw: st.DrawFn, dimension: Part[int] = DIMENSIONS, side: Part[Interval] = INTERVALS
) -> Interval | Box:
    """Intervals in one dimension and boxes in more."""
    return draw_domain(draw, pick(draw, dimension), side)


_SHARED_DIMENSION = st.shared(DIMENSIONS, key="dimension")


@stands_for(Points)
@st.composite
def vectors(draw: st.DrawFn) -> Vector:
    """Vectors of 1 to 16 coordinates. All those of one case have the same number."""
    return Vector(draw(COORDINATES) for _ in range(draw(_SHARED_DIMENSION)))
