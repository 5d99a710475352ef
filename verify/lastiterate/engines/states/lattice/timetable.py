"""A timetable says which law an oracle gives at each step and state.

It takes few questions to fill, because a trace tells how far each answer extends: over a band of
states, and over a run of steps. An oracle that reads `k % 3` is asked about three steps, which then
repeat.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from lastiterate.arithmetic import Rational
from lastiterate.errors import TooLargeError
from lastiterate.model import Law, Point, Process, Query, State, TracedOracle
from lastiterate.model.noise.oracle import STATE
from lastiterate.model.noise.tracing.calls import PinnedBranch
from lastiterate.progress import task
from lastiterate.symbolic import Stretch

MAX_PHASES = 2**21
MAX_PERIOD = 64
_EVERYWHERE = Stretch()
ZERO = Rational(0)


class Band(NamedTuple):
    """An interval of x on which the oracle gives one law."""

    states: Stretch
    law: Law


class TimetableEntry(NamedTuple):
    """`steps` consecutive updates, which repeat the items of `cycle` in turn. Each item lists the
    bands of one step."""

    steps: int
    cycle: tuple[tuple[Band, ...], ...]


class Timetable:
    """The entries for steps 1, 2, ..., in order. `period` is the length of the cycles that are
    being tried."""

    def __init__(self, process: Process, oracle: TracedOracle, steps: int) -> None:
        self.process, self.problem, self.oracle, self.steps = (
            process,
            process.problem,
            oracle,
            steps,
        )
        self.entries: list[TimetableEntry] = []
        self.period = 1
        self.pointwise_answers = 0
        """How many answers came from a formula in x, and so held at a single state."""

    def add(self, steps: int, cycle: Sequence[tuple[Band, ...]]) -> None:
        """Append an entry, or extend the last one if the bands have not changed."""
        is_constant = cycle.count(cycle[0]) == len(cycle)
        entry = TimetableEntry(steps, tuple(cycle[:1] if is_constant else cycle))
        if is_constant and self.entries and self.entries[-1].cycle == entry.cycle:
            entry = TimetableEntry(steps + self.entries.pop().steps, entry.cycle)
        self.entries.append(entry)

    def ask(self, k: int, x: Point, unknown: frozenset[str]) -> tuple[Band, int] | None:
        """The band around x at step k, and the first of the steps k + period, k + 2·period, ... at
        which it may no longer hold. The period is increased if that makes the band last longer.

        Returns None if the oracle raises an error, or reads one of the fields whose true values are
        `unknown`.
        """
        query = self._query(k, x)
        if (answer := self.oracle.ask_unless(query, unknown)) is None:
            return None
        law, branch = answer
        if isinstance(branch, PinnedBranch) and branch.reads.isdisjoint(STATE):
            return Band(_EVERYWHERE, law), k + 1 if "k" in branch.reads else self.steps + 1
        stop = self._stop(k, branch.steps_around(query, self.period), self.period)
        if stop <= self.steps:
            longer = math.lcm(self.period, branch.period(query, MAX_PERIOD))
            if self.period < longer <= MAX_PERIOD:
                later = self._stop(k, branch.steps_around(query, longer), longer)
                if later > stop + longer:
                    self.period, stop = longer, later
        states = branch.stretch(query, "x")
        self.pointwise_answers += bool(branch.atoms) and states.lower == states.upper
        if "subgradient" in branch.reads:
            states &= self._piece(x)
        return Band(states, law), stop

    def confirm(self, k: int, x: Point, law: Law) -> None:
        """Check a law that came from the trace against the real function, at another step and
        state."""
        self.oracle.spot_check(self._query(k, x), law)

    def fill_if_state_is_unread(self) -> bool:
        """Fill the timetable on the assumption that the law depends on k alone, so that it can be
        asked for at the start. Returns False as soon as the oracle reads the state."""
        k = 1
        with task("asking the oracle", self.steps) as report:
            while k <= self.steps:
                period, stop, cycle = self.period, self.steps + 1, []
                for time in range(k, k + period):
                    if time >= stop or period != self.period:
                        break
                    if (answer := self.ask(time, self.problem.start, STATE)) is None:
                        return False
                    cycle.append((answer[0],))
                    stop = min(stop, answer[1])
                    if (last := time + (answer[1] - 1 - time) // self.period * self.period) > time:
                        self.confirm(last, self.problem.start, answer[0].law)
                if period != self.period:
                    continue
                if stop - k <= period and k > 64 * period and self.steps - k > MAX_PHASES:
                    raise TooLargeError(
                        f"horizon: {self.steps + 1} is past the limit of {MAX_PHASES} for an "
                        "oracle that reads k"
                    )
                self.add(stop - k, cycle)
                report(k := stop)
        return True

    def _query(self, k: int, x: Point) -> Query:
        """The query at step k and state x. Its last noise and subgradient are made up, so an answer
        that reads them must not be used."""
        return self.process.query(
            k, State(x, last_noise=ZERO, last_subgradient=ZERO) if k > 1 else State(x)
        )

    def _stop(self, k: int, times: Stretch, period: int) -> int:
        """The first of the steps k + period, k + 2·period, ... that is outside `times`, or the step
        after the last."""
        if self.steps in times:
            return self.steps + 1
        last = int(math.floor(times.upper))  # noqa: RUF046
        return k + ((last - (last not in times) - k) // period + 1) * period

    def _piece(self, x: Point) -> Stretch:
        """The states that have the same subgradient as x."""
        corners = self.problem.piecewise_linear.corners
        if x in corners:
            return Stretch.point(x)
        left = max((corner for corner in corners if corner < x), default=-math.inf)
        return Stretch(left, min((corner for corner in corners if corner > x), default=math.inf))
