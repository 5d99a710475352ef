"""Builds the substeps of a run: the subgradient, the update, the averaging and the observable."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

from lastiterate.arithmetic import Number, Rational
from lastiterate.arithmetic.quick import quick
from lastiterate.engines.question import Question
from lastiterate.engines.sample.noise_substep import noise_substep, rounding_of
from lastiterate.engines.sample.traced_step import (
    Fields,
    Outcomes,
    Substep,
    UntraceableError,
    chosen,
    given,
    map_parts,
    parts_of,
    traced,
    vector_of,
)
from lastiterate.errors import ImpureError, InputError, UnfollowedError
from lastiterate.model import (
    Box,
    Interval,
    MaxAffine,
    PiecewiseLinear,
    PiecewiseQuadratic,
    Problem,
    Process,
    Stateful,
    TracedOracle,
    Vector,
)
from lastiterate.model.fingerprint import function_that_uses_type
from lastiterate.model.methods.method import Step
from lastiterate.model.noise.laws.continuous import BlackBox
from lastiterate.model.noise.laws.mixture import Mixture
from lastiterate.model.noise.stateful import stateful_form
from lastiterate.model.noise.tracing.traced_query import Part
from lastiterate.model.space.vector import coordinates_of
from lastiterate.symbolic import Expression, Guard, Operation, constant, variable

_REMEMBERED = ("noise", "subgradient")
_ADD, _TIMES, _LESS, _CHOOSE = Operation.ADD, Operation.MULTIPLY, Operation.LESS, Operation.CHOOSE


class TracedRun:
    """The substeps of the `first` step, of the `later` ones, and of the observable (`last`).

    An average is kept in the field `total`. Each step adds to it a share of x − x⋆, or of the
    observable.
    """

    def __init__(self, question: Question, process: Process, stepsizes: Sequence[Number]) -> None:
        problem, noise = process.problem, process.noise
        if name := function_that_uses_type(
            (problem.objective, problem.method, question.of, stateful_form(problem.noise))
        ):
            raise UntraceableError(f"{name} asks for an exact type, which no trace can see")
        self.problem, self.process, self.steps = problem, process, question.steps
        self.centre = problem.objective.nearest_minimiser(problem.start)
        self.shows_query = isinstance(noise, BlackBox) and noise.takes_query
        self.noise_rounding = rounding_of(noise)
        self.schedules = {"stepsize": stepsizes}
        """The numbers that depend only on k. Each list has one for every step, or one for all."""
        self.initial: Fields = process.initial._asdict() | {"x": problem.start}
        before: list[Substep] = []
        self.last = [_value_substep(question)]
        if shares := question.mixture or question.average:
            self.schedules["share"] = (
                shares[:1] if shares.count(shares[0]) == len(shares) else shares
            )
            self.initial["total"] = Rational(0) if question.mixture else problem.start * 0
            before, self.last = self._averaging(self.last[0], bool(question.mixture))
        subgradient = _subgradient_substep(problem)
        remember = given({f"last_{name}": _like(name, problem.start) for name in _REMEMBERED})
        self.first, self.later = (
            [*before, subgradient, noise_substep(process), _update_substep(problem), remember]
            for _ in range(2)
        )
        self.second = self._state(self.visit(self.first, 1, self.initial, {}))
        """One state after the first step, which shows the shape of them all."""
        third = self.visit(self.later, min(2, self.steps), self.second, {})
        if parts_of(self._state(third)).keys() != parts_of(self.second).keys():
            raise UntraceableError("its state changes shape")
        self.visit(self.last, self.steps + 1, self.second, {})
        # Each branch that is found later costs a fresh start, so look at once on the other side of
        # x⋆ and at the last step. That state may be out of reach, so its errors do not count.
        with suppress(UntraceableError):
            mirrored = self.second | {"x": self.centre * 2 - self.second["x"]}
            self.visit(self.later[:-2], self.steps, mirrored, {})

    def visit(
        self, substeps: list[Substep], k: int, state: Fields, drawn: dict[Any, Any]
    ) -> Fields:
        """Take one exact step from this state, learn its branches, and return the fields."""
        fields = state | {"k": k, "x": self.problem.objective.domain.project(state["x"])}
        fields |= {name: row[min(k, len(row)) - 1] for name, row in self.schedules.items()}
        try:
            for substep in substeps:
                fields |= substep.visit(fields, drawn | {Part("horizon"): self.problem.horizon})
        except ImpureError:
            raise
        except (InputError, ArithmeticError) as error:
            # No run may have this state. If the fault is real, exact states will meet it too.
            raise UntraceableError(getattr(error, "why", error)) from error
        return fields

    def smallest_scale(self) -> Number:
        """The smallest scale of a continuous draw in the first step, or 1 if none is known."""
        noise: Any = self.process.noise
        with suppress(UnfollowedError):
            if isinstance(noise, TracedOracle):
                noise = noise.ask_any(self.process.query(1, self.process.initial))[0]
        if isinstance(noise, BlackBox | Stateful | TracedOracle):
            return 1
        terms = (term for _, terms, _ in Mixture.of(noise).components for term in terms)
        return min((max(map(abs, coordinates_of(scale))) for *_, scale in terms), default=1)

    def _state(self, fields: Fields) -> Fields:
        return {name: fields[name] for name in self.initial}

    def _averaging(self, value: Substep, is_of_values: bool) -> tuple[list[Substep], list[Substep]]:
        """The substeps that keep an average: those before each step, and those at the end."""
        share, centre = variable(Part("share")), parts_of({"x": self.centre})

        def added(part: Part, _: object) -> Expression:
            summand = Part("value") if is_of_values else part._replace(field="x")
            offset = _ADD(variable(summand), constant(-centre.get(summand, 0)))
            return _ADD(variable(part), _TIMES(share, offset))

        add = given(map_parts({"total": self.initial["total"]}, added))
        if is_of_values:
            return [value, add], [value, add, given({"value": variable(Part("total"))})]
        average = map_parts(
            {"x": self.centre}, lambda x, c: _ADD(variable(x._replace(field="total")), constant(c))
        )
        return [add], [add, given(average), value]


def _like(name: str, value: Any) -> Any:
    """A value of the same shape, whose numbers are the variables of the field `name`."""
    return map_parts({name: value}, lambda part, _: variable(part))[name]


def _subgradient_substep(problem: Problem) -> Substep:
    """The substep that sets G_k. An objective that is a table of pieces is written out as one
    formula, since tracing it would give a branch for each piece."""
    f, x = problem.objective, _like("x", problem.start)
    if isinstance(f, MaxAffine):
        return given({"subgradient": _highest_piece(f, x)[1]})
    if not isinstance(f, PiecewiseLinear | PiecewiseQuadratic) or callable(problem.subgradient):
        return _function("subgradient", lambda at: problem.subgradient_at(at["k"], at["x"]))
    pieces, limits, special = _pieces(f), [], {}
    for corner in (*f.kinks, *f.domain.ends):
        g, sides = problem.subgradient_at(1, corner), (bisect_left, bisect_right)
        left, right = (a * corner + b for a, b in (pieces[side(f.kinks, corner)] for side in sides))
        if corner in f.kinks:
            limits.append(
                Guard(_LESS(constant(corner), x), False) if g == left else _below(x, corner)
            )
        if g not in (left, right):
            special[corner] = g
    curvature, slope = _looked_up(limits, pieces)
    formula = _ADD(_TIMES(curvature, x), slope)
    for corner, g in special.items():
        formula = _CHOOSE(Operation.EQUAL(x, constant(corner)), constant(g), formula)
    return given({"subgradient": formula})


def _value_substep(question: Question) -> Substep:
    """The substep that sets the field `value` to the observable at x."""
    f, of = question.problem.objective, question.of
    x = _like("x", question.problem.start)
    if of.function != f.gap:
        return _function("value", lambda at: of.checked(at["x"]))
    if isinstance(f, MaxAffine):
        return given({"value": _ADD(_highest_piece(f, x)[0], constant(-f.least_value))})
    if not isinstance(f, PiecewiseLinear | PiecewiseQuadratic):
        return _function("value", lambda at: f.gap(at["x"]))
    # Each piece is measured from one of its ends.
    feet = (f.kinks or f.domain.ends or (0,))[:1] + f.kinks
    rows = [
        (-at, f.gap(at), a * at + b, quick(a) / 2)
        for at, (a, b) in zip(feet, _pieces(f), strict=True)
    ]
    shift, height, slope, bend = _looked_up([_below(x, kink) for kink in f.kinks], rows)
    past = _ADD(x, shift)
    return given({"value": _ADD(height, _TIMES(past, _ADD(slope, _TIMES(bend, past))))})


def _update_substep(problem: Problem) -> Substep:
    """The substep that moves x. Projection on a box is left to the array code, where it needs no
    branch."""
    domain, method = problem.objective.domain, problem.method

    def update(at: Fields, _: object) -> Outcomes:
        step = Step(
            at["k"], at["x"], at["subgradient"] + at["noise"], at["stepsize"], problem.horizon
        )
        if method is None:
            x, state = step.x - step.stepsize * step.gradient, None
        else:
            x, state = method.advance(step, at["method"])
        x = x if isinstance(domain, Interval | Box) else domain.project(x)
        return [(1, {"x": x, "method": state})]

    return traced(update)


def _function(name: str, function: Callable[[Fields], Any]) -> Substep:
    """A substep that sets the field `name` to a traced function of the fields."""
    return traced(lambda at, _: [(1, {name: function(at)})])


def _pieces(f: PiecewiseLinear | PiecewiseQuadratic) -> list[tuple[Number, Number]]:
    """For each piece, the a and b of f′(x) = ax + b."""
    curvatures = f.curvatures if isinstance(f, PiecewiseQuadratic) else [0] * len(f.slopes)
    return list(zip(curvatures, f.slopes, strict=True))


def _looked_up(limits: list[Guard], rows: Sequence[tuple[Number, ...]]) -> list[Expression]:
    """For each column of `rows`, a formula for its entry at the first limit that holds."""
    return [chosen(limits, list(map(constant, column))) for column in zip(*rows, strict=True)]


def _below(x: Expression, limit: Number) -> Guard:
    return Guard(_LESS(x, constant(limit)), True)


def _highest_piece(f: MaxAffine, x: Any) -> tuple[Expression, Vector]:
    """The height and the slope of the highest piece at x. A tie goes to the first piece."""
    pieces = (
        [reduce(_ADD, map(_TIMES, map(constant, slope), x), constant(b)), *map(constant, slope)]
        for slope, b in dict.fromkeys(zip(f.slopes, f.intercepts, strict=True))
    )

    def higher(best: list[Expression], other: list[Expression]) -> list[Expression]:
        return [_CHOOSE(_LESS(best[0], other[0]), *pair) for pair in zip(other, best, strict=True)]

    height, *slope = reduce(higher, pieces)
    return height, vector_of(slope)
