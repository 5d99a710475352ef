"""The interpreter that evaluates expressions in plain floats, at many points at once. It has no
error bound, so it only steers a search, and decides no verdict."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastiterate.symbolic.evaluation import Formulas
from lastiterate.symbolic.expression import Expression, Operation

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
        self._formulas = Formulas(expressions, _IN_FLOATS, _nearest)
        self.size = self._formulas.size

    def __call__(self, value_of: Callable[[Any], Any], points: int) -> Any:
        """A table with a row for each expression, and a column for each of the `points`."""
        with np.errstate(all="ignore"):
            rows = self._formulas(value_of)
        table = np.empty((len(rows), points))
        for i, row in enumerate(rows):
            table[i] = row
        return table


def _nearest(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.nan
