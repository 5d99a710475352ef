"""The values of a law along which paths are followed."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from lastiterate.arithmetic import Number, Rational
from lastiterate.fuzzing.runs import simple_size
from lastiterate.model import Law, Mixture, Point
from lastiterate.model.noise.mixture import Term
from lastiterate.model.noise.standard import SYMMETRIC

_UNROUND = Rational(1009, 1024)
"""A factor that keeps values away from those that an oracle may single out. A continuous law gives
any one value with probability 0."""


class Outcome(NamedTuple):
    """A value of the noise, and a `weight` that says how much it matters. It is only a guess unless
    it `can_occur`."""

    noise: Point
    weight: Number
    can_occur: bool = True


def outcomes(law: Law | Mixture) -> list[Outcome]:
    """Every value of a finite law, and a few from each component of a continuous one."""
    if isinstance(law, Law):
        return [Outcome(*atom) for atom in law.atoms]
    return [
        Outcome(value, chance, all(family in SYMMETRIC for family, _, _ in terms))
        for centre, terms, chance in law.components
        for value in (_near(centre, terms) if terms else [centre])
    ]


def _near(centre: Number, terms: tuple[Term, ...]) -> Iterator[Number]:
    """Points of a grid that is common to all laws, so that different paths meet. They lie in the
    support, if the draws are normal, uniform, Laplace or Student's."""
    width = sum(abs(coefficient) for _, _, coefficient in terms)
    pitch = simple_size(width) * _UNROUND / 4
    is_bounded = all(family == "uniform" for family, _, _ in terms)
    for steps in (-8, -4, -2, -1, 0, 1, 2, 4, 8):
        value = (math.floor(centre / pitch) + steps) * pitch
        if value and not (is_bounded and 2 * abs(value - centre) >= width):
            yield value
