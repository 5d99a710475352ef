"""The flow under a `Banded` oracle: each run of states with one slope and one law moves as one."""

from itertools import accumulate
from typing import Any

import numpy as np
from numpy import uint64

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.forward.enclosure.on_lattice import LatticeFlow, trim
from lastiterate.engines.forward.kernels import Array, project, two_sum
from lastiterate.engines.states.banded import BandedLattice

_ROUNDINGS = 7
"""In one step: 2 for a chance, 1 for the product, 2 for the sum and 2 at an end."""


class BandedFlow(LatticeFlow):
    lattice: BandedLattice

    def __init__(self, lattice: BandedLattice, steps: int, tolerance: float, budget: float) -> None:
        super().__init__(lattice, steps, tolerance, budget)
        laws = lattice.oracle.laws
        self._laws = (
            np.array([0, *accumulate(len(law.atoms) for law in laws)]),
            np.array([int(w / lattice.unit) for law in laws for w in law.values]),
            np.array([float(chance) for law in laws for _, chance in law.atoms]),
        )
        self._cuts, self._edge_rule = np.array(lattice.cuts), lattice.edge_rule()

    def _steady_until(self) -> int:
        return self.time + 1

    def _band_stops(self, edges: tuple[int, ...]) -> Array:
        p, q, offsets = self._edge_rule
        largest = max(map(abs, (1, *edges[:1], *edges[-1:]))) * p + max(q, *map(abs, offsets))
        scaled = np.array(edges, np.int64 if largest < 2**60 else object) * p
        states = -sum((offset - scaled) // q for offset in offsets)
        lower, stop = self.lattice.lower, self.lattice.upper + 1
        return np.append(np.clip(states, lower, stop).astype(np.int64), stop)

    def _take(self, steps: int) -> None:
        lattice, reach = self.lattice, self.lattice.longest_reach
        edges, choices = lattice.oracle.bands(self.time + 1)
        self._make_room(reach)
        low, mass = self.window
        pieces = self._cuts, np.array(lattice.tables[self.time])
        bands = self._band_stops(edges), np.array(choices)
        stride = lattice.strides[self.time]
        cells, errors = self._scratch.cells, self._scratch.errors
        out = len(errors) if self._at < len(errors) else 0
        low, count, work = _step(cells[out:], errors, pieces, bands, self._laws, stride, mass, low)
        at, low, count = project(cells, lattice.lower, lattice.upper + 1, 1, out, low, count)
        at, low, count, dropped = trim(cells, at, low, count, self.allowance)
        self._place(at, low, count)
        self.time += 1
        self.roundings += _ROUNDINGS
        self.dropped += dropped
        self.work += 20_000 + 50 * len(choices) + work / 2


@kernel(allocates=False)
def _step(
    moved: Array,
    errors: Array,
    pieces: Any,
    bands: Any,
    laws: Any,
    stride: int,
    mass: Array,
    low: int,
) -> tuple[int, int, int]:
    """Fill `moved`. Returns its first state, its length and the cells visited."""
    (cuts, drifts), (stops, choices), (starts, shifts, chances) = pieces, bands, laws
    base, top, work = 2**62, -(2**62), 0
    # The first pass finds where the mass lands, and the second moves it.
    for moving in range(2):
        piece, band, begin = 0, 0, low
        while begin < low + len(mass):
            while cuts[piece + 1] <= begin:
                piece += 1
            while stops[band] <= begin:
                band += 1
            end = min(cuts[piece + 1], stops[band], low + len(mass))
            for atom in range(starts[choices[band]], starts[choices[band] + 1]):
                to, chance = begin - stride * (drifts[piece] + shifts[atom]), chances[atom]
                base, top = min(base, to), max(top, to + end - begin)
                for i in range(moving * (end - begin)):
                    j = uint64(to - base + i)
                    moved[j], error = two_sum(moved[j], chance * mass[uint64(begin - low + i)])
                    errors[j] += error
                work += moving * (end - begin)
            begin = end
        for i in range(top - base):
            cell = uint64(i)
            moved[cell] = moved[cell] + errors[cell] if moving else 0.0
            errors[cell] = 0.0
    return base, top - base, work + top - base
