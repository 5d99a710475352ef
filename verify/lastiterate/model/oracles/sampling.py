"""The oracle that samples one term of a finite sum."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property

from lastiterate.arithmetic import Number, NumberLike, Rational, rational
from lastiterate.errors import InputError
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.query import Query
from lastiterate.model.objectives.finite_sum import FiniteSum
from lastiterate.model.objectives.objective import Objective
from lastiterate.model.objectives.quadratic import Quadratic
from lastiterate.model.oracles.gradients import UNKNOWN, GradientMoments, KnownOracle
from lastiterate.model.space.vector import Vector
from lastiterate.model.value import literal


class Sampling(KnownOracle):
    """The gradient g = ∇f_i(x) of one random term of a `FiniteSum`.

    The term i is drawn uniformly, or with the given `chances` p_i. If `reweighted`, g is divided by
    m·p_i, which keeps it unbiased.
    """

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
        typed = [Rational(1, count)] * count if chances is None else chances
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
        """For each axis, the law of the pair (a, b) that makes g an affine function of x.

        Where x − centre has the component c along that axis, g has the component a·c + b.
        """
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
