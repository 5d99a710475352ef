"""Every query that an oracle may be asked, as unknowns for z3."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import z3

from lastiterate.arithmetic import Evidence, Number, Whole, fraction
from lastiterate.arithmetic.number import is_infinite
from lastiterate.model import Interval, Problem, Process, Query
from lastiterate.model.memory import Memory, numbers_of, with_numbers
from lastiterate.model.noise.query import QueryWithState
from lastiterate.model.noise.tracing.traced_query import IS_NONE, SHAPE, Part, shape_of
from lastiterate.symbolic import Expression, Guard, Operation, constant, interpret, variable
from lastiterate.symbolic.smt import Translation, rational_in

_WHOLE = ("k", "horizon")
FIELDS = ("k", "x", "subgradient", "stepsize", "horizon", "last_noise", "last_subgradient")


class QueryScope(NamedTuple):
    """The queries that a theorem is about. With a `run`, its objective and its subgradient rule
    determine the subgradient from x. If it `is_fixed`, the stepsize and the horizon are the run's
    too. `last_noises` holds each value that the previous noise may have."""

    run: Problem | None = None
    is_fixed: bool = False
    last_noises: tuple[Number, ...] | Interval = Interval()
    states: tuple[Memory, Memory] | None = None
    """For an oracle that keeps a state: its first state, and one with the shape of all the later
    ones. The numbers in a later state may have any values."""


class UnknownQueries:
    """The fields of one query, or of two `copies`, as terms of z3."""

    def __init__(self, scope: QueryScope, copies: int = 1) -> None:
        self.scope, self.states, self.copies = scope, scope.states, copies
        self.translation = Translation()

    @property
    def evidence(self) -> Evidence:
        return Evidence.ENCLOSURE if self.translation.enclosures else Evidence.SMT

    def field(self, name: str, copy: int = 0) -> Any:
        return self.term(variable(Part(name), name in _WHOLE), copy)

    def number(self, value: Number) -> Any:
        return self.translation(constant(value))

    def state(self, like: Memory, copy: int) -> list[Any]:
        """The numbers of an oracle's state that has this shape."""
        parts = enumerate(numbers_of(like))
        return [self.term(variable(Part("state", i), isinstance(n, Whole)), copy) for i, n in parts]

    def term(self, expression: Expression, copy: int = 0) -> Any:
        """An expression in the fields of a query, as a term about this copy."""

        def renamed(node: Expression, *arguments: Expression) -> Expression:
            if node.operation is not Operation.VARIABLE:
                return node.operation(*arguments) if arguments else node
            # One number of a state may be whole at first, and not later.
            is_whole = node.is_whole or node.content.field in _WHOLE
            return variable(f"{'whole' if is_whole else 'real'} {node.content} {copy}", is_whole)

        return self.translation(interpret([expression], renamed)[0])

    def meets(self, guards: Sequence[Guard], copy: int = 0) -> Any:
        """The formula that says that this copy satisfies the guards. A field is None exactly at k =
        1."""
        formulas = []
        for expression, value, _ in guards:
            part = None if expression.arguments else expression.content
            if part is not None and part.piece == SHAPE and self.states:
                first, later = (shape_of(state) == value for state in self.states)
                formulas.append(z3.If(self.field("k", copy) == 1, first, later))
            elif part is not None and (part.piece == IS_NONE or value is None):
                formulas.append((self.field("k", copy) == 1) == (value in (None, True)))
            elif part is None or part.field != "objective":
                term = self.term(expression, copy)
                is_condition = z3.is_bool(term)
                formulas.append(term == (bool(value) if is_condition else self.number(value)))
        return z3.And(formulas)

    def in_scope(self, copy: int, reads_last_noise: bool) -> Iterator[Any]:
        """The formulas that say that this copy lies in the scope."""
        k, x, g, stepsize, horizon, last_noise, _ = (self.field(f, copy) for f in FIELDS)
        run, is_fixed, last_noises, states = self.scope
        yield from (k >= 1, k + 1 <= horizon, stepsize > 0)
        if reads_last_noise:
            yield z3.Or(k == 1, self.is_in(last_noise, last_noises))
        if states is not None:
            initial = map(self.number, numbers_of(states[0]))
            yield z3.Implies(
                k == 1, z3.And([*map(operator.eq, self.state(states[0], copy), initial)])
            )
        if run is not None:
            yield self.is_in(x, run.piecewise_linear.domain)
            table = list(map(self.number, Process(run).subgradient_table(1)))
            slope = table[0]
            for i, corner in enumerate(map(self.number, run.piecewise_linear.corners)):
                slope = z3.If(x < corner, slope, z3.If(x == corner, *table[2 * i + 1 : 2 * i + 3]))
            yield g == slope
        if run is not None and is_fixed:
            yield from (stepsize == self.number(run.fixed_stepsize), horizon == run.horizon)

    def is_in(self, term: Any, values: tuple[Number, ...] | Interval) -> Any:
        if isinstance(values, tuple):
            return z3.Or([term == self.number(value) for value in values])
        ends = ((values.lower, 1), (values.upper, -1))
        return z3.And([s * (term - self.number(e)) >= 0 for e, s in ends if not is_infinite(e)])

    def query_in(self, model: Any, copy: int) -> Query:
        """The query that z3's model gives. An irrational value is replaced by a rational one near
        it."""

        def value_of(term: Any, is_whole: bool) -> Any:
            if (value := rational_in(model, term)) is None:
                value = fraction(model.eval(term, True).approx(30).as_fraction())
            return operator.index(math.floor(value)) if is_whole else value

        query = Query(*(value_of(self.field(name, copy), name in _WHOLE) for name in FIELDS))
        if query.k == 1:
            query = query._replace(last_noise=None, last_subgradient=None)
        if self.states is None:
            return query
        terms = iter(self.state(like := self.states[query.k > 1], copy))

        def number(old: Any) -> Any:
            value = value_of(next(terms), isinstance(old, Whole))
            return Whole(value) if isinstance(old, Whole) else value

        return QueryWithState.of(query, with_numbers(like, number))
