"""Finite sums of quadratics."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from lastiterate.errors import InputError
from lastiterate.model.objectives.quadratic import Quadratic
from lastiterate.model.space.box import Box
from lastiterate.model.space.interval import Interval
from lastiterate.model.space.vector import Point, Vector
from lastiterate.model.value import literal


class FiniteSum(Quadratic):
    """f = (f₁ + … + f_m)/m, for quadratics that share their axes and domain.

    The shared axes keep L and μ exact.

    >>> FiniteSum([Quadratic(1, centre=a) for a in (-3, -3, 9)]).centre
    Fraction(1, 1)
    """

    terms: tuple[Quadratic, ...]

    def __init__(self, terms: Iterable[Quadratic]) -> None:
        self._store(terms=tuple(terms))
        if not all(isinstance(term, Quadratic) for term in self.terms) or (
            len({(term.axes, term.domain) for term in self.terms}) != 1
        ):
            raise InputError(
                f"terms: {literal(self.terms)} must be one or more quadratics, "
                "with the same axes and domain"
            )
        if self.axes is not None and not self.is_unconstrained:
            self._check_axes(self.axes)

    @cached_property
    def axes(self) -> tuple[Vector, ...] | None:  # type: ignore[override]
        return self.terms[0].axes

    @cached_property
    def domain(self) -> Interval | Box:  # type: ignore[override]
        return self.terms[0].domain

    @cached_property
    def curvatures(self) -> Point:
        return sum(term.curvatures for term in self.terms) / len(self.terms)

    @cached_property
    def centre(self) -> Point:
        pull = -sum(term.subgradient(self.curvatures * 0) for term in self.terms) / len(self.terms)
        pairs = zip(self.components(pull), self.eigenvalues, strict=True)
        return self.combined(c / curvature if curvature else c for c, curvature in pairs)
