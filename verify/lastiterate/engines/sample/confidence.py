"""Confidence bounds for a mean, by betting. They hold at every sample size and under any tails.

For i.i.d. Z ≥ 0 with mean μ and any rate s > 0, the product of (1 + sZ_i)/(1 + sμ) has mean 1. By
Markov's inequality it reaches 1/δ with probability at most δ, which bounds μ from below. An upper
bound is the same bet on a ceiling minus the variable. docs/sampling.md has the whole argument.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import gmpy2
import numpy as np
from gmpy2 import mpfr, mpq
from numpy.typing import ArrayLike, NDArray

from lastiterate.arithmetic import Attempt, Estimate, Evidence, Number, brief
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.errors import InputError, TooLargeError

Floats = NDArray[np.float64]

LARGEST = 1e300
MAX_DRAWS = 2**40

# A float's sign, exponent and first 4 bits name its bin, and the next 20 bits its place there.
_BIN_SHIFT, _PLACE_SHIFT = 48, 28
_PLACES = 1 << (_BIN_SHIFT - _PLACE_SHIFT)
_EDGES = 1 << 16
# Dropping the other bits moves a value by under 2⁻²⁴ of itself. As much again is allowed for the
# rounding that produced it, and the absolute term covers underflow.
_RELATIVE_ERROR, _ABSOLUTE_ERROR = mpq(1, 2**23), mpq(1, 2**1000)
_EXPONENTS = range(-1024, 1024)
"""The rates are these powers of 2. They share the risk, so the data may choose among them."""


@dataclass(frozen=True)
class Range:
    """What is known of a variable Y beforehand: its bounds, and E[(Y − centre)²] ≤ `spread`."""

    lower: Number = -math.inf
    upper: Number = math.inf
    centre: Number = 0
    spread: Number = math.inf

    @property
    def origin(self) -> Fraction:
        """Values are tallied as offsets from here, so that a large common part costs nothing."""
        near = next(x for x in (self.lower, self.upper, self.centre) if not is_infinite(x))
        return Fraction(as_float(near))


class Tally:
    """A sample of any size in fixed memory. Each value is split between the two edges of its bin,
    keeping its mean, which can only lower a concave payoff. The weights are whole numbers, so the
    order of additions does not matter."""

    def __init__(self) -> None:
        self._weights = np.zeros(_EDGES, np.int64)

    def add(self, values: Floats, counts: NDArray[np.int64] | int = 1) -> None:
        if not (np.abs(values) <= LARGEST).all():
            raise TooLargeError(f"a sampled value is past the limit of {LARGEST:g}")
        bits = (values + 0.0).view(np.int64)
        bins, places = bits >> _BIN_SHIFT & _EDGES - 1, bits >> _PLACE_SHIFT & _PLACES - 1
        np.add.at(self._weights, bins, (_PLACES - places) * counts)
        np.add.at(self._weights, bins + 1, places * counts)

    def edges(self) -> tuple[Floats, NDArray[np.int64]]:
        """The edges that carry weight, and their weights."""
        used = np.flatnonzero(self._weights != 0)
        return (used.astype(np.uint64) << _BIN_SHIFT).view(np.float64), self._weights[used]


def mean_bounds(values: ArrayLike, lower: Number = -math.inf, upper: Number = math.inf) -> Estimate:
    """The mean of a variable known to lie in [`lower`, `upper`], from i.i.d. draws of it.

    A lower bound needs only a finite `lower`, and an upper bound only a finite `upper`.

    >>> heads = mean_bounds([0, 1] * 5000, lower=0, upper=1)
    >>> Fraction(44, 100) < heads < Fraction(56, 100)
    True
    """
    draws, known = np.asarray(values, dtype=np.float64).ravel(), Range(lower, upper)
    if not draws.size:
        raise InputError("values: there are none")
    if (outside := ~((as_float(lower) <= draws) & (draws <= as_float(upper)))).any():
        raise InputError(f"values: {draws[outside][0]} is outside [{brief(lower)}, {brief(upper)}]")
    tally = Tally()
    tally.add(draws - float(known.origin))
    unbounded = is_infinite(lower) or is_infinite(upper)
    return interval(tally, tally, known, note="the variable is not bounded" * unbounded)


def interval(
    below: Tally, above: Tally, known: Range, fidelity: Fraction = Fraction(1), note: str = ""
) -> Estimate:
    """E[Y], from tallies of lower and of upper bounds on the draws of Y − `known.origin`.

    `fidelity` times the probability that the simulation gives an event is at most its true one.
    """
    risk, origin = Attempt.current().spend_sample() / 2, known.origin
    (lows, low_weights), (highs, high_weights) = below.edges(), above.edges()
    lower = _lower_bound(lows, low_weights, _shifted(known, origin, 1), risk, fidelity)
    upper = _lower_bound(-highs, high_weights, _shifted(known, origin, -1), risk, fidelity)
    lower = lower if is_infinite(lower) else origin + lower
    upper = -upper if is_infinite(upper) else origin - upper
    return Estimate.between(lower, upper, Evidence.STATISTICAL, note)


def as_float(number: Number) -> float:
    """The nearest float, for a number that floats can hold."""
    if not is_infinite(number) and abs(number) > int(LARGEST):
        return math.copysign(LARGEST, 1 if number > 0 else -1)
    return float(number)


def _shifted(known: Range, origin: Fraction, sign: int) -> tuple[float, float, float]:
    """For sign·(Y − origin): a floor, the centre rounded down, and the spread rounded up."""
    end = known.lower if sign > 0 else known.upper
    return (
        -math.inf if is_infinite(end) else rigorous(sign * (end - origin)).floats()[0],
        rigorous(sign * (known.centre - origin)).floats()[0],
        math.inf if is_infinite(known.spread) else rigorous(known.spread).floats()[1],
    )


def _lower_bound(
    edges: Floats,
    weights: NDArray[np.int64],
    known: tuple[float, float, float],
    risk: Fraction,
    fidelity: Fraction,
) -> Number:
    known_floor, centre, spread = known
    count, surprise = int(weights.sum()) // _PLACES, math.log(len(_EXPONENTS) / risk)
    # Raising Y to centre − depth adds at most spread/(4·depth) to its mean, while the bet loses
    # about depth·surprise/count. The depth balances them, and must not depend on the draws.
    depth = math.sqrt(spread * count / (4 * surprise)) + 1 / LARGEST
    cut = math.nextafter(centre - depth, -math.inf)
    if (floor := max(known_floor, cut)) < -LARGEST:
        return -math.inf
    bias = Fraction(spread) / (4 * Fraction(depth)) if cut > known_floor else 0
    # On an edge, raising values to the floor commutes with splitting them between edges.
    floor = _edge_below(floor)
    raised = np.maximum(edges, floor)
    exponent = _best_exponent(raised - floor, weights / _PLACES, surprise)
    base = _lowered(floor)
    gains = [_lowered(edge) - base for edge in raised.tolist()]
    excess = _bet(gains, weights.tolist(), exponent, risk) * mpq(fidelity)
    bound = Fraction(*map(int, (base + excess).as_integer_ratio())) - bias
    return bound if is_infinite(known_floor) else max(bound, Fraction(known_floor))


def _edge_below(value: float) -> float:
    bits = int(np.float64(value + 0.0).view(np.uint64))
    outward = (1 << _BIN_SHIFT) - 1 if value < 0 else 0
    return float(np.uint64((bits + outward) >> _BIN_SHIFT << _BIN_SHIFT).view(np.float64))


def _lowered(value: float) -> Any:
    """Below every number that could have been tallied as `value`, and linear on each bin."""
    return mpq(value) * (1 - _RELATIVE_ERROR if value > 0 else 1 + _RELATIVE_ERROR)


def _best_exponent(gains: Floats, weights: Floats, surprise: float) -> int:
    """Floats choose the rate; any choice is valid."""
    count = weights.sum()
    typical = -math.frexp(gains @ (weights / count))[1]
    exponents = np.arange(typical - 40, typical + 12).clip(-1000, 1000)
    with np.errstate(all="ignore"):
        growth = np.log1p(np.ldexp(gains, exponents[:, None])) @ weights
        bounds = np.ldexp(np.expm1((growth - surprise) / count), -exponents)
    return int(exponents[np.nan_to_num(bounds, posinf=0).argmax()])


def _bet(gains: list[Any], weights: list[int], exponent: int, risk: Fraction) -> Any:
    """The μ at which the bet's wealth is just too large to be luck, rounded down."""
    rate = mpq(2) ** exponent
    with gmpy2.context(precision=64, round=gmpy2.RoundDown):
        growth = gmpy2.log(mpfr(mpq(risk) / len(_EXPONENTS))) * _PLACES
        for gain, weight in zip(gains, weights, strict=True):
            growth += gmpy2.log1p(mpfr(rate * gain)) * weight
        return mpq(gmpy2.expm1(growth / sum(weights))) / rate - _ABSOLUTE_ERROR
