"""Bounds on how far plain SGD strays from the minimum of a convex function of one variable.

Take a level b beyond which f has a slope of at least μ. Since the run was last at or below b, it
has made one jump across b, and has then fallen by at least μ·Ση, apart from the noise. Chernoff's
bound on that noise, summed over the possible times of the jump, bounds the tail of the iterate. The
argument uses no result that the catalogue tests. docs/long-runs.md has the proof.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.work import spend
from lastiterate.engines.pieces import SlopeGrowth
from lastiterate.engines.stepsizes import moderate_float
from lastiterate.model import (
    Interval,
    Laplace,
    Law,
    Mixture,
    Normal,
    PiecewiseLinear,
    Problem,
    StudentT,
    Uniform,
    Vector,
)
from lastiterate.model.noise.laws.noise_limits import NoiseLimits

Array: TypeAlias = np.ndarray[Any, Any]

_SLACK = 1e-8
"""A relative margin that covers the rounding of a sum of 2²² floats, and of what follows it."""
_TINY = 1e-200
_DOUBLINGS, _MOST_DOUBLINGS = 20, 60
"""How many times the distances of a side's points double, with three points to each doubling."""
_BLOCK_GROWTH, _FINE_BLOCK_GROWTH = 1.2, 1.04
_CHUNK = 1024
_CUTS = 2 ** -np.arange(0, 8, 0.75)
"""Heavy tails are cut off at each of these shares of the distance in turn."""


class NoiseTails(NamedTuple):
    """What is known of the tails of the centred noise ξ = W − `mean`, on either side."""

    mean: Number
    variance: float
    envelopes: tuple[tuple[float, float], ...] = ()
    """Pairs (v, c) with log E exp(λξ) ≤ vλ²/2(1 − cλ). There are none for heavy tails."""
    overshoot: Callable[[Array], Array] | None = None
    """For heavy tails, a bound on E(ξ − c)₊ as a function of c."""
    is_iid: bool = True

    @classmethod
    def of(cls, noise: object) -> NoiseTails | None:
        """Returns None unless the noise is a class of laws, or one law of numbers whose variance is
        finite."""
        if isinstance(noise, NoiseLimits):
            variance = moderate_float(noise.lattice_variance * noise.spacing**2)
            bound = moderate_float(noise.reach * noise.spacing)
            return cls(0, variance, ((variance, bound / 3), (bound**2, 0)), is_iid=False)
        if not isinstance(noise, Law | Normal | Uniform | Laplace | StudentT | Mixture):
            return None
        if isinstance(noise.mean, Vector) or is_infinite(noise.second_moment):
            return None
        variance = moderate_float(noise.second_moment - noise.mean**2)
        match noise:
            case Law():
                low, high = (moderate_float(noise.values[end] - noise.mean) for end in (0, -1))
                bernstein, hoeffding = (variance, max(-low, high) / 3), ((high - low) ** 2 / 4, 0)
                return cls(noise.mean, variance, (bernstein, hoeffding))
            case Normal() | Uniform():
                return cls(0, variance, ((variance, 0),))
            case Laplace():
                return cls(0, variance, ((variance, float(noise.scale)),))
            case StudentT():
                shape = moderate_float(noise.df), float(noise.scale)
                return cls(0, variance, overshoot=partial(_student_overshoot, *shape, variance))
        return cls(noise.mean, variance, overshoot=lambda cut: variance / (4 * cut))


def _student_overshoot(df: float, scale: float, variance: float, cut: Array) -> Array:
    """A bound on E(W − cut)₊ for Student's t. At the scale 1 its density is below 0.4·(√df/w)^(df +
    1), and that is integrated twice."""
    power = 0.4 * scale / (df - 1) * (scale * math.sqrt(df) * (1 + _SLACK) / cut) ** (df - 1)
    return np.asarray(np.minimum(power, variance / (4 * cut)))


class Tail(NamedTuple):
    """For each point of a side, bounds on the distance D ≥ 0 by which an iterate is beyond it."""

    chance: Array
    """P(D > 0)."""
    mean: Array
    square: Array
    """E[D²]."""


class _Crossings(NamedTuple):
    """The times at which a run may last have crossed the level, in blocks of consecutive times.

    Each array has an entry for each block, which bounds the stepsizes from the crossing to the end.
    One more entry stands for a run that has been beyond the level from the start.
    """

    times: Array
    """The number of times in the block."""
    least_sum: Array
    sum_of_squares: Array
    largest: Array
    own_sum: Array
    """An upper bound on the sum of the stepsizes within the block itself."""


class Side:
    """The tail of the iterate on one side of the minimum: above if `sign` is 1, and below if −1."""

    def __init__(
        self, problem: Problem, stepsizes: Array, noise: NoiseTails, sign: int, keeps_order: bool
    ) -> None:
        self.problem, self.stepsizes, self.noise, self.sign = problem, stepsizes, noise, sign
        f: Any = problem.objective
        anchor = f.nearest_minimiser(problem.start)
        if isinstance(f, PiecewiseLinear):
            end = f.minimisers.upper if sign > 0 else f.minimisers.lower
            anchor = anchor if is_infinite(end) else end
        self._start = moderate_float(sign * (problem.start - anchor))
        self._is_fixed, self._jump = problem.has_fixed_stepsize, SlopeGrowth.of(f).jump
        recent = stepsizes[-16:].max() or stepsizes[stepsizes > 0][-1]
        pull = float(abs(self._slope(anchor)))
        # The points start at the size of the last steps, and reach well past that of the largest.
        largest = recent if self._is_fixed else stepsizes.max()
        doublings = min(_DOUBLINGS + math.log2(largest / recent), _MOST_DOUBLINGS)
        nearest = recent * (math.sqrt(noise.variance) + pull) / 2 or recent
        self.distances = nearest * 2 ** np.arange(0, doublings, 1 / 3)
        self.points = [anchor + sign * Rational(t) for t in self.distances.tolist()]
        """The points at which the tail is bounded, from the minimum outward."""
        end = f.domain.upper if sign > 0 else f.domain.lower
        lengths = (max(sign * (end - x), 0) for x in self.points)
        self._to_end = np.array([float(d) if d < 10**100 else np.inf for d in lengths])
        """How far the domain reaches beyond each point."""
        self._is_outside = np.array([x not in f.domain for x in self.points])
        # Each point is tried with two levels: the minimum, and the point half-way there.
        levels = [anchor, *((anchor + x) / 2 for x in self.points)]
        slopes = [self._slope(f.domain.project(level)) for level in levels]
        pulls = [moderate_float(slope + sign * noise.mean) for slope in slopes]
        jumps = [self._overshoot_at(slope, keeps_order) for slope in slopes]
        self._pulls, self._jumps = (
            np.array([[first] * len(rest), rest])[..., None] for first, *rest in (pulls, jumps)
        )

    @classmethod
    def both(cls, problem: Problem, stepsizes: Array, noise: object) -> list[Side]:
        """The lower and the upper side of a run under this noise, or an empty list if the argument
        does not apply."""
        f, tails = problem.objective, NoiseTails.of(noise)
        is_on_the_line = isinstance(f.domain, Interval) and not isinstance(problem.start, Vector)
        if tails is None or problem.method is not None or not is_on_the_line:
            return []
        largest = stepsizes[:1].max(initial=0) if problem.has_fixed_stepsize else stepsizes.max()
        if f.strong_convexity < 0 or not largest:
            return []
        keeps_order = is_infinite(f.lipschitz) and _keeps_order(problem, stepsizes)
        if is_infinite(f.lipschitz) and not keeps_order and f.is_unconstrained:
            return []
        spend(2e6)
        return [cls(problem, stepsizes, tails, sign, keeps_order) for sign in (-1, 1)]

    def _overshoot_at(self, slope: Number, keeps_order: bool) -> float:
        """How far past a level with this slope a step from below it can end, apart from the noise
        and from the fall that any step beyond the level makes. It is in units of the stepsize."""
        f: Any = self.problem.objective
        if keeps_order:
            return moderate_float(self._jump)
        if not is_infinite(f.lipschitz):
            return moderate_float(slope + f.lipschitz)
        # No subgradient pushes harder toward this side than the one at the domain's other end.
        other_end = f.domain.lower if self.sign > 0 else f.domain.upper
        if is_infinite(other_end):
            return math.inf
        return moderate_float(slope + abs(f.subgradient(other_end)))

    def _slope(self, level: Number) -> Number:
        """A lower bound on the size of every subgradient beyond the level."""
        f = self.problem.objective
        if isinstance(f, PiecewiseLinear):
            return self.sign * f.one_sided_slopes(level)[self.sign > 0]
        slope: Number = f.subgradient(level)
        return self.sign * slope

    def after(self, first: int, last: int) -> Tail:
        """A tail that holds for every iterate that comes after `first` to `last` steps."""
        spend(3e5 + (1500 * (last - first) + 10 * last) * (not self._is_fixed))
        blocks, noise = self._crossings(first, last), self.noise
        # The axes are the level, the point and the block.
        rise = np.array([self.distances, self.distances / 2])[..., None]
        levels = self.distances - rise[..., 0]
        entry = np.maximum(self._jumps, 0) * (blocks.largest + _TINY)
        entry[..., -1] = np.maximum(self._start - levels * (1 - _SLACK), 0)
        fall = rise + np.maximum(self._pulls, 0) * blocks.least_sum
        room = fall * (1 - _SLACK) - entry * (1 + _SLACK)
        weights = np.ones(len(blocks.times)) if noise.is_iid else blocks.times.astype(float)
        weights = np.broadcast_to(weights, room.shape).copy()
        # A run that starts at or below the level has to enter at some time.
        weights[..., -1] = entry[..., -1] > 0
        with np.errstate(all="ignore"):
            tails = [_light(room, blocks, weights, *envelope) for envelope in noise.envelopes]
            if noise.overshoot is not None:
                tails += [_heavy(room, blocks, weights, noise, cut * fall) for cut in _CUTS]
        best = np.where(self._pulls[..., 0] >= 0, np.fmin.reduce(tails), np.inf)
        best = np.where(np.isnan(best), np.inf, best).min(axis=1)
        best = np.minimum.accumulate(1.001 * best + _TINY, axis=1)
        chance, mean, square = np.where(self._is_outside, 0, best)
        most = 1.001 * self._to_end + 1e-100
        return Tail(np.minimum(chance, 1), np.minimum(mean, most), np.minimum(square, most**2))

    def _crossings(self, first: int, last: int) -> _Crossings:
        """Split the possible times of the last crossing into blocks. Times are counted back from
        the iterate, and the blocks are short at both ends of the run."""
        # Where the steps fall steeply at the end, each block must span a small range of them.
        is_steep = (
            not self._is_fixed
            and last
            and self.stepsizes[last // 2] > 16 * self.stepsizes[last - 1]
        )
        growth = _FINE_BLOCK_GROWTH if is_steep and first == last else _BLOCK_GROWTH
        powers = np.round(growth ** np.arange(math.log(last + 1, growth))).astype(np.int64)
        edges = np.unique(np.concatenate([[0, last], powers, last - powers[::2]]).clip(0, last))
        if self._is_fixed:
            step = self.stepsizes[0]
            shortest, longest = np.append(edges[:-1] + 1, first), np.append(edges[1:], last)
            count, largest = np.append(np.diff(edges), 1), np.full(len(edges), step)
            return _Crossings(count, shortest * step, longest * step**2, largest, count * step)
        back = self.stepsizes[:last][::-1]
        sums, squares = (np.append(0, np.cumsum(terms)) for terms in (back, back**2))
        largest, spread = np.append(0, np.maximum.accumulate(back)), last - first
        near, far = edges[:-1], edges[1:]
        least, most, own = np.full(len(near), np.inf), np.zeros(len(near)), np.zeros(len(near))
        for chunk in range(0, spread + 1, _CHUNK):
            # Each row is one iterate, which comes `before` steps before the last.
            before = np.arange(chunk, min(chunk + _CHUNK, spread + 1))[:, None]
            inner, outer = np.minimum(before + near, last), np.minimum(before + far, last)
            shortest = sums[np.minimum(inner + 1, last)] * (1 - _SLACK) - sums[before]
            least = np.minimum(least, np.where(inner < last, shortest, np.inf).min(axis=0))
            most = np.maximum(most, (squares[outer] * (1 + _SLACK) - squares[before]).max(axis=0))
            own = np.maximum(own, (sums[outer] * (1 + _SLACK) - sums[inner]).max(axis=0))
        return _Crossings(
            np.append(far - near, 1),
            np.append(np.maximum(least, 0), self.stepsizes[:first].sum()),
            np.append(most, squares[-1]),
            np.append(largest[np.minimum(spread + far, last)], largest[-1]),
            np.append(own, 0),
        )


def _keeps_order(problem: Problem, stepsizes: Array) -> bool:
    """Whether η·curvature ≤ 1 at every step. Then x − ηf′(x) falls only at kinks as x rises, so
    a step from below a level ends little higher than a step from the level itself."""
    curvature = SlopeGrowth.of(problem.objective).curvature
    if is_infinite(curvature):
        return False
    if problem.has_fixed_stepsize:
        return bool(problem.fixed_stepsize * curvature <= 1)
    in_doubt = np.flatnonzero(stepsizes * moderate_float(curvature) > 1 - _SLACK).tolist()
    return all(problem.enclosed_stepsize_at(step + 1) * curvature <= 1 for step in in_doubt)


def _light(room: Array, blocks: _Crossings, weights: Array, variance: float, scale: float) -> Array:
    """The parts of a `Tail`, by Bernstein's inequality. In each block, `room` is the size that the
    noise must exceed to carry the iterate past the point."""
    spread = variance * blocks.sum_of_squares * (1 + _SLACK) + _TINY
    wanted = np.maximum(room, np.sqrt(spread))
    rate = wanted / (spread + scale * blocks.largest * (1 + _SLACK) * wanted)
    return _summed(np.exp(-rate * wanted / 2), rate, wanted - room, weights)


def _heavy(
    room: Array, blocks: _Crossings, weights: Array, noise: NoiseTails, cuts: Array
) -> Array:
    """The parts of a `Tail` for heavy-tailed noise. Each ηξ is cut off, Bennett's inequality bounds
    the rest, and the mean of what was cut is added. Only the mean comes out finite."""
    assert noise.overshoot is not None
    own_cuts = cuts[..., :-1]
    overshoots = noise.overshoot(own_cuts / (blocks.largest[:-1] * (1 + _SLACK) + _TINY))
    # A block has to allow for the cuts of all later steps.
    cuts = np.maximum.accumulate(cuts, axis=-1)
    spread = noise.variance * blocks.sum_of_squares * (1 + _SLACK) + _TINY
    wanted = np.maximum(room, np.sqrt(spread))
    ratio = wanted * cuts / spread
    growth = np.log1p(ratio)
    bennett = np.where(ratio > 1e-3, (1 + ratio) * growth - ratio, 0.499 * ratio**2)
    chance = np.exp(-(1 - _SLACK) * wanted / cuts * bennett / ratio)
    tail = _summed(chance, growth / cuts, wanted - room, weights)
    tail[1] += overshoots @ blocks.own_sum[:-1]
    tail[[0, 2]] = np.inf
    return tail


def _summed(chance: Array, rate: Array, shortfall: Array, weights: Array) -> Array:
    """The parts of a `Tail`, summed over blocks in which P(D > shortfall + t) ≤
    chance·exp(−rate·t)."""
    parts = [
        np.where(shortfall > 0, 1, chance),
        shortfall + chance / rate,
        2 * shortfall**2 + 4 * chance / rate / rate,
    ]
    return (np.array(parts) * weights).sum(axis=-1)  # type: ignore[no-any-return]
