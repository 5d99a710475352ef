"""How much work an engine may do. Costs are estimates in nanoseconds, computed from the size of a
job. No clock is read, so every machine makes the same choices."""

from lastiterate.arithmetic import Attempt

MAX_COST = 2e11
"""The most that an engine takes on, even when it is asked for by name."""

SHORT_RUN = 128
"""A run of up to this many steps stays in plain Python if that is faster than loading numba."""


def exact_budget(steps: int) -> float:
    """The most that "auto" spends on an exact value. Short runs get more, since the alternative in
    floats would have to load numba."""
    base = 5e7 if steps <= 32 else 1e7 if steps <= SHORT_RUN else 3e6
    return min(MAX_COST, base * 16.0 ** Attempt.current().refinement)
