"""One step of a process as formulas, put together from the branches that paths have met so far.

A step is a sequence of substeps: the subgradient, the noise and the update. Each is traced by
itself, so that their numbers of branches add up and do not multiply. A substep reads some fields
and sets others. Each number in a field is a variable, and a `Part` is its name.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

from lastiterate.arithmetic import Estimate, Rational, Whole
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.quick import plain, quick
from lastiterate.engines.sample.atoms import cumulative_weights
from lastiterate.engines.sample.draws import CHOICE, ROUNDED_CHOICE, DrawName
from lastiterate.engines.sample.kernels import CHOICE_BITS
from lastiterate.model import Vector
from lastiterate.model.noise.tracing.traced_query import Part
from lastiterate.symbolic import (
    Expression,
    Formulas,
    Guard,
    Operation,
    StandIn,
    Trace,
    constant,
    variable,
)
from lastiterate.symbolic.piecewise import Piecewise
from lastiterate.symbolic.simplification import simplified

Fields: TypeAlias = dict[str, Any]
"""Named values, each of which is a number, a vector, a tuple of them, or None."""
Outcomes: TypeAlias = Sequence[tuple[Any, Fields]]
"""The probability of each outcome, with the fields that it sets."""
Drawing: TypeAlias = Callable[[DrawName], Any]
Bindings: TypeAlias = dict[Hashable, Expression]

MOST_OUTCOMES = 256
_MOST_BRANCHES = 64
_DOMAIN_CHECKS = {Operation.SQRT: Operation.LESS, Operation.RECIPROCAL: Operation.EQUAL}


class UntraceableError(Exception):
    """The step cannot be written as formulas. The message says why."""


def map_parts(fields: Fields, convert: Callable[[Part, Any], Any]) -> Fields:
    """The same fields, with `convert(part, number)` in place of each number."""

    def mapped(name: str, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(mapped(f"{name}.{i}", item) for i, item in enumerate(value))
        if isinstance(value, Vector):
            return Vector.unchecked(convert(Part(name, i), c) for i, c in enumerate(value))
        return None if value is None else convert(Part(name), value)

    return {name: mapped(name, value) for name, value in fields.items()}


def parts_of(fields: Fields) -> dict[Any, Any]:
    """Each number in the fields, by its `Part`."""
    found: dict[Part, Any] = {}
    map_parts(fields, found.__setitem__)
    return found


def vector_of(formulas: Any) -> Any:
    """A vector whose coordinates are expressions."""
    return Vector.unchecked(formulas)


def as_expression(number: Any) -> Expression:
    if isinstance(number, StandIn):
        return number.expression
    return number if isinstance(number, Expression) else constant(number)


class TracedCall(NamedTuple):
    """One branch of a substep: the conditions for taking it, and its possible outcomes."""

    guards: Sequence[Guard]
    outcomes: Outcomes
    """Their numbers may be exact, stand-ins or expressions."""


class Substep:
    """A substep, with the branches of it that are known. `follow` gives the branch that is taken at
    some exact fields and draws."""

    def __init__(self, follow: Callable[[Fields, Drawing], TracedCall]) -> None:
        self._follow, self._function = follow, Piecewise()
        self._parts: list[Part] = []

    def __len__(self) -> int:
        return len(self._function)

    def visit(self, fields: Fields, drawn: Mapping[Any, Any]) -> Fields:
        """Learn the branch at these fields, and return the fields that it sets for these draws."""
        guards, outcomes = self._follow(fields, lambda name: drawn.get(name, Rational(0)))
        rows = [parts_of(sets) for _, sets in outcomes]
        self._parts = self._parts or list(rows[0])
        if any(list(row) != self._parts for row in rows):
            raise UntraceableError("its state changes shape")
        if len(rows) > MOST_OUTCOMES or len(self) >= _MOST_BRANCHES:
            raise UntraceableError("it has too many branches or values")
        chances = [as_expression(chance) for chance, _ in outcomes]
        limits = [Guard(limit, True) for limit in _limits(chances)]
        results = [chosen(limits, [as_expression(row[part]) for row in rows]) for part in rows[0]]
        # The last result is there to show where no branch is known, even if the others cancel.
        self._function.add(guards, [*results, constant(0)])
        known = parts_of(fields) | dict(drawn)
        numbers = iter(Formulas(results)(lambda name: quick(known.get(name, 0))))
        return map_parts(outcomes[0][1], lambda _, like: number_like(like, next(numbers)))

    def formulas(self, bindings: Bindings) -> tuple[Bindings, Expression]:
        """The formula for each number that the substep sets, and one more formula that is in doubt
        at any state where no branch is known."""
        *results, coverage = simplified(self._function.formulas(), bindings)
        return dict(zip(self._parts, results, strict=True)), coverage


def chosen(conditions: Sequence[Guard], values: Sequence[Expression]) -> Expression:
    """A formula for the value at the first condition that holds, or else for the last value. Each
    condition must imply the next."""
    if not conditions:
        return values[0]
    middle = len(conditions) // 2
    before = chosen(conditions[:middle], values[: middle + 1])
    after = chosen(conditions[middle + 1 :], values[middle + 1 :])
    question, answer, _ = conditions[middle]
    return Operation.CHOOSE(question, *((before, after) if answer else (after, before)))


def _limits(chances: list[Expression]) -> list[Expression]:
    """For each outcome but the last, the condition that the draw falls on it or an earlier one."""
    if all(chance.operation is Operation.CONSTANT for chance in chances):
        weights = cumulative_weights([chance.content for chance in chances], bits=CHOICE_BITS)
        return [Operation.LESS(variable(CHOICE), constant(w)) for w in weights[:-1].tolist()]
    uniform = Operation.MULTIPLY(constant(Rational(1, 2**CHOICE_BITS)), variable(ROUNDED_CHOICE))
    return [Operation.LESS(uniform, total) for total in accumulate(chances[:-1], Operation.ADD)]


def number_like(like: Any, number: Any) -> Any:
    """`number` as an exact number, and as a whole one if it and `like` both are. Such numbers only
    steer the search for branches, so an interval may be replaced by one of its ends."""
    if isinstance(number, Estimate):
        return Rational(number.floats()[0])
    return Whole(int(number)) if isinstance(like, Whole) and number % 1 == 0 else plain(number)


class _Trace(Trace):
    """A trace for code that will run in floats."""

    def apply(self, operation: Operation, *operands: StandIn) -> Any:
        """Drop the guard by which a root or a reciprocal has just asked whether it is defined. The
        array code checks that anyway, and the guard would be in doubt when a sum of squares is 0.
        """
        if operation in _DOMAIN_CHECKS:
            question = _DOMAIN_CHECKS[operation](operands[0].expression, constant(0, is_whole=True))
            if self.guards[-1:] == [Guard(question, False)]:
                self.guards.pop()
        return super().apply(operation, *operands)

    def power(self, base: Any, exponent: StandIn) -> Any:
        """Write Adam's βᵏ as exp(k·log β), so that the branch does not depend on the value of k."""
        if not (exponent.expression.is_whole and (exact := exponent.of(base))):
            return super().power(base, exponent)
        if exact.expression.variables or (base := exact.value) < 0 or exponent < 1:
            return super().power(base, exponent)
        if base in (0, 1):
            return plain(base)
        product = Operation.MULTIPLY(Operation.LOG(constant(base)), exponent.expression)
        return StandIn.new(self, Operation.EXP(product), base ** int(exponent.value))


def traced(function: Callable[[Fields, Drawing], Outcomes]) -> Substep:
    """A substep that runs the function on stand-in numbers. Each trace must match a real run."""

    def follow(fields: Fields, draw: Drawing) -> TracedCall:
        real = function(fields, draw)
        with _Trace() as trace:
            shown = map_parts(
                fields, lambda part, n: trace.stand_in(part, n, isinstance(n, int | Whole))
            )
            try:
                outcomes = function(shown, lambda name: trace.stand_in(name, draw(name)))
            except Exception as error:
                raise UntraceableError(str(error)) from error
        these, those = list(_numbers(real)), list(_numbers(outcomes))
        if len(these) != len(those) or not all(map(_may_be_equal, these, those)):
            raise UntraceableError("it gives another answer on stand-in numbers")
        if pin := next((g for g in trace.guards if g.why and not _has_few_values(g)), None):
            raise UntraceableError(f"a number is pinned by {pin.why}")
        # A state that is whole here need not always be.
        state = parts_of(shown | {"k": None}).values()
        wholes = (as_expression(number) for number in state if isinstance(number, Whole))
        are_whole = [Guard(Operation.EQUAL(Operation.FLOOR(n), n), True) for n in wholes]
        return TracedCall([*are_whole, *trace.guards], outcomes)

    return Substep(follow)


def given(fields: Fields) -> Substep:
    """A substep whose formulas are known."""
    return Substep(lambda *_: TracedCall((), [(1, fields)]))


def _has_few_values(pin: Guard) -> bool:
    """Guess whether a pinned number takes only a few values. If it takes many, we give up at once
    instead of tracing a branch for each."""
    number = pin.expression
    has_many = any(
        isinstance(name, DrawName) or name.field in ("k", "x") for name in number.variables
    )
    return not has_many or (number.is_whole and bool(number.arguments))


def _numbers(outcomes: Outcomes) -> Iterable[Any]:
    for chance, fields in outcomes:
        for number in (chance, *parts_of(fields).values()):
            if not isinstance(number, Expression):
                yield number.value if isinstance(number, StandIn) else number


def _may_be_equal(this: Any, that: Any) -> bool:
    a, b = rigorous(plain(this)), rigorous(plain(that))
    return bool(a.lower <= b.upper and b.lower <= a.upper)
