"""All the paths that one outcome of the noise allows, over every choice of subgradients."""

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
    """The states that one update can lead to from `states`, with any of the `noises`, and any
    subgradient among the points that cut ∂f into equal `parts`."""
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
    """Run X with the given `noises`, and beside it Z, where Z_1 = 0 and Z_{k+1} = follow(Z_k, W_k).
    Returns the pair (X_k, Z_k) with the largest `badness`, over all k ≥ 2 and all choices of
    subgradients."""
    if start not in f.domain or not noises:
        raise InputError("start: it is outside the domain, or there is no noise")
    states, pairs = {start}, []
    z: Number = Rational(0)
    for noise in noises:
        states, z = successors(f, states, stepsize, [noise], parts), exactly(follow(z, noise))
        pairs += [(x, z) for x in sorted(states)]
    return max(pairs, key=lambda pair: badness(*pair))
