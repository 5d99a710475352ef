"""The range of numbers that a strategy stands for. `--prove` and `replay` take it as a hypothesis
on that input."""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from typing import Any, TypeVar

from lastiterate.arithmetic import Number
from lastiterate.model.space.interval import Interval

Strategy = TypeVar("Strategy")

_DECLARED: dict[int, StrategyRange] = {}
"""The range of each strategy that still exists, by its id. `of` may be asked about things that
cannot be hashed."""
_STRATEGIES: weakref.WeakSet[Any] = weakref.WeakSet()


@dataclass(frozen=True)
class StrategyRange:
    """An interval, perhaps without 0. If it is not `is_dense`, the strategy stands only for a
    lattice of points in the interval."""

    interval: Interval
    excludes_zero: bool = False
    is_dense: bool = True

    @staticmethod
    def of(strategy: object) -> StrategyRange | None:
        """The range that was declared for this very strategy, or None. A mapped or filtered
        strategy does not inherit one."""
        return _DECLARED.get(id(strategy))

    @staticmethod
    def declared() -> list[Any]:
        """Every strategy that has a range and still exists."""
        return list(_STRATEGIES)

    def declared_for(self, strategy: Strategy) -> Strategy:
        """Declare this as the range of a strategy, and return the strategy."""
        _DECLARED[id(strategy)] = self
        _STRATEGIES.add(strategy)
        weakref.finalize(strategy, _DECLARED.pop, id(strategy), None)
        return strategy

    def __contains__(self, x: Number) -> bool:
        return x in self.interval and not (self.excludes_zero and x == 0)

    def __str__(self) -> str:
        return str(self.interval) + ", except 0" * self.excludes_zero
