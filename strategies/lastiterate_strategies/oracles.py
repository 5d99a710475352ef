"""Unbiased noise for any objective, of the kinds for which `gradient_moments` has formulas."""

from hypothesis import strategies as st

from lastiterate.arithmetic import Rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.model import FiniteSum, Interval, Law, Objective, OneBit, Sampling
from lastiterate.model.inputs.slot import Slot
from lastiterate.model.problem import Noise
from lastiterate.model.space.box import Box, sides_of
from lastiterate_strategies.parts import COIN, adjustable
from lastiterate_strategies.vectors import coordinates, draw_point

_KINDS = st.sampled_from(["none", "pair", "pair", "triple", "gradients", "gradients"])
_WEIGHTS = st.sampled_from([1, 2, 3, 7, 30])
_ODDS = adjustable(_WEIGHTS, Slot.positive("odds"))
_MOVES = adjustable(
    st.sampled_from([Rational(n, 4) for n in (4, 8, 2, -4, 1, 16, -12)]), Slot("noise", simplest=1)
)
_MORE_MOVES = coordinates("more noise")


def dimension_of(f: Objective) -> int:
    return len(sides_of(f.domain)) if isinstance(f.domain, Interval | Box) else 1


def draw_noise(draw: st.DrawFn, f: Objective) -> Noise:
    kind, d = draw(_KINDS), dimension_of(f)
    if isinstance(f, FiniteSum) and kind != "none":
        # On an unbounded domain, uneven chances would give an unbounded variance.
        uneven = f.domain.is_bounded and draw(COIN)
        return draw(samplings(f)) if uneven else Sampling(f)
    if kind == "gradients" and d == 1 and not is_infinite(f.lipschitz):
        return OneBit((f.lipschitz or 1) * draw(_WEIGHTS))
    values = [draw_point(draw, d, _MOVES)]
    if kind == "none":
        return Law.uniform([values[0] * 0])
    if kind == "triple":
        values.append(draw_point(draw, d, _MORE_MOVES))
    weight = draw(_ODDS)
    total = weight + Rational(len(values))
    opposite = (-sum(values) / weight, weight / total)
    return Law([*((value, 1 / total) for value in values), opposite])


@st.composite
def noises(draw: st.DrawFn, f: Objective) -> Noise:
    """No noise, centred laws of two or three values, one-bit gradients, or a sampled term."""
    return draw_noise(draw, f)


@st.composite
def samplings(draw: st.DrawFn, f: FiniteSum) -> Sampling:
    """Oracles that sample one term of f with uneven chances, and reweight it to be unbiased."""
    weights = [draw(_WEIGHTS) for _ in f.terms]
    return Sampling(f, [Rational(weight, sum(weights)) for weight in weights])
