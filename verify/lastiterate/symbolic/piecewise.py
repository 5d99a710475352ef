"""Joins the traced branches of a function into one formula, with a `CHOOSE` for each guard."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from lastiterate.symbolic.expression import UNEXPLORED, Expression, Operation, constant
from lastiterate.symbolic.locality import Stretch
from lastiterate.symbolic.simplification import simplified
from lastiterate.symbolic.trace import Guard

_Conditions = dict[Expression, bool]
_Branch = tuple[_Conditions, Sequence[Expression]]


class Piecewise:
    """A function, as far as its branches are known. Elsewhere its formula gives `UNEXPLORED`.

    >>> from lastiterate.symbolic import variable
    >>> x, function = variable("x"), Piecewise()
    >>> function.add([Guard(Operation.LESS(x, constant(0)), False)], [x])
    True
    >>> function.formulas()
    [choose(less(x, 0), unexplored, x)]
    """

    def __init__(self) -> None:
        self._branches: dict[object, _Branch] = {}

    def __len__(self) -> int:
        return len(self._branches)

    def add(self, guards: Iterable[Guard], results: Sequence[Expression]) -> bool:
        """Add a branch: where the guards hold, the function gives these results. Returns whether
        the branch is new."""
        if (key := tuple(guard[:2] for guard in guards)) in self._branches:
            return False
        asked = [_as_comparison(*guard) for guard in key]
        pairs = zip(simplified([comparison for comparison, _ in asked]), asked, strict=True)
        conditions = {
            comparison: answer for comparison, (_, answer) in pairs if comparison.variables
        }
        self._branches[key] = _unimplied(conditions), results
        return True

    def formulas(self) -> list[Expression]:
        """One expression for each result, which covers every known branch."""
        branches = list(self._branches.values())
        return _joined(branches, [UNEXPLORED] * len(branches[0][1]))


def _as_comparison(expression: Expression, value: Any) -> tuple[Expression, bool]:
    """A guard as a comparison and its answer. A pin becomes an equality."""
    if expression.operation in (Operation.LESS, Operation.EQUAL):
        return expression, value
    return Operation.EQUAL(expression, constant(value)), True


def _unimplied(conditions: _Conditions) -> _Conditions:
    """The conditions, less those that follow from earlier ones, as 1 + x > 0 follows from x ≥ 0. A
    `Law` sorts its values, and so leaves many such conditions."""
    kept, known = {}, defaultdict[Expression, Stretch](Stretch)
    for comparison, answer in conditions.items():
        is_flipped = comparison.arguments[0].operation is Operation.CONSTANT
        formula, threshold = comparison.arguments[:: -1 if is_flipped else 1]
        at, before = threshold.content, known[formula]
        if comparison.operation is Operation.LESS and answer == is_flipped:
            known[formula] &= Stretch(lower=at, includes_lower=not answer)
        elif comparison.operation is Operation.LESS:
            known[formula] &= Stretch(upper=at, includes_upper=not answer)
        elif answer:
            known[formula] &= Stretch.point(at)
        is_exclusion = comparison.operation is Operation.EQUAL and not answer
        if at in before if is_exclusion else known[formula] != before:
            kept[comparison] = answer
    return kept


def _joined(branches: Sequence[_Branch], otherwise: Sequence[Expression]) -> list[Expression]:
    """Formulas for the results of the first branch whose conditions hold, or else for
    `otherwise`."""
    if not branches:
        return list(otherwise)
    conditions, results = branches[0]
    if not conditions:
        return list(results)
    question = next(iter(conditions))
    otherwise = _joined([branch for branch in branches if question not in branch[0]], otherwise)

    def given(answer: bool) -> list[Expression]:
        remaining = [
            ({other: value for other, value in needed.items() if other is not question}, gives)
            for needed, gives in branches
            if needed.get(question) == answer
        ]
        return _joined(remaining, otherwise)

    pairs = zip(given(True), given(False), strict=True)
    return [Operation.CHOOSE(question, *pair) for pair in pairs]
