"""The points that a walk with moves of one common length can visit, numbered from left to right."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.model import Point
from lastiterate.symbolic import Stretch


@dataclass(frozen=True)
class Grid:
    """The points `origin` + `spacing`·(residue + j), for each of the `residues` and each integer j.
    State 0 is the origin, and moving by one `spacing` adds `stride` to the state. A kink is then an
    exact whole threshold, even where the spacing is irrational."""

    origin: Any
    spacing: Any
    residues: tuple[Any, ...]
    """Where the points lie within one spacing, as increasing fractions of it. The first is 0."""

    @staticmethod
    def through(origin: Any, spacing: Any, others: Iterable[Any]) -> Grid:
        """The grid of this spacing that contains the origin and each of the `others`."""
        origin, spacing = quick(origin), quick(spacing)
        places = (quick((quick(x) - origin) / spacing) for x in others)
        return Grid(origin, spacing, tuple(sorted({0, *(t - math.floor(t) for t in places)})))

    @property
    def stride(self) -> int:
        return len(self.residues)

    def point(self, state: int) -> Point:
        whole, rank = divmod(state, self.stride)
        return plain(self.origin + self.spacing * (self.residues[rank] + whole))

    def span(self, x: Point) -> tuple[Any, Any]:
        """The first state at or right of x, and the first state strictly right of it. They are
        equal unless x is on the grid. ±inf is returned as it is."""
        if is_infinite(x):
            return x, x
        place = quick((quick(x) - self.origin) / self.spacing)
        whole = int(math.floor(place))  # noqa: RUF046
        share, base = place - whole, whole * self.stride
        return base + bisect_left(self.residues, share), base + bisect_right(self.residues, share)

    def states_in(self, stretch: Stretch) -> tuple[Any, Any]:
        """The first state in an interval, and the first past it."""
        first = self.span(stretch.lower)[not stretch.includes_lower]
        return first, self.span(stretch.upper)[stretch.includes_upper]

    def floats(self, states: Any) -> Any:
        """The points of an array of states, rounded."""
        import numpy as np

        wholes, ranks = np.divmod(states, self.stride)
        offsets = wholes + np.array([float(residue) for residue in self.residues])[ranks]
        return float(self.origin) + float(self.spacing) * offsets
