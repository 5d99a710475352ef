"""Every path that one outcome of the noise allows, as the subgradients vary."""

from collections.abc import Callable, Sequence
from typing import Any

from lastiterate.arithmetic import Number, Rational
from lastiterate.errors import InputError
from lastiterate.model import PiecewiseLinear
from lastiterate.model.problem import update
from lastiterate.model.recursion import exactly
from lastiterate.symbolic.overriding import overridable


def successors(
    f: PiecewiseLinear, states: Any, stepsize: Number, noises: Sequence[Number], parts: int
) -> set[Number]:
    """Where one update can lead, with any subgradient that cuts ∂f into equal `parts`."""
    choices = ((x, g) for x in states for g in f.subgradient_grid(x, parts))
    return {update(f.domain, x, stepsize, g, noise) for x, g in choices for noise in noises}


@overridable
def worst_state(
    f: PiecewiseLinear,
    start: Number,
    stepsize: Number,
    noises: Sequence[Number],
    follow: Callable[[Number, Number], Number],
    badness: Callable[[Number, Number], Any],
    parts: int,
) -> tuple[Number, Number]:
    """Beside X runs Z, from 0, with Z_{k+1} = follow(Z_k, W_k). Of all the pairs (X_k, Z_k) that
    are reached in one step or more, this is the one of the largest `badness`."""
    if start not in f.domain or not noises:
        raise InputError("start: it is outside the domain, or there is no noise")
    states, pairs = {start}, []
    z: Number = Rational(0)
    for noise in noises:
        states, z = successors(f, states, stepsize, [noise], parts), exactly(follow(z, noise))
        pairs += [(x, z) for x in sorted(states)]
    return max(pairs, key=lambda pair: badness(*pair))
