"""The compiled loop behind `digits`."""

import numpy as np
from numpy import uint64

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.forward.bands import Cycle, any_step
from lastiterate.engines.forward.exact.lanes import LANES
from lastiterate.engines.forward.kernels import ZERO, Array, Rule, Scratch, copy, fill


@kernel(allocates=False)
def safe_steps(
    scratch: Scratch,
    rule: Rule | None,
    cycle: Cycle | None,
    time: int,
    lower: int,
    size: int,
    steps: int,
    headroom: float,
) -> int:
    """How many steps from `time` on multiply no digit by more than `headroom`. The step is
    monotone, so its effect on all ones is a bound."""
    at, low, count = ZERO, lower, size
    for i in range(size):
        scratch.cells[i] = 1.0
    for safe in range(steps):
        at, low, count = any_step(scratch, rule, cycle, time + safe, at, low, count)
        for i in range(at, at + count, LANES):
            if scratch.cells[i] > headroom:
                return safe
    return steps


@kernel(allocates=False)
def advance(
    digits: Array,
    used: int,
    bits: int,
    carries: Array,
    scratch: Scratch,
    rule: Rule | None,
    cycle: Cycle | None,
    lower: int,
    time: int,
    steps: int,
    safe: int,
) -> int:
    """Row b of `digits` holds the b-th `LANES` digits of every state's weight, and rows from `used`
    on are 0. Carries after every `safe` steps, and returns the new `used`."""
    cells, size = scratch.cells, digits.shape[1]
    for done in range(0, steps, safe):
        block, pending = 0, 0
        while block < used or pending:
            row = digits[block]
            if block < used:
                copy(cells, 0, row, 0, size)
                at, low, count = ZERO, lower, size
                for now in range(time + done, time + min(done + safe, steps)):
                    at, low, count = any_step(scratch, rule, cycle, now, at, low, count)
                fill(row, 0, low - lower)
                copy(row, low - lower, cells, at, count)
                fill(row, low - lower + count, size)
            block, pending = block + 1, _carry(row, carries, bits)
        used = block
    return used


@kernel(allocates=False)
def _carry(row: Array, carries: Array, bits: int) -> int:
    """Returns 0 if nothing is left to carry into the next row."""
    pending = 0
    for state in range(len(carries)):
        carry = carries[state]
        for lane in range(LANES):
            cell = uint64(state * LANES + lane)
            carry += np.int64(row[cell])
            row[cell], carry = carry & (1 << bits) - 1, carry >> bits
        carries[state] = carry
        pending |= carry
    return pending
