"""Exact steps on a lattice at the speed of floats, for long runs with one phase.

Each state's weight is written in a base such as 2³², with each digit held in a float. The step is
linear, so it can be applied to each digit separately, and floats never round whole numbers below
2⁵³. Every few steps, carrying makes the digits small again.
"""

import math

from gmpy2 import mpz

from lastiterate.engines.forward.exact.lanes import LANES
from lastiterate.engines.forward.exact.packed import total_of
from lastiterate.engines.forward.integral import Masses
from lastiterate.engines.states.lattice import Lattice
from lastiterate.progress import task

_EXACT_BITS = 53
_MAX_DIGITS_HELD = 2**25
_STEPS_PER_REPORT = 256


def cost(lattice: Lattice) -> float:
    """The estimated nanoseconds of `propagate`, or inf where it does not apply."""
    if len(lattice.phases) != 1 or not (bits := _digit_bits(lattice)):
        return math.inf
    (phase,), cells = lattice.phases, lattice.size + 4 * lattice.longest_reach
    digits = _blocks(lattice, bits) * LANES
    if cells * (digits + 8 * LANES) > _MAX_DIGITS_HELD:
        return math.inf
    carries = min(1, math.log2(total_of(lattice, phase)) / (_EXACT_BITS - bits - 4))
    atoms = max(len(law.shifts) for law in lattice.laws)
    per_digit = 0.05 + (0.04 if phase.is_uniform else 0.12) * atoms + 0.6 * carries
    overhead = 3 * max(
        len(transition.drifts) + atoms * len(transition.band_edges)
        for transition in phase.transitions
    )
    return 2e5 + 500 * cells + phase.steps * (digits + LANES) / 2 * (cells * per_digit + overhead)


def propagate(lattice: Lattice) -> Masses:
    """The law at the end of the lattice's only phase, starting from state 0."""
    import numpy as np

    from lastiterate.engines.compiled.compiling import load
    from lastiterate.engines.forward.bands import Cycle, LawArrays
    from lastiterate.engines.forward.exact.carrying import advance, safe_steps
    from lastiterate.engines.forward.kernels import Convolution, Scratch

    (phase,), size, bits = lattice.phases, lattice.size, _digit_bits(lattice)
    total, convolution, cycle = total_of(lattice, phase), None, None
    if phase.is_uniform:
        convolution = Convolution.of(lattice, phase.transitions[0], total, LANES)
    else:
        cycle = Cycle.of(lattice, phase.transitions, LawArrays.of(lattice, total), LANES)
    scratch = Scratch.of((size + 4 * lattice.longest_reach) * LANES)
    digits = np.zeros((_blocks(lattice, bits), size * LANES))
    digits[0, -lattice.lower * LANES] = 1
    window, headroom = (lattice.lower * LANES, size * LANES), 2.0 ** (_EXACT_BITS - bits)
    carries = np.zeros(size, np.int64)
    load(safe_steps, scratch, convolution, cycle, 0, *window, 0, headroom)
    load(advance, digits, 1, bits, carries, scratch, convolution, cycle, window[0], 0, 0, 1)
    safe = min(
        safe_steps(scratch, convolution, cycle, time, *window, _STEPS_PER_REPORT, headroom)
        for time in range(len(phase.transitions))
    )
    used, batch = 1, _STEPS_PER_REPORT // safe * safe
    with task("exact law", phase.steps) as report:
        for done in range(0, phase.steps, batch):
            steps = min(batch, phase.steps - done)
            used = advance(
                digits,
                used,
                bits,
                carries,
                scratch,
                convolution,
                cycle,
                window[0],
                done,
                steps,
                safe,
            )
            report(done + steps)
    by_state = digits.astype("<u4").reshape(-1, size, LANES).transpose(1, 0, 2).copy()
    octets = by_state.view("u1").reshape(size, -1, 4)[:, :, : bits // 8]
    weights = [int.from_bytes(state.tobytes(), "little") for state in octets]
    return Masses(lattice.lower, weights, mpz(total) ** phase.steps)


def _digit_bits(lattice: Lattice) -> int:
    """The bits in a digit: as many as leave room for one step, or for several if possible. 0 if no
    size does."""
    total = total_of(lattice, lattice.phases[0])
    # A step can multiply a digit by `total`, for each state that leads to the same one.
    growth = (total * min(lattice.size, 2 * lattice.longest_reach + 1)).bit_length()
    if growth + 2 * total.bit_length() + 32 <= _EXACT_BITS:
        return 32
    return next((bits for bits in (24, 16, 8) if growth + bits <= _EXACT_BITS), 0)


def _blocks(lattice: Lattice, digit_bits: int) -> int:
    """How many groups of `LANES` digits the final weights need."""
    (phase,) = lattice.phases
    return int(phase.steps * math.log2(total_of(lattice, phase)) + 2) // (digit_bits * LANES) + 1
