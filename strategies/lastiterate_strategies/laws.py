"""Laws of the noise."""

import math
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from lastiterate.arithmetic import NumberLike, Rational, rational
from lastiterate.model import ContinuousLaw, Laplace, Law, Normal, StudentT, Uniform
from lastiterate.model.inputs.slot import Slot
from lastiterate_strategies.numbers import COARSE, positives, rationals
from lastiterate_strategies.parts import COIN, Part, adjustable, pick

_SIZES = st.sampled_from([1, 2, 3, 4, 5, 6, 8, 16, 64])
_WEIGHTS = adjustable(st.sampled_from([1, 2, 3, 7, 100]), Slot.positive("weight"))
_WHOLE_SIDE, _SIDE = (
    st.lists(st.tuples(sizes, _WEIGHTS), min_size=1, max_size=2)
    for sizes in (_SIZES, adjustable(_SIZES, Slot.positive("outcome")))
)
_UNITS = st.sampled_from([Rational(1, d) for d in (1, 2, 4, 8, 3, 64)])
_ACTIVITY = adjustable(
    st.sampled_from([Rational(1, d) for d in (1, 1, 2, 4, 100, 10**4)]),
    Slot.positive("activity", high=1),
)
_SKEWS = adjustable(st.just(Rational(1)) | rationals(1, 2) | rationals(1, 8), Slot.positive("skew"))
_SCALES = positives()


@st.composite
def centred_laws(
    draw: st.DrawFn, sigma: Part[NumberLike] | None = None, unit: Part[NumberLike] = _UNITS
) -> Law:
    """Laws of mean 0 with two to five values, often lopsided, or with a rare large one. With
    `sigma`, the variance is exactly σ²; without it, the values are multiples of `unit`."""
    active: Fraction
    deviation = None if sigma is None else rational(pick(draw, sigma), "sigma")
    if deviation == 0:
        return Law({0: 1})
    if deviation is not None and not draw(COIN):
        # Two values and the full variance: most bounds on moments are tight at such a law.
        skew, side = draw(_SKEWS), -deviation if draw(COIN) else deviation
        rare = 1 / (1 + skew**2)
        return Law([(-side * skew, rare), (side / skew, 1 - rare)])
    sides = _SIDE if unit is _UNITS else _WHOLE_SIDE
    spacing, below, above = rational(pick(draw, unit), "unit"), draw(sides), draw(sides)
    pull_down, pull_up = (sum(size * weight for size, weight in side) for side in (below, above))
    weights = [(-size, weight * pull_up) for size, weight in below]
    weights += [(size, weight * pull_down) for size, weight in above]
    total = sum(weight for _, weight in weights)
    if deviation is None:
        active = draw(_ACTIVITY)
    else:
        moment: Any = sum((size**2 * weight for size, weight in weights), Rational(0)) / total
        stretch = math.isqrt(math.ceil(1 / (moment * spacing**2)) - 1) + 1
        active, spacing = 1 / (moment * (spacing * stretch) ** 2), spacing * stretch * deviation
    atoms = [(size * spacing, active * weight / total) for size, weight in weights]
    return Law([*atoms, (Rational(0), 1 - active)])


_VALUES = adjustable(rationals(-4, 4, COARSE), Slot("outcome"))
_ATOMS = st.lists(st.tuples(_VALUES, _WEIGHTS), min_size=1, max_size=4)


@st.composite
def laws(draw: st.DrawFn, sigma: Part[NumberLike] | None = None) -> Law:
    """Laws of any mean with one to four values. With `sigma`, E[W²] ≤ σ²."""
    atoms = draw(_ATOMS)
    total = sum((weight for _, weight in atoms), Rational(0))
    law = Law((value, weight / total) for value, weight in atoms)
    if sigma is None:
        return law
    deviation = rational(pick(draw, sigma), "sigma")
    if law.second_moment <= deviation**2:
        return law
    return law.map(lambda value: value * deviation / max(map(abs, law.values)))


_FAMILIES = st.sampled_from([Normal, Uniform, Laplace, None, None])
_DEGREES = st.sampled_from([Rational(3), Rational(5), Rational(5, 2), Rational(21, 10)])


@st.composite
def continuous_laws(draw: st.DrawFn, scale: Part[NumberLike] = _SCALES) -> ContinuousLaw:
    """Normal, uniform, Laplace and Student t laws, down to 2.1 degrees of freedom."""
    family, size = draw(_FAMILIES), pick(draw, scale)
    return StudentT(draw(_DEGREES), size) if family is None else family(size)
