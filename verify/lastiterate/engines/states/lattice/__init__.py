"""Plain SGD on a piecewise-linear objective, as a random walk on the integers.

Every move is a whole multiple of h = ηu, where u divides each subgradient and each noise value. So
every state is the start, or an end of the domain, plus a multiple of h. Numbering these points from
left to right turns kinks and ends into integer thresholds, and a step into a few shifts of an
array.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.quick import common_divisor, plain, quick
from lastiterate.engines.states.lattice.grid import Grid
from lastiterate.engines.states.lattice.phases import Jumps, Phase, Transition
from lastiterate.engines.states.lattice.survey import Survey
from lastiterate.engines.states.lattice.tables import TableTransitions
from lastiterate.engines.states.lattice.timetable import MAX_PHASES, Band, Timetable, TimetableEntry
from lastiterate.model import Banded, Law, PiecewiseLinear, Problem, Process, TracedOracle
from lastiterate.symbolic import Stretch

__all__ = ["Grid", "Jumps", "Lattice", "Phase", "Transition"]


@dataclass(frozen=True)
class Lattice(Grid):
    """A run in whole numbers. X_1 is state 0, and all states that the run can reach are within
    [`lower`, `upper`]. `phases` lists its steps, which refer to `laws` by their index."""

    unit: Any
    """The size of subgradient or noise that moves the run by one state."""
    lower: int
    upper: int
    laws: tuple[Jumps, ...] = ()
    phases: tuple[Phase, ...] = ()
    longest_reach: int = 0
    """A bound on how far the drift, the noise, or both together move a state in one step."""

    @staticmethod
    def of(
        process: Process, steps: int, banded: bool = True, also: Iterable[Number] = ()
    ) -> Lattice | None:
        """The lattice for the first `steps` updates, or None if the run has none.

        The noise must be finite and rational. Its law may depend on k and, if `banded`, be a step
        function of x. `also` lists further subgradients that must be whole moves.
        """
        problem, noise = process.problem, process.noise
        if not process.is_plain_sgd or process.shares or not isinstance(noise, Law | TracedOracle):
            return None
        if not isinstance(problem.objective, PiecewiseLinear):
            return None
        is_table = banded and isinstance(noise, TracedOracle) and isinstance(noise.oracle, Banded)
        if is_table and 0 < steps < MAX_PHASES and (lattice := _of_table(process, steps)):
            return lattice
        if not problem.has_fixed_stepsize or callable(problem.subgradient):
            return None
        subgradients = process.subgradient_table(1)
        if isinstance(noise, Law):
            entries = [TimetableEntry(steps, ((Band(Stretch(), noise),),))] if steps else []
        else:
            timetable = Timetable(process, noise, steps)
            if not (
                timetable.fill_if_state_is_unread()
                or (banded and Survey(timetable, subgradients).fill())
            ):
                return None
            entries = timetable.entries
        return _of_timetable(problem, entries, subgradients, list(also))

    @property
    def size(self) -> int:
        return self.upper - self.lower + 1

    @cached_property
    def is_listed(self) -> bool:
        """Whether the transitions of every phase are stored, rather than computed on demand."""
        return all(phase.is_listed for phase in self.phases)

    def laws_in(self, phase: Phase) -> list[Jumps]:
        if phase.is_uniform:
            return [self.laws[phase.transitions[0].laws[0]]]
        if not phase.is_listed:
            return list(self.laws)
        return [
            self.laws[i]
            for i in {law for transition in phase.transitions for law in transition.laws}
        ]

    def pieces(self, corners: Iterable[Number], subgradients: Sequence[Number]) -> Transition:
        """A transition with the drifts of a subgradient table. Its laws are left empty."""
        edges = [edge for corner in corners for edge in self.span(corner)]
        drifts = [int(quick(g) / self.unit) for g in subgradients]
        return Transition(*self._step_function([self.lower, *edges], drifts), (), ())

    def _step_function(self, firsts: Sequence[Any], values: Sequence[int]) -> tuple[Any, Any]:
        """The edges and values of a step function, where `values[i]` holds from the state
        `firsts[i]` on. Only the changes of value within the lattice are kept."""
        inside = {
            max(a, self.lower): v for a, v in zip(firsts, values, strict=True) if a <= self.upper
        }
        edges: list[int] = []
        kept: list[int] = []
        for first, value in inside.items():
            if not kept or value != kept[-1]:
                edges.append(first)
                kept.append(value)
        return tuple(edges[1:]), tuple(kept or values[:1])


def _laid_out(
    problem: Problem, stepsize: Number, laws: list[Law], slopes: list[Number], fall: Any, rise: Any
) -> Lattice | None:
    """A lattice with its laws, but no phases yet. `fall` bounds the sum of G + W over the whole
    run, and `rise` bounds its negative."""
    if not all(law.ratios for law in laws):
        return None
    divisor = common_divisor([*slopes, *(w for law in laws for w, _ in law.atoms)])
    domain, start, stepsize = problem.piecewise_linear.domain, problem.start, quick(stepsize)
    ends = [x for x in domain.ends if -fall <= quick(x - start) / stepsize <= rise]
    grid = Grid.through(start, stepsize * divisor, ends)
    lower = max(-int(fall / divisor) * grid.stride, grid.span(domain.lower)[0])
    upper = min(int(rise / divisor) * grid.stride, grid.span(domain.upper)[1] - 1)
    unit = divisor / grid.stride
    # A shift this long takes every state past an end, so longer ones are cut to it.
    limit = upper - lower + 1 + int(quick(max(map(abs, slopes))) / unit)
    above, below = map(int, unit.as_integer_ratio())

    def jumps(law: Law) -> Jumps:
        values, chances = law.ratios[::2], law.ratios[1::2]
        total = math.lcm(*[q for _, q in chances])
        shifts = [min(max(p * below // (q * above), -limit), limit) for p, q in values]
        return Jumps(tuple(shifts), tuple([p * (total // q) for p, q in chances]), total)

    return Lattice(
        grid.origin, grid.spacing, grid.residues, unit, lower, upper, (*map(jumps, laws),)
    )


def _of_timetable(
    problem: Problem, entries: list[TimetableEntry], subgradients: list[Number], also: list[Number]
) -> Lattice | None:
    """The lattice of a run whose laws at each step are given by the entries of a timetable."""
    slopes, fall, rise = [*subgradients, *also], 0, 0
    steepest, flattest = quick(max(slopes)), quick(min(slopes))
    laws: dict[int, Law] = {}
    for steps, cycle in entries:
        used = {id(band.law): band.law for bands in cycle for band in bands}
        fall += steps * max(0, steepest + quick(max(law.atoms[-1][0] for law in used.values())))
        rise += steps * max(0, -flattest - quick(min(law.atoms[0][0] for law in used.values())))
        laws |= used
    lattice = _laid_out(problem, problem.fixed_stepsize, [*laws.values()], slopes, fall, rise)
    if lattice is None:
        return None
    number = {key: i for i, key in enumerate(laws)}
    blank = lattice.pieces(problem.piecewise_linear.corners, subgradients)

    def transition(bands: tuple[Band, ...]) -> Transition:
        """The transition for these bands. States between bands cannot be reached, so they take a
        neighbour's law."""
        if len(bands) == 1:
            return Transition(blank.edges, blank.drifts, (), (number[id(bands[0].law)],))
        rows = sorted((lattice.states_in(band.states)[0], number[id(band.law)]) for band in bands)
        firsts, numbers = zip(*rows, strict=True)
        return Transition(blank.edges, blank.drifts, *lattice._step_function(firsts, numbers))

    phases = tuple(Phase(steps, tuple(map(transition, cycle))) for steps, cycle in entries)
    return replace(lattice, phases=phases, longest_reach=_reach(lattice, [blank]))


def _of_table(process: Process, steps: int) -> Lattice | None:
    """The lattice for an oracle that lists its own bands. The stepsize may follow a schedule, if
    every step is a rational multiple of the oracle's unit."""
    problem, noise = process.problem, process.noise
    assert isinstance(noise, TracedOracle)
    oracle = noise.oracle
    assert isinstance(oracle, Banded)
    times = range(1, steps + 1)
    ratios: list[Any] = [problem.stepsize_at(k) / oracle.unit for k in times]
    if any(type(ratio) is not Rational for ratio in ratios):
        return None
    least = common_divisor(ratios)
    strides = [int(quick(ratio) / least) for ratio in ratios]
    changing = times if callable(problem.subgradient) else times[:1]
    tables: list[Any] = [tuple(process.subgradient_table(k)) for k in changing]
    slopes, laws = list({g for table in tables for g in table}), list(oracle.laws)
    fall = sum(strides) * max(0, quick(max(slopes) + max(law.atoms[-1][0] for law in laws)))
    rise = sum(strides) * max(0, quick(-min(slopes) - min(law.atoms[0][0] for law in laws)))
    lattice = _laid_out(problem, plain(least) * oracle.unit, laws, slopes, fall, rise)
    if lattice is None:
        return None
    noise.record(laws, ("k", "x"))

    @cache
    def blank(table: tuple[Any, ...], stride: int) -> Transition:
        return lattice.pieces(problem.piecewise_linear.corners, table)._replace(stride=stride)

    if len(tables) == 1:
        by_stride = {stride: blank(tables[0], stride) for stride in set(strides)}
        blanks = [by_stride[stride] for stride in strides]
    else:
        blanks = list(map(blank, tables, strides))
    transitions = TableTransitions(oracle, lattice, range(lattice.lower, lattice.upper + 1), blanks)
    reach = _reach(lattice, set(blanks))
    return replace(lattice, phases=(Phase(steps, transitions),), longest_reach=reach)


def _reach(lattice: Lattice, transitions: Iterable[Transition]) -> int:
    shift = max((max(-law.shifts[0], law.shifts[-1]) for law in lattice.laws), default=0)
    return max(s.stride * (max(-s.drifts[0], s.drifts[-1]) + shift) for s in transitions)
