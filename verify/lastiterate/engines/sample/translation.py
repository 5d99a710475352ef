"""Translates the substeps of a traced run into programs on arrays.

A run has three segments. The first step is one, as its state is exact and may have another shape.
The later steps are the second, and the observable at the end is the third. The iterate is measured
from x⋆, which keeps the most precision where a run spends its time.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from lastiterate.arithmetic.number import is_infinite
from lastiterate.arithmetic.quick import quick
from lastiterate.engines.sample.draws import CHOICE, DrawName
from lastiterate.engines.sample.noise_substep import values_of
from lastiterate.engines.sample.program import Program, drawn, scheduled, slot
from lastiterate.engines.sample.rounding import Trust
from lastiterate.engines.sample.substeps import TracedRun
from lastiterate.engines.sample.ties import FINEST, Separations, grids_of, separations
from lastiterate.engines.sample.traced_step import Bindings, Substep, parts_of
from lastiterate.model import Box, Interval
from lastiterate.model.noise.oracle import MEMORY
from lastiterate.model.noise.tracing.traced_query import IS_NONE, Part
from lastiterate.model.space.box import sides_of
from lastiterate.model.space.interval import REALS
from lastiterate.model.space.vector import coordinates_of
from lastiterate.symbolic import Expression, Operation, constant, variable
from lastiterate.symbolic.approximation import (
    ONE_ROUNDING,
    Approximation,
    approximations,
    clamped,
    may_cancel,
)
from lastiterate.symbolic.code import Term, greatest, where
from lastiterate.symbolic.grids import WHOLE_NUMBERS, ValueGrid, union
from lastiterate.symbolic.simplification import simplified

LOST_AT, _SEPARATION = 0, 1
"""The first two slots: the k at which a path was stopped, or 0, and its fading separation."""
_FADING = slot(_SEPARATION)
VALUE, K = Part("value"), Part("k")
TIMETABLE = (K, Part("stepsize"), Part("share"))
_SMALLEST_ERROR = 2.0**-200
"""An error bound that is not 0 is kept this large, so that it cannot underflow."""
_MEMORY_ROUNDING = 2.0**-40


class Segment(NamedTuple):
    """A part of a run, with the program that computes it."""

    substeps: list[Substep]
    program: Program
    draws: list[DrawName]
    """What each row of the program's draws stands for."""
    showing: Program | None
    """A program that only stores G_k, for a black box that reads the query."""


class _Formulas(NamedTuple):
    """The formula for each number that a segment sets, in terms of the state before it."""

    sets: Bindings
    coverage: list[Expression]
    """One formula for each substep, which is in doubt at any state where no branch is known."""

    def of(self, parts: Iterable[Hashable]) -> Bindings:
        return {part: self.sets[part] for part in parts}


class RunPrograms:
    """The programs for the three segments of a run. Unless `trust` gives a bound on the error, each
    number of the state is stored with a bound on its own error."""

    def __init__(self, run: TracedRun, trust: Trust) -> None:
        self.run, self.trust = run, trust
        self._centre = parts_of({"x": run.centre})
        domain = run.problem.objective.domain
        sides = (
            sides_of(domain) if isinstance(domain, Interval | Box) else [REALS] * len(self._centre)
        )
        self._ends = {
            part: [end if is_infinite(end) else end - centre for end in (side.lower, side.upper)]
            for (part, centre), side in zip(self._centre.items(), sides, strict=True)
        }
        state = {part: variable(part) for part in parts_of(run.second)}
        state |= {p: Operation.ADD(state[p], constant(c)) for p, c in self._centre.items()}
        exact = {part: constant(number) for part, number in parts_of(run.initial).items()}
        first = self._formulas(run.first, exact, is_first=True)
        later, last = self._formulas(run.later, state), self._formulas(run.last, state)
        self.state = _needed([*self._centre], later, [last.sets[VALUE], *last.coverage], state)
        shown = list(parts_of({"subgradient": run.centre})) if run.shows_query else []
        self.slots = {part: 2 + 2 * i for i, part in enumerate([*self.state, *shown, VALUE])}
        """The slot of each number. The slot after it holds the bound on its error."""
        updates = list(later.of(self.state).values())
        self._signed = {part for part in self.state if may_cancel(part, updates)}
        self._separations = self._find_separations(first, later, last)
        self.first = self._segment(run.first, first, self.state, shown)
        self.later = self._segment(run.later, later, self.state, shown)
        self.last = self._segment(run.last, last, [VALUE], [])

    def _formulas(
        self, substeps: list[Substep], state: Bindings, is_first: bool = False
    ) -> _Formulas:
        """Compose the substeps, starting from the given formulas for the state."""
        sets: Bindings = {Part(name, IS_NONE): constant(int(is_first)) for name in MEMORY}
        sets[Part("horizon")] = constant(self.run.problem.horizon)
        for name, numbers in self.run.schedules.items():
            sets[Part(name)] = constant(numbers[0]) if len(numbers) == 1 else variable(Part(name))
        sets |= {K: variable(K, is_whole=True)} | state
        coverage = []
        for substep in substeps:
            results, covered = substep.formulas(sets)
            sets |= results
            coverage.append(covered)
        offsets = [Operation.ADD(sets[part], constant(-c)) for part, c in self._centre.items()]
        return _Formulas(sets | dict(zip(self._centre, simplified(offsets), strict=True)), coverage)

    def _find_separations(self, first: _Formulas, later: _Formulas, last: _Formulas) -> Separations:
        if self.trust != Trust():
            return Separations({})
        inputs: dict[Hashable, ValueGrid | None] = {K: WHOLE_NUMBERS}
        for name, numbers in self.run.schedules.items():
            inputs[Part(name)] = union(ValueGrid(tuple(numbers))) if len(numbers) < 2**12 else None
        rows = zip(*map(coordinates_of, values_of(self.run.process.noise)), strict=True)
        inputs |= {
            DrawName("noise", i): ValueGrid(tuple(map(quick, row))) for i, row in enumerate(rows)
        }
        start = grids_of(first.of(self.state), inputs)
        for part, ends in self._ends.items():
            start[part] = union(
                start[part], ValueGrid(tuple(e for e in ends if not is_infinite(e)))
            )
        others = [*first.of(self.state).values(), last.sets[VALUE]]
        others += [*first.coverage, *later.coverage, *last.coverage]
        return separations(later.of(self.state), others, start, inputs)

    def _segment(
        self, substeps: list[Substep], formulas: _Formulas, parts: list[Part], shown: list[Part]
    ) -> Segment:
        names = {n for e in [*formulas.of(parts).values(), *formulas.coverage] for n in e.variables}
        used = {DrawName(name.source, name.row) for name in names if isinstance(name, DrawName)}
        if any(draw.source == "noise" for draw in used) or shown:
            used |= {DrawName("noise", row) for row in range(len(self._centre))}
        draws = sorted(used, key=lambda draw: (repr(draw.source), draw.row))
        program = self._program(formulas, parts, draws, is_first=substeps is self.run.first)
        showing = self._program(formulas._replace(coverage=[]), shown, []) if shown else None
        return Segment(substeps, program, draws, showing)

    def _program(
        self, formulas: _Formulas, parts: list[Part], draws: list[DrawName], is_first: bool = False
    ) -> Program:
        """The program that stores these `parts`, and stops a path whose comparison is in doubt."""
        found, doubt = approximations(
            [*formulas.of(parts).values(), *formulas.coverage],
            lambda name: self._input(name, draws),
            self._separation_at,
        )
        results: dict[int, Term] = {}
        is_on_end = False
        for part, number in zip(parts, found, strict=False):
            value, error = number.value, number.radius
            if part in self._ends:
                value, error, is_on_end = clamped(number, *self._ends[part])
            results[self.slots[part]] = value
            if self._is_tracked(part):
                results[self.slots[part] + 1] = where(
                    error > 0.0, greatest(error, _SMALLEST_ERROR), error
                )
        if self._separations.fading and parts is self.state:
            results[_SEPARATION] = self._next_separation(is_first or is_on_end)
        if doubt is False:
            return Program(results)
        is_lost = slot(LOST_AT) > 0.0
        if parts is self.state and not is_first:
            results = {n: where(is_lost | doubt, slot(n), new) for n, new in results.items()}
        lost_at = where(is_lost, slot(LOST_AT), where(doubt, scheduled(0), 0.0))
        return Program(results | {LOST_AT: lost_at})

    def _is_tracked(self, part: Part) -> bool:
        return self.trust.error is None or part.field in ("total", "value")

    def _input(self, name: Any, draws: list[DrawName]) -> Approximation:
        """The code for a variable of a formula, with a bound on its error."""
        if isinstance(name, DrawName):
            value = drawn(draws.index(DrawName(name.source, name.row)))
            if name.source == CHOICE.source:
                return Approximation(value, rest=2.0 * name.is_rounded)
            return Approximation(value, self.run.noise_rounding if name.source == "noise" else 0.0)
        if name in TIMETABLE:
            return Approximation(scheduled(TIMETABLE.index(name)), ONE_ROUNDING * (name != K))
        value = slot(self.slots[name])
        if self._is_tracked(name):
            return Approximation.of_input(value, slot(self.slots[name] + 1), name in self._signed)
        if name in self._ends:
            return Approximation(value, rest=self.trust.error)
        return Approximation(value, _MEMORY_ROUNDING)

    def _separation_at(self, node: Expression) -> Term:
        if self.trust != Trust():
            return self.trust.tie or math.inf
        is_fading = node in self._separations.fading
        return _FADING if is_fading else self._separations.lasting[node]

    def _next_separation(self, is_fresh: Term) -> Term:
        """The fading separation for the next step. It starts afresh at the first step, and also
        after a projection if x is the whole state."""
        faded = _FADING * self._separations.rate
        is_whole_state = len(self.state) == 1
        return where(
            is_fresh if is_whole_state else is_fresh is True,
            self._separations.first,
            where(faded < FINEST, 0.0, faded),
        )


def _needed(
    parts: list[Part], step: _Formulas, also: list[Expression], state: Bindings
) -> list[Part]:
    """These `parts` of the state, and all others that they or the expressions `also` depend on."""
    while True:
        formulas = [*step.of(parts).values(), *step.coverage, *also]
        read = {name for formula in formulas for name in formula.variables}
        if not (more := [part for part in state if part in read and part not in parts]):
            return parts
        parts = [*parts, *more]  # type: ignore[list-item]
