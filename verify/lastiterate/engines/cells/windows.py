"""Where the cells of each step are laid. No guarantee rests on these choices: a state outside the
window is given a bound that always holds, so a poor window only widens the answer."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from lastiterate.arithmetic import Number, Rational
from lastiterate.engines.cells.grid import flat_sides
from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.stepsizes import sum_from
from lastiterate.engines.tails import Array, Side, Tail
from lastiterate.errors import TooLargeError
from lastiterate.model import PiecewiseQuadratic

_ESCAPE = 1e-7
"""The tail bound's probability that an iterate lies outside its window."""
_FLAT_DEVIATIONS = 6
"""A window reaches this many standard deviations of the remaining noise into a flat half-line."""
_LOOSE_TAILS = 4
"""The normal approximation replaces the tail bound where it is this many times narrower."""


class Windows:
    """`tails_after(k)` gives the tail on each of the two `sides` after k steps."""

    def __init__(
        self, f: PiecewiseQuadratic, sides: list[Side], tails_after: Callable[[int], list[Tail]]
    ) -> None:
        self.objective, self.sides, self.tails_after = f, sides, tails_after
        self.problem, self.stepsizes = sides[0].problem, sides[0].stepsizes
        self.mean, self.deviation = float(sides[0].noise.mean), math.sqrt(sides[0].noise.variance)

    def over(self, steps: range, jump: float) -> tuple[Number, Number]:
        """An interval that probably holds the run before and after these steps, whose noise moves
        a state by at most `jump`. In a flat half-line it ends where a return becomes unlikely."""
        f, start = self.objective, self.problem.start
        low, high = self._from_tails(steps)
        if not self.problem.has_fixed_stepsize:
            # Under steps like 1/k, the tail bound is slow to forget the large early steps.
            envelope = self._envelope[:, steps.start : steps.stop + 1]
            least, most = envelope[0].min() - jump, envelope[1].max() + jump
            if _LOOSE_TAILS * (most - least) < high - low:
                low, high = Rational(least), Rational(most)
        if any(is_flat := flat_sides(f)):
            spread = self.deviation * math.sqrt(sum_from(self.stepsizes, steps.start, power=2))
            drift = abs(self.mean) * sum_from(self.stepsizes, steps.start)
            reach = Rational(2 * jump + _FLAT_DEVIATIONS * spread + drift or float(high - low))
            low, high = (min(low, f.kinks[-1]), f.kinks[-1] + reach) if is_flat[1] else (low, high)
            low, high = (f.kinks[0] - reach, max(high, f.kinks[0])) if is_flat[0] else (low, high)
        if not steps.start:
            low, high = min(low, start), max(high, start)
        return f.domain.project(low), f.domain.project(high)

    def _from_tails(self, steps: range) -> tuple[Number, Number]:
        ends = []
        for time in (steps.start, steps.stop):
            for side, tail in zip(self.sides, self.tails_after(time), strict=True):
                if not (is_unlikely := tail.chance <= _ESCAPE).any():
                    raise TooLargeError("the run is not known to stay near enough to the minimum")
                ends.append(side.points[min(int(is_unlikely.argmax()) + 1, len(side.points) - 1)])
        return self.objective.domain.project(min(ends)), self.objective.domain.project(max(ends))

    @cached_property
    def _envelope(self) -> Array:
        f = self.objective
        pieces = tuple(np.array(row, float) for row in (f.kinks, f.curvatures, f.slopes))
        domain = float(f.domain.lower), float(f.domain.upper)
        noise = self.mean, self.deviation
        return _normal_envelope(float(self.problem.start), self.stepsizes, pieces, domain, noise)


@kernel
def _normal_envelope(
    start: float,
    stepsizes: Array,
    pieces: tuple[Array, ...],
    domain: tuple[float, float],
    noise: tuple[float, float],
) -> Array:
    """A lower and an upper end for each iterate, as if it were normal about the run with no noise.
    A step draws each end toward that run, and adds the noise's spread in quadrature."""
    (kinks, curvatures, slopes), (mean, deviation) = pieces, noise
    envelope, points = np.full((2, len(stepsizes) + 1), start), np.full(3, start)
    for k, stepsize in enumerate(stepsizes):
        for j in range(3):
            piece = np.searchsorted(kinks, points[j])
            points[j] -= stepsize * (curvatures[piece] * points[j] + slopes[piece] + mean)
        # Later steps are more numerous, and so are given more standard deviations.
        spread = stepsize * deviation * math.sqrt(28 + 2.5 * math.log(k + 1))
        for j in range(2):
            points[j] = points[2] + (2 * j - 1) * math.hypot(points[j] - points[2], spread)
        for j in range(3):
            points[j] = min(max(points[j], domain[0]), domain[1])
        envelope[0, k + 1], envelope[1, k + 1] = points[0], points[1]
    return envelope
