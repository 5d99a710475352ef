"""The numbers that a strategy stands for, which `--prove` and `replay` take as a hypothesis."""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from typing import Any, TypeVar

from lastiterate.arithmetic import Number
from lastiterate.model.space.interval import Interval

Strategy = TypeVar("Strategy")

_DECLARED: dict[int, StrategyRange] = {}
"""By the identity of each living strategy, since `of` may be asked about unhashable things."""
_STRATEGIES: weakref.WeakSet[Any] = weakref.WeakSet()


@dataclass(frozen=True)
class StrategyRange:
    """Unless it `is_dense`, the strategy means only a lattice of the interval."""

    interval: Interval
    excludes_zero: bool = False
    is_dense: bool = True

    @staticmethod
    def of(strategy: object) -> StrategyRange | None:
        """None for any strategy but those that were declared, even one derived from them."""
        return _DECLARED.get(id(strategy))

    @staticmethod
    def declared() -> list[Any]:
        """Every living strategy that has a range."""
        return list(_STRATEGIES)

    def declared_for(self, strategy: Strategy) -> Strategy:
        _DECLARED[id(strategy)] = self
        _STRATEGIES.add(strategy)
        weakref.finalize(strategy, _DECLARED.pop, id(strategy), None)
        return strategy

    def __contains__(self, x: Number) -> bool:
        return x in self.interval and not (self.excludes_zero and x == 0)

    def __str__(self) -> str:
        return str(self.interval) + ", except 0" * self.excludes_zero
