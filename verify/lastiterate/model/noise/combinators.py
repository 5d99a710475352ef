"""What practitioners do to a stochastic gradient, such as batching, clipping and quantising, as
maps from one oracle to another.

Each combinator wraps any law, oracle or sampler, and passes the query on to it unchanged. Its
`keeps` lists the paper's assumptions that still hold, with the same σ, if they all held for the
wrapped noise. Each of the other assumptions can fail.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import combinations_with_replacement
from typing import Any, ClassVar, TypeAlias

from lastiterate.arithmetic import Number, NumberLike, Rational, brief, exact, rational, sqrt, whole
from lastiterate.errors import InputError, TooLargeError
from lastiterate.model.memory import Memory
from lastiterate.model.noise.draws.outcome import exact_law, law_of_draws
from lastiterate.model.noise.draws.showing import from_float, read, unshown
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.laws.mixture import Mixture
from lastiterate.model.noise.oracle import dimension_of, returned_law
from lastiterate.model.noise.query import Query
from lastiterate.model.noise.reading import as_noise, drawn
from lastiterate.model.noise.stateful import Stateful, stateful_form
from lastiterate.model.space.vector import Point, Vector, coordinates_of, squared_norm
from lastiterate.model.value import Value, literal
from lastiterate.symbolic import StandIn

MAX_PAIRS = 2**18
"""The most pairs of values that are formed in adding up two halves of a batch."""
_MOST_TRACED_BATCHES = 300
"""With more distinct batches than this, a traced formula for their law costs more than it saves."""

_MOMENTS = ("assumption-3.mean", "assumption-3.variance")

Draw: TypeAlias = Callable[[Any], Point]
"""A function that draws one value from a law or an oracle."""


class Combinator(Value):
    """The base of the combinators. A subclass says in `combine` how to make one value of its noise
    from draws. Enumerating those draws gives its exact law, and making them at random samples
    it."""

    keeps: tuple[str, ...]
    oracle: Any
    draws_once: ClassVar[bool] = False
    """Whether each step draws exactly once from the wrapped oracle. Only then may that oracle keep
    a state."""

    def __init__(self, oracle: Any) -> None:
        self._store(oracle=as_noise(oracle, "oracle"))
        if stateful_form(self.oracle) and not self.draws_once:
            raise InputError(
                f"oracle: {literal(self.oracle)} keeps a state, but {type(self).__name__} may draw "
                "from it several times in a step, or not at all; write the two as one Stateful"
            )

    def combine(self, draw: Draw, query: Query) -> Point:
        """One value of the noise W_k, made with calls of `draw`."""
        raise NotImplementedError

    def carry(self, draw: Draw, query: Query, state: Memory) -> tuple[Point, Memory]:
        """Like `combine`, but also returns the next state. A subclass that keeps a state overrides
        this and `own_initial`."""
        return self.combine(draw, query), None

    @property
    def own_initial(self) -> Memory:
        return None

    @property
    def source(self) -> Any:
        """The oracle that the draws come from."""
        return self.oracle

    @property
    def total_delay(self) -> int:
        """How many steps old the subgradient in G + W is."""
        return self.oracle.total_delay if isinstance(self.oracle, Combinator) else 0

    @cached_property
    def stateful(self) -> Stateful | None:
        """The same noise as a `Stateful`, if it or its source keeps a state."""
        if (inner := stateful_form(self.source)) is None and self.own_initial is None:
            return None
        return Stateful(self._step, (self.own_initial, inner and inner.initial))

    def _step(self, rng: Any, shown_query: Any, state: Any) -> tuple[Any, Any]:
        """One step of `stateful`. Its state is a pair: this combinator's own, and its source's."""
        query, inner, (own, following) = unshown(shown_query), stateful_form(self.source), state
        if inner is None:
            value = drawn(self.source, rng, query)
        else:
            value, following = inner.function(rng, shown_query, following)
            value = read(value, from_float)
            value = Vector(value) if isinstance(value, tuple) else value

        def draw(law: Any) -> Point:
            return value if law is self.source else drawn(law, rng, query)

        noise, own = self.carry(draw, query, read(own, from_float))
        return noise, (own, following)

    def __call__(self, query: Query) -> Law | Mixture:
        if self.stateful:
            raise InputError(
                f"noise: {self!r} keeps a state, so no function can call it; give it to the "
                "Problem itself"
            )
        inner = cache(lambda: self._inner(query))

        def run(draw: Draw) -> Point:
            return self.combine(lambda law: draw(inner() if law is self.oracle else law), query)

        return law_of_draws(run)

    def _inner(self, query: Query) -> Law | Mixture:
        law = self.oracle(query) if callable(self.oracle) else self.oracle
        return exact_law(returned_law(law, query), dimension_of(query))


class Minibatch(Combinator):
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
    """The law of a batch's mean, by the multinomial formula. Unlike `batch_mean` it uses no cache,
    so it hashes and pins no stand-in."""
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


class Compressor(Combinator):
    """The step uses `compress(G + W)` in place of G + W."""

    keeps: tuple[str, ...] = ("assumption-4", "assumption-5")
    draws_once = True

    def compress(self, draw: Draw, v: Point) -> Point:
        raise NotImplementedError

    def combine(self, draw: Draw, query: Query) -> Point:
        return self.compress(draw, query.subgradient + draw(self.oracle)) - query.subgradient


class Clipped(Compressor):
    """G + W, scaled down to a norm of at most `threshold`. That biases it, by an amount that
    depends on G."""

    threshold: Number

    def __init__(self, oracle: Any, threshold: NumberLike) -> None:
        super().__init__(oracle)
        self._store(threshold=exact(threshold, "threshold"))
        if self.threshold <= 0:
            raise InputError(f"threshold: {brief(self.threshold)} is not positive")

    def compress(self, draw: Draw, v: Point) -> Point:
        if not isinstance(v, Vector):
            return max(-self.threshold, min(v, self.threshold))
        return v if squared_norm(v) <= self.threshold**2 else v * (self.threshold / sqrt(v @ v))


class Signed(Compressor):
    """The sign of each coordinate of G + W, which is 0 at 0."""

    def compress(self, draw: Draw, v: Point) -> Point:
        return _sign(v)


def _sign(v: Point) -> Point:
    return Vector(map(_sign, v)) if isinstance(v, Vector) else Rational((v > 0) - (v < 0))


class Quantised(Compressor):
    """Each coordinate of G + W is rounded to a multiple of `spacing`: up or down at random, so that
    the mean is kept, or to the nearest if not `stochastic` (a tie goes to the even multiple)."""

    spacing: Fraction
    stochastic: bool

    def __init__(self, oracle: Any, spacing: NumberLike = 1, stochastic: bool = True) -> None:
        super().__init__(oracle)
        self._store(spacing=rational(spacing, "spacing"), stochastic=bool(stochastic))
        if self.spacing <= 0:
            raise InputError(f"spacing: {brief(self.spacing)} is not positive")

    @property
    def keeps(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("assumption-3.mean",) * self.stochastic + Compressor.keeps

    def compress(self, draw: Draw, v: Point) -> Point:
        if isinstance(v, Vector):
            return Vector(self.compress(draw, coordinate) for coordinate in v)
        if not self.stochastic:
            return round(v / self.spacing) * self.spacing
        below, share = divmod(v / self.spacing, 1)
        return (below + draw(Law([(0, 1 - share), (1, share)]))) * self.spacing


class Markov(Combinator):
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


class ImportanceSampled(Combinator):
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
