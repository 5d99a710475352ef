"""The steps of a run on a lattice, in whole numbers. A state s goes to s − drift − shift, which is
equation (1), and is then cut back to the ends."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple


class Jumps(NamedTuple):
    """A law of the noise: `shifts[i]` has the chance `weights[i]`/`total`. The shifts increase."""

    shifts: tuple[int, ...]
    weights: tuple[int, ...]
    total: int


class Stage(NamedTuple):
    """One step. Piece p holds the states from `edges[p − 1]` up to but without `edges[p]`, and has
    the drift `drifts[p]`, which never decreases with p. In the same way `band_edges` cut the line
    into bands, and `laws` has the number of each band's law."""

    edges: Sequence[int]
    drifts: Sequence[int]
    band_edges: Sequence[int]
    laws: Sequence[int]
    stride: int = 1
    """Under a schedule, the factor on every drift and shift."""

    def at(self, state: int) -> tuple[int, int]:
        """The drift, and the number of the law."""
        piece, band = bisect_right(self.edges, state), bisect_right(self.band_edges, state)
        return self.drifts[piece], self.laws[band]


class Phase(NamedTuple):
    """`steps` updates in a row, which use the `stages` in turn, again and again."""

    steps: int
    stages: Sequence[Stage]

    @property
    def is_uniform(self) -> bool:
        """Whether one law serves at every step and state. The quickest kernels need that."""
        return len(self.stages) == 1 and not self.stages[0].band_edges and self.is_listed

    @property
    def is_listed(self) -> bool:
        """Otherwise the stages are as many as the steps, and each is worked out when it is used."""
        return isinstance(self.stages, tuple)
