"""Random numbers for many paths at once. A lane is one path's place in an array.

Each loop runs over the lanes with no branch and no call, so that it compiles to vector
instructions. That is why log, exp, sin and cos are written out as series.
"""

import math
from typing import Any

import numpy as np

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.compiled.memory import aligned

NORMAL, UNIFORM, LAPLACE, STUDENT = range(4)

LANES = 256
"""The number of paths in a group, which is small enough to stay in the first-level cache."""

# Taylor coefficients, highest first. Each series is cut off below 2⁻⁵³ of its value.
_ATANH = tuple(2 / (2 * j + 1) for j in reversed(range(10)))
_EXPM1 = tuple(1 / math.factorial(j + 1) for j in reversed(range(13)))
_SINE = tuple((-1) ** j / math.factorial(2 * j + 1) for j in reversed(range(8)))
_COSINE = tuple((-1) ** j / math.factorial(2 * j) for j in reversed(range(9)))
_LOG_TWO = math.log(2)
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


def seeded(source: np.random.Generator, groups: int) -> Any:
    """Generator states for `groups` groups of lanes."""
    states = aligned((groups, 4 * LANES), np.uint64)
    states[...] = source.bit_generator.random_raw(states.shape)
    return states


@kernel(inline=True)
def _rotated(word: Any, places: int) -> Any:
    return word << np.uint64(places) | word >> np.uint64(64 - places)


@kernel(inline=True)
def next_bits(state: Any, lane: int) -> Any:
    """One step of the lane's own xoshiro256++ (Blackman and Vigna), as a signed integer."""
    a, b = state[lane], state[LANES + lane]
    c, d = state[2 * LANES + lane] ^ a, state[3 * LANES + lane]
    bits = _rotated(a + d, 23) + a
    d ^= b
    state[lane], state[LANES + lane] = a ^ d, b ^ c
    state[2 * LANES + lane], state[3 * LANES + lane] = c ^ b << np.uint64(17), _rotated(d, 45)
    return np.int64(bits)


@kernel(inline=True)
def _polynomial(coefficients: Any, x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@kernel(inline=True)
def _exponential(bits: Any) -> Any:
    """A standard exponential draw −log U, from the low 63 bits. U goes down to 2⁻⁶⁴, with full
    precision near 0."""
    uniform = np.float64(((bits & 0x7FFFFFFFFFFFFFFF) + 0.5) * 2.0**-63).view(np.int64)
    power = (uniform - _ROOT_HALF_BITS) >> 52
    near_one = np.int64(uniform - (power << 52)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    return abs(power * _LOG_TWO + ratio * _polynomial(_ATANH, ratio * ratio))


@kernel(inline=True)
def _expm1(x: float) -> Any:
    power = np.int64(x * (1 / _LOG_TWO) + 0.5)
    rest = x - power * _LOG_TWO
    scale = np.int64(power + 1023 << 52).view(np.float64)
    return scale * rest * _polynomial(_EXPM1, rest) + (scale - 1)


@kernel(inline=True)
def _half_circle(bits: Any) -> tuple[float, float]:
    """The cosine and sine of an angle that is uniform on [−π/2, π/2]."""
    half = bits * (math.pi / 4 * 2.0**-63)
    cosine, sine = _polynomial(_COSINE, half * half), half * _polynomial(_SINE, half * half)
    return (cosine - sine) * (cosine + sine), 2 * sine * cosine


@kernel(fused=True)
def fill_continuous(law: int, df: float, state: Any, noise: Any) -> None:
    """An independent draw of a standard law for each lane."""
    if law == NORMAL:  # Box and Muller
        for i in range(LANES // 2):
            bits = next_bits(state, i)
            radius = math.sqrt(2 * _exponential(bits))
            noise[i] = radius if bits < 0 else -radius
        for i in range(LANES // 2):
            cosine, sine = _half_circle(next_bits(state, i))
            noise[i], noise[LANES // 2 + i] = noise[i] * cosine, noise[i] * sine
    elif law == UNIFORM:
        for i in range(LANES):
            noise[i] = next_bits(state, i) * 2.0**-63
    elif law == LAPLACE:
        for i in range(LANES):
            bits = next_bits(state, i)
            size = _exponential(bits)
            noise[i] = size if bits < 0 else -size
    else:  # Bailey's polar formula for Student's t
        for i in range(LANES):
            noise[i] = _exponential(next_bits(state, i)) * (2 / df)
        for i in range(LANES):
            noise[i] = math.sqrt(df * _expm1(noise[i]))
        for i in range(LANES):
            noise[i] *= _half_circle(next_bits(state, i))[1]
