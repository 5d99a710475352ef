"""A small family of oracles that is close to the worst for f = |x| and η = 1."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from itertools import pairwise

from lastiterate.arithmetic import Rational, whole
from lastiterate.errors import TooLargeError
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.laws.noise_limits import centred_masses
from lastiterate.model.objectives.piecewise_linear import PiecewiseLinear
from lastiterate.model.oracles.tabulated import Banded, Bands
from lastiterate.model.problem import MAX_HORIZON, Problem


class AimedKicks(Banded):
    """An oracle that nearly maximises the last iterate's error on f = |x| with η = 1.

    With j steps left and no more noise, a state x ends at about (|x| − j)₊. So the oracle uses a
    rare, large outcome (a kick) of about 2·||x| − j| + σ, which throws the state across |x| = j.
    That gains the most error for the variance spent. A small move the other way keeps the mean at
    0, and every law has variance σ².

    >>> AimedKicks(horizon=100, sigma=2).laws[2]
    Law({-4: "1/5", 1: "4/5"})
    """

    horizon: int
    sigma: int
    unit = Rational(1)

    def __init__(self, horizon: int, sigma: int) -> None:
        self._store(horizon=whole(horizon, "horizon", 1), sigma=whole(sigma, "sigma", 1))
        if self.horizon > MAX_HORIZON:
            raise TooLargeError(f"horizon: it is past the limit of {MAX_HORIZON}")

    @cached_property
    def _sizes(self) -> list[int]:
        """The sizes of the kicks. Each is a quarter above the last, so that there are few bands."""
        sizes = [self.sigma]
        while sizes[-1] < 2 * self.horizon + self.sigma:
            sizes.append(sizes[-1] + 1 + sizes[-1] // 4)
        return sizes

    @cached_property
    def laws(self) -> tuple[Law, ...]:  # type: ignore[override]
        """The kicks to the right, then their mirror images in reverse order."""
        right = [self._kick(size) for size in self._sizes]
        return (*right, *(law.map(lambda w: -w) for law in reversed(right)))

    def _kick(self, size: int) -> Law:
        """The centred law on whole numbers that has the outcome −`size`, and variance σ²."""
        back = -(-(self.sigma**2) // size)
        values = -size, back - 1, back
        return Law(zip(values, centred_masses(*values, Rational(self.sigma**2)), strict=True))

    @cached_property
    def _around_target(self) -> Bands:
        """The bands for x ≥ 0, with their edges measured from x = j."""
        # A size is used from the distance ||x| − j| at which it fits better than the size before.
        misses = ((a + b - 2 * self.sigma + 3) // 4 for a, b in pairwise(self._sizes))
        index_from = {1: 0} | {miss: index for index, miss in enumerate(misses, 1)}
        inside = {1 - miss: index for miss, index in reversed(index_from.items())}
        last = len(self.laws) - 1
        return Bands(
            (*inside, *index_from), (*inside.values(), 0, *(last - i for i in index_from.values()))
        )

    def bands(self, k: int) -> Bands:
        left, last = max(self.horizon - k, 1), len(self.laws) - 1
        edges, choices = self._around_target
        first = bisect_right(edges, 1 - left)
        edges, choices = tuple([left + edge for edge in edges[first:]]), choices[first:]
        return Bands(
            (*[1 - edge for edge in reversed(edges)], 0, *edges),
            (*[last - choice for choice in reversed(choices)], *choices),
        )

    @cached_property
    def problem(self) -> Problem:
        """The run that it is built for: from the minimiser, where G = −1 pushes as the kicks do."""
        return Problem(PiecewiseLinear([0], [-1, 1]), self, 0, 1, self.horizon, "left")
