"""The answer of `fuzz`."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lastiterate.arithmetic import Number, spell, sqrt
from lastiterate.arithmetic.number import is_infinite
from lastiterate.checking.result import Audit
from lastiterate.engines.sample.confidence import as_float
from lastiterate.fuzzing.bound.growth import (
    Growth,
)


@dataclass(frozen=True)
class Diagnosis(Audit):
    """The verdicts of `fuzz` on one oracle, with how far it looked and how the error grows."""

    variance: Number | None
    """The σ² that the user stated, if any."""
    least_variance: Number
    """The least σ² that fits the queries: their largest E[W²], or a lower confidence bound on
    it."""
    queries: int
    """A lower bound on the number of queries that were put to the oracle."""
    horizon: int
    """The longest run in which the oracle was surveyed, or 0 if it takes no queries."""
    growth: tuple[Growth, ...]
    """E/η against the horizon, with the steepest curve first."""
    remarks: tuple[str, ...]
    """Sentences on how the noise was read."""
    ranges: Mapping[str, tuple[float, float]]
    """For each field of the queries, the least and the greatest magnitude other than 0."""
    dimensions: tuple[int, ...]
    """The dimensions that were tried, if the noise acts on vectors."""
    exhausted: tuple[str, ...]
    """The assumptions that z3 found no query to break, in any branch of the oracle."""
    is_plain_sgd: bool
    """False if the user's problem has a method, which Theorem 2 does not cover."""

    @property
    def least_sigma(self) -> Number:
        return (
            self.least_variance if is_infinite(self.least_variance) else sqrt(self.least_variance)
        )

    def to_json(self) -> dict[str, Any]:
        finite = not is_infinite(self.least_variance)
        return super().to_json() | {
            "variance": None if self.variance is None else spell(self.variance),
            "least_variance": spell(self.least_variance),
            "least_sigma": as_float(self.least_sigma) if finite else None,
            "queries": self.queries,
            "horizon": self.horizon,
            "growth": [curve.to_json() for curve in self.growth],
            "remarks": list(self.remarks),
            "ranges": {
                name: [min(end, sys.float_info.max) for end in ends]
                for name, ends in self.ranges.items()
            },
            "dimensions": list(self.dimensions),
            "exhausted": list(self.exhausted),
        }

    def __str__(self) -> str:
        return "\n".join(
            f"{result.id}: {result.verdict}"
            + (f": {result.witness['simplest']['sides']}" if result.witness else "")
            for result in self
        )
