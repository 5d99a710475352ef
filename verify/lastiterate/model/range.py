"""The numbers that a strategy stands for, which `--prove` and `replay` take as a hypothesis."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar

from lastiterate.arithmetic import Number
from lastiterate.model.space.interval import Interval

Strategy = TypeVar("Strategy")


@dataclass(frozen=True)
class Range:
    """Unless it `is_dense`, the strategy means only a lattice of the interval."""

    interval: Interval
    excludes_zero: bool = False
    is_dense: bool = True

    @staticmethod
    def of(strategy: object) -> Range | None:
        return getattr(strategy, "_lastiterate_range", None)

    def attached_to(self, strategy: Strategy) -> Strategy:
        vars(strategy)["_lastiterate_range"] = self
        return strategy

    def __contains__(self, x: Number) -> bool:
        return x in self.interval and not (self.excludes_zero and x == 0)

    def __str__(self) -> str:
        return str(self.interval) + ", except 0" * self.excludes_zero
