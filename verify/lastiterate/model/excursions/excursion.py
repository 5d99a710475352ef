"""The map T of Definition 4, and the chain (10) that it drives."""

from __future__ import annotations

import math
from functools import cached_property
from itertools import accumulate, pairwise
from typing import ClassVar

from lastiterate.arithmetic import Number, NumberLike, brief, exact, positive_part, rational, sqrt
from lastiterate.arithmetic.number import is_infinite
from lastiterate.errors import InputError
from lastiterate.model.excursions.slope import Slope
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.objectives.piecewise_linear import PiecewiseLinear
from lastiterate.model.space.interval import Interval
from lastiterate.model.value import Value
from lastiterate.symbolic.overriding import overridable


class Descent(Value):
    """The setting of Definition 4: a function m on I = [0, D], and a stepsize η.

    The supremum need not be attained: here T(1) = 1, while 1 − m(1) = 0.

    >>> Descent(Slope.steps([1], [0, 1], at_jumps=[1]), stepsize=1).envelope(1)
    Fraction(1, 1)
    """

    slope: Slope
    stepsize: Number
    _positions: ClassVar[tuple[int, ...]] = (512, 256, 768, 128, 896, 16, 1008, 1, 1023)
    """Where the critical points lie between two neighbouring corners, in 1024ths of the gap."""

    def __init__(self, slope: Slope, stepsize: NumberLike) -> None:
        self._store(slope=slope, stepsize=rational(stepsize, "stepsize"))
        if self.stepsize <= 0:
            raise InputError(f"stepsize: {brief(self.stepsize)} is not positive")

    @property
    def domain(self) -> Interval:
        return self.slope.domain

    def area(self, z: Number) -> Number:
        """∫₀ᶻ m."""
        return self.slope.area(z)

    @cached_property
    def _running_maxima(self) -> tuple[Number, ...]:
        """The running maximum of s − ηm(s): entries 3i + 2 and 3i + 3 are T at knot i and just
        after it. Between knots that function is linear, so its supremum there is a limit at a
        knot."""
        knots = zip(self.slope.places, self.slope.limits, strict=True)
        candidates = (z - self.stepsize * value for z, values in knots for value in values)
        return tuple(accumulate(candidates, max, initial=self.domain.lower))

    def envelope(self, z: Number) -> Number:
        """T(z) = sup over 0 ≤ s ≤ z of (s − ηm(s))₊."""
        i, past, height = self.slope.locate(z)
        if not past:
            return self._running_maxima[3 * i + 2]
        return max(self._running_maxima[3 * i + 3], z - self.stepsize * height)

    def driven_by(
        self, noise: Law, lipschitz: NumberLike | None = None, sigma: NumberLike | None = None
    ) -> Excursion:
        """The chain Z that this map T makes with this noise."""
        return Excursion(self.slope, self.stepsize, noise, lipschitz, sigma)

    def corners(self) -> list[Number]:
        """The ends of I, the knots of m, and where T stops being flat: T is linear between them."""
        slope, points = self.slope, [*self.slope.places, *self.domain.ends]
        for i, (z, end) in enumerate(pairwise((*slope.places, slope.length))):
            if (climb := 1 - self.stepsize * slope.rises[i]) > 0:
                lag = self._running_maxima[3 * i + 3] - (z - self.stepsize * slope.limits[i][2])
                if (corner := z + lag / climb) < end:
                    points.append(corner)
        return sorted(set(points))

    def critical_points(self) -> list[Number]:
        """The points at which to test a pointwise claim: the corners, and several points between
        each two, most of them near a corner."""
        return self._critical_points

    @cached_property
    def _critical_points(self) -> list[Number]:
        corners = self.corners()
        if not self.domain.is_bounded:
            corners.append(2 * corners[-1] + 4 * self.stepsize)
        units = [(a, (b - a) / 1024) for a, b in pairwise(corners)]
        return corners + [a + unit * k for k in self._positions for a, unit in units]


class Excursion(Descent):
    """The chain Z_{k+1} = Π(T(Z_k) − ηR_k), where m ≤ L, R has law `noise`, and E[R²] ≤ σ².

    L and σ default to the least that they can be.
    """

    noise: Law
    lipschitz: Number
    sigma: Number
    # Each point costs an expectation here, so fewer are taken.
    _positions = (512, 16, 1008, 1, 1023)

    def __init__(
        self,
        slope: Slope,
        stepsize: NumberLike,
        noise: Law,
        lipschitz: NumberLike | None = None,
        sigma: NumberLike | None = None,
    ) -> None:
        super().__init__(slope, stepsize)
        self._store(
            noise=noise,
            lipschitz=slope.supremum if lipschitz is None else rational(lipschitz, "lipschitz"),
            sigma=sqrt(noise.second_moment) if sigma is None else exact(sigma, "sigma"),
        )
        if self.lipschitz < slope.supremum:
            raise InputError(
                f"lipschitz: {brief(self.lipschitz)} is below sup m = {brief(slope.supremum)}"
            )
        if self.sigma < 0 or self.sigma**2 < noise.second_moment:
            raise InputError(
                f"sigma: {brief(self.sigma)} is below the root of "
                f"E[R²] = {brief(noise.second_moment)}"
            )

    def shake(self, s: Number, r: Number) -> Number:
        """Π(s − ηr): the second half of a step, which adds the noise to s = T(z) and projects."""
        return self.domain.project(s - self.stepsize * r)

    def step(self, z: Number, r: Number) -> Number:
        """Φ(z, r) = Π(T(z) − ηr)."""
        return self.shake(self.envelope(z), r)

    def successors(self, z: Number) -> list[Number]:
        """Φ(z, r) for each value r of the noise."""
        envelope = self.envelope(z)
        return [self.shake(envelope, r) for r in self.noise.values]


@overridable
def descent_beyond(f: PiecewiseLinear, edge: Number, side: int, stepsize: Number) -> Descent:
    """The map T that describes f on one `side` (−1 or 1) of the point `edge`.

    Its m is the left derivative of z ↦ f(edge + side·z), with m(0) = 0. f must not decrease on that
    side.
    """
    end = f.domain.upper if side > 0 else f.domain.lower
    jumps = sorted({0, *(positive_part(side * (kink - edge)) for kink in f.kinks)})
    levels = [0, *(side * f.one_sided_slopes(edge + side * z)[side > 0] for z in jumps)]
    length = math.inf if is_infinite(end) else side * (end - edge)
    return Descent(Slope.steps(jumps, levels, length=length), stepsize)
