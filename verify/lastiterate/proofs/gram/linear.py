"""Reads the numbers of a run as linear forms in its inner products and gaps.

A product or quotient of two forms is not linear. One of them is then pinned: it is given a value,
by an extra equation. `constants.py` decides whether that loses generality.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple, TypeAlias

from gmpy2 import mpq

from lastiterate.arithmetic.quick import quick
from lastiterate.proofs.gram.run import Coefficient, Inner, Scalar
from lastiterate.proofs.theorem import Unprovable
from lastiterate.symbolic import Expression, Operation
from lastiterate.symbolic.evaluation import EXACTLY
from lastiterate.symbolic.expression import in_order

Form: TypeAlias = dict[Inner | Scalar | None, Any]
"""The coefficient of each unknown. The key None has the constant term."""


def combination(*terms: tuple[Any, Mapping[Any, Any]]) -> Form:
    """Σ weight·form, over pairs of a weight and a form."""
    total: Form = {}
    for weight, form in terms:
        for name, coefficient in form.items():
            total[name] = total.get(name, 0) + weight * coefficient
    known = zip(total, map(quick, total.values()), strict=True)
    return {name: c for name, c in known if type(c) is not mpq or c}


class _Root(NamedTuple):
    """The square root of a form. Two roots are compared by their squares."""

    square: Form
    source: Expression
    """The expression in the run of which this root is a multiple."""


class Pin(NamedTuple):
    """The number `source` of the run has been given a value, at which the form `equation` is 0."""

    source: Expression
    equation: Form


class Linearisation:
    """Turns expressions into forms, given values for the `constants`. A form that has to be pinned
    gets a value of about `size`, and is recorded in `pins`."""

    def __init__(self, constants: Mapping[Any, Any], size: Any = 1) -> None:
        self.constants, self.size = constants, mpq(size)
        self.pins: dict[Hashable, Pin] = {}
        self._known: dict[Expression, Any] = {}

    def number(self, coefficient: Coefficient) -> Any:
        """The value of a vector's coefficient, which is pinned if it depends on the unknowns."""
        if not isinstance(coefficient, Expression):
            return coefficient
        return self._pinned(self._read(coefficient), coefficient)

    def sides(self, left: Expression, right: Expression) -> tuple[Form, Form]:
        """Two forms that compare as these numbers do."""
        ours, theirs = self._read(left), self._read(right)
        squares = _square(ours), _square(theirs)
        if _Root in (type(ours), type(theirs)) and None not in squares:
            return squares  # type: ignore[return-value]
        return self._form(ours, left), self._form(theirs, right)

    def form(self, number: Expression) -> Form:
        return self._form(self._read(number), number)

    def _read(self, expression: Expression) -> Any:
        """The expression as a number, a form or a `_Root`."""
        if expression not in self._known:
            is_ready = all(argument in self._known for argument in expression.arguments)
            for node in [expression] if is_ready else in_order([expression]):
                if node not in self._known:
                    self._known[node] = self._node(node)
        return self._known[expression]

    def _node(self, node: Expression) -> Any:
        operation, parts = node.operation, [self._known[a] for a in node.arguments]
        if operation is Operation.CONSTANT:
            return node.content
        if operation is Operation.VARIABLE:
            if isinstance(node.content, Inner | Scalar):
                return {node.content: mpq(1)}
            if node.content not in self.constants:
                raise Unprovable(f"the claim uses {node.content}, which its class does not bound")
            return self.constants[node.content]
        if any(isinstance(part, dict | _Root) for part in parts):
            if operation is Operation.ADD:
                forms = map(self._form, parts, node.arguments)
                total = combination(*((1, form) for form in forms))
                return total if total.keys() - {None} else total.get(None, mpq(0))
            if operation is Operation.MULTIPLY:
                return self._product(node, parts)
            if operation is Operation.SQRT and isinstance(parts[0], dict):
                return _Root(parts[0], node)
        return quick(EXACTLY[operation](*map(self._pinned, parts, node.arguments)))

    def _product(self, node: Expression, parts: list[Any]) -> Any:
        if type(parts[0]) is _Root and parts[0] == parts[1]:
            return parts[0].square
        # The factor that is pinned is a number if there is one, and otherwise the older.
        (first, its_node), (second, other_node) = sorted(
            zip(parts, node.arguments, strict=True),
            key=lambda pair: (not self._has_value(pair[0]), pair[1].serial),
        )
        factor = self._pinned(first, its_node)
        if isinstance(second, _Root) and factor > 0:
            return _Root(combination((factor * factor, second.square)), second.source)
        if isinstance(second, dict):
            return combination((factor, second)) or mpq(0)
        return quick(factor * self._pinned(second, other_node))

    def _form(self, value: Any, node: Expression) -> Form:
        if isinstance(value, dict):
            return value
        return combination((self._pinned(value, node), {None: mpq(1)}))

    def _has_value(self, value: Any) -> bool:
        form = value.square if isinstance(value, _Root) else value
        return not isinstance(form, dict) or _direction(form)[1] in self.pins

    def _pinned(self, value: Any, node: Expression) -> Any:
        """A number, a form or a root as a number. A form is pinned unless a multiple of it already
        has been."""
        if isinstance(value, _Root):
            return quick(EXACTLY[Operation.SQRT](self._pinned(value.square, value.source)))
        if not isinstance(value, dict):
            return value
        length, direction = _direction(value)
        equation = combination((1, dict(direction)), (-self.size, {None: 1}))
        self.pins.setdefault(direction, Pin(node, equation))
        return quick(length * self.size + value.get(None, 0))


def _direction(form: Form) -> tuple[Any, frozenset[tuple[Any, Any]]]:
    """The form without its constant term, as a number times a form whose first coefficient is 1."""
    terms = {name: c for name, c in form.items() if name is not None}
    length = next(iter(terms.values()))
    return length, frozenset(combination((1 / length, terms)).items())


def _square(value: Any) -> Form | None:
    """The square of a root, or of a number that is not negative, as a form. None for anything
    else."""
    if isinstance(value, _Root):
        return value.square
    is_known = not isinstance(value, dict) and value >= 0
    return combination((value * value, {None: 1})) if is_known else None
