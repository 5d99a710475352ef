"""The function m of Definition 4."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

from lastiterate.arithmetic import Number, NumberLike, brief, extended, rational
from lastiterate.errors import InputError
from lastiterate.model.space.interval import Interval
from lastiterate.model.value import Value


class Slope(Value):
    """A function m ≥ 0 on [0, `length`], linear between its knots and constant after the last.

    A knot is (z, m(z)), or at a jump (z, m(z−), m(z), m(z+)). The first is at 0. Monotonicity is a
    hypothesis that claims state, so that it can be dropped.

    >>> m = Slope.steps(jumps=[1], levels=[0, 2], at_jumps=["1/2"])
    >>> m(1), m.area(3)
    (Fraction(1, 2), Fraction(4, 1))
    """

    knots: tuple[tuple[Number, ...], ...]
    length: Number

    def __init__(
        self, knots: Iterable[Sequence[NumberLike]], length: NumberLike = math.inf
    ) -> None:
        rows = [tuple(rational(number, "knots") for number in knot) for knot in knots]
        for row in rows:
            if len(row) not in (2, 4) or min(row) < 0:
                raise InputError(f"knots: ({', '.join(map(brief, row))}) is not 2 or 4 numbers ≥ 0")
        self._store(
            knots=tuple(row[:2] if len(set(row[1:])) == 1 else row for row in rows),
            length=extended(length, "length"),
        )
        places = self.places
        if (
            places[:1] != (0,)
            or any(a >= b for a, b in pairwise(places))
            or places[-1] > self.length
        ):
            raise InputError(
                f"knots: the places [{', '.join(map(brief, places))}] must increase from 0 "
                f"to at most {brief(self.length)}"
            )

    @classmethod
    def steps(
        cls,
        jumps: Sequence[NumberLike],
        levels: Sequence[NumberLike],
        at_jumps: Sequence[NumberLike] | None = None,
        length: NumberLike = math.inf,
    ) -> Slope:
        """A step function. Its value at a jump is the left limit, unless `at_jumps` gives it."""
        values = levels[:-1] if at_jumps is None else at_jumps
        if not len(jumps) == len(values) == len(levels) - 1:
            raise InputError(f"levels: {len(jumps)} jumps need one value each, and one level more")
        knots = list(zip(jumps, levels, values, levels[1:], strict=False))
        starts_with_jump = jumps and rational(jumps[0], "jumps") == 0
        return cls(knots if starts_with_jump else [(0, levels[0]), *knots], length)

    @cached_property
    def places(self) -> tuple[Number, ...]:
        """The z of each knot."""
        return tuple(knot[0] for knot in self.knots)

    @cached_property
    def limits(self) -> tuple[tuple[Number, ...], ...]:
        """(m(z−), m(z), m(z+)) at each knot. At an end of the domain the outer limit is m(z)."""
        full = ((z, *(values * 3)[:3]) for z, *values in self.knots)
        return tuple(
            (before if z > 0 else at, at, after if z < self.length else at)
            for z, before, at, after in full
        )

    @cached_property
    def rises(self) -> tuple[Number, ...]:
        """The derivative of m after each knot."""
        spans = zip(pairwise(self.places), pairwise(self.limits), strict=True)
        return (*((end[0] - start[2]) / (b - a) for (a, b), (start, end) in spans), self.places[0])

    @cached_property
    def _areas(self) -> tuple[Number, ...]:
        spans = zip(pairwise(self.places), pairwise(self.limits), strict=True)
        pieces = ((b - a) * (start[2] + end[0]) / 2 for (a, b), (start, end) in spans)
        return tuple(accumulate(pieces, initial=self.places[0]))

    @cached_property
    def domain(self) -> Interval:
        """I = [0, D]."""
        return Interval.unchecked(self.places[0], self.length)

    @cached_property
    def is_monotone(self) -> bool:
        return all(a <= b for a, b in pairwise(value for knot in self.limits for value in knot))

    @property
    def supremum(self) -> Number:
        return max(map(max, self.limits))

    def locate(self, z: Number) -> tuple[int, Number, Number]:
        """The index of the last knot at or before z, the distance from that knot to z, and m(z). A
        claim asks several things about one point, so the latest answer is cached."""
        latest = self.__dict__.get("_latest")
        if latest is None or latest[0] is not z:
            i = bisect_right(self.places, z) - 1
            if i < 0 or z > self.length:
                raise InputError(f"z: {brief(z)} is outside the domain {self.domain}")
            past = z - self.places[i]
            height = self.limits[i][2] + self.rises[i] * past if past else self.limits[i][1]
            self._store(_latest=(latest := (z, (i, past, height))))
        return latest[1]

    def __call__(self, z: Number) -> Number:
        return self.locate(z)[2]

    def area(self, z: Number) -> Number:
        """∫₀ᶻ m."""
        i, past, height = self.locate(z)
        return self._areas[i] + past * (self.limits[i][2] + height) / 2
