"""The interpreter for floats, at many points at once. It steers a search, and decides nothing."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastiterate.symbolic.expression import Expression, Operation, in_order

_IN_FLOATS: dict[Operation, Callable[..., Any]] = {
    Operation.ADD: operator.add,
    Operation.MULTIPLY: operator.mul,
    Operation.RECIPROCAL: np.reciprocal,
    Operation.FLOOR: np.floor,
    Operation.SQRT: np.sqrt,
    Operation.LOG: np.log,
    Operation.EXP: np.exp,
    Operation.LESS: operator.lt,
    Operation.EQUAL: operator.eq,
    Operation.CHOOSE: np.where,
}


class FloatFormulas:
    """Like `Formulas`, with a float or an array of floats for each variable. Where an expression is
    undefined or overflows, its value is not finite."""

    def __init__(self, expressions: Sequence[Expression]) -> None:
        nodes = in_order(expressions)
        place = {node: i for i, node in enumerate(nodes)}
        self.size = len(nodes)
        self._constants = [
            _nearest(node.content) if node.operation is Operation.CONSTANT else None
            for node in nodes
        ]
        self._variables = [
            (place[n], n.content) for n in nodes if n.operation is Operation.VARIABLE
        ]
        self._steps = [
            (place[node], _IN_FLOATS[node.operation], [place[a] for a in node.arguments])
            for node in nodes
            if node.arguments
        ]
        self._results = [place[expression] for expression in expressions]

    def __call__(self, value_of: Callable[[Any], Any], points: int) -> Any:
        """A row for each expression, and a column for each of the `points`."""
        values: list[Any] = self._constants.copy()
        for place, name in self._variables:
            values[place] = value_of(name)
        with np.errstate(all="ignore"):
            for place, operation, arguments in self._steps:
                values[place] = operation(*[values[argument] for argument in arguments])
        table = np.empty((len(self._results), points))
        for row, place in enumerate(self._results):
            table[row] = values[place]
        return table


def _nearest(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.nan
