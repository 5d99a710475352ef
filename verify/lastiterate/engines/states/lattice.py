"""A piecewise-linear problem with a fixed step, as a walk on the integers.

Every move is a multiple of h = ηu, where u divides each subgradient and each noise value. So a
state is the start or an end of the domain, plus a multiple of h. Numbering these points from left
to right turns kinks and ends into exact integer thresholds, also where η is irrational.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from gmpy2 import mpq

from lastiterate.arithmetic import Rational
from lastiterate.engines.states.pieces import (
    finite_noise,
    over_one_denominator,
    plain,
    quick,
    subgradient_table,
)
from lastiterate.errors import TooLargeError
from lastiterate.model import Law, Point, Problem, Query
from lastiterate.progress import task

MAX_PHASE_QUERIES = 2**21


class Phase(NamedTuple):
    """`steps` updates in a row, whose noise is `shifts[i]` with chance `weights[i]`/`total`."""

    steps: int
    shifts: tuple[int, ...]
    weights: tuple[int, ...]
    total: int


@dataclass(frozen=True)
class Lattice:
    """X_1 is state 0, and no state within the horizon is outside [`lower`, `upper`]. Piece p holds
    the states from `edges[p − 1]` up to but without `edges[p]`, and `drifts` never decrease."""

    origin: Any
    spacing: Any
    residues: tuple[Any, ...]
    """Where the points lie within one `spacing`, as sorted shares of it. The first is 0."""
    unit: Any
    """The subgradient or noise that moves a state by one."""
    lower: int
    upper: int
    edges: tuple[int, ...]
    drifts: tuple[int, ...]
    phases: tuple[Phase, ...]

    @classmethod
    def of(cls, problem: Problem, steps: int, also: Iterable[Any] = ()) -> Lattice | None:
        """For the first `steps` updates, with room for the subgradients in `also`. None unless
        the noise is finite, rational and blind to the state, and G depends on x alone."""
        if not problem.has_fixed_stepsize or (table := subgradient_table(problem)) is None:
            return None
        if (timetable := _timetable(problem, steps)) is None:
            return None
        laws = {id(law): law for law, _ in timetable}
        if any(type(n) is not Rational for law in laws.values() for a in law.atoms for n in a):
            return None
        slopes = [*table, *also]
        divisor = common_divisor([*slopes, *(w for law in laws.values() for w in law.values)])
        origin, spacing = quick(problem.start), quick(quick(problem.fixed_stepsize) * divisor)
        # How many spacings the whole run can move down, and up.
        steepest, flattest = quick(max(slopes)), quick(min(slopes))
        fall = sum(n * max(0, steepest + law.atoms[-1][0]) for law, n in timetable) / divisor
        rise = sum(n * max(0, -flattest - law.atoms[0][0]) for law, n in timetable) / divisor
        f = problem.piecewise_linear
        ends = [quick((quick(end) - origin) / spacing) for end in f.domain.ends]
        residues = tuple(sorted({0, *(t - math.floor(t) for t in ends if -fall <= t <= rise)}))
        stride = len(residues)
        unit = divisor / stride
        lower, upper = -int(fall) * stride, int(rise) * stride

        edges: list[int] = []
        for corner in f.corners:
            edges += (span := _span(quick((quick(corner) - origin) / spacing), residues))
            lower = max(lower, span[0]) if corner == f.domain.lower else lower
            upper = min(upper, span[1] - 1) if corner == f.domain.upper else upper
        pieces: dict[int, int] = {}
        for first, stop, g in zip([lower, *edges], [*edges, upper + 1], table, strict=True):
            if max(first, lower) < min(stop, upper + 1):
                pieces.setdefault(int(quick(g) / unit), first)
        noises = {key: _in_units(law, unit) for key, law in laws.items()}
        phases = tuple(Phase(count, *noises[id(law)]) for law, count in timetable)
        starts = tuple(pieces.values())[1:]
        return cls(origin, spacing, residues, unit, lower, upper, starts, tuple(pieces), phases)

    @property
    def size(self) -> int:
        return self.upper - self.lower + 1

    @property
    def boundaries(self) -> tuple[int, ...]:
        """Where each piece starts, and where the last one stops."""
        return (self.lower, *self.edges, self.upper + 1)

    @cached_property
    def longest_reach(self) -> int:
        return max(map(self.reach, self.phases), default=0)

    def within(self, lower: int, upper: int, phase: Phase) -> Lattice:
        """One phase, for states that stay in [lower, upper] throughout it."""
        lower, upper = max(lower, self.lower), min(upper, self.upper)
        first, last = bisect_right(self.edges, lower), bisect_right(self.edges, upper)
        edges, drifts = self.edges[first:last], self.drifts[first : last + 1]
        return replace(self, lower=lower, upper=upper, edges=edges, drifts=drifts, phases=(phase,))

    def with_short_shifts(self) -> Lattice:
        """The same walk. Noise that carries every state past an end need carry it no further."""
        limit = self.size + max(-self.drifts[0], self.drifts[-1])
        phases = (
            phase._replace(shifts=tuple(min(max(shift, -limit), limit) for shift in phase.shifts))
            for phase in self.phases
        )
        return replace(self, phases=tuple(phases)) if self.longest_reach > limit else self

    def point(self, state: int) -> Point:
        whole, rank = divmod(state, len(self.residues))
        return plain(self.origin + self.spacing * (self.residues[rank] + whole))

    def span(self, x: Point) -> tuple[int, int]:
        """The first state at or right of x, and the first right of it."""
        return _span(quick((quick(x) - self.origin) / self.spacing), self.residues)

    def drift(self, state: int) -> int:
        return self.drifts[bisect_right(self.edges, state)]

    def update(self, state: int, drift: int, shift: int) -> int:
        """Equation (1), on the integers."""
        return min(max(state - drift - shift, self.lower), self.upper)

    def reach(self, phase: Phase) -> int:
        """A bound on how far the drift, the noise, or both together move a state."""
        return max(-self.drifts[0], self.drifts[-1]) + max(-phase.shifts[0], phase.shifts[-1])


def _timetable(problem: Problem, steps: int) -> list[tuple[Law, int]] | None:
    """Each law in turn, and for how many steps it lasts; None if the oracle reads the state."""
    noise = finite_noise(problem)
    if isinstance(noise, Law):
        return [(noise, steps)] if steps else []
    timetable: list[tuple[Law, int]] = []
    k, x, stepsize = 1, problem.start, problem.fixed_stepsize
    g = problem.subgradient_at(1, x)
    with task("asking the oracle", steps) as report:
        for _ in range(MAX_PHASE_QUERIES + 1):
            if k > steps:
                return timetable
            query = Query(k, x, g, stepsize, problem.horizon, *[g * 0, g] * (k > 1))._replace(
                objective=problem.objective
            )
            if (answer := noise.at_any_state(query)) is None:
                return None
            law, stretch = answer[0], answer[1].stretch(query, "k")
            last = steps if steps in stretch else math.floor(stretch.upper)
            count = int(last) - (last not in stretch) + 1 - k
            if count == 1 and k > 64 and steps > MAX_PHASE_QUERIES:
                break
            k += count
            if timetable and timetable[-1][0] is law:
                count += timetable.pop()[1]
            timetable.append((law, count))
            report(k)
    raise TooLargeError(
        f"horizon: {steps + 1} is past the limit of {MAX_PHASE_QUERIES} for an oracle that reads k"
    )


def common_divisor(numbers: Sequence[Any]) -> Any:
    """The largest rational that they are all whole multiples of; 1 if all are 0."""
    above = math.gcd(*(number.numerator for number in numbers))
    return mpq(above or 1, math.lcm(*(number.denominator for number in numbers)))


def _span(position: Any, residues: Sequence[Any]) -> tuple[int, int]:
    whole = math.floor(plain(position))
    share, base = position - whole, whole * len(residues)
    return base + bisect_left(residues, share), base + bisect_right(residues, share)


def _in_units(law: Law, unit: Any) -> tuple[tuple[int, ...], tuple[int, ...], int]:
    weights, total = over_one_denominator([chance for _, chance in law.atoms])
    return tuple(int(quick(w) / unit) for w in law.values), tuple(weights), total
