"""States as array entries. A key keeps all that a step needs of a state, with no rounding: keys are
ordered like states and corners, and moving a state by a length adds that length's key."""

import math
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from typing import Any

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.quick import common_divisor, plain
from lastiterate.engines.states.lattice import Grid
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


class GridKeys(Keys):
    """A key is a state of the grid through the start, the corners and the multiples of `pitch`."""

    pitch: Number

    def __init__(self, problem: Problem, pitch: Number) -> None:
        self.pitch = pitch
        self.grid = Grid.through(0, pitch, (problem.start, *problem.piecewise_linear.corners))
        residues, parts = self.grid.residues, 1
        while len(floors := [int(math.floor(r * parts)) for r in residues]) > len(set(floors)):  # noqa: RUF046
            parts *= 2 if parts < 1 << 32 else parts
        self._parts, self._floors = parts, floors

    def of(self, x: Number) -> int:
        return int(self.grid.span(x)[1]) - 1

    def state(self, key: Any) -> Number:
        return self.grid.point(int(key))  # type: ignore[no-any-return]

    def unit(self, rows: Iterable[Iterable[Any]]) -> Number:
        return self.pitch / self._parts

    def edges(self, keys: list[Any], unit: Number) -> list[int]:
        stride = self.grid.stride
        return [key // stride * self._parts + self._floors[key % stride] for key in keys]


def keys_for(problem: Problem, stepsizes: Iterable[Number], gradients: Iterable[Any]) -> Keys:
    """For a run whose moves are a stepsize times a sum of whole multiples of `gradients`."""
    moving = [stepsize for stepsize in stepsizes if stepsize] or [Rational(1)]
    ratios = []
    for stepsize in moving:
        if not isinstance(ratio := stepsize / moving[0], Fraction):
            return Keys()
        ratios.append(ratio)
    measure = common_divisor(ratios) * common_divisor(list(gradients))
    return GridKeys(problem, moving[0] * plain(measure))
