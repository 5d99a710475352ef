"""The transitions of an oracle that lists its own bands, such as those that `worst-case` saves."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from lastiterate.arithmetic.quick import plain
from lastiterate.engines.states.lattice.grid import Grid
from lastiterate.engines.states.lattice.phases import Transition
from lastiterate.model import Banded


class TableTransitions(Sequence[Transition]):
    """The transition of each step, computed on demand, since all their bands together are too many
    to store. `blanks` holds each transition without its bands."""

    def __init__(
        self, oracle: Banded, grid: Grid, ends: range, blanks: Sequence[Transition]
    ) -> None:
        self.oracle, self.ends, self.blanks = oracle, ends, blanks
        # A band with the edge e starts at the state Σ ⌈(ep − offset)/q⌉.
        self.p, self.q = plain(oracle.unit / grid.spacing).as_integer_ratio()
        origin = grid.origin / grid.spacing
        self.offsets = [math.floor(plain(self.q * (origin + r))) for r in grid.residues]

    def __len__(self) -> int:
        return len(self.blanks)

    def __getitem__(self, time: Any) -> Any:
        import numpy as np

        blank, (edges, laws) = self.blanks[time], self.oracle.bands(time + 1)
        largest = max(map(abs, (1, *edges[:1], *edges[-1:]))) * self.p
        largest += max(self.q, *map(abs, self.offsets))
        scaled = np.array(edges, np.int64 if largest < 2**60 else object) * self.p
        states: Any = -sum((offset - scaled) // self.q for offset in self.offsets)
        band_edges = states.clip(self.ends.start, self.ends.stop).tolist()
        return blank._replace(band_edges=band_edges, laws=laws)
