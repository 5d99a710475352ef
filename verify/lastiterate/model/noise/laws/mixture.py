"""Continuous laws whose moments are known exactly: finite mixtures of sums of standard laws. A
sampler such as `rng.choice([-1, 1]) + 2 * rng.normal()` has a law of this form."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import combinations
from typing import Any, TypeAlias

from lastiterate.arithmetic import Number, Rational, exact
from lastiterate.arithmetic.number import is_infinite
from lastiterate.errors import InputError, unknown
from lastiterate.model.noise.laws.continuous import (
    ContinuousLaw,
    Laplace,
    Normal,
    StudentT,
    Uniform,
)
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.laws.standard import (
    DISCRETE,
    MEAN_AND_VARIANCE,
    SYMMETRIC,
    central_moment,
    centred_sample,
)
from lastiterate.model.space.vector import Point, Vector, coordinates_of, point, shaped_like
from lastiterate.model.value import literal

Term: TypeAlias = tuple[str, tuple[Number, ...], Point]
"""One centred draw from a standard law: the law's family, its shape parameters, and the coefficient
of the draw."""
Component: TypeAlias = tuple[Point, tuple[Term, ...], Number]
"""A centre, the independent terms that are added to it, and the probability of this component."""

_HIGHEST_ORDER = 8


class Mixture(ContinuousLaw):
    """A law that picks one of finitely many `components` at random.

    One law can be written as a mixture in several ways. So equal mixtures are the same law, but
    unequal ones may be too: use `difference` to show that two laws differ.

    >>> normal = [("norm", (), 2)]
    >>> Mixture([(-1, normal, "1/2"), (1, normal, "1/2")]).second_moment
    Fraction(5, 1)
    """

    components: tuple[Component, ...]

    def __init__(self, components: Iterable[tuple[Any, Iterable[Any], Any]]) -> None:
        read = [
            (point(centre, "centre"), _tidy(terms), exact(chance, "chance"))
            for centre, terms, chance in components
        ]
        merged: list[Component] = []
        for centre, terms, chance in sorted(read, key=lambda component: component[:2]):
            is_repeated = merged and merged[-1][:2] == (centre, terms)
            merged.append((centre, terms, merged.pop()[2] + chance if is_repeated else chance))
        # The law of the centres checks the chances.
        Law((centre, chance) for centre, _, chance in merged)
        self._store(components=tuple(part for part in merged if part[2]))

    @classmethod
    def of(cls, law: Law | ContinuousLaw) -> Mixture:
        """Any law, other than a black box, as a mixture."""
        match law:
            case Mixture():
                return law
            case Law():
                return cls((value, (), chance) for value, chance in law.atoms)
            case StudentT():
                term: Term = ("t", (law.df,), law.scale)
            case Uniform():
                term = ("uniform", (), 2 * law.scale)
            case Normal() | Laplace():
                term = ("norm" if isinstance(law, Normal) else "laplace", (), law.scale)
            case _:
                raise InputError(f"noise: the moments of {law!r} are not known")
        return cls([(0, [term], 1)])

    def simplest(self) -> Law | ContinuousLaw:
        """The same law as a `Law` or a named law where possible, since the engines run those
        faster."""
        if not any(terms for _, terms, _ in self.components):
            return Law.unchecked((centre, chance) for centre, _, chance in self.components)
        match () if self.dimension else self.components:
            case [(0, [("norm", _, scale)], _)]:
                return Normal(scale)
            case [(0, [("laplace", _, scale)], _)]:
                return Laplace(scale)
            case [(0, [("uniform", _, width)], _)]:
                return Uniform(width / 2)
            case [(0, [("t", [df], scale)], _)]:
                return StudentT(df, scale)
        return self

    @property
    def dimension(self) -> int:
        """The dimension of the values, or 0 if they are numbers."""
        centre = self.components[0][0]
        return len(centre) if isinstance(centre, Vector) else 0

    @cached_property
    def mean(self) -> Point:  # type: ignore[override]
        return sum(chance * centre for centre, _, chance in self.components)

    @cached_property
    def second_moment(self) -> Number:
        squares = [self.moment(2, [axis]) for axis in range(self.dimension or 1)]
        return math.inf if any(map(is_infinite, squares)) else sum(squares)

    def moment(self, order: int, axes: list[int]) -> Any:
        """E[S^order], where S is the sum of these coordinates. None where it is not known."""

        def along(v: Point) -> Any:
            return sum(coordinates_of(v)[axis] for axis in axes)

        total = Rational(0)
        for centre, terms, chance in self.components:
            moments = [along(centre) ** j for j in range(order + 1)]
            for family, shapes, coefficient in terms:
                own = [central_moment(family, shapes, j) for j in range(order + 1)]
                if own[-1] is None or is_infinite(own[-1]):
                    if along(coefficient) == 0:
                        continue
                    return own[-1]
                scaled = [moment * along(coefficient) ** j for j, moment in enumerate(own)]
                moments = [
                    sum(math.comb(n, j) * moments[j] * scaled[n - j] for j in range(n + 1))
                    for n in range(order + 1)
                ]
            total += chance * moments[order]
        return total

    def with_numbers(self, convert: Callable[[Any], Any]) -> Mixture:
        """A mixture of the same form with `convert` applied to each number, always in the same
        order. It is not checked."""

        def converted(part: Any) -> Any:
            if isinstance(part, tuple):
                return tuple(map(converted, part))
            if isinstance(part, str):
                return part
            return shaped_like(part, map(convert, coordinates_of(part)))

        made = object.__new__(Mixture)
        made._store(components=converted(self.components))
        return made

    def numbers(self) -> list[Number]:
        """All the numbers of the mixture, in the order of `with_numbers`."""
        found: list[Number] = []
        self.with_numbers(lambda number: found.append(number) or number)  # type: ignore[func-returns-value]
        return found

    def sample(self, generator: Any, count: int) -> Any:
        """`count` draws, as an array of floats with one row for each."""
        import numpy as np

        chances = [float(chance) for *_, chance in self.components]
        chosen = generator.choice(len(chances), count, p=chances)
        drawn = np.empty((count, self.dimension or 1))
        for index in np.unique(chosen):
            centre, terms, _ = self.components[index]
            rows = np.flatnonzero(chosen == index)
            drawn[rows] = list(map(float, coordinates_of(centre)))
            for family, shapes, coefficient in terms:
                draws = centred_sample(family, shapes, generator, len(rows))
                drawn[rows] += np.outer(draws, list(map(float, coordinates_of(coefficient))))
        return drawn if self.dimension else drawn[:, 0]

    def rvs(self, size: int, random_state: Any) -> Any:
        """`sample` under scipy's name, so that a `BlackBox` can draw from it."""
        return self.sample(random_state, size)


def _tidy(terms: Iterable[Any]) -> tuple[Term, ...]:
    """Check the terms, and put them in a standard form: sorted, without zero terms, and with a
    positive coefficient for each symmetric law."""
    kept = []
    for family, typed_shapes, typed in terms:
        if family not in MEAN_AND_VARIANCE:
            raise unknown("family", family, MEAN_AND_VARIANCE)
        shapes = tuple(exact(shape, family) for shape in typed_shapes)
        if MEAN_AND_VARIANCE[family](*shapes)[0] is None:
            raise InputError(f"{family}: with the shapes {literal(shapes)} it has no mean")
        coefficient = point(typed, "coefficient")
        if (leading := next(filter(None, coordinates_of(coefficient)), None)) is not None:
            is_mirrored = family in SYMMETRIC and leading < 0
            kept.append((family, shapes, -coefficient if is_mirrored else coefficient))
    return tuple(sorted(kept))


def difference(this: Law | ContinuousLaw, that: Law | ContinuousLaw) -> tuple[str, Any, Any] | None:
    """Evidence that two laws differ: the name of a moment or a probability, and its value under
    each. None if no difference is found, which shows that the laws are equal only if both are
    finite.

    >>> difference(Normal(1), Law.uniform([-1, 1]))
    ('E[W^4]', Fraction(3, 1), Fraction(1, 1))
    """
    quantities = _quantities(Mixture.of(this), Mixture.of(that))
    known = (found for found in quantities if found[1] is not None and found[2] is not None)
    return next((found for found in known if found[1] != found[2]), None)


def _quantities(this: Mixture, that: Mixture) -> Iterator[tuple[str, Any, Any]]:
    every = range(this.dimension or 1)
    for order in range(1, _HIGHEST_ORDER + 1):
        for axes in [*([axis] for axis in every), *map(list, combinations(every, 2))]:
            summed = " + ".join(f"W[{axis}]" for axis in axes) if this.dimension else "W"
            base = f"({summed})" if len(axes) > 1 else summed
            name = f"E[{base}{ {1: '', 2: '²'}.get(order, f'^{order}') }]"
            yield name, this.moment(order, axes), that.moment(order, axes)
    both = this.components + that.components
    if DISCRETE.isdisjoint(family for _, terms, _ in both for family, *_ in terms):
        here, there = (
            {w: p for w, terms, p in law.components if not terms} for law in (this, that)
        )
        for value in here | there:
            zero = Rational(0)
            yield f"P(W = {literal(value)})", here.get(value, zero), there.get(value, zero)
