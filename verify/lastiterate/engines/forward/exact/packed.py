"""Exact steps on a lattice, with every state's weight in one long integer.

State `lower` + i owns the i-th run of `bits` bits. Moving a piece is then one shift, and a noise
value one shift and one product, so that a step takes a few operations however many states it has.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any, NamedTuple

from gmpy2 import f_divmod_2exp, mpz, pack, unpack

from lastiterate.arithmetic import Number
from lastiterate.arithmetic.quick import over_one_denominator
from lastiterate.engines.forward.integral import Masses
from lastiterate.engines.states.lattice import Lattice, Phase, Transition
from lastiterate.progress import task

_MAX_BITS = 2**29
_CACHED_BITS = 2**25


def total_of(lattice: Lattice, phase: Phase) -> int:
    """A common denominator for all the probabilities in a phase."""
    return math.lcm(*(law.total for law in lattice.laws_in(phase)))


def cost(lattice: Lattice, mixture: Sequence[Number] | None = None, first_bits: int = 0) -> float:
    """The estimated nanoseconds of `propagate`, or inf where its integer would be too long."""
    bits, passes = first_bits + 3.0 + over_one_denominator(mixture or ())[1].bit_length(), 0
    states = lattice.size + 2 * lattice.longest_reach
    for phase in lattice.phases:
        if (bits := bits + phase.steps * math.log2(total_of(lattice, phase))) * states > _MAX_BITS:
            return math.inf
        passes += phase.steps * max(
            3 * sum(len(lattice.laws[law].shifts) for law in set(transition.laws))
            + 2 * (len(transition.drifts) + len(transition.band_edges))
            + 4
            for transition in phase.transitions
        )
    length = bits * states
    per_bit = 1 / 200 if length < _CACHED_BITS else 1 / 30
    return passes * (80 + length * per_bit) + 100 * lattice.size


def propagate(lattice: Lattice, start: Masses, mixture: Sequence[Number] | None = None) -> Masses:
    """The masses after all the phases. With a `mixture` of rational shares, the weighted sum of the
    masses at each step instead."""
    shares, shares_total = over_one_denominator(mixture or ())
    totals = [(phase, total_of(lattice, phase)) for phase in lattice.phases]
    growth = shares_total * math.prod(mpz(total) ** phase.steps for phase, total in totals)
    # No sum of weights reaches 2^bits − 1. So none spills into the next state, and the remainder
    # modulo that number adds up a run of states.
    bits = (sum(start.weights) * growth).bit_length() + 1
    weights = pack(list(start.weights), bits) << bits * (start.first - lattice.lower)
    mixed, k = weights * shares[0] if shares else 0, 0
    with task("exact law", sum(phase.steps for phase in lattice.phases)) as report:
        for phase, total in totals:
            plans = [
                _BitShifts.of(lattice, transition, total, bits) for transition in phase.transitions
            ]
            for plan in islice(cycle(plans), phase.steps):
                weights, k = _step(lattice, plan, weights, bits), k + 1
                if shares:
                    mixed = mixed * total + weights * shares[k]
                report(k)
    return Masses(lattice.lower, unpack(mixed if shares else weights, bits), start.total * growth)


class _BitShifts(NamedTuple):
    """A transition, as shifts of bits. All shifts are to the left, so every state lands `overshoot`
    states too high, and the step then corrects that."""

    runs: list[tuple[int, int, int]]
    """For each run of states that move alike, from right to left: its first bit, the bit that this
    drifts to, and the index of its law."""
    atoms: dict[int, list[tuple[int, int]]]
    """The shifts and weights of each law."""
    overshoot: int

    @staticmethod
    def of(lattice: Lattice, transition: Transition, total: int, bits: int) -> _BitShifts:
        lower, laws = lattice.lower, {number: lattice.laws[number] for number in transition.laws}
        steepest, farthest = transition.drifts[-1], max(law.shifts[-1] for law in laws.values())
        edges = {
            edge
            for edge in (*transition.edges, *transition.band_edges)
            if lower < edge <= lattice.upper
        }
        runs = []
        for first in sorted({lower, *edges}, reverse=True):
            drift, number = transition.at(first)
            runs.append((bits * (first - lower), bits * (first - lower + steepest - drift), number))
        atoms = {
            number: [
                (bits * (farthest - shift), weight * (total // law.total))
                for shift, weight in zip(law.shifts, law.weights, strict=True)
            ]
            for number, law in laws.items()
        }
        return _BitShifts(runs, atoms, steepest + farthest)


def _step(lattice: Lattice, plan: _BitShifts, weights: Any, bits: int) -> Any:
    moved: dict[int, Any] = {}
    for cut, to, law in plan.runs:
        if cut < weights.bit_length():
            run, weights = f_divmod_2exp(weights, cut) if cut else (weights, 0)
            moved[law] = moved[law] + (run << to) if law in moved else run << to
    spread = 0
    for law, part in moved.items():
        for shift, weight in plan.atoms[law]:
            spread += part * weight << shift

    modulus, overshoot = (mpz(1) << bits) - 1, plan.overshoot
    if overshoot > 0:
        spread, below = f_divmod_2exp(spread, bits * overshoot)
        if below:
            spread += below % modulus
    else:
        spread <<= -bits * overshoot
    if spread.bit_length() > bits * lattice.size:
        above, spread = f_divmod_2exp(spread, bits * lattice.size)
        spread += above % modulus << bits * (lattice.size - 1)
    return spread
