"""Running the strategies and the claim on stand-ins, to get formulas in the numbers of a draw."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from hypothesis.errors import UnsatisfiedAssumption

from lastiterate.arithmetic import Attempt, Rational
from lastiterate.arithmetic.watch import ENGINES_ARE_OFF, Watch
from lastiterate.arithmetic.work import OutOfWork, spend
from lastiterate.checking.comparison import Comparison, Unmet
from lastiterate.checking.drawing.hypothesis_backend import FLOAT
from lastiterate.checking.drawing.tape import Choices, Tape
from lastiterate.checking.inputs import cases_of
from lastiterate.checking.search.visiting import Stage, Visit, Visitor
from lastiterate.model.inputs.slot import Kind, Slot
from lastiterate.symbolic import Expression, Guard, Operation, StandIn, Trace, expression_of

_OPERATION_COST = 22_000


class Sides(NamedTuple):
    lhs: Expression
    relation: str
    rhs: Expression


class Traced(NamedTuple):
    """A case as formulas, which hold on the branch that the `guards` describe.

    Each variable is named by its index in `parts`. Those that are `free` may move; the others were
    used in a way that cannot be traced. There are no `sides` if a hypothesis failed.
    """

    parts: Choices
    free: list[int]
    guards: list[Guard]
    sides: list[Sides]


class _MeteredTrace(Trace):
    """A trace that charges for each operation."""

    def apply(self, operation: Operation, *operands: StandIn) -> Any:
        spend(_OPERATION_COST)
        return super().apply(operation, *operands)

    def compare(self, operation: Operation, left: StandIn, right: StandIn) -> bool:
        spend(_OPERATION_COST)
        return super().compare(operation, left, right)


class _TracingTape(Tape):
    """Hands the strategies a stand-in for each real, so that what they make of it is traced too."""

    def __init__(self, script: Choices, trace: Trace) -> None:
        super().__init__(script)
        self.trace = trace

    def fill(self, slot: Slot, usual: Callable[[], Any]) -> Any:
        place, value = len(self.parts), super().fill(slot, usual)
        if len(self.parts) == place or slot.kind is Kind.SIZE or slot.role == FLOAT:
            return value
        return self.trace.stand_in(place, self.parts[place].value)

    def with_stand_ins(self, name: str, value: Any) -> Any:
        """An input with stand-ins for the numbers from `st.integers` and `st.floats`. Those can be
        replaced only after the draw, and only if the input is just lists and tuples of them."""
        places = [
            place
            for place, part in enumerate(self.parts)
            if part.is_number and part.role in (name, f"{name}: {FLOAT}")
        ]
        numbers = [self.parts[place].value for place in places]
        leaves = [Rational(repr(x)) if type(x) is float else x for x in _leaves(value)]
        if not all(type(x) in (int, Rational) for x in leaves) or leaves != numbers:
            return value
        stand_ins = (
            self.trace.stand_in(place, number, is_whole=type(number) is int)
            for place, number in zip(places, numbers, strict=True)
        )
        return _refilled(value, stand_ins)


def _leaves(value: Any) -> list[Any]:
    return [x for item in value for x in _leaves(item)] if type(value) in (list, tuple) else [value]


def _refilled(value: Any, leaves: Iterator[Any]) -> Any:
    """Nested lists and tuples of the same shape as `value`, with other leaves."""
    if type(value) in (list, tuple):
        return type(value)([_refilled(item, leaves) for item in value])
    return next(leaves)


def traced(visitor: Visitor, visit: Visit) -> Stage[Traced | None]:
    """Trace a visit's extreme case. Returns None if it calls an engine, costs too much, or has no
    number that can move."""
    with _MeteredTrace() as trace:
        tape = _TracingTape(visit.parts, trace)
        if (drawn := (yield from visitor.draw(tape))) is None:
            return None
        claim, token = visitor.claim, ENGINES_ARE_OFF.set(True)
        comparisons: list[Comparison] = []
        try:
            with visitor.metered(), Attempt(visitor.seed):
                drawn = {name: tape.with_stand_ins(name, value) for name, value in drawn.items()}
                inputs = cases_of(claim.at, drawn, claim.fixed)[visit.place]
                with Watch():
                    comparisons = claim(**claim.prepare(inputs))
        except (Unmet, UnsatisfiedAssumption):
            pass
        except (Exception, OutOfWork):
            # The real function has been judged at this case, and any error of its own reported.
            return None
        finally:
            ENGINES_ARE_OFF.reset(token)
    sides = []
    for comparison in comparisons:
        lhs, rhs = (_expression(trace, side) for side in (comparison.lhs, comparison.rhs))
        if lhs is not None and rhs is not None:
            sides.append(Sides(lhs, comparison.relation, rhs))
    guards = [guard for guard in trace.guards if not guard.why]
    pinned = {name for guard in trace.guards if guard.why for name in guard.expression.variables}
    used = [guard.expression for guard in guards] + [e for s in sides for e in (s.lhs, s.rhs)]
    free = sorted({name for expression in used for name in expression.variables} - pinned)
    return Traced(tuple(tape.parts), free, guards, sides) if free else None


def _expression(trace: Trace, number: Any) -> Expression | None:
    return trace.expression_of(number) if isinstance(number, StandIn) else expression_of(number)
