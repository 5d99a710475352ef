"""Drawing from a finite law, with whole-number weights in place of its probabilities.

No atom, however rare, is drawn more often than it should be by more than a known factor. The
confidence bound allows for that factor.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lastiterate.arithmetic import Rational
from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.sample.generator import LANES, next_bits
from lastiterate.errors import TooLargeError

BITS = 62
MAX_ATOMS = 2**22


def cumulative_weights(
    masses: Sequence[Any], whole: int = 1, bits: int = BITS
) -> NDArray[np.int64]:
    """The running totals of whole-number weights for the probabilities `masses`/`whole`. A uniform
    whole number below 2^bits draws the first atom whose total exceeds it."""
    if len(masses) > MAX_ATOMS:
        raise TooLargeError(f"noise: {len(masses)} atoms are past the limit of {MAX_ATOMS}")
    # Each floor loses less than 1, so the weights reach 2^bits, none above its share of `total`.
    total = 2**bits + len(masses)
    sums = accumulate(int(mass * total // whole) for mass in masses)
    return np.array([min(weight, 2**bits) for weight in sums], np.int64)


def fidelity(steps: int, atoms: int = MAX_ATOMS, bits: int = BITS) -> Fraction:
    """A lower bound, over all paths, on a path's true probability over its simulated one."""
    return max(1 - Rational(steps * atoms, 2**bits), Rational(0))


def alias_table(cumulative: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The tables of Walker's alias method, in whole numbers. A draw's top bits name a column. Below
    that column's limit the draw takes the column's first atom, and otherwise its second."""
    columns = 1 << (len(cumulative) - 1).bit_length()
    height = 2**BITS // columns
    weights = np.diff(cumulative, prepend=0).tolist() + [0] * (columns - len(cumulative))
    short = [atom for atom in range(columns) if weights[atom] < height]
    tall = [atom for atom in range(columns) if weights[atom] >= height]
    pairs = [[atom, atom] for atom in range(columns)]
    while short:
        low, high = short.pop(), tall[-1]
        pairs[low] = [low if weights[low] else high, high]
        weights[high] -= height - weights[low]
        if weights[high] < height:
            short.append(tall.pop())
    return np.arange(columns) * height + np.array(weights), np.array(pairs).ravel()


@kernel(inline=True)
def _ones(bits: Any) -> Any:
    """The number of set bits, in the form that the compiler turns into one instruction."""
    word = np.uint64(bits)
    word -= word >> np.uint64(1) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + (word >> np.uint64(2) & pairs)
    word = word + (word >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64(word * np.uint64(0x0101010101010101) >> np.uint64(56))


@kernel
def heads(state: Any, tosses: int) -> int:
    """The number of heads in this many tosses of a fair coin."""
    total = 0
    for _ in range(tosses // (64 * LANES)):
        for lane in range(LANES):
            total += _ones(next_bits(state, lane))
    for lane in range(tosses // 64 % LANES):
        total += _ones(next_bits(state, lane))
    return total + int(_ones(next_bits(state, 0) & (1 << tosses % 64) - 1))


@kernel
def share_out(state: Any, paths: int, cumulative: Any, shares: Any) -> int:
    """Draw an atom for each of `paths` paths, without listing the paths.

    This fills each row of `shares` with an atom and the number of paths that drew it, and returns
    the number of rows. The last 64 rows are working space. The paths' uniform numbers are revealed
    a bit at a time, and only as far as is needed.
    """
    rows, depth, pending = 0, 0, shares[-64:]
    start, width, atom = 0, 1 << BITS, 0
    while True:
        while paths and cumulative[atom] <= start:
            atom += 1
        if paths and cumulative[atom] < start + width:
            depth, width = depth + 1, width // 2
            pending[depth, 0] = heads(state, paths)
            paths -= pending[depth, 0]
            continue
        if paths and rows and shares[rows - 1, 0] == atom:
            shares[rows - 1, 1] += paths
        elif paths:
            shares[rows, 0], shares[rows, 1] = atom, paths
            rows += 1
        while start & width:  # Both halves are done.
            start, depth, width = start - width, depth - 1, width * 2
        if depth == 0:
            return rows
        start, paths = start + width, pending[depth, 0]
