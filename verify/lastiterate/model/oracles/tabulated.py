"""Oracles as data: at each step, a law for each band of states."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from lastiterate.arithmetic import Number, NumberLike, brief, exact, rational
from lastiterate.errors import InputError
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.query import Query
from lastiterate.model.problem import Problem
from lastiterate.model.space.vector import Vector
from lastiterate.model.value import Value


class Bands(NamedTuple):
    """A step function on the line, equal to `choices[i]` on [`edges[i − 1]`, `edges[i]`).

    There is one more choice than edges.
    """

    edges: tuple[int, ...]
    choices: tuple[int, ...]


class Banded(Value, ABC):
    """An oracle that reads only k and x, and whose law at each k is a step function of x.

    An engine can get a whole step's laws from `bands`, with no call for each state.
    """

    unit: Number
    """The length that edges are counted in."""

    laws: tuple[Law, ...]
    """The laws that the choices of `bands` index."""

    @abstractmethod
    def bands(self, k: int) -> Bands:
        """The oracle's kernel Q_k: the index of its law, as a step function of x / `unit`."""

    def law_at(self, k: int, x: Number) -> Law:
        """Q_k(x, ·), the law of the noise at step k in the state x."""
        edges, choices = self.bands(k)
        return self.laws[choices[bisect_right(edges, math.floor(x / self.unit))]]

    def __call__(self, query: Query) -> Law:
        if isinstance(query.x, Vector):
            raise InputError(f"noise: a {type(self).__name__} oracle works in one dimension only")
        return self.law_at(query.k, query.x)


class Subgradients(Value):
    """A subgradient rule as data: G_k at `corners[i]` is `steps[k − 1][i]`."""

    corners: tuple[Number, ...]
    steps: tuple[tuple[Number, ...], ...]

    def __init__(
        self, corners: Iterable[NumberLike], steps: Iterable[Iterable[NumberLike]]
    ) -> None:
        self._store(
            corners=tuple(rational(x, "corners") for x in corners),
            steps=tuple(tuple(rational(g, "subgradients") for g in row) for row in steps),
        )
        for k, row in enumerate(self.steps, 1):
            if len(row) != len(self.corners):
                raise InputError(
                    f"subgradients at k = {k}: {len(row)} choices for {len(self.corners)} corners"
                )

    def __call__(self, k: int, x: Number) -> Number:
        if k > len(self.steps) or x not in self.corners:
            raise InputError(f"subgradients: the table has none for k = {k}, x = {brief(x)}")
        return self.steps[k - 1][self.corners.index(x)]


class Tabulated(Banded):
    """An oracle given as a table: `steps[k − 1]` is the pair (edges, choices) for step k.

    Steps past the table use `laws[0]`. `subgradients` is set if an adversary chose those too.

    >>> oracle = Tabulated([Law({0: 1}), Law.uniform([-1, 1])], "1/2", [([1], [0, 1])])
    >>> [oracle(Query(1, x, 1, 1, 2)).second_moment for x in (0, 1)]
    [Fraction(0, 1), Fraction(1, 1)]
    """

    steps: tuple[Bands, ...]
    subgradients: Subgradients | None

    def __init__(
        self,
        laws: Iterable[Law],
        unit: NumberLike,
        steps: Iterable[Sequence[Iterable[int]]],
        subgradients: Subgradients | None = None,
    ) -> None:
        self._store(laws=tuple(laws), unit=exact(unit, "unit"), subgradients=subgradients)
        if not self.laws or not all(
            isinstance(law, Law) and not isinstance(law.values[0], Vector) for law in self.laws
        ):
            raise InputError("laws: there must be at least one, and each a Law of numbers")
        if self.unit <= 0:
            raise InputError(f"unit: {brief(self.unit)} is not positive")
        self._store(steps=tuple(self._read_bands(k, step) for k, step in enumerate(steps, 1)))

    def _read_bands(self, k: int, step: Sequence[Iterable[int]]) -> Bands:
        if len(step) != 2:
            raise InputError(f"steps at k = {k}: a step is a pair of edges and choices")
        edges, choices = map(tuple, step)
        if set(map(type, edges + choices)) != {int} or len(choices) != len(edges) + 1:
            raise InputError(f"steps at k = {k}: it needs whole edges, and one more whole choice")
        if any(a >= b for a, b in pairwise(edges)):
            raise InputError(f"steps at k = {k}: the edges must increase")
        for choice in (min(choices), max(choices)):
            if not 0 <= choice < len(self.laws):
                raise InputError(f"steps at k = {k}: there is no law {brief(choice)}")
        return Bands(edges, choices)

    def bands(self, k: int) -> Bands:
        return self.steps[k - 1] if k <= len(self.steps) else Bands((), (0,))

    def applied_to(self, problem: Problem) -> Problem:
        """`problem` with this noise, and with these subgradients if there are any."""
        return problem.replace(noise=self, subgradient=self.subgradients or problem.subgradient)
