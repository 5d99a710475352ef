"""Expressions: directed acyclic graphs whose nodes are a fixed set of primitive operations."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from enum import Enum, auto
from itertools import count
from operator import attrgetter
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from gmpy2 import mpq

from lastiterate.arithmetic import Estimate, Surd

Meaning = TypeVar("Meaning")


class Operation(Enum):
    """The primitives. Calling one on expressions builds the node that applies it to them."""

    CONSTANT = auto()
    VARIABLE = auto()
    ADD = auto()
    MULTIPLY = auto()
    RECIPROCAL = auto()
    FLOOR = auto()
    SQRT = auto()
    LOG = auto()
    EXP = auto()
    LESS = auto()
    EQUAL = auto()
    CHOOSE = auto()
    """The second argument if the first is true, and otherwise the third."""

    __hash__ = object.__hash__

    def __call__(self, *arguments: Expression) -> Expression:
        is_whole = self is Operation.FLOOR or (
            self in (Operation.ADD, Operation.MULTIPLY) and all(a.is_whole for a in arguments)
        )
        return _interned((self, *arguments), self, arguments, None, is_whole)


class Expression:
    """One node of a graph. Equal expressions are the same object, so they compare and hash by
    identity.

    `content` is the value of a constant or the name of a variable. `variables` holds the names of
    all the variables that the expression depends on. `is_whole` says that it is an integer by its
    type, whatever the variables are. `serial` grows with each new node, so sorting by it puts
    arguments first.
    """

    __slots__ = (
        "__weakref__",
        "arguments",
        "content",
        "is_whole",
        "operation",
        "serial",
        "variables",
    )

    def __init__(
        self, operation: Operation, arguments: tuple[Expression, ...], content: Any, is_whole: bool
    ) -> None:
        self.operation, self.arguments = operation, arguments
        self.content, self.is_whole, self.serial = content, is_whole, next(_SERIALS)
        own = [content] if operation is Operation.VARIABLE else []
        self.variables: frozenset[Any] = frozenset(own).union(*(a.variables for a in arguments))

    def __repr__(self) -> str:
        if not self.arguments:
            return str(self.content)
        return f"{self.operation.name.lower()}({', '.join(map(repr, self.arguments))})"


_SERIALS = count()
_KNOWN: WeakValueDictionary[Hashable, Expression] = WeakValueDictionary()


def _interned(key: Hashable, *fields: Any) -> Expression:
    if (known := _KNOWN.get(key)) is None:
        known = _KNOWN[key] = Expression(*fields)
    return known


def variable(name: Hashable, is_whole: bool = False) -> Expression:
    return _interned((Operation.VARIABLE, name, is_whole), Operation.VARIABLE, (), name, is_whole)


def constant(value: Any, is_whole: bool = False) -> Expression:
    """The expression for a rational, a surd or an interval. A rational is stored as gmpy2's `mpq`,
    for speed."""
    if isinstance(value, Estimate):
        # Two intervals with the same ends may hold different numbers.
        key: Hashable = id(value)
    elif isinstance(value, Surd):
        key = frozenset(value.terms.items())
    else:
        value = mpq(value)
        key = value.as_integer_ratio()
    return _interned((Operation.CONSTANT, key, is_whole), Operation.CONSTANT, (), value, is_whole)


UNEXPLORED = variable("unexplored")
"""A placeholder for a function's result on inputs that none of its traced branches covers."""


def in_order(
    expressions: Iterable[Expression], known: Container[Expression] = ()
) -> list[Expression]:
    """All the nodes of the expressions, each once and after its arguments. Nodes that are `known`
    are left out, and so is whatever lies only below them."""
    found, pending = set(), list(expressions)
    while pending:
        if (node := pending.pop()) not in found and node not in known:
            found.add(node)
            pending += node.arguments
    return sorted(found, key=attrgetter("serial"))


def interpret(expressions: Sequence[Expression], meaning: Callable[..., Meaning]) -> list[Meaning]:
    """The value of each expression under an interpreter. `meaning(node, *arguments)` is called once
    for each node, with the values that it returned for the node's arguments."""
    known: dict[Expression, Meaning] = {}
    for node in in_order(expressions):
        known[node] = meaning(node, *map(known.__getitem__, node.arguments))
    return [known[expression] for expression in expressions]
