"""Finite sums of quadratics, and the oracle that samples one term."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property

from lastiterate.arithmetic import Number, NumberLike, rational
from lastiterate.errors import InputError
from lastiterate.model.box import Box
from lastiterate.model.gradients import UNKNOWN, GradientMoments, KnownOracle
from lastiterate.model.interval import Interval
from lastiterate.model.law import Law
from lastiterate.model.objective import Objective
from lastiterate.model.oracle import Query
from lastiterate.model.quadratic import Quadratic
from lastiterate.model.value import literal
from lastiterate.model.vector import Point, Vector


class FiniteSum(Quadratic):
    """f = (f₁ + … + f_m)/m. The terms share their axes and domain, which keeps L and μ exact.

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


class Sampling(KnownOracle):
    """g = ∇f_i(x), for a term i drawn uniformly or with the given `chances` p_i. If `reweighted`,
    g is divided by m·p_i, which keeps it unbiased."""

    objective: FiniteSum
    chances: tuple[Fraction, ...]
    reweighted: bool

    def __init__(
        self,
        objective: FiniteSum,
        chances: Iterable[NumberLike] | None = None,
        reweighted: bool = True,
    ) -> None:
        if not isinstance(objective, FiniteSum):
            raise InputError(f"objective: {objective!r} is not a finite sum")
        count = len(objective.terms)
        typed = [Fraction(1, count)] * count if chances is None else chances
        read = tuple(rational(chance, "chances") for chance in typed)
        if len(read) != count or min(read) <= 0 or sum(read) != 1:
            raise InputError(f"chances: {literal(read)} must be {count} numbers > 0 with sum 1")
        self._store(objective=objective, chances=read, reweighted=bool(reweighted))

    @cached_property
    def _draws(self) -> list[tuple[Quadratic, Number, Number]]:
        """Each term, the factor on its gradient, and its chance."""
        terms = self.objective.terms
        return [
            (term, 1 / (len(terms) * chance) if self.reweighted else 1, chance)
            for term, chance in zip(terms, self.chances, strict=True)
        ]

    def __call__(self, query: Query) -> Law:
        x, mean = query.x, query.subgradient
        return Law((term.subgradient(x) * factor - mean, p) for term, factor, p in self._draws)

    @cached_property
    def lines(self) -> list[Law]:
        """For each axis, the law of (a, b), where g has the component a·c + b if x − centre has
        the component c."""
        f = self.objective
        drawn = [
            (term.eigenvalues, f.components(term.subgradient(f.centre)), factor, chance)
            for term, factor, chance in self._draws
        ]
        return [
            Law(((a[i] * factor, b[i] * factor), chance) for a, b, factor, chance in drawn)
            for i in range(len(f.eigenvalues))
        ]

    def moments(self, objective: Objective) -> GradientMoments:
        f, lines = self.objective, self.lines
        if objective != f:
            return UNKNOWN

        def spread(i: int, c: Number, around: Number) -> Number:
            square: Number = lines[i].expect(lambda line: (line[0] * c + line[1] - around) ** 2)
            return square

        return GradientMoments(
            all(law.mean == Vector([a, 0]) for law, a in zip(lines, f.eigenvalues, strict=True)),
            f.largest(lambda i, c: spread(i, c, f.eigenvalues[i] * c)),
            f.largest(lambda i, c: spread(i, c, 0)),
        )
