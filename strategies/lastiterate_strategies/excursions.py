"""The functions m of Definition 4, and the chains that they drive."""

import math
from fractions import Fraction
from itertools import accumulate

from hypothesis import strategies as st

from lastiterate.arithmetic import NumberLike, Rational, rational
from lastiterate.model import Descent, Excursion, Slope
from lastiterate.model.inputs.slot import Slot
from lastiterate_strategies.laws import centred_laws, laws
from lastiterate_strategies.numbers import positives
from lastiterate_strategies.parts import COIN, Part, pick

_POSITIVES = positives()
# A level is a share of L. The first is the simplest, and m ≡ L is where most bounds are tight.
_TWELFTHS = st.sampled_from([Rational(n, 12) for n in (12, 0, 6, 3, 9, 4, 8, 1, 11, 12)])
_LEVEL = Slot("level", low=0, high=1, simplest=1)
_AT_JUMP = st.sampled_from([Rational(0), Rational(1), Rational(1, 2)])
_KNOTS = st.integers(0, 3)
_LENGTHS = st.sampled_from(["open", "longer", "longer", "ends at the last knot"])


@st.composite
def slopes(
    draw: st.DrawFn,
    lipschitz: Part[NumberLike] = _POSITIVES,
    gaps: Part[Fraction] = _POSITIVES,
    bounded: bool | None = None,
    steps_only: bool = False,
    monotone: bool = True,
) -> Slope:
    """Non-decreasing m from [0, D] to [0, L]: steps with any value at each jump, ramps, and
    mixtures. D may be 0 or infinite. `gaps` draws the distances between knots."""
    ceiling = rational(pick(draw, lipschitz), "lipschitz")
    places = list(accumulate((pick(draw, gaps) for _ in range(draw(_KNOTS))), initial=Rational(0)))
    levels = [ceiling * _LEVEL.filled(lambda: draw(_TWELFTHS)) for _ in places]
    if monotone:
        levels.sort()
    knots: list[tuple[Fraction, ...]] = []
    for place, before, after in zip(places, [Rational(0), *levels], levels, strict=False):
        jumps = (steps_only or not draw(COIN)) if place else draw(COIN)
        if jumps:
            knots.append((place, before, before + (after - before) * draw(_AT_JUMP), after))
        else:
            knots.append((place, after))
    shape = "open" if bounded is False else draw(_LENGTHS)
    if shape == "open" and not bounded:
        return Slope(knots, math.inf)
    return Slope(knots, places[-1] + (0 if shape == "ends at the last knot" else pick(draw, gaps)))


_SLOPES = slopes()


@st.composite
def descents(
    draw: st.DrawFn, slope: Part[Slope] = _SLOPES, stepsize: Part[NumberLike] = _POSITIVES
) -> Descent:
    """The setting of Definition 4: a function m and a stepsize."""
    return Descent(pick(draw, slope), pick(draw, stepsize))


@st.composite
def excursions(
    draw: st.DrawFn,
    lipschitz: Part[NumberLike] = _POSITIVES,
    sigma: Part[NumberLike] = _POSITIVES,
    stepsize: Part[NumberLike] = _POSITIVES,
    bounded: bool | None = None,
    centred: bool = True,
) -> Excursion:
    """The chains of Proposition 6 and Corollary 9. Centred noise has variance exactly σ²."""
    ceiling, deviation = pick(draw, lipschitz), pick(draw, sigma)
    slope = draw(slopes(ceiling, bounded=bounded))
    noise = draw((centred_laws if centred else laws)(deviation))
    return Excursion(slope, pick(draw, stepsize), noise, ceiling, deviation)


_QUARTERS = st.integers(1, 8).map(lambda quarters: Rational(quarters, 4))
_ON_A_LATTICE = slopes(st.sampled_from([6, 12]), _QUARTERS, bounded=True, steps_only=True)
_WHOLE_LAWS = centred_laws(unit=1)
_COARSE_STEPS = st.sampled_from([Rational(1, 4), Rational(1, 2), Rational(1)])


@st.composite
def finite_excursions(draw: st.DrawFn) -> Excursion:
    """Chains on one coarse lattice and a bounded interval, so that they have few states."""
    return Excursion(draw(_ON_A_LATTICE), draw(_COARSE_STEPS), draw(_WHOLE_LAWS))
