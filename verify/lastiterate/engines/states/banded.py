"""The lattice of a `Banded` oracle, whose law changes with the step and along the line."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from lastiterate.arithmetic import Rational
from lastiterate.engines.states.lattice import Lattice, common_divisor
from lastiterate.engines.states.pieces import finite_noise, plain, subgradient_table
from lastiterate.model import Law, PiecewiseLinear, Problem, TracedOracle
from lastiterate.model.oracles.tabulated import Banded


@dataclass(frozen=True)
class BandedLattice(Lattice):
    """The points, bounds and reach are those of a lattice that has room for every move. Its own
    pieces and phase stand for no real step: each step has its own."""

    oracle: Banded
    cuts: tuple[int, ...]
    """The first state of each entry of a subgradient table, and the end of the last."""
    strides: tuple[int, ...]
    """Each η_k, as a multiple of the step that `unit` is for."""
    tables: tuple[tuple[int, ...], ...]
    """The subgradients at each step, in units."""

    @staticmethod
    def for_bands(problem: Problem, steps: int) -> BandedLattice | None:
        """None unless the oracle is `Banded`, and all lengths are rational multiples of one."""
        f, noise = problem.objective, finite_noise(problem)
        if not (
            isinstance(f, PiecewiseLinear) and isinstance(noise, TracedOracle) and 0 < steps < 2**21
        ):
            return None
        if not isinstance(oracle := noise.oracle, Banded):
            return None
        times = range(1, steps + 1)
        ratios: list[Any] = [problem.stepsize_at(k) / oracle.unit for k in times]
        values = {w for law in oracle.laws for w in law.values}
        if any(type(number) is not Rational for number in (*ratios, *values)):
            return None
        least = plain(common_divisor(ratios))
        strides = tuple(int(ratio / least) for ratio in ratios)
        rows = [tuple(subgradient_table(problem, k) or ()) for k in _changing(problem, times)]
        slopes = {g for row in rows for g in row}
        longest = max(strides)
        stand_in = Law.uniform(values | {w * longest for w in (min(values), max(values))})
        lattice = Lattice.of(
            Problem(f, stand_in, problem.start, least * oracle.unit, problem.horizon),
            steps,
            also=slopes | {g * longest for g in slopes},
        )
        assert lattice is not None
        noise.record(oracle.laws, ("k", "x"))
        edges = (edge for corner in f.corners for edge in lattice.span(corner))
        cuts = [min(max(edge, lattice.lower), lattice.upper + 1) for edge in edges]
        tables = tuple(tuple(int(g / lattice.unit) for g in row) for row in rows)
        return BandedLattice(
            **{field.name: getattr(lattice, field.name) for field in fields(lattice)},
            oracle=oracle,
            cuts=(lattice.lower, *cuts, lattice.upper + 1),
            strides=strides,
            tables=tables * (steps // len(tables)),
        )

    @cached_property
    def longest_reach(self) -> int:
        steepest = max(abs(drift) for table in set(self.tables) for drift in table)
        return steepest * max(self.strides) + max(map(abs, self.phases[0].shifts))

    def edge_rule(self) -> tuple[int, int, list[int]]:
        """(p, q, offsets): a band with edge e starts at the state Σ ⌈(ep − offset)/q⌉."""
        ratio = plain(self.oracle.unit / self.spacing)
        origin, q = self.origin / self.spacing, ratio.denominator
        return ratio.numerator, q, [math.floor(plain(q * (origin + r))) for r in self.residues]


def _changing(problem: Problem, times: range) -> range:
    return times if callable(problem.subgradient) else times[:1]
