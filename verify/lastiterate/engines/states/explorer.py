"""The breadth-first search that lists the states of any process, and the moves between them."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic, TypeVar

Node = TypeVar("Node")


class Explorer(Generic[Node]):
    """Lists the states that a process can reach, one step at a time.

    `states` are numbered in the order in which they are first reached. The successors of state i
    are `targets[starts[i] : starts[i + 1]]`, in the order in which `successors(k, state)` gave
    them. That function is called once for each state, with a step k at which the run can be there.

    States with the same `key` are merged. If the search `is_timed`, they are merged only when
    reached at the same step.

    >>> explorer = Explorer(0, lambda k, state: [(state + 1) % 3, 0])
    >>> explorer.expand_all(), explorer.states, list(explorer.targets)
    (True, [0, 1, 2], [1, 0, 2, 0, 0, 0])
    """

    def __init__(
        self,
        initial: Node,
        successors: Callable[[int, Node], Iterable[Node]],
        key: Callable[[Node], Hashable] | None = None,
        is_timed: bool = False,
    ) -> None:
        self.successors, self.key, self.is_timed = successors, key, is_timed
        self.states, self.starts, self.targets = [initial], array("q", [0]), array("q")
        self.steps = 0
        self._numbers: dict[Any, int] = {key(initial) if key else initial: 0}

    @property
    def waiting(self) -> int:
        """How many states were first reached by the last step, and so have no successors yet."""
        return len(self.states) - len(self.starts) + 1

    def expand(self, max_states: float = math.inf, max_edges: float = math.inf) -> bool:
        """Take one more step. Returns False, and stops part of the way, at either limit."""
        self.steps += 1
        if self.is_timed:
            self._numbers = {}
        states, targets, numbers, key = self.states, self.targets, self._numbers, self.key
        for state in states[len(self.starts) - 1 :]:
            for following in self.successors(self.steps, state):
                number = numbers.setdefault(key(following) if key else following, len(states))
                if number == len(states):
                    states.append(following)
                targets.append(number)
            self.starts.append(len(targets))
            if len(states) > max_states or len(targets) > max_edges:
                return False
        return True

    def resume(self, states: list[Node]) -> None:
        """Replace the list of states, after other code has taken some steps and added their
        edges."""
        self.states, key = states, self.key
        self._numbers = {key(state) if key else state: i for i, state in enumerate(states)}

    def expand_all(self, max_states: float = math.inf) -> bool:
        """Go on until no new state appears. Returns False if there are more than `max_states`."""
        while self.waiting:
            if not self.expand(max_states):
                return False
        return True
