"""What practitioners do to a stochastic gradient, as maps from one oracle to another.

Each takes any law, oracle or sampler, which sees the query unchanged. `keeps` names the assumptions
that still hold, with the same σ, when they all held before. Each of the others can fail.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations_with_replacement
from typing import Any, ClassVar, TypeAlias

from lastiterate.arithmetic import Number, NumberLike, Rational, brief, exact, rational, sqrt, whole
from lastiterate.errors import InputError, TooLargeError
from lastiterate.model.noise.draws.outcome import exact_law, law_of_draws
from lastiterate.model.noise.law import Law
from lastiterate.model.noise.mixture import Mixture
from lastiterate.model.noise.oracle import Query, dimension_of, returned_law
from lastiterate.model.noise.reading import as_noise
from lastiterate.model.space.vector import Point, Vector, coordinates_of, squared_norm
from lastiterate.model.value import Value
from lastiterate.symbolic import StandIn

MAX_PAIRS = 2**18
"""Of values, in adding up two parts of a batch."""
_MOST_TRACED_BATCHES = 300
"""With more distinct batches, the formula for their law costs more than it saves."""

_MOMENTS = ("assumption-3.mean", "assumption-3.variance")

Draw: TypeAlias = Callable[[Any], Point]
"""Gives one value of a law or of an oracle."""


class _Combinator(Value):
    """A subclass says in `combine` how one value of its noise is made. That gives its exact law,
    and a way to sample it where it has none."""

    keeps: ClassVar[tuple[str, ...]]
    oracle: Any

    def __init__(self, oracle: Any) -> None:
        self._store(oracle=as_noise(oracle, "oracle"))

    def combine(self, draw: Draw, query: Query) -> Point:
        raise NotImplementedError

    def __call__(self, query: Query) -> Law | Mixture:
        inner = cache(lambda: self._inner(query))

        def run(draw: Draw) -> Point:
            return self.combine(lambda law: draw(inner() if law is self.oracle else law), query)

        return law_of_draws(run)

    def _inner(self, query: Query) -> Law | Mixture:
        law = self.oracle(query) if callable(self.oracle) else self.oracle
        return exact_law(returned_law(law, query), dimension_of(query))


class Minibatch(_Combinator):
    """The mean of `size` independent draws. It divides σ² by `size`."""

    keeps = (*_MOMENTS, "assumption-4", "assumption-5", "assumption-6")
    size: int

    def __init__(self, oracle: Any, size: int) -> None:
        super().__init__(oracle)
        self._store(size=whole(size, "size", least=1))

    def combine(self, draw: Draw, query: Query) -> Point:
        return sum(draw(self.oracle) for _ in range(self.size)) / self.size

    def __call__(self, query: Query) -> Law | Mixture:
        if isinstance(law := self._inner(query), Mixture):
            return _mean_of_mixture(law, self.size)
        numbers = (n for value, chance in law.atoms for n in (*coordinates_of(value), chance))
        is_traced = any(isinstance(number, StandIn) for number in numbers)
        if (
            is_traced
            and math.comb(len(law.atoms) + self.size - 1, self.size) <= _MOST_TRACED_BATCHES
        ):
            return _mean_by_counts(law, self.size)
        return batch_mean(law, self.size)


def _mean_by_counts(law: Law, size: int) -> Law:
    """It hashes no number, as a cache would, and so it pins no stand-in."""
    atoms = []
    for batch in combinations_with_replacement(range(len(law.atoms)), size):
        counted = [(count, *law.atoms[index]) for index, count in Counter(batch).items()]
        orders = math.factorial(size) // math.prod(math.factorial(n) for n, _, _ in counted)
        chance = orders * math.prod(p**n for n, _, p in counted)
        atoms.append((sum(w * Rational(n, size) for n, w, _ in counted), chance))
    return Law(atoms)


def _mean_of_mixture(law: Mixture, size: int) -> Law | Mixture:
    if size == 1:
        return law
    half = _mean_of_mixture(law, size // 2)
    share, rest = Rational(size // 2, size), Rational(size % 2, size)
    parts = [(half, share), (half, share), (law, rest)][: 2 + size % 2]
    return law_of_draws(lambda draw: sum(draw(part) * weight for part, weight in parts))


@lru_cache(maxsize=256)
def batch_mean(law: Law, count: int) -> Law:
    """The law of the mean of `count` independent draws."""
    if count == 1:
        return law
    half = count // 2
    these, those = batch_mean(law, half).atoms, batch_mean(law, count - half).atoms
    if len(these) * len(those) > MAX_PAIRS:
        raise TooLargeError(
            f"size: a batch of {count} needs more than {MAX_PAIRS:,} pairs of values"
        )
    share = Rational(half, count)
    return Law((b + share * (a - b), p * q) for a, p in these for b, q in those)


class Clipped(_Combinator):
    """G + W, cut to a norm of `threshold`. That biases it, by an amount that depends on G."""

    keeps = ("assumption-4", "assumption-5")
    threshold: Number

    def __init__(self, oracle: Any, threshold: NumberLike) -> None:
        super().__init__(oracle)
        self._store(threshold=exact(threshold, "threshold"))
        if self.threshold <= 0:
            raise InputError(f"threshold: {brief(self.threshold)} is not positive")

    def combine(self, draw: Draw, query: Query) -> Point:
        return self._clip(query.subgradient + draw(self.oracle)) - query.subgradient

    def _clip(self, v: Point) -> Point:
        if not isinstance(v, Vector):
            return max(-self.threshold, min(v, self.threshold))
        return v if squared_norm(v) <= self.threshold**2 else v * (self.threshold / sqrt(v @ v))


class Signed(_Combinator):
    """The sign of each coordinate of G + W, which is 0 at 0."""

    keeps = ("assumption-4", "assumption-5")

    def combine(self, draw: Draw, query: Query) -> Point:
        return _sign(query.subgradient + draw(self.oracle)) - query.subgradient


def _sign(v: Point) -> Point:
    return Vector(map(_sign, v)) if isinstance(v, Vector) else Rational((v > 0) - (v < 0))


class Stale(_Combinator):
    """G_{k−1} + W in place of G_k + W: a delay of one step, from the second step on."""

    keeps = ("assumption-5",)

    def combine(self, draw: Draw, query: Query) -> Point:
        if query.last_subgradient is None:
            return draw(self.oracle)
        return draw(self.oracle) - query.subgradient + query.last_subgradient


class Markov(_Combinator):
    """W_1 comes from `oracle`. If `transitions` is a probability, the noise then repeats itself
    with that chance, and is otherwise drawn afresh. It may also map each value to the next law."""

    keeps = ("assumption-5", "assumption-6")
    transitions: Fraction | tuple[tuple[Number, Law], ...]

    def __init__(self, oracle: Any, transitions: NumberLike | Mapping[Any, Any]) -> None:
        super().__init__(oracle)
        if isinstance(transitions, Mapping | tuple):
            rows = (
                (exact(w, "transitions"), law if isinstance(law, Law) else Law(law))
                for w, law in dict(transitions).items()
            )
            self._store(transitions=tuple(rows))
        elif 0 <= (chance := rational(transitions, "transitions")) <= 1:
            self._store(transitions=chance)
        else:
            raise InputError(f"transitions: {brief(chance)} is not a probability")

    def combine(self, draw: Draw, query: Query) -> Point:
        if (last := query.last_noise) is None:
            return draw(self.oracle)
        if isinstance(stay := self.transitions, Fraction):
            return last if draw(Law({1: stay, 0: 1 - stay})) else draw(self.oracle)
        if (law := dict(stay).get(last)) is None:
            raise InputError(f"transitions: there is no law to follow the value {brief(last)}")
        return draw(law)


class ImportanceSampled(_Combinator):
    """The outcome w, of probability p, is drawn with a probability q in proportion to p·weight(w),
    and G + w is multiplied by p/q. That keeps the mean, and ties the noise to G."""

    keeps = ("assumption-3.mean", "assumption-4", "assumption-5")
    weight: Callable[[Number], NumberLike]

    def __init__(self, oracle: Any, weight: Callable[[Number], NumberLike]) -> None:
        super().__init__(oracle)
        if not callable(weight):
            raise InputError(f"weight: {weight!r} is not a function of the noise")
        self._store(weight=weight)

    def combine(self, draw: Draw, query: Query) -> Point:
        return draw(self(query))

    def __call__(self, query: Query) -> Law:
        law, g = self._inner(query), query.subgradient
        if not isinstance(law, Law):
            raise InputError(f"oracle: importance sampling needs finitely many values, not {law!r}")
        weights = {w: exact(self.weight(w), "weight") for w in law.values}
        for w, weight in weights.items():
            if weight <= 0:
                raise InputError(f"weight: it is {brief(weight)} at {brief(w)}, not positive")
        total = law.expect(weights.__getitem__)
        return Law(((g + w) * total / weights[w] - g, p * weights[w] / total) for w, p in law.atoms)
