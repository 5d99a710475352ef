"""Backward induction: the value of each state at each step, from the values one step later."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lastiterate.arithmetic.work import spend
from lastiterate.progress import task

Array: TypeAlias = np.ndarray[Any, Any]


class Moves(NamedTuple):
    """What an adversary can do at one step. A move is a state with one of its subgradients, and
    state i owns those from `first_moves[i]` up to but without `first_moves[i + 1]`. `targets` lists
    the states of the next step that the noise can lead to."""

    first_moves: Array
    targets: Array


def induct(
    steps: Sequence[Moves],
    values: Array,
    best: Callable[[int, Array], Array],
    outside: Any = None,
) -> Iterator[Array]:
    """The values with one step left, with two, and so on, from the final `values`.

    `best(step, landings)` gives the value of each state at a step, counted from 0, from the value
    at each of its targets. The target one past the last state is worth `outside`.
    """
    with task("solving backward", len(steps)) as report:
        for step in reversed(range(len(steps))):
            spend(5000 + (100 if values.dtype == object else 5) * steps[step].targets.size)
            later = values if outside is None else np.append(values, outside)
            yield (values := best(step, later.take(steps[step].targets)))
            report(len(steps) - step)
