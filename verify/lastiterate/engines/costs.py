"""What an engine may spend, in estimated nanoseconds. No choice ever depends on a clock."""

from lastiterate.arithmetic import Attempt

MAX_COST = 2e11
"""The most that an engine takes on, even when it is asked for by name."""

SHORT_RUN = 128
"""Runs up to this long are kept in Python where that is quicker than loading numba."""


def exact_budget(steps: int) -> float:
    """What "auto" spends on an exact value. Short runs get more, as floats mean loading numba."""
    base = 5e7 if steps <= 32 else 1e7 if steps <= SHORT_RUN else 3e6
    return min(MAX_COST, base * 16.0 ** Attempt.current().refinement)
