"""Sums and recursions whose length is an input of a claim.

Tracing a Python loop unrolls it, so it gives a proof for one length only. The prover recognises
`recursion` and `total`, and treats them by induction, for every length.
"""

from collections.abc import Callable, Iterable
from functools import singledispatch
from typing import Any

from lastiterate.arithmetic import Whole, whole
from lastiterate.arithmetic.functions import unrounded
from lastiterate.arithmetic.watch import recorded
from lastiterate.arithmetic.work import spend
from lastiterate.errors import TooLargeError
from lastiterate.model.space.vector import Vector

MAX_STEPS = 2**20
_NANOSECONDS_A_STEP = 20_000


def recursion(step: Callable[[Any, Any], Any], initial: Any, over: Any) -> Any:
    """The state after `state = step(state, term)` for each term of the list `over` or, if that is a
    whole number n, for the terms 1, ..., n. A state is a number, a vector or a tuple of them.

    >>> recursion(lambda x, k: x / 2 + k, 0, 3)
    Fraction(17, 4)
    """
    return folded(over, step, initial)


def total(term: Callable[[Any], Any], over: Any) -> Any:
    """Σ term(k) for k = 1, ..., n, or the sum of `term` over a list.

    >>> total(lambda k: 1 / k, 3)
    Fraction(11, 6)
    """
    return recursion(lambda so_far, each: so_far + term(each), 0, over)


@singledispatch
def folded(over: Any, step: Callable[[Any, Any], Any], initial: Any) -> Any:
    """The work of `recursion`, chosen by the type of `over`. The prover registers versions for its
    stand-ins."""
    if not isinstance(over, Iterable):
        count = whole(over, "over")
        spend(count * _NANOSECONDS_A_STEP)
        if count > MAX_STEPS:
            raise recorded(TooLargeError(f"over: {count} is past the limit of {MAX_STEPS} steps"))
        over = map(Whole, range(1, count + 1))
    state = exactly(initial)
    for term in over:
        state = exactly(step(state, term))
    return state


def exactly(state: Any) -> Any:
    """A state with its numbers made exact. Whole numbers become rationals, so that every step sees
    the same types."""
    if isinstance(state, tuple | list):
        return tuple(map(exactly, state))
    return state if isinstance(state, Vector) else unrounded(state) * unrounded(1)
