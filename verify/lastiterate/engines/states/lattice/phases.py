"""The steps of a run on a lattice, in whole numbers. State s goes to s − drift − shift, and is then
projected on the domain. That is equation (1), with the drift for ηG and the shift for ηW."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple


class Jumps(NamedTuple):
    """A law of the noise on the lattice: `shifts[i]` has the probability `weights[i]`/`total`. The
    shifts increase."""

    shifts: tuple[int, ...]
    weights: tuple[int, ...]
    total: int


class Transition(NamedTuple):
    """The transition of one step.

    `edges` cut the states into pieces: piece p runs from `edges[p − 1]` up to, but not including,
    `edges[p]`. It has the drift `drifts[p]`, which never decreases with p. In the same way
    `band_edges` cut the states into bands, and `laws` holds the index of each band's law.
    """

    edges: Sequence[int]
    drifts: Sequence[int]
    band_edges: Sequence[int]
    laws: Sequence[int]
    stride: int = 1
    """The factor on every drift and shift. It differs from 1 only under a schedule."""

    def at(self, state: int) -> tuple[int, int]:
        """The drift at a state, and the index of its law."""
        piece, band = bisect_right(self.edges, state), bisect_right(self.band_edges, state)
        return self.drifts[piece], self.laws[band]


class Phase(NamedTuple):
    """`steps` consecutive updates, which cycle through a list of transitions."""

    steps: int
    transitions: Sequence[Transition]

    @property
    def is_uniform(self) -> bool:
        """Whether one law serves at every step and state. The quickest kernels need that."""
        return len(self.transitions) == 1 and not self.transitions[0].band_edges and self.is_listed

    @property
    def is_listed(self) -> bool:
        """Whether the transitions are stored. Otherwise there is one for each step, and it is
        computed when it is needed."""
        return isinstance(self.transitions, tuple)
