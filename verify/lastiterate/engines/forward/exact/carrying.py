"""The compiled loops of `digits`."""

import numpy as np
from numpy import uint64

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.forward.bands import Cycle, any_step
from lastiterate.engines.forward.exact.lanes import LANES
from lastiterate.engines.forward.kernels import ZERO, Array, Convolution, Scratch, copy, fill


@kernel(allocates=False)
def safe_steps(
    scratch: Scratch,
    convolution: Convolution | None,
    cycle: Cycle | None,
    time: int,
    lower: int,
    size: int,
    steps: int,
    headroom: float,
) -> int:
    """How many steps can be taken from `time` on before a digit may have grown by more than the
    factor `headroom`. The step is monotone, so its effect on a vector of ones bounds that
    growth."""
    at, low, count = ZERO, lower, size
    for i in range(size):
        scratch.cells[i] = 1.0
    for safe in range(steps):
        at, low, count = any_step(scratch, convolution, cycle, time + safe, at, low, count)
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
    convolution: Convolution | None,
    cycle: Cycle | None,
    lower: int,
    time: int,
    steps: int,
    safe: int,
) -> int:
    """Take `steps` steps, carrying after every `safe` of them. Returns the new value of `used`.

    Row b of `digits` holds the b-th group of `LANES` digits of every state's weight. The rows from
    `used` on are all 0.
    """
    cells, size = scratch.cells, digits.shape[1]
    for done in range(0, steps, safe):
        block, pending = 0, 0
        while block < used or pending:
            row = digits[block]
            if block < used:
                copy(cells, 0, row, 0, size)
                at, low, count = ZERO, lower, size
                for now in range(time + done, time + min(done + safe, steps)):
                    at, low, count = any_step(scratch, convolution, cycle, now, at, low, count)
                fill(row, 0, low - lower)
                copy(row, low - lower, cells, at, count)
                fill(row, low - lower + count, size)
            block, pending = block + 1, _carry(row, carries, bits)
        used = block
    return used


@kernel(allocates=False)
def _carry(row: Array, carries: Array, bits: int) -> int:
    """Reduce each digit of a row below 2^bits, taking in the `carries` from the row before, and
    leaving there those for the next. Returns 0 if all of those are 0."""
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
