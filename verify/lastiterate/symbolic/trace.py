"""A trace: the record of one run of a function, on stand-ins that carry a concrete case."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

from gmpy2 import mpq

from lastiterate.arithmetic import Estimate, Whole, fraction
from lastiterate.arithmetic.quick import quick
from lastiterate.errors import users_line
from lastiterate.symbolic.evaluation import EXACTLY
from lastiterate.symbolic.expression import Expression, Operation, constant, in_order, variable
from lastiterate.symbolic.stand_in import AS_KEY, Recorder, StandIn


class Guard(NamedTuple):
    """A condition that the run depended on: `expression` had this `value`. It is the answer to a
    comparison, or the value of a pinned number. For a pin, `why` names the use that could not be
    followed, and its line."""

    expression: Expression
    value: Any
    why: str = ""


class Trace(Recorder):
    """A context manager that records one run. On any input where the `guards` hold, a pure function
    computes the same expressions. Once the run is over, a stand-in that the function has kept
    behaves as its concrete value."""

    has_values = True

    def __init__(self) -> None:
        self.guards: list[Guard] = []
        self._inputs: dict[Expression, Any] = {}

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, *_: object) -> None:
        self.is_over = True
        self.guards = list({guard.expression: guard for guard in self.guards}.values())

    def stand_in(self, name: Hashable, value: Any, is_whole: bool = False) -> Any:
        """A stand-in for the variable `name`, which has this `value` in the traced case."""
        expression = variable(name, is_whole)
        self._inputs[expression] = quick(value)
        return StandIn.new(self, expression, self._inputs[expression])

    def expression_of(self, number: StandIn) -> Expression:
        """The number's expression. One that was kept from another trace counts as a constant."""
        if number.recorder is self:
            return number.expression
        return constant(number.value, number.expression.is_whole)

    def apply(self, operation: Operation, *operands: StandIn) -> Any:
        expression = operation(*map(self.expression_of, operands))
        value = quick(EXACTLY[operation](*(operand.value for operand in operands)))
        if self.is_over or not expression.variables:
            return _as_users_number(value, expression.is_whole)
        return StandIn.new(self, expression, value)

    def compare(self, operation: Operation, left: StandIn, right: StandIn) -> bool:
        answer = bool(EXACTLY[operation](left.value, right.value))
        self._guard(operation(self.expression_of(left), self.expression_of(right)), answer)
        return answer

    def pin(self, number: StandIn, use: str) -> Any:
        if not self.is_over:
            why, expression = f"{use} ({users_line()})", number.expression
            if isinstance(number.value, Estimate):
                # An interval does not identify one number, so the inputs that it was computed from
                # are pinned instead.
                for source in filter(self._inputs.__contains__, in_order([expression])):
                    self._guard(source, self._inputs[source], why)
            else:
                self._guard(expression, number.value, why)
        return _as_users_number(number.value, number.expression.is_whole)

    def release(self, key: StandIn) -> None:
        # A dictionary that was built on an earlier line may have been searched since, and a search
        # that misses leaves no guard. So a key is released only if it was hashed on the line that
        # is running now.
        hashed_here = f"{AS_KEY} ({users_line()})"
        for place, guard in reversed(list(enumerate(self.guards))):
            if guard.expression is key.expression and guard.why == hashed_here:
                del self.guards[place]
                return

    def _guard(self, expression: Expression, value: Any, why: str = "") -> None:
        if expression.variables and not self.is_over:
            self.guards.append(Guard(expression, value, why))


def _as_users_number(value: Any, is_whole: bool) -> Any:
    """A concrete value, in the type that a user's function expects."""
    if isinstance(value, mpq):
        return Whole(int(value)) if is_whole else fraction(value)
    return value
