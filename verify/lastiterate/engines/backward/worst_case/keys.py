"""States as array entries. A key keeps all that a step needs of a state, with no rounding: keys are
ordered like states and corners, and moving a state by a length adds that length's key."""

import math
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from typing import Any

from lastiterate.arithmetic import Number, Rational
from lastiterate.model import Problem


class Keys:
    """Each state is its own key. This is slow, but serves where steps have no common measure."""

    pitch: Number | None = None
    """What every move is a multiple of."""

    def of(self, x: Number) -> Any:
        return x

    def state(self, key: Any) -> Number:
        return key  # type: ignore[no-any-return]

    def unit(self, rows: Iterable[Iterable[Any]]) -> Number:
        """A length whose multiples separate the states in each increasing row of keys."""
        nearest = min((b - a for row in rows for a, b in pairwise(row)), default=1)
        return Rational(1, 1 << math.ceil(1 / nearest).bit_length())

    def edges(self, keys: list[Any], unit: Number) -> list[int]:
        """⌊x / unit⌋ for each state."""
        return [math.floor(key / unit) for key in keys]


class LatticeKeys(Keys):
    """Every state is the start or an end of the domain, plus a multiple of `pitch`. Its key is
    ⌊x / unit⌋, for a unit fine enough to tell those families and the kinks apart."""

    pitch: Number

    def __init__(self, problem: Problem, pitch: Number) -> None:
        places = (x / pitch for x in (problem.start, *problem.piecewise_linear.corners))
        phases = {place - math.floor(place) for place in places}
        parts = 1
        while len({math.floor(phase * parts) for phase in phases}) < len(phases):
            parts *= 2 if parts < 1 << 32 else parts
        self.pitch, self._parts, self._unit = pitch, parts, pitch / parts
        self._phases = {math.floor(phase * parts): phase for phase in phases}

    def of(self, x: Number) -> int:
        return math.floor(x / self._unit)

    def state(self, key: Any) -> Number:
        pitches, part = divmod(int(key), self._parts)
        return self.pitch * (pitches + self._phases[part])

    def unit(self, rows: Iterable[Iterable[Any]]) -> Number:
        return self._unit

    def edges(self, keys: list[Any], unit: Number) -> list[int]:
        return keys


def keys_for(problem: Problem, stepsizes: Iterable[Number], gradients: Iterable[Any]) -> Keys:
    """For a run whose moves are a stepsize times a sum of whole multiples of `gradients`."""
    moving = [stepsize for stepsize in stepsizes if stepsize] or [Rational(1)]
    ratios = []
    for stepsize in moving:
        if not isinstance(ratio := stepsize / moving[0], Fraction):
            return Keys()
        ratios.append(ratio)
    return LatticeKeys(problem, moving[0] * _common_measure(ratios) * _common_measure(gradients))


def _common_measure(numbers: Iterable[Fraction]) -> Fraction:
    numerators, denominators = zip(*(x.as_integer_ratio() for x in numbers), strict=True)
    return Rational(math.gcd(*numerators), math.lcm(*denominators))
