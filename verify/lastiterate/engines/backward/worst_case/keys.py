"""Keys, which stand for exact states in arrays.

A key keeps all that a step needs of a state, with no rounding. Keys have the same order as their
states, and moving a state by some length adds that length's key to its own.
"""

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
    """Keys that are the states themselves. They are slow, but work when the stepsizes are not all
    multiples of one number."""

    pitch: Number | None = None
    """A length of which every move is a multiple, if there is one."""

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
    """Whole-number keys. They number the points that differ from 0, the start or a corner by a
    multiple of `pitch`."""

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
    """The quickest keys for a run whose every move is one of the `stepsizes` times a sum of whole
    multiples of the `gradients`."""
    moving = [stepsize for stepsize in stepsizes if stepsize] or [Rational(1)]
    ratios = []
    for stepsize in moving:
        if not isinstance(ratio := stepsize / moving[0], Fraction):
            return Keys()
        ratios.append(ratio)
    measure = common_divisor(ratios) * common_divisor(list(gradients))
    return GridKeys(problem, moving[0] * plain(measure))
