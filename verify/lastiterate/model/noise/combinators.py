"""What practitioners do to a stochastic gradient, as maps from one oracle to another.

Each takes a `Law` or an oracle, which sees the query unchanged. `keeps` names the assumptions that
still hold, with the same σ, when they all held before. Each of the others can fail.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, ClassVar

from lastiterate.arithmetic import Number, NumberLike, Rational, brief, exact, rational, sqrt, whole
from lastiterate.errors import InputError, TooLargeError
from lastiterate.model.noise.law import Law
from lastiterate.model.noise.oracle import Oracle, Query
from lastiterate.model.space.vector import Point, Vector, squared_norm
from lastiterate.model.value import Value

MAX_PAIRS = 2**18
"""Of values, in adding up two parts of a batch."""

_MOMENTS = ("assumption-3.mean", "assumption-3.variance")


class _Combinator(Value):
    keeps: ClassVar[tuple[str, ...]]
    oracle: Law | Oracle

    def __init__(self, oracle: Law | Oracle) -> None:
        if not (isinstance(oracle, Law) or callable(oracle)):
            raise InputError(f"oracle: {oracle!r} is neither a Law nor a function that returns one")
        self._store(oracle=oracle)

    def _inner(self, query: Query) -> Law:
        law = self.oracle if isinstance(self.oracle, Law) else self.oracle(query)
        if not isinstance(law, Law):
            raise InputError(f"the oracle returned {law!r}, not a Law")
        return law

    def _transformed(self, query: Query, change: Callable[[Point], Point]) -> Law:
        """The noise when the step uses change(G + W) in place of G + W."""
        g = query.subgradient
        return self._inner(query).map(lambda w: change(g + w) - g)


class Minibatch(_Combinator):
    """The mean of `size` independent draws. It divides σ² by `size`."""

    keeps = (*_MOMENTS, "assumption-4", "assumption-5", "assumption-6")
    size: int

    def __init__(self, oracle: Law | Oracle, size: int) -> None:
        super().__init__(oracle)
        self._store(size=whole(size, "size", least=1))

    def __call__(self, query: Query) -> Law:
        return batch_mean(self._inner(query), self.size)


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

    def __init__(self, oracle: Law | Oracle, threshold: NumberLike) -> None:
        super().__init__(oracle)
        self._store(threshold=exact(threshold, "threshold"))
        if self.threshold <= 0:
            raise InputError(f"threshold: {brief(self.threshold)} is not positive")

    def __call__(self, query: Query) -> Law:
        return self._transformed(query, self._clip)

    def _clip(self, v: Point) -> Point:
        if squared_norm(v) <= self.threshold**2:
            return v
        return v * (self.threshold / (sqrt(v @ v) if isinstance(v, Vector) else abs(v)))


class Signed(_Combinator):
    """The sign of each coordinate of G + W, which is 0 at 0."""

    keeps = ("assumption-4", "assumption-5")

    def __call__(self, query: Query) -> Law:
        return self._transformed(query, _sign)


def _sign(v: Point) -> Point:
    return Vector(map(_sign, v)) if isinstance(v, Vector) else Rational((v > 0) - (v < 0))


class Stale(_Combinator):
    """G_{k−1} + W in place of G_k + W: a delay of one step, from the second step on."""

    keeps = ("assumption-5",)

    def __call__(self, query: Query) -> Law:
        if query.last_subgradient is None:
            return self._inner(query)
        return self._transformed(query, lambda v: v - query.subgradient + query.last_subgradient)


class Markov(_Combinator):
    """W_1 comes from `oracle`. If `transitions` is a probability, the noise then repeats itself
    with that chance, and is otherwise drawn afresh. It may also map each value to the next law."""

    keeps = ("assumption-5", "assumption-6")
    transitions: Fraction | tuple[tuple[Number, Law], ...]

    def __init__(self, oracle: Law | Oracle, transitions: NumberLike | Mapping[Any, Any]) -> None:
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

    def __call__(self, query: Query) -> Law:
        if (last := query.last_noise) is None:
            return self._inner(query)
        if isinstance(stay := self.transitions, Fraction):
            return Law([(last, stay), *((w, (1 - stay) * p) for w, p in self._inner(query).atoms)])
        if (law := dict(stay).get(last)) is None:
            raise InputError(f"transitions: there is no law to follow the value {brief(last)}")
        return law


class ImportanceSampled(_Combinator):
    """The outcome w, of probability p, is drawn with a probability q in proportion to p·weight(w),
    and G + w is multiplied by p/q. That keeps the mean, and ties the noise to G."""

    keeps = ("assumption-3.mean", "assumption-4", "assumption-5")
    weight: Callable[[Number], NumberLike]

    def __init__(self, oracle: Law | Oracle, weight: Callable[[Number], NumberLike]) -> None:
        super().__init__(oracle)
        if not callable(weight):
            raise InputError(f"weight: {weight!r} is not a function of the noise")
        self._store(weight=weight)

    def __call__(self, query: Query) -> Law:
        law, g = self._inner(query), query.subgradient
        weights = {w: exact(self.weight(w), "weight") for w in law.values}
        for w, weight in weights.items():
            if weight <= 0:
                raise InputError(f"weight: it is {brief(weight)} at {brief(w)}, not positive")
        total = law.expect(weights.__getitem__)
        return Law(((g + w) * total / weights[w] - g, p * weights[w] / total) for w, p in law.atoms)
