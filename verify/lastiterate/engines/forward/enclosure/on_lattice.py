"""The flow on a lattice. It holds a window of consecutive states, and drops the far tails."""

from bisect import bisect_right
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy import uint64

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.forward import bands
from lastiterate.engines.forward.bands import any_step
from lastiterate.engines.forward.enclosure.flow import Flow, Window, without_rounding
from lastiterate.engines.forward.exact import packed
from lastiterate.engines.forward.kernels import MARGIN, Array, Convolution, Scratch, roundings
from lastiterate.engines.states.lattice import Lattice, Phase, Transition

MAX_CELLS = 2**23
_WORK_PER_CALL = 5e7
_EXACT_CHECK_COST = 5e7
_BATCH = 64
_CACHED_CONVOLUTIONS = 256


class _Compiled(NamedTuple):
    """The arrays for some steps, and the reach, the roundings and the cost of one such step."""

    convolution: Convolution | None
    cycle: bands.Cycle | None
    reach: int
    roundings: int
    work_per_step: float
    work_per_cell: float


class LatticeFlow(Flow):
    def __init__(self, lattice: Lattice, steps: int, tolerance: float, budget: float) -> None:
        super().__init__(steps, tolerance, budget)
        if lattice.size > 2**60 or 4 * lattice.longest_reach > MAX_CELLS:
            raise self._too_large(lattice.size)
        self.lattice = lattice
        self._phase_ends = list(accumulate(phase.steps for phase in lattice.phases))
        self._compiled: tuple[int, _Compiled] | None = None
        self._compile_uniform = lru_cache(_CACHED_CONVOLUTIONS)(self._compile_uniform_afresh)
        self._scratch = Scratch.of(1)
        self._scratch.cells[0] = 1.0
        self._place(0, 0, 1)

    def _place(self, at: int, low: int, count: int) -> None:
        self._at, self.window = at, (low, self._scratch.cells[at : at + count])

    def _phase(self) -> tuple[Phase, int]:
        """The present phase, and how many of its steps have been taken."""
        number = bisect_right(self._phase_ends, self.time)
        phase = self.lattice.phases[number]
        return phase, self.time - self._phase_ends[number] + phase.steps

    def _steady_until(self) -> int:
        phase, taken = self._phase()
        if not phase.is_listed:
            return self.time + min(_BATCH - taken % _BATCH, phase.steps - taken)
        self.cycle = len(phase.transitions)
        return self.time + phase.steps - taken

    @cached_property
    def _atoms(self) -> bands.LawArrays:
        return bands.LawArrays.of(self.lattice)

    def _compile(self, phase: Phase, first: int) -> _Compiled:
        """The arrays for a phase. If its transitions are computed on demand, they cover one batch
        of steps, from number `first` on."""
        lattice, transitions = self.lattice, phase.transitions
        if phase.is_uniform:
            return self._compile_uniform(transitions[0])
        if not phase.is_listed:
            transitions = [
                transitions[time] for time in range(first, min(first + _BATCH, phase.steps))
            ]
        cycle = bands.Cycle.of(lattice, transitions, self._atoms, 1)
        runs, values = (
            len(cycle.laws) / len(transitions),
            len(self._atoms.shifts) / len(lattice.laws),
        )
        overhead = 50 * runs + (0 if phase.is_listed else 20_000)
        return _Compiled(
            None, cycle, lattice.longest_reach, cycle.roundings, overhead, 0.3 * values
        )

    def _compile_uniform_afresh(self, transition: Transition) -> _Compiled:
        """The arrays for a transition that has one law for every state."""
        law = self.lattice.laws[transition.laws[0]]
        reach = max(-transition.drifts[0], transition.drifts[-1]) + max(
            -law.shifts[0], law.shifts[-1]
        )
        convolution, atoms = Convolution.of(self.lattice, transition, 1, 1), len(law.shifts)
        return _Compiled(convolution, None, reach, roundings(atoms), 50, 0.05 + 0.04 * atoms)

    def _make_room(self, reach: int) -> int:
        """Enlarge the scratch arrays if need be. Returns the most states that may hold mass before
        a step, for its result to fit."""
        low, mass = self.window
        if (needed := len(mass) + 6 * reach) > len(self._scratch.moved) - MARGIN:
            if needed > MAX_CELLS:
                raise self._too_large(len(mass))
            self._scratch = Scratch.of(min(2 * needed + 256, MAX_CELLS))
            self._scratch.cells[: len(mass)] = mass
            self._place(0, low, len(mass))
        return len(self._scratch.moved) - MARGIN - 6 * reach

    def _take(self, steps: int) -> None:
        phase, taken = self._phase()
        first = 0 if phase.is_listed else taken - taken % _BATCH
        if self._compiled is None or self._compiled[0] != self.time - taken + first:
            self._compiled = self.time - taken + first, self._compile(phase, first)
        convolution, cycle, reach, rounded, per_step, per_cell = self._compiled[1]
        room = self._make_room(reach)
        steps = min(steps, int(_WORK_PER_CALL / ((room + reach) * per_cell)) + 1)
        low, mass = self.window
        place = taken - first, self._at, low, len(mass)
        at, low, count, done, dropped = _advance(
            self._scratch, convolution, cycle, *place, steps, room, self.allowance
        )
        self._place(at, low, count)
        self.time += done
        self.roundings += done * rounded
        self.dropped += dropped
        self.work += 5000 + done * (per_step + (count + reach) * per_cell)

    def _period_exactly(self) -> Window | None:
        (phase, taken), (low, mass), lattice = self._phase(), self.window, self.lattice
        turn, reach = taken % len(phase.transitions), self.period * lattice.longest_reach
        nearby = replace(
            lattice,
            lower=max(low - reach, lattice.lower),
            upper=min(low + len(mass) + reach, lattice.upper),
            phases=(Phase(self.period, (*phase.transitions[turn:], *phase.transitions[:turn])),),
        )
        start = without_rounding(self.window)
        cost = packed.cost(nearby, first_bits=start.total.bit_length())
        if cost > _EXACT_CHECK_COST + 10 * self.work:
            return None
        first, weights, total = packed.propagate(nearby, start)
        # Python divides its own integers with a single rounding.
        below = int(total)
        return first, np.array([int(weight) / below for weight in weights])


@kernel(allocates=False)
def _trim(
    cells: Array, at: int, low: int, count: int, allowance: float
) -> tuple[int, int, int, float]:
    """Drop at most `allowance` of mass from each tail. Returns the new window, and the mass
    dropped."""
    left = right = 0.0
    while count > 1 and left + cells[uint64(at)] <= allowance:
        left, at, low, count = left + cells[uint64(at)], at + 1, low + 1, count - 1
    while count > 1 and right + cells[uint64(at + count - 1)] <= allowance:
        right, count = right + cells[uint64(at + count - 1)], count - 1
    return at, low, count, left + right


@kernel(allocates=False)
def _advance(
    scratch: Scratch,
    convolution: Convolution | None,
    cycle: bands.Cycle | None,
    time: int,
    at: int,
    low: int,
    count: int,
    steps: int,
    room: int,
    allowance: float,
) -> tuple[int, int, int, int, float]:
    """Take up to `steps` steps, while at most `room` states hold mass. Returns the new window, the
    steps taken, and the mass dropped."""
    done, dropped = 0, 0.0
    while done < steps and count <= room:
        at, low, count = any_step(scratch, convolution, cycle, time + done, at, low, count)
        at, low, count, tails = _trim(scratch.cells, at, low, count, allowance)
        done, dropped = done + 1, dropped + tails
    return at, low, count, done, dropped
