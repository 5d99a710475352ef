"""How far a search looked, as a pass reports it: the range of each input, and warnings.

`search/coverage_log.py` builds a `Coverage` for one shard, and `Coverage.merged` joins shards.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import Any, NamedTuple

LOW_TIGHTNESS = 0.1
"""A pass is given a warning if lhs/rhs never reached this."""
_LEAST_IMPROVEMENT = 1e-9
"""A case counts as tighter than an earlier one only if its ratio is larger by this share."""
_LARGE, _SMALL = 8, 1e-3
"""A number whose magnitude is between these two is never reported as an edge of the search."""


class Extent(NamedTuple):
    """The range of some numbers. `smallest` is their least magnitude other than 0, or 0 if they
    were all 0."""

    least: float
    greatest: float
    smallest: float

    @classmethod
    def of(cls, numbers: Sequence[float]) -> Extent:
        return cls(min(numbers), max(numbers), min((abs(x) for x in numbers if x), default=0))

    def __or__(self, other: Extent) -> Extent:
        smallest = min(self.smallest, other.smallest) or self.smallest or other.smallest
        return Extent(min(self.least, other.least), max(self.greatest, other.greatest), smallest)

    def __and__(self, other: Extent) -> Extent:
        smallest = max(self.smallest, other.smallest)
        return Extent(max(self.least, other.least), min(self.greatest, other.greatest), smallest)

    def __str__(self) -> str:
        """The ends are rounded inward, so that the text never claims more than was searched."""
        if self.least == self.greatest:
            return f"always {shown(self.least)}"
        least, greatest = shown(self.least, ROUND_CEILING), shown(self.greatest, ROUND_FLOOR)
        if float(least) >= float(greatest):
            least, greatest = repr(self.least), repr(self.greatest)
        text = f"from {least} to {greatest}"
        if max(self.least, 0) < self.smallest < 1:
            text += f" (as near to 0 as {shown(self.smallest, ROUND_CEILING)})"
        return text


@dataclass
class Coverage:
    """What a search covered.

    - `ranges` has the extent of each number, length, horizon and dimension among the inputs, over
      the cases that could have failed.
    - `tightness` is the largest lhs/rhs, and `at_tightest` has the large and the small values of
      the case that reached it.
    - `left_out` counts the cases that got no verdict, by the reason.
    - `narrowed` has the ranges that were cut short, to exclude a case that was undecided or at
      which the claim raised. With each is a sentence about the nearest such case.
    - `programmes` counts the semidefinite programmes that led to no counterexample, and
      `most_vectors` is the size of the largest.
    """

    ranges: dict[str, Extent] = field(default_factory=dict)
    tightness: float | None = None
    at_tightest: dict[str, list[float]] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    narrowed: dict[str, str] = field(default_factory=dict)
    programmes: int = 0
    most_vectors: int = 0

    def is_beaten_by(self, tightness: float | None) -> bool:
        if tightness is None or self.tightness is None:
            return tightness is not None
        return tightness > self.tightness * (1 + _LEAST_IMPROVEMENT)

    def merged(self, later: Coverage) -> Coverage:
        """The coverage of two shards together."""
        ratios = [ratio for ratio in (self.tightness, later.tightness) if ratio is not None]
        ranges = self.ranges | later.ranges
        for label in self.ranges.keys() & later.ranges.keys():
            # One shard must not widen a range over a case that the other could not judge.
            narrowed = [each.ranges[label] for each in (self, later) if label in each.narrowed]
            whole = self.ranges[label] | later.ranges[label]
            ranges[label] = narrowed[0] & narrowed[-1] if narrowed else whole
        return Coverage(
            ranges,
            max(ratios, default=None),
            later.at_tightest if self.is_beaten_by(later.tightness) else self.at_tightest,
            dict(Counter(self.left_out) + Counter(later.left_out)),
            later.narrowed | self.narrowed,
            self.programmes + later.programmes,
            max(self.most_vectors, later.most_vectors),
        )

    def warnings(self) -> list[str]:
        """The reasons why a pass may say less than it seems to."""
        found = [
            f"the pass says nothing beyond the stated range of {label}: {why}"
            for label, why in self.narrowed.items()
        ]
        edges = {
            (label, abs(x)): f"{label} = {shown(x)}"
            for label, values in self.at_tightest.items()
            for x in values
            if _is_edge(x, self.ranges[label])
        }.values()
        if edges:
            found.append(
                f"the tightest case lay on the edge of what was searched ({', '.join(edges)}), "
                "so the claim may fail beyond it"
            )
        if self.tightness is not None and self.tightness < LOW_TIGHTNESS:
            found.append(
                f"lhs/rhs never passed {self.tightness:.2g}, so a wrong constant would have "
                "passed too"
            )
        return found

    def to_json(self) -> dict[str, Any]:
        """Everything but the tightness, which the result holds."""
        return {
            "ranges": {label: extent._asdict() for label, extent in self.ranges.items()},
            "at_tightest": {label: xs for label, xs in self.at_tightest.items() if xs},
            "left_out": self.left_out,
            "narrowed": self.narrowed,
            "programmes": self.programmes,
            "most_vectors": self.most_vectors,
        }

    @classmethod
    def from_json(cls, document: dict[str, Any], tightness: float | None) -> Coverage:
        ranges = {label: Extent(**extent) for label, extent in document["ranges"].items()}
        return replace(cls(**document), ranges=ranges, tightness=tightness)


def is_large_or_small(x: float) -> bool:
    """Whether a claim that is tightest at x might be tighter still beyond it."""
    return abs(x) >= _LARGE or 0 < abs(x) <= _SMALL


def _is_edge(x: float, extent: Extent) -> bool:
    if extent.least == extent.greatest:
        return False
    if abs(x) <= _SMALL:
        return abs(x) <= extent.smallest
    return x >= extent.greatest if x > 0 else x <= extent.least


def shown(x: float, rounding: str = ROUND_HALF_EVEN) -> str:
    """A whole number under a million in full, and any other number to three digits."""
    if x == round(x) and abs(x) < 1e6:
        return f"{x:.0f}"
    return f"{float(Context(3, rounding).create_decimal(repr(x))):.3g}"
