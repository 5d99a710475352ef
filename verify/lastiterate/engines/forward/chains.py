"""Exact laws of the chain Z of an `Excursion`: after k steps, and in equilibrium."""

from collections.abc import Callable, Iterator

from gmpy2 import mpq

from lastiterate.arithmetic import Number, Rational
from lastiterate.engines.states.explorer import Explorer
from lastiterate.model import Excursion, Law
from lastiterate.symbolic.overriding import overridable


def advance(chain: Excursion, law: Law) -> Law:
    """λP: the law one step after the law λ."""
    envelopes = law.map(chain.envelope).atoms
    return Law((chain.shake(s, r), p * q) for s, p in envelopes for r, q in chain.noise.atoms)


def laws_from_zero(chain: Excursion) -> Iterator[Law]:
    """The laws of Z_1 ≡ 0, Z_2, Z_3, ..."""
    law = Law({0: 1})
    while True:
        yield law
        law = advance(chain, law)


@overridable
def largest_mean(chain: Excursion, of: Callable[[Number], Number], states: int) -> Number:
    """The largest E[of(Z_k)] over k = 1, 2, ..., for as many steps as it takes their laws to have
    `states` atoms in all."""
    means: list[Number] = []
    laws = laws_from_zero(chain)
    while states > 0 or not means:
        means.append((law := next(laws)).expect(of))
        states -= len(law.atoms)
    return max(means)


def invariant_law(chain: Excursion, max_states: int = 48) -> Law | None:
    """A law π with πP = π, or None where more than `max_states` states can be reached from 0."""
    if not (whole := _explorer(chain, Rational(0))).expand_all(max_states):
        return None
    # A state that reaches the fewest others is recurrent, so the states that it reaches form a
    # closed class.
    least = whole
    for state in whole.states[1:]:
        if state in least.states and (other := _explorer(chain, state)).expand_all(
            len(least.states) - 1
        ):
            least = other
    closed, targets = least.states, iter(least.targets)
    rows = [[mpq(0)] * len(closed) for _ in closed]
    for row in rows:
        for _, p in chain.noise.atoms:
            row[next(targets)] += p
    # The algorithm of Grassmann, Taksar and Heyman: eliminate the states one by one, and then
    # substitute back.
    for last in reversed(range(1, len(closed))):
        leaving = sum(rows[last][:last])
        for row in rows[:last]:
            if row[last]:
                row[last] /= leaving
                row[:last] = [
                    p + row[last] * q for p, q in zip(row[:last], rows[last], strict=False)
                ]
    weights = [mpq(1)]
    for column in range(1, len(closed)):
        weights.append(
            sum(weight * row[column] for weight, row in zip(weights, rows, strict=False))
        )
    total = sum(weights)
    return Law(zip(closed, (weight / total for weight in weights), strict=True))


def _explorer(chain: Excursion, start: Number) -> Explorer[Number]:
    return Explorer(start, lambda k, z: chain.successors(z))
