"""The compiled step on a lattice whose law changes from band to band, or from step to step in a
cycle. Each run of consecutive states with one drift and one law is moved as a block."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy import uint64

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.forward.kernels import (
    Array,
    Convolution,
    Scratch,
    fill,
    project,
    step,
    two_sum,
)
from lastiterate.engines.states.lattice import Lattice, Transition

_MOST_PLAIN_TERMS = 14
"""If more terms than this can be added into one state, the sum is compensated to keep its rounding
small."""


class LawArrays(NamedTuple):
    """All the laws of a lattice, in flat arrays. Law i has the entries from `starts[i]` up to, but
    not including, `starts[i + 1]`."""

    starts: Array
    shifts: Array
    weights: Array

    @staticmethod
    def of(lattice: Lattice, total: int = 1) -> LawArrays:
        """The lattice's laws, with the weights of each scaled to sum to `total`."""
        laws = lattice.laws
        return LawArrays(
            np.array([0, *accumulate(len(law.shifts) for law in laws)]),
            np.array([shift for law in laws for shift in law.shifts]),
            np.array([weight * total / law.total for law in laws for weight in law.weights]),
        )


class Cycle(NamedTuple):
    """A cycle of transitions, in flat arrays for the compiled step.

    Each transition has a row with the index of its first piece, the index of its first band, and
    its stride. A state takes up `lanes` cells, which move together, and the stops of pieces and
    bands are counted in cells.
    """

    transitions: Array
    piece_stops: Array
    drifts: Array
    band_stops: Array
    laws: Array
    atoms: LawArrays
    lower: int
    lanes: int
    terms: int
    """The most terms that are added into one state, or 0 if sums are compensated."""

    @property
    def roundings(self) -> int:
        """The most roundings that one step makes of any mass: 1 for a probability, 1 for the
        product, those of the sum, and 2 at an end of the domain."""
        return 4 + (self.terms - 1 if self.terms else 2)

    @staticmethod
    def of(
        lattice: Lattice, transitions: Sequence[Transition], atoms: LawArrays, lanes: int
    ) -> Cycle:
        rows, stop = [], lattice.upper + 1
        columns: list[list[int]] = [[], [], [], []]
        for edges, drifts, band_edges, laws, stride in transitions:
            rows.append((len(columns[1]), len(columns[3]), stride * lanes))
            more = (*edges, stop), drifts, (*band_edges, stop), laws
            for column, entries in zip(columns, more, strict=True):
                column += entries
        a, b, c, d = (np.array(column, np.int64) for column in columns)
        terms = (
            max(_most_terms(lattice, transition) for transition in transitions)
            if lattice.is_listed
            else 0
        )
        # Digits are whole numbers, which never round.
        terms *= terms <= _MOST_PLAIN_TERMS or lanes > 1
        return Cycle(
            np.array(rows), a * lanes, b, c * lanes, d, atoms, lattice.lower * lanes, lanes, terms
        )


def _most_terms(lattice: Lattice, transition: Transition) -> int:
    """The most pairs of a state and a noise value that lead to the same state."""
    cuts = sorted({lattice.lower, *transition.edges, *transition.band_edges, lattice.upper + 1})
    changes = []
    for first, stop in pairwise(cuts):
        drift, law = transition.at(first)
        for shift in lattice.laws[law].shifts:
            changes += [(first - drift - shift, 1), (stop - drift - shift, -1)]
    return max(accumulate(change for _, change in sorted(changes)))


@kernel(inline=True)
def any_step(
    scratch: Scratch,
    convolution: Convolution | None,
    cycle: Cycle | None,
    time: int,
    at: int,
    low: int,
    count: int,
) -> tuple[int, int, int]:
    """Take one step, by whichever of `convolution` and `cycle` is not None. numba compiles only
    that branch."""
    if convolution is not None:
        at, low, count = step(scratch, convolution, at, low, count)
    if cycle is not None:
        at, low, count = _step_in_bands(scratch, cycle, time, at, low, count)
    return at, low, count


@kernel(allocates=False)
def _step_in_bands(
    scratch: Scratch, cycle: Cycle, time: int, at: int, low: int, count: int
) -> tuple[int, int, int]:
    cells, errors, (starts, shifts, weights) = scratch.cells, scratch.errors, cycle.atoms
    out, transition = len(errors) if at < len(errors) else 0, time % len(cycle.transitions)
    stride, base, top = cycle.transitions[transition, 2], 2**62, -(2**62)
    is_plain = cycle.terms > 0
    moved = cells if is_plain else scratch.moved
    # The first pass finds where the mass lands, and the second moves it.
    for moving in range(2):
        piece, band, begin = cycle.transitions[transition, 0], cycle.transitions[transition, 1], low
        while begin < low + count:
            while cycle.piece_stops[piece] <= begin:
                piece += 1
            while cycle.band_stops[band] <= begin:
                band += 1
            end = min(cycle.piece_stops[piece], cycle.band_stops[band], low + count)
            first, stop = starts[cycle.laws[band]], starts[cycle.laws[band] + 1]
            drifted, source = begin - stride * cycle.drifts[piece], at + begin - low
            base = min(base, drifted - stride * shifts[stop - 1])
            top = max(top, drifted - stride * shifts[first] + end - begin)
            for atom in range(first, stop if moving else first):
                to, weight = drifted - stride * shifts[atom] - base, weights[atom]
                for i in range(end - begin if is_plain else 0):
                    moved[uint64(out + to + i)] += weight * cells[uint64(source + i)]
                for i in range(0 if is_plain else end - begin):
                    j, share = uint64(to + i), weight * cells[uint64(source + i)]
                    moved[j], error = two_sum(moved[j], share)
                    errors[j] += error
            begin = end
        if not moving:
            fill(moved, out * is_plain, out * is_plain + top - base)
    for i in range(0 if is_plain else top - base):
        cells[uint64(out + i)] = moved[uint64(i)] + errors[uint64(i)]
        errors[uint64(i)] = 0.0
    return project(cells, cycle.lower, cycle.piece_stops[-1], cycle.lanes, out, base, top - base)
