"""Oracles that remember: a sampler with a state of its own."""

from collections.abc import Callable
from typing import Any

from lastiterate.errors import InputError
from lastiterate.model.memory import Memory, kept
from lastiterate.model.noise.oracle import Query
from lastiterate.model.value import Value


class Stateful(Value):
    """`function(rng, query, state)` returns W_k and the next state, and draws from the NumPy
    generator `rng`. The state starts as `initial`, and is a number, a vector or a tuple of them."""

    function: Callable[[Any, Query, Any], tuple[Any, Any]]
    initial: Memory

    def __init__(
        self, function: Callable[[Any, Query, Any], tuple[Any, Any]], initial: Any = 0
    ) -> None:
        if not callable(function):
            raise InputError(f"noise: {function!r} is not a function of rng, a query and a state")
        self._store(function=function, initial=kept(initial, "initial"))


def stateful_form(noise: object) -> Stateful | None:
    """None for noise that keeps no state. An oracle that is built on another may keep one, and then
    says so with the attribute `stateful`."""
    if isinstance(noise, Stateful):
        return noise
    return getattr(noise, "stateful", None) if isinstance(noise, Value) else None
