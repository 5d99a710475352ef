"""Backward induction: the value of each state at each step, from the values one step later."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lastiterate.arithmetic.work import spend
from lastiterate.progress import task

Array: TypeAlias = np.ndarray[Any, Any]


class Moves(NamedTuple):
    """What an adversary can do at one step.

    A move is a state together with one of its subgradients. State i has the moves from
    `first_moves[i]` up to but without `first_moves[i + 1]`. `targets` lists the states of the next
    step that the moves and the noise can lead to.
    """

    first_moves: Array
    targets: Array


def induct(
    steps: Sequence[Moves],
    values: Array,
    best: Callable[[int, Array], Array],
    outside: Any = None,
) -> Iterator[Array]:
    """Starting from the final `values`, yield those with one step left, with two, and so on.

    `best(step, landings)` gives the value of each state at a step, counted from 0, from the value
    at each of that step's targets. A target one past the last state has the value `outside`.
    """
    with task("solving backward", len(steps)) as report:
        for step in reversed(range(len(steps))):
            spend(5000 + (100 if values.dtype == object else 5) * steps[step].targets.size)
            later = values if outside is None else np.append(values, outside)
            yield (values := best(step, later.take(steps[step].targets)))
            report(len(steps) - step)
