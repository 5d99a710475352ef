"""Exact steps on a lattice, with every state's weight in one long integer.

State `lower` + i owns the i-th run of `bits` bits. Moving a piece is then one shift, and a noise
value one shift and one product, so that a step takes a few operations however many states it has.
"""

import math
from collections.abc import Sequence
from typing import Any

from gmpy2 import f_divmod_2exp, mpz, pack, unpack

from lastiterate.arithmetic import Number
from lastiterate.engines.forward.integral import Masses
from lastiterate.engines.states.lattice import Lattice, Phase
from lastiterate.engines.states.pieces import over_one_denominator
from lastiterate.progress import task

_MAX_BITS = 2**29
_CACHED_BITS = 2**25


def cost(lattice: Lattice, mixture: Sequence[Number] | None = None, first_bits: int = 0) -> float:
    """In nanoseconds; inf where the integer would not fit in memory."""
    bits = first_bits + 2 + math.ceil(sum(p.steps * math.log2(p.total) for p in lattice.phases))
    bits += over_one_denominator(mixture or ())[1].bit_length()
    if (length := bits * (lattice.size + 2 * lattice.longest_reach)) > _MAX_BITS:
        return math.inf
    passes = sum(
        p.steps * (3 * len(p.shifts) + 2 * len(lattice.drifts) + 4) for p in lattice.phases
    )
    per_bit = 1 / 200 if length < _CACHED_BITS else 1 / 30
    return passes * (80 + length * per_bit) + 100 * lattice.size


def propagate(lattice: Lattice, start: Masses, mixture: Sequence[Number] | None = None) -> Masses:
    """The masses after every phase, or their mixture over the steps with rational shares."""
    shares, shares_total = over_one_denominator(mixture or ())
    growth = shares_total * math.prod(mpz(p.total) ** p.steps for p in lattice.phases)
    # No sum of weights reaches 2^bits − 1, so none spills over, and a remainder adds them up.
    bits = (sum(start.weights) * growth).bit_length() + 1
    weights = pack(list(start.weights), bits) << bits * (start.first - lattice.lower)
    mixed, k = weights * shares[0] if shares else 0, 0
    with task("exact law", sum(phase.steps for phase in lattice.phases)) as report:
        for phase in lattice.phases:
            for _ in range(phase.steps):
                weights, k = _step(lattice, phase, weights, bits), k + 1
                if shares:
                    mixed = mixed * phase.total + weights * shares[k]
                report(k)
    return Masses(lattice.lower, unpack(mixed if shares else weights, bits), start.total * growth)


def _step(lattice: Lattice, phase: Phase, weights: Any, bits: int) -> Any:
    drifts, shifts, lower = lattice.drifts, phase.shifts, lattice.lower
    moved = 0
    for edge, drift in zip(reversed(lattice.edges), reversed(drifts), strict=False):
        if (cut := bits * (edge - lower)) < weights.bit_length():
            piece, weights = f_divmod_2exp(weights, cut)
            moved += piece << cut + bits * (drifts[-1] - drift)
    moved += weights << bits * (drifts[-1] - drifts[0])
    spread = 0
    for shift, weight in zip(shifts, phase.weights, strict=True):
        spread += moved * weight << bits * (shifts[-1] - shift)

    # The lowest bits now belong to the state `overshoot` below `lower`.
    modulus, overshoot = (mpz(1) << bits) - 1, drifts[-1] + shifts[-1]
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
