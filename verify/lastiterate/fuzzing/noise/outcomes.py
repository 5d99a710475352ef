"""The values of a law that paths are followed along: all of them, or a few of a continuous law."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from lastiterate.arithmetic import Number, Rational
from lastiterate.fuzzing.runs import nearest_power_of_two
from lastiterate.model import Law, Mixture, Point, Vector
from lastiterate.model.memory import Memory
from lastiterate.model.noise.laws.joint_law import JointLaw
from lastiterate.model.noise.laws.mixture import Term
from lastiterate.model.noise.laws.standard import SYMMETRIC

_UNROUND = Rational(1009, 1024)
"""A factor that makes values unround. An oracle may treat a round value specially, and a continuous
law gives any one value with probability 0."""


class WeightedNoise(NamedTuple):
    """One value of the noise, with a `weight` by which a survey ranks paths.

    `can_occur` is false if the value is not known to lie in the law's support. An oracle with a
    state may give one value with several next states, which `rank` numbers.
    """

    noise: Point
    weight: Number
    can_occur: bool = True
    state: Memory = None
    rank: int = 0

    @property
    def label(self) -> Any:
        """The name of this outcome in the path that a witness stores."""
        return (self.noise, self.rank) if self.rank else self.noise


def noise_of(law: Law | Mixture | JointLaw) -> Law | Mixture:
    """The law of the noise alone, without the next state of the oracle."""
    return law.noise if isinstance(law, JointLaw) else law


def outcomes(law: Law | Mixture | JointLaw) -> list[WeightedNoise]:
    """Every value of a finite law, and a few from each component of a continuous one."""
    if isinstance(law, Law):
        return [WeightedNoise(*atom) for atom in law.atoms]
    if isinstance(law, JointLaw):
        ranks: dict[Point, Iterator[int]] = defaultdict(count)
        return [
            WeightedNoise(w, chance, True, state, next(ranks[w])) for w, state, chance in law.atoms
        ]
    return [
        WeightedNoise(value, chance, all(family in SYMMETRIC for family, _, _ in terms))
        for centre, terms, chance in law.components
        for value in (_near(centre, terms) if terms else [centre])
    ]


def _near(centre: Point, terms: tuple[Term, ...]) -> Iterator[Point]:
    """A few values of one continuous component, around its centre.

    They lie in the support if its draws are normal, uniform, Laplace or Student's. Numbers are
    taken from a grid that similar laws share, so that different paths meet.
    """
    if isinstance(centre, Vector):
        direction: Point = sum(coefficient for _, _, coefficient in terms)
        yield from (centre + direction * (steps * _UNROUND / 8) for steps in (-3, -1, 1, 3))
        return
    width = sum(abs(coefficient) for _, _, coefficient in terms)
    pitch = nearest_power_of_two(width) * _UNROUND / 4
    is_bounded = all(family == "uniform" for family, _, _ in terms)
    for steps in (-8, -4, -2, -1, 0, 1, 2, 4, 8):
        value = (math.floor(centre / pitch) + steps) * pitch
        if value and not (is_bounded and 2 * abs(value - centre) >= width):
            yield value
