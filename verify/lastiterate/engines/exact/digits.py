"""Exact steps on a lattice at the speed of floats, for long runs with one law.

A weight is written in base 2²⁴, with each digit held in a float. The step is linear, so each digit
takes it apart from the others, and whole numbers below 2⁵³ never round. Every few steps a carry
makes the digits small again.
"""

import math
from typing import Any

from lastiterate.engines.integral import Masses
from lastiterate.engines.lattice import Lattice, Phase
from lastiterate.progress import task

DIGIT_BITS = 24
LANES = 8
"""A state's digits are moved this many at a time, to fill a vector register."""

_HEADROOM_BITS = 52 - DIGIT_BITS
_MAX_DIGITS_HELD = 2**25
_STEPS_PER_REPORT = 256


def cost(lattice: Lattice) -> float:
    """In nanoseconds; inf where this method does not apply."""
    if len(lattice.phases) != 1:
        return math.inf
    (phase,), reach = lattice.phases, lattice.longest_reach
    # One step can multiply a digit by `total`, for each state that leads to the same one.
    growth = phase.total * min(lattice.size, 2 * reach + 1)
    digits = _blocks(phase, phase.steps) * LANES
    cells = lattice.size + 4 * reach
    if growth.bit_length() > _HEADROOM_BITS or cells * (digits + 8 * LANES) > _MAX_DIGITS_HELD:
        return math.inf
    carries = math.log2(phase.total) / max(1, _HEADROOM_BITS - math.log2(cells))
    per_digit = 0.1 + 0.04 * len(phase.shifts) + carries
    overhead = 4 * len(lattice.drifts)
    return 2e5 + phase.steps * (digits + LANES) / 2 * (cells * per_digit + overhead)


def propagate(lattice: Lattice) -> Masses:
    """The law after the one phase, from state 0."""
    import numpy as np

    from lastiterate.engines.kernels import Rule, advance_digits, scratch_for

    (phase,), size = lattice.phases, lattice.size
    rule = Rule.of(lattice, phase.shifts, phase.weights, LANES)
    scratch = scratch_for((size + 4 * lattice.longest_reach) * LANES)
    digits = np.zeros((_blocks(phase, phase.steps), size * LANES))
    digits[0, -lattice.lower * LANES] = 1
    with task("exact law", phase.steps) as report:
        for done in range(0, phase.steps, _STEPS_PER_REPORT):
            steps = min(_STEPS_PER_REPORT, phase.steps - done)
            advance_digits(digits, scratch, rule, steps, 2.0**_HEADROOM_BITS, DIGIT_BITS)
            report(done + steps)
    by_state = digits.astype("<u4").reshape(-1, size, LANES).transpose(1, 0, 2)
    weights = [_whole(state) for state in np.ascontiguousarray(by_state)]
    return Masses(lattice.lower, weights, phase.total**phase.steps)


def _blocks(phase: Phase, steps: int) -> int:
    return int(steps * math.log2(phase.total) + 2) // (DIGIT_BITS * LANES) + 1


def _whole(digits: Any) -> int:
    return int.from_bytes(digits.view("u1").reshape(-1, 4)[:, :3].tobytes(), "little")
