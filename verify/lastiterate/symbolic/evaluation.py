"""The interpreter that evaluates expressions in exact numbers."""

import math
import operator
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cached_property
from typing import Any

from gmpy2 import mpq

from lastiterate.arithmetic import exp, log, sqrt
from lastiterate.symbolic.expression import Expression, Operation, in_order

EXACTLY: dict[Operation, Callable[..., Any]] = {
    Operation.ADD: operator.add,
    Operation.MULTIPLY: operator.mul,
    Operation.RECIPROCAL: lambda x: 1 / x,
    Operation.FLOOR: lambda x: mpq(x // 1 if type(x) is mpq else operator.index(math.floor(x))),
    Operation.SQRT: sqrt,
    Operation.LOG: log,
    Operation.EXP: exp,
    Operation.LESS: operator.lt,
    Operation.EQUAL: operator.eq,
    Operation.CHOOSE: lambda condition, then, otherwise: then if condition else otherwise,
}
"""What each operation does to exact numbers."""

_CALLS_BEFORE_COMPILING = 200


class Formulas:
    """A list of expressions, laid out once as a flat programme so that they can be evaluated many
    times. The arithmetic is exact, unless other `operations` and a conversion of constants are
    given.

    >>> from lastiterate.symbolic import constant, variable
    >>> x = variable("x")
    >>> Formulas([Operation.ADD(x, constant(1))])({"x": mpq(1, 2)}.get)
    [mpq(3,2)]
    """

    def __init__(
        self,
        expressions: Sequence[Expression],
        operations: Mapping[Operation, Callable[..., Any]] = EXACTLY,
        convert: Callable[[Any], Any] = lambda number: number,
    ) -> None:
        nodes = in_order(expressions)
        place = {node: i for i, node in enumerate(nodes)}
        self.size = len(nodes)
        self._contents = [
            convert(node.content) if node.operation is Operation.CONSTANT else node.content
            for node in nodes
        ]
        self._variables = [place[n] for n in nodes if n.operation is Operation.VARIABLE]
        self._steps = [
            (place[node], operations[node.operation], [place[a] for a in node.arguments])
            for node in nodes
            if node.arguments
        ]
        self._results = [place[expression] for expression in expressions]
        self._calls = 0

    def __call__(self, value_of: Callable[[Any], Any]) -> list[Any]:
        """The value of each expression, where `value_of(name)` is that of a variable. Rationals go
        in and come out as gmpy2's `mpq`."""
        self._calls += 1
        if self._calls > _CALLS_BEFORE_COMPILING:
            return self._compiled(value_of)
        values = self._contents.copy()
        for place in self._variables:
            values[place] = value_of(values[place])
        for place, operation, arguments in self._steps:
            if len(arguments) == 2:
                values[place] = operation(values[arguments[0]], values[arguments[1]])
            else:
                values[place] = operation(*[values[argument] for argument in arguments])
        return [values[place] for place in self._results]

    @cached_property
    def _compiled(self) -> Callable[[Callable[[Any], Any]], list[Any]]:
        """The same steps as one straight-line Python function, which runs three times as fast. Its
        source holds only numbered names, and never a user's text."""
        names: dict[str, Any] = {f"v{place}": value for place, value in enumerate(self._contents)}
        lines = [f"u{place} = value_of(v{place})" for place in self._variables]
        spelled = {place: f"v{place}" for place in range(len(self._contents))}
        spelled |= {place: f"u{place}" for place in self._variables}
        for place, operation, arguments in self._steps:
            names[f"f{place}"], given = operation, ", ".join(spelled[a] for a in arguments)
            lines.append(f"u{place} = f{place}({given})")
            spelled[place] = f"u{place}"
        lines.append(f"return [{', '.join(spelled[place] for place in self._results)}]")
        exec("def formulas(value_of): " + "; ".join(lines), names)
        return names["formulas"]  # type: ignore[no-any-return]


class Continuation:
    """Evaluates one expression, given the values of the `known` nodes. The guards of a branch share
    most of their nodes, so each guard continues from those before it. Guards hold no `CHOOSE`, so
    each node has at most two arguments."""

    def __init__(self, expression: Expression, known: Container[Expression]) -> None:
        self.nodes, self._result = in_order([expression], known), expression
        self._constants = {n: n.content for n in self.nodes if n.operation is Operation.CONSTANT}
        self._variables = [n for n in self.nodes if n.operation is Operation.VARIABLE]
        self._steps: list[Any] = [
            (node, EXACTLY[node.operation], *(*node.arguments, None)[:2])
            for node in self.nodes
            if node.arguments
        ]

    def run(self, values: dict[Any, Any], value_of: Callable[[Any], Any]) -> Any:
        """The expression's value. The values of its nodes are added to `values`, for the next
        guard."""
        values |= self._constants
        for node in self._variables:
            values[node] = value_of(node.content)
        for node, operation, a, b in self._steps:
            values[node] = operation(values[a], values[b]) if b else operation(values[a])
        return values[self._result]
