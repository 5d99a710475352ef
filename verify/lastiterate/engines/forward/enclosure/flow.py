"""Carries a law forward in floats, while keeping a bound on its error. Once the law has settled,
the remaining steps are skipped."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from lastiterate.arithmetic.work import spend
from lastiterate.engines.forward.integral import Masses
from lastiterate.engines.forward.kernels import Array
from lastiterate.errors import TooLargeError

Window: TypeAlias = tuple[int, Array]
"""A law on consecutive states: the number of the first state, and the masses from there on."""

PERIOD = 12
"""A law counts as settled when this many steps leave it as it was. That covers the commonest
periods, and others are searched for."""
MAX_PERIOD = 2**12

_PERIODS_BEFORE_A_CHECK = 20
_STEPS_FOR_A_PROBE = 512
"""The search for a period takes single steps, which are slow. So it is allowed one for each this
many ordinary steps."""
_RETURNED = 1e-9
_STALLED = 0.9999
_CHECK_ROUNDINGS = 32
_SPARE_ROUNDINGS = 2**19
"""How many roundings skipping may add, beyond those of the steps that it replaces."""
_PROMISED_ROUNDINGS = 2**21
_PATIENCE = 1e9
"""How much work a chain gets in which to settle, before it may be refused on a forecast."""


class Flow(ABC):
    """The law of a run at step `time`, in floats, and bounds on its error.

    State by state, the true law is mass·(1 + θ) + e. Each 1 + θ lies between 1 − δ and 1/(1 − δ),
    where δ = `roundings`·2⁻⁵³. The sum of |e| is at most 4·`dropped`, plus what underflowed.

    About `tolerance` of mass may be dropped in all. `work` and `budget` are estimates in
    nanoseconds.
    """

    window: Window
    period = PERIOD
    """The number of steps over which settling is tested. It is a multiple of `cycle`."""
    cycle = 1
    """The length of the present cycle of transitions."""

    def __init__(self, steps: int, tolerance: float, budget: float) -> None:
        self.steps, self.tolerance, self.budget = steps, tolerance, budget
        self.allowance = tolerance / (1e5 * max(steps, 1))
        """The mass that one step may drop. It is so small that dropping does not keep a law from
        settling."""
        self.time = self.roundings = 0
        self.dropped = self.work = 0.0

    @abstractmethod
    def _take(self, steps: int) -> None:
        """Take at least one step and at most `steps`, and update the error bounds and the work."""

    @abstractmethod
    def _steady_until(self) -> int:
        """The time up to which the same cycle of steps repeats."""

    def _period_exactly(self) -> Window | None:
        """The masses after `period` more steps, computed exactly and rounded once. None if that
        would cost too much."""
        return None

    def run_to(self, time: int, report: Callable[[float], None]) -> None:
        """Advance to step `time`, checking now and then whether the rest can be skipped."""
        while self.time < time:
            stop = min(time, self._steady_until())
            self.period = math.lcm(PERIOD, self.cycle)
            began, first_check, change = self.time, _PERIODS_BEFORE_A_CHECK * self.period, math.inf
            while stop - self.time > max(2 * first_check, 4 * self.period) and self.tolerance:
                leap = min(max(first_check, (self.time - began) // 4), (stop - self.time) // 2)
                self._walk_to(stop - (stop - self.time - leap) // self.period * self.period, report)
                earlier, change = change, self._try_to_skip_to(stop, report)
                # A law that is still mixing changes less at each check. A periodic one does not.
                if change > _STALLED * earlier:
                    probes = min((self.time - began) // _STEPS_FOR_A_PROBE, (stop - self.time) // 8)
                    self._search_for_period(min(probes, MAX_PERIOD), report)
            self._walk_to(stop, report)

    def _search_for_period(self, longest: int, report: Callable[[float], None]) -> None:
        """Take up to `longest` steps, and if the law comes back to where it was, use that many as
        the period. A wrong guess is harmless, since a period is checked before any step is
        skipped."""
        if longest < PERIOD // 2:
            return
        began, start = self.time, (self.window[0], self.window[1].copy())
        for turn in range(1, longest // self.cycle + 1):
            self._walk_to(began + turn * self.cycle, report)
            _, (old, new) = aligned(start, self.window)
            if np.abs(new - old).sum() < _RETURNED:
                if self.period % (turn * self.cycle):
                    self.period = turn * self.cycle
                return

    def _walk_to(self, time: int, report: Callable[[float], None]) -> None:
        """Advance to step `time` without skipping."""
        while self.time < time:
            then, work = self.time, self.work
            self._take(time - self.time)
            spend(self.work - work)
            ahead = (self.work - work) / (self.time - then) * (self.steps - self.time)
            if self.work + ahead * (self.work > _PATIENCE) > self.budget:
                raise self._too_large(len(self.window[1]))
            report(self.time)

    def _try_to_skip_to(self, time: int, report: Callable[[float], None]) -> float:
        """Take one period of steps, and if the law has hardly changed, skip to `time`. Returns the
        remainder r below, which is about how much the law has changed.

        Suppose that a period changes no mass by more than a factor 1 ± ε, apart from a remainder r.
        The step is linear and monotone, so m periods change no mass by more than (1 ± ε)ᵐ, apart
        from m·r. Both are added to the error bounds.
        """
        before = self.window[0], self.window[1].copy()
        roundings, dropped = self.roundings, self.dropped
        self._walk_to(self.time + self.period, report)
        periods = (time - self.time) // self.period
        allowed = max(_CHECK_ROUNDINGS, _SPARE_ROUNDINGS * self.period // self.steps)
        limit = self.tolerance * self.period / self.steps
        each = self.roundings - roundings
        change, remainder = _difference(before, self.window, allowed + each // 4)
        remainder += self.dropped - dropped
        if remainder > limit:
            return remainder
        change += each
        if change * periods > _PROMISED_ROUNDINGS and (after := self._period_exactly()):
            sharper, rest = _difference(self.window, after, allowed)
            if rest <= limit:
                change, remainder = sharper + 1, rest
        if change * periods < 2**50:
            self.roundings += change * periods
            self.dropped += 2 * remainder * periods
            self.time = time
        return remainder

    def _too_large(self, states: int) -> TooLargeError:
        return TooLargeError(
            f"horizon: {self.steps + 1}, with {states} states by step {self.time + 1}, is too "
            "large for the engine 'enclosure'; use 'sample'"
        )


def aligned(*windows: Window) -> tuple[int, list[Array]]:
    """Copies of the masses, all from the same first state and of one length."""
    first = min(low for low, _ in windows)
    copies = np.zeros((len(windows), max(low + len(mass) for low, mass in windows) - first))
    for copy, (low, mass) in zip(copies, windows, strict=True):
        copy[low - first : low - first + len(mass)] = mass
    return first, list(copies)


def without_rounding(window: Window) -> Masses:
    """The exact values of the floats, as whole numbers over a power of 2."""
    fractions, exponents = np.frexp(window[1])
    least = int(exponents.min())
    mantissas = np.ldexp(fractions, 53).astype(np.int64).tolist()
    weights = [m << e for m, e in zip(mantissas, (exponents - least).tolist(), strict=True)]
    return Masses(window[0], weights, 2 ** (53 - least))


def _difference(before: Window, after: Window, allowed: int) -> tuple[int, float]:
    """How much a law has changed. Returns the largest relative change, counted in roundings, among
    the states where that is at most `allowed`, and the total absolute change of the other
    states."""
    _, (old, new) = aligned(before, after)
    change = np.abs(new - old)
    with np.errstate(all="ignore"):
        relative = change / old * 2.0**53
    close = relative <= allowed
    largest = relative.max(initial=0, where=close)
    return math.ceil(largest * 1.001), 1.001 * float(change.sum(where=~close))
