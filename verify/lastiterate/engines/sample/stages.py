"""The stages of a step, and of the function whose mean is asked for."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import count
from typing import Any, cast

from lastiterate.arithmetic import Number, Rational, Whole
from lastiterate.arithmetic.quick import quick
from lastiterate.engines.question import Question
from lastiterate.engines.sample.draws import ROUGHLY, Draw
from lastiterate.engines.sample.traced_step import (
    Branch,
    Fields,
    Outcomes,
    Stage,
    UntraceableError,
    as_expression,
    chosen,
    given,
    map_parts,
    parts_of,
    traced,
)
from lastiterate.errors import ImpureError, InputError, NotFiniteError
from lastiterate.model import (
    Box,
    Interval,
    Law,
    MaxAffine,
    PiecewiseLinear,
    PiecewiseQuadratic,
    Point,
    Problem,
    Process,
    Query,
    Stateful,
    TracedOracle,
    Vector,
)
from lastiterate.model.methods.method import Step
from lastiterate.model.noise.continuous import BlackBox
from lastiterate.model.noise.draws.showing import numbers_in, read
from lastiterate.model.noise.mixture import Mixture
from lastiterate.model.noise.sampler import law_of_sampler, outcomes
from lastiterate.model.noise.traced_query import Part
from lastiterate.model.space.vector import coordinates_of
from lastiterate.symbolic import Expression, Guard, Operation, StandIn, Trace, constant, variable
from lastiterate.symbolic.approximation import ONE_ROUNDING

_REMEMBERED = ("noise", "subgradient")
_ADD, _TIMES, _LESS, _CHOOSE = Operation.ADD, Operation.MULTIPLY, Operation.LESS, Operation.CHOOSE


class Run:
    """The stages of the first step, of the later ones, and of the function at the end.

    An average is the field `total`: each step adds its share of x − x⋆, or of the function."""

    def __init__(self, question: Question, process: Process, stepsizes: Sequence[Number]) -> None:
        problem, noise = process.problem, process.noise
        self.problem, self.process, self.steps = problem, process, question.steps
        self.centre = problem.objective.nearest_minimiser(problem.start)
        self.shows_query = isinstance(noise, BlackBox) and noise.takes_query
        self.noise_rounding = ROUGHLY if isinstance(noise, BlackBox) else ONE_ROUNDING
        self.schedules = {"stepsize": stepsizes}
        """Each has one number for each step, or one for all."""
        self.initial: Fields = process.initial._asdict() | {"x": problem.start}
        before: list[Stage] = []
        self.last = [_value_stage(question)]
        if shares := question.mixture or question.average:
            self.schedules["share"] = (
                shares[:1] if shares.count(shares[0]) == len(shares) else shares
            )
            self.initial["total"] = Rational(0) if question.mixture else problem.start * 0
            before, self.last = self._averaging(self.last[0], bool(question.mixture))
        subgradient = _subgradient_stage(problem)
        remember = given({f"last_{name}": _like(name, problem.start) for name in _REMEMBERED})
        self.first, self.later = (
            [*before, subgradient, _noise_stage(process), _update_stage(problem), remember]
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

    def visit(self, stages: list[Stage], k: int, state: Fields, drawn: dict[Any, Any]) -> Fields:
        """Learn the branches of one step from this state."""
        fields = state | {"k": k, "x": self.problem.objective.domain.project(state["x"])}
        fields |= {name: row[min(k, len(row)) - 1] for name, row in self.schedules.items()}
        try:
            for stage in stages:
                fields |= stage.visit(fields, drawn | {Part("horizon"): self.problem.horizon})
        except ImpureError:
            raise
        except (InputError, ArithmeticError) as error:
            # No run may have this state. If the fault is real, exact states will meet it too.
            raise UntraceableError(getattr(error, "why", error)) from error
        return fields

    def smallest_scale(self) -> Number | None:
        """Of the continuous draws in the first step, if they are known."""
        noise: Any = self.process.noise
        if isinstance(noise, TracedOracle):
            noise = noise.ask_any(self.process.query(1, self.process.initial))[0]
        if isinstance(noise, BlackBox | Stateful):
            return None
        terms = (term for _, terms, _ in Mixture.of(noise).components for term in terms)
        return min((max(map(abs, coordinates_of(scale))) for *_, scale in terms), default=None)

    def _state(self, fields: Fields) -> Fields:
        return {name: fields[name] for name in self.initial}

    def _averaging(self, value: Stage, is_of_values: bool) -> tuple[list[Stage], list[Stage]]:
        """The stages that go before each step, and those at the end."""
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
    return map_parts({name: value}, lambda part, _: variable(part))[name]


def _subgradient_stage(problem: Problem) -> Stage:
    """The objectives that are tables of pieces are written out, as each piece would be a branch."""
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


def _value_stage(question: Question) -> Stage:
    """It sets the field `value` to the question's function at x."""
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


def _update_stage(problem: Problem) -> Stage:
    """It leaves the projection on a box to the arrays, where that needs no branch."""
    domain, method = problem.objective.domain, problem.method

    def update(at: Fields) -> Outcomes:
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


def _noise_stage(process: Process) -> Stage:
    noise, problem = process.noise, process.problem

    def query(at: Fields) -> Query:
        memory = at["last_noise"], at["last_subgradient"]
        seen = at["k"], at["x"], at["subgradient"], at["stepsize"], problem.horizon, *memory
        return Query(*seen, problem.objective)

    if isinstance(noise, Stateful):
        return traced(lambda at: _with_state(noise, query(at), at["oracle"]))
    if isinstance(noise, TracedOracle):
        return Stage(lambda at: _asked(noise, query(at)))
    if isinstance(noise, Mixture):
        return Stage(lambda at: Branch((), _as_noise(noise, at["x"])))
    draws = (variable(Draw("noise", row)) for row in count())
    return given(map_parts({"noise": problem.start}, lambda *_: next(draws)))


def _vector(formulas: Any) -> Any:
    return Vector.unchecked(formulas)


def _function(name: str, function: Callable[[Fields], Any]) -> Stage:
    return traced(lambda at: [(1, {name: function(at)})])


def _pieces(f: PiecewiseLinear | PiecewiseQuadratic) -> list[tuple[Number, Number]]:
    """On each, f′(x) = ax + b."""
    curvatures = f.curvatures if isinstance(f, PiecewiseQuadratic) else [0] * len(f.slopes)
    return list(zip(curvatures, f.slopes, strict=True))


def _looked_up(limits: list[Guard], rows: Sequence[tuple[Number, ...]]) -> list[Expression]:
    return [chosen(limits, list(map(constant, column))) for column in zip(*rows, strict=True)]


def _below(x: Expression, limit: Number) -> Guard:
    return Guard(_LESS(x, constant(limit)), True)


def _highest_piece(f: MaxAffine, x: Any) -> tuple[Expression, Vector]:
    """Its height and its slope. Of pieces that tie, it is the first."""
    pieces = (
        [reduce(_ADD, map(_TIMES, map(constant, slope), x), constant(b)), *map(constant, slope)]
        for slope, b in dict.fromkeys(zip(f.slopes, f.intercepts, strict=True))
    )

    def higher(best: list[Expression], other: list[Expression]) -> list[Expression]:
        return [_CHOOSE(_LESS(best[0], other[0]), *pair) for pair in zip(other, best, strict=True)]

    height, *slope = reduce(higher, pieces)
    return height, _vector(slope)


def _asked(oracle: TracedOracle, query: Query) -> Branch:
    """The oracle has traced itself, with the same names for its variables."""
    # A subclass may take each query that it sees for one on a real path, and this one is rounded.
    law, branch = TracedOracle.ask_any(oracle, query)
    if oracle.obstacle:
        raise UntraceableError(oracle.obstacle)
    guards = [
        guard for guard in branch.guards if Part("objective") not in guard.expression.variables
    ]
    if branch.atoms and isinstance(law, Mixture):
        formulas, trace = iter(branch.atoms[0]), Trace()
        law = law.with_numbers(lambda number: StandIn.new(trace, next(formulas), quick(number)))
    elif branch.atoms:
        is_vector, rows = isinstance(query.x, Vector), cast(Any, branch.atoms)
        law = Law.unchecked((_vector(row[:-1]) if is_vector else row[0], row[-1]) for row in rows)
    return Branch(guards, _as_noise(law, query.x))


def _as_noise(law: Law | Mixture, x: Point) -> Outcomes:
    found = list(_values(law))
    if len(coordinates_of(found[0][1])) == len(coordinates_of(x)):
        return [(chance, {"noise": w}) for chance, w in found]
    if len(found) > 1 or isinstance(found[0][1], Vector) or isinstance(law, Law):
        raise UntraceableError("the noise has another dimension than x")
    # A continuous law of numbers gives each coordinate a draw of its own.
    copies = (next(_values(law, copy))[1] for copy in range(len(x)))
    return [(1, {"noise": Vector.unchecked(copies)})]


def _values(law: Law | Mixture, copy: int = 0) -> Iterator[tuple[Any, Any]]:
    """Each chance, and the value: for a mixture, a formula in standard draws."""
    if isinstance(law, Law):
        yield from ((chance, value) for value, chance in law.atoms)
        return
    for centre, terms, chance in law.components:
        total = list(map(as_expression, coordinates_of(centre)))
        for place, (family, shapes, coefficient) in enumerate(terms):
            if any((formula := as_expression(shape)).variables for shape in shapes):
                raise UntraceableError(f"the shape of its law is {formula}")
            standard = family, tuple(as_expression(shape).content for shape in shapes)
            draw = variable(Draw(standard, copy * len(terms) + place))
            scaled = (_TIMES(as_expression(c), draw) for c in coordinates_of(coefficient))
            total = list(map(_ADD, total, scaled))
        yield chance, _vector(total) if isinstance(centre, Vector) else total[0]


def _with_state(oracle: Stateful, query: Query, state: Any) -> Outcomes:
    query = Query._make(Whole(field) if type(field) is int else field for field in query)

    def run(rng: Any, show: Callable[[Any], Any]) -> Any:
        return oracle.function(rng, show(query), show(state))

    def as_fields(returned: Any) -> Fields:
        noise, following = returned
        noise = Vector.unchecked(noise) if isinstance(noise, tuple) else noise
        return {"noise": noise, "oracle": following}

    try:
        return [(chance, as_fields(returned)) for returned, chance in outcomes(run)]
    except NotFiniteError:
        shapes: list[Fields] = []

    def flattened(rng: Any, show: Callable[[Any], Any]) -> list[Any]:
        shapes.append(as_fields(returned := read(run(rng, show), lambda number: number)))
        return list(numbers_in(returned))

    def unflattened(numbers: Iterator[Any]) -> Fields:
        return map_parts(shapes[0], lambda *_: next(numbers))

    joint = law_of_sampler(flattened)
    if len({tuple(parts_of(shape)) for shape in shapes}) > 1:
        raise UntraceableError("its state changes shape")
    return [(chance, unflattened(iter(value))) for chance, value in _values(joint)]
