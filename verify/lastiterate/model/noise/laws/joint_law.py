"""What an oracle with a state gives: the law of the noise together with its next state."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from lastiterate.arithmetic import Number
from lastiterate.model.memory import Memory
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.space.vector import Point
from lastiterate.model.value import Value


class JointLaw(Value):
    """Each atom is a value of W_k, a next state and their chance. Atoms may repeat."""

    atoms: tuple[tuple[Point, Memory, Number], ...]

    def __init__(self, atoms: Iterable[tuple[Point, Memory, Number]]) -> None:
        self._store(atoms=tuple(atoms))

    @cached_property
    def noise(self) -> Law:
        """The law of W_k alone."""
        return Law((value, chance) for value, _, chance in self.atoms)

    @property
    def mean(self) -> Point:
        return self.noise.mean

    @property
    def second_moment(self) -> Number:
        return self.noise.second_moment
