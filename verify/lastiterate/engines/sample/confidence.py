"""Confidence bounds for a mean, by betting. They hold at every sample size and under any tails.

For i.i.d. Z ≥ 0 with mean μ and any rate s > 0, the product of (1 + sZ_i)/(1 + sμ) has mean 1. By
Markov's inequality it reaches 1/δ with probability at most δ, which bounds μ from below. An upper
bound is the same bet on a ceiling minus the variable. docs/sampling.md has the whole argument.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import gmpy2
import numpy as np
from gmpy2 import mpfr, mpq
from numpy.typing import ArrayLike, NDArray

from lastiterate.arithmetic import Attempt, Estimate, Evidence, Number, Rational, fraction
from lastiterate.arithmetic.attempt import RISK_PER_SAMPLE
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.number import is_infinite
from lastiterate.errors import InputError, TooLargeError

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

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
class Known:
    """What is known of a variable Y before any draw: its bounds, and that E[(Y − centre)²] ≤
    `spread`. If an end of the interval comes out infinite, `note` says why."""

    lower: Number = -math.inf
    upper: Number = math.inf
    centre: Number = 0
    spread: Number = math.inf
    note: str = "the variable is not bounded"
    ceilings: Sequence[tuple[float, float]] = ()
    """Pairs (B, e) with E(Y − B)₊ ≤ e."""


@dataclass
class Sample:
    """A histogram of i.i.d. draws of a variable Y, from which `mean` gives an interval."""

    known: Known
    fidelity: Fraction = Rational(1)
    """Every event's true probability is at least this times its probability in the simulation."""
    slack: float = 0
    """How far a draw may be from the value that it stands for."""
    choices: int = 1
    """The number of samples that this one was picked from. They share the risk."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        ends = (self.known.lower, self.known.upper, self.known.centre)
        # Draws are kept as offsets from here, so that a large common part costs no precision.
        self.origin = Rational(as_float(next(end for end in ends if not is_infinite(end))))
        self._lows, self._highs = np.zeros((2, _EDGES), np.int64)

    def noting(self, note: str) -> Sample:
        self.notes += filter(None, [note])
        return self

    def add(self, offsets: Floats, errors: Floats | None = None) -> None:
        """Add draws of Y − `origin`, each with a bound on its error if `errors` is given. An
        infinite error means that nothing is known of that draw."""
        if errors is None:
            lows = highs = _split(offsets, 1)
        else:
            errors = np.minimum(errors, LARGEST / 2)
            lows, highs = _split(offsets - errors, 1), _split(offsets + errors, 1)
        self._lows += lows
        self._highs += highs

    def add_exactly(self, values: Iterable[Number], counts: Iterable[int]) -> None:
        """Add values of Y, which may be intervals, each with how often it was drawn."""
        lows, highs = np.array([float_ends(value - self.origin) for value in values]).T
        repeats = np.fromiter(counts, np.int64)
        self._lows += _split(lows, repeats)
        self._highs += _split(highs, repeats)

    def mean(self) -> Estimate:
        """A confidence interval for E[Y]. Each call spends some of the run's risk of error."""
        risk = Attempt.current().spend_sample() / (2 * self.choices)
        lower, upper = self._end(1, self._lows, risk), -self._end(-1, self._highs, risk)
        notes = [self.known.note] * (is_infinite(lower) or is_infinite(upper)) + self.notes
        return Estimate.between(lower, upper, Evidence.STATISTICAL, "; ".join(notes))

    def forecast(self, factor: int) -> Estimate:
        """Roughly the interval that a sample `factor` times as large would give. It is no
        guarantee."""
        risk = RISK_PER_SAMPLE / (2 * self.choices)
        lower = self._end(1, self._lows * factor, risk)
        return Estimate(lower, -self._end(-1, self._highs * factor, risk), Evidence.STATISTICAL)

    def _end(self, sign: int, weights: Counts, risk: Fraction) -> Number:
        """A lower confidence bound on E[sign·Y], from the histogram `weights`."""
        known, origin = self.known, sign * self.origin
        end = known.lower if sign > 0 else -known.upper
        floor = end if is_infinite(end) else rigorous(end).lower
        used = np.flatnonzero(weights != 0)
        bound = _lower_bound(
            sign * (used.astype(np.uint64) << _BIN_SHIFT).view(np.float64),
            weights[used],
            -math.inf if is_infinite(floor) else rigorous(floor - origin).floats()[0],
            rigorous(sign * known.centre - origin).floats()[0],
            math.inf if is_infinite(known.spread) else rigorous(known.spread).floats()[1],
            [
                (math.nextafter(-height - float(origin), -math.inf), excess)
                for height, excess in (known.ceilings if sign < 0 else ())
            ],
            risk,
            self.fidelity,
        )
        return floor if is_infinite(bound) else max(floor, origin + bound - Rational(self.slack))


def mean_bounds(values: ArrayLike, lower: Number = -math.inf, upper: Number = math.inf) -> Estimate:
    """The mean of a variable known to lie in [`lower`, `upper`], from i.i.d. draws of it.

    A lower bound needs only a finite `lower`, and an upper bound only a finite `upper`.

    >>> heads = mean_bounds([0, 1] * 5000, lower=0, upper=1)
    >>> Fraction(44, 100) < heads < Fraction(56, 100)
    True
    """
    draws = np.asarray(values, dtype=np.float64).ravel()
    if not draws.size:
        raise InputError("values: there are none")
    if (outside := ~((as_float(lower) <= draws) & (draws <= as_float(upper)))).any():
        raise InputError(f"values: {draws[outside][0]} is outside [{lower}, {upper}]")
    ends: list[Any] = [
        Rational(end) if isinstance(end, float) and math.isfinite(end) else end
        for end in (lower, upper)
    ]
    sample = Sample(Known(*ends))
    sample.add(draws - float(sample.origin))
    return sample.mean()


def as_float(number: Number) -> float:
    """A nearest float, or ±`LARGEST` for a finite number past that."""
    try:
        nearest = float(number)
    except OverflowError:
        nearest = math.inf if number > 0 else -math.inf
    return nearest if is_infinite(number) else min(max(nearest, -LARGEST), LARGEST)


def float_ends(number: Number) -> tuple[float, float]:
    """The floats at the two ends of an interval, or an exact number's nearest float twice."""
    return number.floats() if isinstance(number, Estimate) else (as_float(number),) * 2


def _split(values: Floats, counts: Counts | int) -> Counts:
    """Share each value between the two edges of its bin, keeping its mean. That can only lower a
    concave payoff, and the weights are whole numbers, so that they add up in any order."""
    if not (np.abs(values) < LARGEST).all():
        raise TooLargeError(f"a sampled value is past the limit of {LARGEST:g}")
    bits = (values + 0.0).view(np.int64)
    bins, places = bits >> _BIN_SHIFT & _EDGES - 1, bits >> _PLACE_SHIFT & _PLACES - 1
    weights = np.zeros(_EDGES, np.int64)
    np.add.at(weights, bins, (_PLACES - places) * counts)
    np.add.at(weights, bins + 1, places * counts)
    return weights


def _lower_bound(
    edges: Floats,
    weights: Counts,
    known_floor: float,
    centre: float,
    spread: float,
    cuts: Sequence[tuple[float, float]],
    risk: Fraction,
    fidelity: Fraction,
) -> Number:
    """A lower confidence bound on the mean of a histogram with these `edges` and `weights`.

    The bet needs a floor under Y. That is the known one, or one from the second moment, or one of
    the `cuts`. A cut is a level, with a bound on what raising Y to that level adds to its mean.
    """
    count, surprise = int(weights.sum()) // _PLACES, math.log(len(_EXPONENTS) / risk)
    # Raising Y to centre − depth adds at most spread/(4·depth) to its mean, while the bet loses
    # about depth·surprise/count. The depth balances them, and must not depend on the draws.
    depth = math.sqrt(spread * count / (4 * surprise)) + 1 / LARGEST
    cut = math.nextafter(centre - depth, -math.inf)
    options: list[tuple[float, Any]] = [(known_floor, 0), *cuts]
    if cut > known_floor:
        options.append((cut, Rational(spread) / (4 * Rational(depth))))
    floor, bias = min(options, key=lambda pair: pair[1] - pair[0] * surprise / count)
    if floor < -LARGEST:
        return -math.inf
    # On an edge, raising values to the floor commutes with splitting them between edges.
    floor = _edge_below(floor)
    raised = np.maximum(edges, floor)
    exponent = _best_exponent(raised - floor, weights / _PLACES, surprise)
    base = _lowered(floor)
    gains = [_lowered(edge) - base for edge in raised.tolist()]
    excess = _bet(gains, weights.tolist(), exponent, risk) * mpq(fidelity)
    return fraction(base + excess) - Rational(bias)


def _edge_below(value: float) -> float:
    """The highest edge of a bin that is not above the value."""
    bits = int(np.float64(value + 0.0).view(np.uint64))
    outward = (1 << _BIN_SHIFT) - 1 if value < 0 else 0
    return float(np.uint64((bits + outward) >> _BIN_SHIFT << _BIN_SHIFT).view(np.float64))


def _lowered(value: float) -> Any:
    """A rational below every number that could have been counted as `value`. As a function of
    `value`, it is linear on each bin."""
    return mpq(value) * (1 - _RELATIVE_ERROR if value > 0 else 1 + _RELATIVE_ERROR)


def _best_exponent(gains: Floats, weights: Floats, surprise: float) -> int:
    """The power of 2 that is the best rate for the bet. Floats choose it, as any rate is valid."""
    count = weights.sum()
    typical = -math.frexp(gains @ (weights / count))[1]
    exponents = np.arange(typical - 40, typical + 12).clip(-1000, 1000)
    with np.errstate(all="ignore"):
        growth = np.log1p(np.ldexp(gains, exponents[:, None])) @ weights
        bounds = np.ldexp(np.expm1((growth - surprise) / count), -exponents)
    return int(exponents[np.nan_to_num(bounds, posinf=0).argmax()])


def _bet(gains: list[Any], weights: list[int], exponent: int, risk: Fraction) -> Any:
    """The largest mean μ that the bet at the rate 2^`exponent` rules out, rounded down."""
    rate = mpq(2) ** exponent
    with gmpy2.context(precision=64, round=gmpy2.RoundDown):
        growth = gmpy2.log(mpfr(mpq(risk) / len(_EXPONENTS))) * _PLACES
        for gain, weight in zip(gains, weights, strict=True):
            growth += gmpy2.log1p(mpfr(rate * gain)) * weight
        return mpq(gmpy2.expm1(growth / sum(weights))) / rate - _ABSOLUTE_ERROR
