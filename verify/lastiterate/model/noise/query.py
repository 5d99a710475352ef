"""What an oracle is shown at one step."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from lastiterate.arithmetic import Number
from lastiterate.model.memory import Memory
from lastiterate.model.objectives.objective import Objective
from lastiterate.model.space.vector import Point
from lastiterate.model.value import literal


class Query(NamedTuple):
    """What an oracle may read. `k` counts from 1, and the two `last_` fields are None at k = 1."""

    k: int
    x: Point
    subgradient: Point
    stepsize: Number
    horizon: int
    last_noise: Point | None = None
    last_subgradient: Point | None = None
    objective: Objective | None = None

    def __str__(self) -> str:
        shown = zip(self._fields[:-1], self, strict=False)
        return ", ".join(f"{name}={literal(value)}" for name, value in shown)


class QueryWithState(Query):
    """A query for an oracle that keeps a `state`. The state is not a field of the tuple, because a
    user's function receives it as a separate argument."""

    state: Memory

    @staticmethod
    def of(query: Iterable[Any], state: Memory) -> QueryWithState:
        made = tuple.__new__(QueryWithState, query)
        made.state = state
        return made

    def _replace(self, **changes: Any) -> QueryWithState:
        state = changes.pop("state", self.state)
        return self.of(Query(*self)._replace(**changes), state)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, QueryWithState) and (*self, self.state) == (*other, other.state)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((*self, self.state))

    def __str__(self) -> str:
        return f"{Query(*self)}, state={literal(self.state)}"
