"""How E[f(X_n) − f⋆]/η grows with log n. Under Theorem 2 it stays bounded; Theorem 3's oracles
make it grow, and yet stay under (2) at any horizon that can be computed."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from lastiterate.arithmetic import Estimate, Number
from lastiterate.engines.sample.confidence import as_float
from lastiterate.model import Problem

_LEVEL = 0.01
"""A rise of less than this share, when n is multiplied by 4, counts as none."""


class Rung(NamedTuple):
    """One horizon. `error` is E[f(X_n) − f⋆], and `bound` the right side of (2), if σ is finite."""

    run: Problem
    error: Estimate
    bound: Number | None = None

    @property
    def in_steps(self) -> tuple[float, float]:
        """The ends of E/η."""
        return (self.error / self.run.fixed_stepsize).floats()  # type: ignore[attr-defined,no-any-return]

    @property
    def height(self) -> float:
        """One float for E/η: its lower end, as a sample bounds that one more closely."""
        return self.in_steps[0]

    @property
    def ceiling(self) -> float | None:
        """The right side of (2), over η."""
        return None if self.bound is None else as_float(self.bound / self.run.fixed_stepsize)

    def to_json(self) -> dict[str, Any]:
        lower, upper = self.in_steps
        return {
            "horizon": self.run.horizon,
            "stepsize": float(self.run.fixed_stepsize),
            "lower": lower,
            "upper": None if upper == math.inf else upper,
            "bound": self.ceiling,
            "evidence": str(self.error.evidence),
        }


@dataclass(frozen=True)
class Growth:
    """One objective and start, at rising horizons. Its summaries are floats, and judge nothing."""

    rungs: tuple[Rung, ...]

    @property
    def slope(self) -> float | None:
        """The rise of E/η for each unit of log n, between the last two horizons."""
        if len(self.rungs) < 2:
            return None
        before, last = self.rungs[-2:]
        return (last.height - before.height) / math.log(last.run.horizon / before.run.horizon)

    @property
    def is_breached(self) -> bool:
        return any(rung.bound is not None and rung.error.lower > rung.bound for rung in self.rungs)

    @property
    def is_rising(self) -> bool:
        """Whether the last rise is clear of the intervals' widths, and is not dying away."""
        if len(self.rungs) < 3:
            return False
        first, second, last = self.rungs[-3:]
        steady = 2 * (last.height - second.height) > second.height - first.height
        return steady and last.height > second.in_steps[1] * (1 + _LEVEL)

    @property
    def meets_bound_near(self) -> float | None:
        """The log of the horizon at which (2) would fail, if the last rise went on."""
        if not (self.is_rising and self.slope) or (ceiling := self.rungs[-1].ceiling) is None:
            return None
        last = self.rungs[-1]
        return math.log(last.run.horizon) + (ceiling - last.height) / self.slope

    def to_json(self) -> dict[str, Any]:
        first = self.rungs[0].run
        return {
            "objective": repr(first.objective),
            "start": float(first.start),
            "slope": self.slope,
            "is_rising": self.is_rising,
            "points": [rung.to_json() for rung in self.rungs],
        }
