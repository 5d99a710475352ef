"""The interpreter that simplifies: it substitutes for variables, and collects like terms.

Constants are combined exactly, so they cancel before anything is rounded. Each comparison is
rewritten as a sum of terms against one constant, so comparisons that differ only in spelling become
the same expression.
"""

from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from typing import Any, TypeAlias

from lastiterate.arithmetic import Estimate, Surd
from lastiterate.arithmetic.quick import quick
from lastiterate.symbolic.evaluation import EXACTLY
from lastiterate.symbolic.expression import UNEXPLORED, Expression, Operation, constant, interpret

_Sum: TypeAlias = dict[Expression | None, Any]
"""A linear combination, as a mapping from terms to their nonzero coefficients. The key None is the
constant term."""


def simplified(
    expressions: Sequence[Expression], bindings: Mapping[Hashable, Expression] | None = None
) -> list[Expression]:
    """The expressions in a simpler form, with each variable that is named in `bindings` replaced. A
    comparison whose answer is known becomes the constant 1 or 0.

    >>> from lastiterate.symbolic import variable
    >>> x = variable("x")
    >>> simplified([Operation.LESS(Operation.ADD(x, x), variable("y"))], {"y": constant(1)})
    [less(x, 1/2)]
    """
    names = [name for name in bindings or () if any(name in e.variables for e in expressions)]
    sums = interpret([bindings[name] for name in names], _as_sum) if bindings else []
    bound = dict(zip(names, sums, strict=True))

    def meaning(node: Expression, *arguments: _Sum) -> _Sum:
        is_bound = node.operation is Operation.VARIABLE and node.content in bound
        return bound[node.content] if is_bound else _as_sum(node, *arguments)

    return list(map(_expression, interpret(expressions, meaning)))


def _as_sum(node: Expression, *arguments: _Sum) -> _Sum:
    """A node as a linear combination, from those of its arguments."""
    operation, constants = node.operation, [_constant_in(argument) for argument in arguments]
    match operation:
        case Operation.CONSTANT:
            return _number(node.content)
        case Operation.VARIABLE:
            return {node: 1}
        case Operation.ADD:
            return _plus(*arguments)
        case Operation.MULTIPLY if constants[0] is not None:
            return _times(arguments[1], constants[0])
        case Operation.MULTIPLY if constants[1] is not None:
            return _times(arguments[0], constants[1])
        case Operation.LESS | Operation.EQUAL:
            return _comparison(operation, _plus(arguments[0], _times(arguments[1], -1)))
        case Operation.CHOOSE if constants[0] is not None or arguments[1] == arguments[2]:
            return arguments[1 if constants[0] else 2]
        case Operation.CHOOSE if product := _choice_of_factor(*arguments):
            return {product: 1}
    if all(value is not None for value in constants):
        try:
            if not isinstance(value := EXACTLY[operation](*constants), Estimate):
                return _number(value)
        except (ZeroDivisionError, ValueError):  # It is on a branch that is not taken.
            return {}
    return {operation(*map(_expression, arguments)): 1}


def _comparison(operation: Operation, difference: _Sum) -> _Sum:
    """The comparison of `difference` with 0, scaled so that its first term has the coefficient
    1."""
    if (value := _constant_in(difference)) is not None:
        return _number(int(EXACTLY[operation](value, 0)))
    first = next(coefficient for term, coefficient in difference.items() if term is not None)
    can_divide = not isinstance(first, Surd) or first.has_exact_reciprocal
    scale = 1 / quick(first) if can_divide else 1
    terms = _times(difference, scale)
    threshold = constant(-terms.pop(None, 0))
    sides = _expression(terms), threshold
    return {operation(*(sides[::-1] if operation is Operation.LESS and scale < 0 else sides)): 1}


def _choice_of_factor(condition: _Sum, *arms: _Sum) -> Expression | None:
    """Rewrite "a·s if c else b·s" as "(a if c else b)·s", or return None. Noise that is a scale
    times one of a few constants then computes the scale once."""
    question, factors, formulas = _expression(condition), [], set()
    for arm in arms:
        first = next((term for term in arm if term is not None), None)
        if first is None or isinstance(arm[first], Surd):
            if arm:
                return None
            factors.append(constant(0))
        elif arm == {first: 1} and first.operation is Operation.MULTIPLY:
            factors.append(first.arguments[0])
            formulas.add(first.arguments[1])
        else:
            factors.append(constant(arm[first]))
            formulas.add(_expression(_times(arm, 1 / quick(arm[first]))))
    if len(formulas) != 1:
        return None
    # The formula will be computed whatever the answer, so it must not rely on the question to keep
    # it from dividing by 0.
    if (formula := formulas.pop()).variables & (question.variables | UNEXPLORED.variables):
        return None
    return Operation.MULTIPLY(Operation.CHOOSE(question, *factors), formula)


def _number(value: Any) -> _Sum:
    if isinstance(value, Estimate):
        return {constant(value): 1}
    return {None: quick(value)} if value else {}


def _constant_in(terms: _Sum) -> Any:
    """The sum's value if it is a constant, and otherwise None."""
    return terms.get(None, quick(0)) if len(terms) == (None in terms) else None


def _plus(these: _Sum, those: _Sum) -> _Sum:
    total = these | {term: quick(these.get(term, 0) + more) for term, more in those.items()}
    return {term: coefficient for term, coefficient in total.items() if coefficient}


def _times(terms: _Sum, factor: Any) -> _Sum:
    return {term: quick(c * factor) for term, c in terms.items()} if factor else {}


def _expression(terms: _Sum) -> Expression:
    parts = [
        term if coefficient == 1 else Operation.MULTIPLY(constant(coefficient), term)
        for term, coefficient in terms.items()
        if term is not None
    ]
    if None in terms or not parts:
        parts.append(constant(terms.get(None, 0)))
    return reduce(Operation.ADD, parts)
