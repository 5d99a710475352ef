"""The flow on a lattice: a window of consecutive states, whose far tails are dropped."""

from bisect import bisect_right
from itertools import accumulate

import numpy as np
from numpy import uint64

from lastiterate.engines.compiled.compiling import kernel
from lastiterate.engines.forward.enclosure.flow import PERIOD, Flow, Window, without_rounding
from lastiterate.engines.forward.exact import packed
from lastiterate.engines.forward.kernels import MARGIN, Array, Rule, Scratch, roundings, step
from lastiterate.engines.states.lattice import Lattice

MAX_CELLS = 2**23
_WORK_PER_CALL = 5e7
_EXACT_CHECK_COST = 5e7


class LatticeFlow(Flow):
    def __init__(self, lattice: Lattice, steps: int, tolerance: float, budget: float) -> None:
        super().__init__(steps, tolerance, budget)
        if lattice.size > 2**60 or 4 * lattice.longest_reach > MAX_CELLS:
            raise self._too_large(lattice.size)
        self.lattice = lattice
        self._phase_ends = list(accumulate(phase.steps for phase in lattice.phases))
        self._rule: tuple[int, Rule] | None = None
        self._scratch = Scratch.of(1)
        self._scratch.cells[0] = 1.0
        self._place(0, 0, 1)

    def _place(self, at: int, low: int, count: int) -> None:
        self._at, self.window = at, (low, self._scratch.cells[at : at + count])

    def _phase_number(self) -> int:
        return bisect_right(self._phase_ends, self.time)

    def _steady_until(self) -> int:
        return self._phase_ends[self._phase_number()]

    def _make_room(self, reach: int) -> int:
        """The most states that may have mass before a step, if it is to fit in the scratch."""
        low, mass = self.window
        if (needed := len(mass) + 6 * reach) > len(self._scratch.moved) - MARGIN:
            if needed > MAX_CELLS:
                raise self._too_large(len(mass))
            self._scratch = Scratch.of(min(2 * needed + 256, MAX_CELLS))
            self._scratch.cells[: len(mass)] = mass
            self._place(0, low, len(mass))
        return len(self._scratch.moved) - MARGIN - 6 * reach

    def _take(self, steps: int) -> None:
        lattice, number = self.lattice, self._phase_number()
        phase = lattice.phases[number]
        if self._rule is None or self._rule[0] != number:
            chances = [weight / phase.total for weight in phase.weights]
            self._rule = number, Rule.of(lattice, phase.shifts, chances, 1)
        reach, per_cell = lattice.reach(phase), 0.05 + 0.04 * len(phase.shifts)
        room = self._make_room(reach)
        steps = min(steps, int(_WORK_PER_CALL / ((room + reach) * per_cell)) + 1)
        low, mass = self.window
        at, low, count, done, dropped = _advance(
            self._scratch, self._rule[1], self._at, low, len(mass), steps, room, self.allowance
        )
        self._place(at, low, count)
        self.time += done
        self.roundings += done * roundings(len(phase.shifts))
        self.dropped += dropped
        self.work += 5000 + done * (50 + (count + reach) * per_cell)

    def _period_exactly(self) -> Window | None:
        phase = self.lattice.phases[self._phase_number()]._replace(steps=PERIOD)
        (low, mass), reach = self.window, PERIOD * self.lattice.reach(phase)
        nearby = self.lattice.within(low - reach, low + len(mass) + reach, phase)
        start = without_rounding(self.window)
        cost = packed.cost(nearby, first_bits=start.total.bit_length())
        if cost > _EXACT_CHECK_COST + 10 * self.work:
            return None
        first, weights, total = packed.propagate(nearby, start)
        # Python divides its own integers with a single rounding.
        below = int(total)
        return first, np.array([int(weight) / below for weight in weights])


@kernel(allocates=False)
def trim(
    cells: Array, at: int, low: int, count: int, allowance: float
) -> tuple[int, int, int, float]:
    """Drop at most `allowance` from each tail, and say how much that was."""
    left = right = 0.0
    while count > 1 and left + cells[uint64(at)] <= allowance:
        left, at, low, count = left + cells[uint64(at)], at + 1, low + 1, count - 1
    while count > 1 and right + cells[uint64(at + count - 1)] <= allowance:
        right, count = right + cells[uint64(at + count - 1)], count - 1
    return at, low, count, left + right


@kernel(allocates=False)
def _advance(
    scratch: Scratch,
    rule: Rule,
    at: int,
    low: int,
    count: int,
    steps: int,
    room: int,
    allowance: float,
) -> tuple[int, int, int, int, float]:
    """Take steps while at most `room` states have mass. Also returns how many steps that was, and
    the mass dropped."""
    done, dropped = 0, 0.0
    while done < steps and count <= room:
        at, low, count = step(scratch, rule, at, low, count)
        at, low, count, tails = trim(scratch.cells, at, low, count, allowance)
        done, dropped = done + 1, dropped + tails
    return at, low, count, done, dropped
