"""Convex piecewise-linear functions of one variable."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from lastiterate.arithmetic import Number, NumberLike, Rational, brief, rational
from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import quick
from lastiterate.errors import InputError
from lastiterate.model.objectives.objective import Objective
from lastiterate.model.space.interval import REALS, Interval, as_interval


class PiecewiseLinear(Objective):
    """A convex function of one number, with `slopes[i]` between `kinks[i − 1]` and `kinks[i]`.

    There is one more slope than kinks. `lipschitz` is L, by default the largest |slope|.

    >>> absolute = PiecewiseLinear(kinks=[0], slopes=[-1, 1])
    >>> absolute.gap(-3), absolute.subdifferential(0)
    (Fraction(3, 1), Interval(-1, 1))
    """

    kinks: tuple[Number, ...]
    slopes: tuple[Number, ...]
    domain: Interval
    lipschitz: Number = math.inf  # A field here, in place of the base class's property.

    strong_convexity = Rational(0)

    def __init__(
        self,
        kinks: Iterable[NumberLike],
        slopes: Iterable[NumberLike],
        domain: Interval | Sequence[NumberLike] = REALS,
        lipschitz: NumberLike | None = None,
    ) -> None:
        self._store(
            kinks=tuple(rational(kink, "kinks") for kink in kinks),
            slopes=tuple(rational(slope, "slopes") for slope in slopes),
            domain=as_interval(domain),
        )
        self._check_shape()
        steepest = max(map(abs, self.slopes))
        self._store(lipschitz=steepest if lipschitz is None else rational(lipschitz, "lipschitz"))
        if self.lipschitz < steepest:
            raise InputError(
                f"lipschitz: {brief(self.lipschitz)} is below the largest |slope| {brief(steepest)}"
            )

    def _check_shape(self) -> None:
        slopes, domain = self.slopes, self.domain
        check_kinks(self.kinks, domain, slopes=slopes)
        for a, b in pairwise(slopes):
            if a > b:
                raise InputError(
                    f"slopes: {brief(a)} is followed by {brief(b)}, so f is not convex"
                )
        for end, slope, side in ((domain.lower, slopes[0], -1), (domain.upper, slopes[-1], 1)):
            if is_infinite(end) and slope * side < 0:
                raise InputError(
                    f"slopes: f has no minimum, as the slope {brief(slope)} runs on to {end}"
                )

    @cached_property
    def corners(self) -> tuple[Number, ...]:
        """The kinks and the finite ends, in order: where the subgradient may be chosen."""
        return tuple(sorted((*self.kinks, *self.domain.ends)))

    @cached_property
    def minimisers(self) -> Interval:
        """X⋆, the interval on which f is least."""
        edges = (self.domain.lower, *self.kinks, self.domain.upper)
        first, last = bisect_left(self.slopes, 0), bisect_right(self.slopes, 0)
        return Interval.unchecked(edges[first], edges[last])

    @cached_property
    def intercepts(self) -> tuple[Number, ...]:
        """On piece i, Δ(x) = slopes[i]·x + intercepts[i]."""
        heights = [self.slopes[0] * 0]
        for kink, (left, right) in zip(self.kinks, pairwise(self.slopes), strict=True):
            heights.append(heights[-1] + (left - right) * kink)
        best = self.nearest_minimiser(heights[0])
        piece = bisect_left(self.kinks, best)
        least = self.slopes[piece] * best + heights[piece]
        return tuple(height - least for height in heights)

    def gap(self, x: Number) -> Number:
        piece = bisect_left(self.kinks, x)
        return self.slopes[piece] * x + self.intercepts[piece]

    def nearest_minimiser(self, x: Number) -> Number:
        return self.minimisers.project(x)

    @cached_property
    def largest_gap(self) -> Number:
        ends = ((self.domain.lower, self.slopes[0]), (self.domain.upper, self.slopes[-1]))
        return max((math.inf if s else abs(s)) if is_infinite(x) else self.gap(x) for x, s in ends)

    def one_sided_slopes(self, x: Number) -> tuple[Number, Number]:
        """The slopes to the left and right of x. At an end both are the one adjacent slope."""
        kinks = self.kinks
        if type(x) is Rational and self._quick_kinks:
            kinks, x = self._quick_kinks, quick(x)
        return self.slopes[bisect_left(kinks, x)], self.slopes[bisect_right(kinks, x)]

    @cached_property
    def _quick_kinks(self) -> tuple[Number, ...]:
        """The kinks in gmpy2, where comparing is ten times quicker. Empty unless they are plain."""
        is_plain = all(type(kink) is Rational for kink in self.kinks)
        return tuple(map(quick, self.kinks)) if is_plain else ()

    def subgradient(self, x: Number) -> Number:
        """The subgradient nearest to 0, among those between the one-sided slopes."""
        left, right = self.one_sided_slopes(x)
        return left if left >= 0 else right if right <= 0 else left * 0

    def subdifferential(self, x: Number) -> Interval:
        """∂f(x) ∩ [−L, L], relative to the domain. These are the subgradients that Definition 1
        allows."""
        left, right = self.one_sided_slopes(x)
        return Interval.unchecked(
            -self.lipschitz if x == self.domain.lower else left,
            self.lipschitz if x == self.domain.upper else right,
        )

    def subgradient_grid(self, x: Number, parts: int) -> list[Number]:
        """Both ends of the subdifferential, and the points that cut it into equal `parts`."""
        allowed = self.subdifferential(x)
        steps = range(parts + 1 if allowed.diameter else 1)
        return [allowed.lower + allowed.diameter * step / parts for step in steps]

    def sublevel(self, level: Number) -> Interval:
        """{x : Δ(x) ≤ level}, for a level ≥ 0."""
        lines = list(zip(self.slopes, self.intercepts, strict=True))
        return Interval.unchecked(
            max([self.domain.lower, *((level - b) / a for a, b in lines if a < 0)]),
            min([self.domain.upper, *((level - b) / a for a, b in lines if a > 0)]),
        )

    def __repr__(self) -> str:
        if self.lipschitz > max(map(abs, self.slopes)):
            return super().__repr__()
        return super().__repr__().rpartition(", lipschitz=")[0] + ")"


def check_kinks(kinks: Sequence[Number], domain: Interval, **per_piece: Sequence[Number]) -> None:
    """Check that the kinks increase inside the domain, and that each list has a number per
    piece."""
    for name, numbers in per_piece.items():
        if len(numbers) != len(kinks) + 1:
            raise InputError(
                f"{name}: {len(kinks)} kinks need {len(kinks) + 1} {name}, not {len(numbers)}"
            )
    for a, b in pairwise(kinks):
        if a >= b:
            raise InputError(f"kinks: {brief(a)} is followed by {brief(b)}; they must increase")
    for kink in (*kinks[:1], *kinks[-1:]):
        if not domain.lower < kink < domain.upper:
            raise InputError(f"kinks: {brief(kink)} is not strictly inside the domain {domain}")
