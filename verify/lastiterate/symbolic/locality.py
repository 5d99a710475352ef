"""The interpreter for local linear forms: how far can one variable move before anything changes?

Near a given point most expressions are linear in that variable. A comparison or a floor of a linear
form is constant up to a threshold that can be solved for exactly. This is how an engine learns
that an oracle gives one law on a whole band of states, or for many steps in a row.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from lastiterate.arithmetic import Estimate
from lastiterate.symbolic.evaluation import EXACTLY
from lastiterate.symbolic.expression import Expression, Operation, interpret


class Stretch(NamedTuple):
    """An interval of the line, which may be open or closed at each end. The ends are exact or
    infinite."""

    lower: Any = -math.inf
    upper: Any = math.inf
    includes_lower: bool = False
    includes_upper: bool = False

    @classmethod
    def point(cls, x: Any) -> Stretch:
        return cls(x, x, True, True)

    def __and__(self, other: Stretch) -> Stretch:
        lower, excludes_lower = max((s.lower, not s.includes_lower) for s in (self, other))
        upper, includes_upper = min((s.upper, s.includes_upper) for s in (self, other))
        return Stretch(lower, upper, not excludes_lower, includes_upper)

    def __contains__(self, x: Any) -> bool:
        is_above = x >= self.lower if self.includes_lower else x > self.lower
        return bool(is_above and (x <= self.upper if self.includes_upper else x < self.upper))


def stretch_of(
    expressions: Sequence[Expression],
    value_of: Callable[[Any], Any],
    name: Any,
    may_vary: int = 0,
    period: int = 0,
) -> tuple[Stretch, list[tuple[Any, Any]]]:
    """How far the variable `name` can move from its present value while the expressions stay the
    same.

    Returns that interval, and the present value and slope of each expression. The first `may_vary`
    expressions need only stay linear. Where nothing more can be shown, the interval is the present
    point alone. With a `period`, the result holds only at points that are a whole number of periods
    away.
    """
    here = value_of(name)
    limits = [Stretch()]

    def stay_on_this_side(value: Any, slope: Any, zero_goes_with: int) -> None:
        """Limit the interval to where value + slope·(move) keeps its sign. The value 0 counts as
        having the sign `zero_goes_with`."""
        if isinstance(root := here - value / slope, Estimate) or not (value or zero_goes_with):
            limits.append(Stretch.point(here))
            return
        sign = (value > 0) - (value < 0) or zero_goes_with
        if (sign > 0) == (slope > 0):
            limits.append(Stretch(lower=root, includes_lower=sign == zero_goes_with))
        else:
            limits.append(Stretch(upper=root, includes_upper=sign == zero_goes_with))

    def linear_form(node: Expression, *forms: tuple[Any, Any]) -> tuple[Any, Any]:
        if node.operation is Operation.VARIABLE:
            return value_of(node.content), int(node.content == name)
        if node.operation is Operation.CONSTANT:
            return node.content, 0
        values, slopes = zip(*forms, strict=True)
        value = EXACTLY[node.operation](*values)
        if name not in node.variables:
            return value, 0
        is_exact = not any(isinstance(number, Estimate) for number in values)
        match node.operation:
            case _ if not any(slopes) and node.operation is not Operation.CHOOSE:
                pass
            case Operation.ADD if is_exact:
                return value, slopes[0] + slopes[1]
            case Operation.MULTIPLY if is_exact and not all(slopes):
                return value, slopes[0] * values[1] + slopes[1] * values[0]
            case Operation.CHOOSE:
                return value, slopes[1 if values[0] else 2]
            case Operation.FLOOR if is_exact and period and slopes[0] * period % 1 == 0:
                return value, slopes[0]
            case Operation.FLOOR if is_exact:
                stay_on_this_side(values[0] - value, slopes[0], 1)
                stay_on_this_side(values[0] - value - 1, slopes[0], 1)
            case Operation.LESS | Operation.EQUAL if is_exact:
                if slope := slopes[0] - slopes[1]:
                    is_less = node.operation is Operation.LESS
                    stay_on_this_side(values[0] - values[1], slope, int(is_less))
            case _:
                limits.append(Stretch.point(here))
        return value, 0

    forms = interpret(expressions, linear_form)
    if any(slope for _, slope in forms[may_vary:]):
        return Stretch.point(here), forms
    stretch = limits.pop()
    for limit in limits:
        stretch &= limit
    return stretch, forms
