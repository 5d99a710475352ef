"""A class of noise laws, for an adversary to choose from."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from lastiterate.arithmetic import NumberLike, Rational, brief, rational
from lastiterate.errors import InputError
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.value import Value


class NoiseLimits(Value):
    """Centred laws on the multiples of `spacing` within ±`bound`, with E[W²] ≤ `variance`.

    >>> Law({-2: "1/3", 1: "2/3"}) in NoiseLimits(variance=2, bound=8)
    True
    """

    variance: Fraction
    bound: Fraction
    spacing: Fraction

    def __init__(self, variance: NumberLike, bound: NumberLike, spacing: NumberLike = 1) -> None:
        self._store(
            variance=rational(variance, "variance"),
            bound=rational(bound, "bound"),
            spacing=rational(spacing, "spacing"),
        )
        for key, value in (("variance", self.variance), ("bound", self.bound)):
            if value < 0:
                raise InputError(f"{key}: {brief(value)} is negative")
        if self.spacing <= 0:
            raise InputError(f"spacing: {brief(self.spacing)} is not positive")

    @property
    def reach(self) -> int:
        """The largest |W| that a law in the class can take, in spacings."""
        return self.bound // self.spacing if self.variance else 0

    @property
    def lattice_variance(self) -> Fraction:
        """The largest E[W²] that a law in the class can have, in spacings squared."""
        return min(self.variance / self.spacing**2, Rational(self.reach**2))

    def __contains__(self, law: Law) -> bool:
        return (
            all(
                isinstance(w, Fraction) and abs(w) <= self.bound and not w % self.spacing
                for w in law.values
            )
            and law.mean == 0
            and law.second_moment <= self.variance
        )


def centred_masses(i: Any, j: Any, k: Any, variance: Any) -> tuple[Any, Any, Any]:
    """The unique masses on the points i, j and k that have sum 1, mean 0 and this variance. Some
    may be negative."""
    return (
        (variance + j * k) / ((j - i) * (k - i)),
        (variance + i * k) / ((i - j) * (k - j)),
        (variance + i * j) / ((k - i) * (k - j)),
    )
