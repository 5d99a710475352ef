"""A function that a claim hands to an engine or a rule, such as the `of` of an expectation."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

import z3

from lastiterate.arithmetic.watch import Watch
from lastiterate.errors import Unmet
from lastiterate.model import Vector
from lastiterate.proofs.branch import Branch, formula
from lastiterate.proofs.confirmation import Meaning, Valuation
from lastiterate.proofs.failures import may_raise
from lastiterate.proofs.purity import keeping_no_state
from lastiterate.proofs.theorem import unprovable
from lastiterate.proofs.vectors.space import any_vector
from lastiterate.proofs.vectors.vector import AnyVector
from lastiterate.symbolic import Guard

Maker: TypeAlias = Callable[[str, Meaning], Any]
"""From a name and a meaning, a stand-in for every value of one argument."""


class Case(NamedTuple):
    """Where the `guards` hold, a function gives the `outcome`, which may be an exception."""

    guards: Sequence[Guard]
    outcome: Any
    key: Hashable


class Traced:
    """The function has been run on stand-ins for all of its arguments. Two functions with the same
    `key` are equal. Unless it `may_fail`, it raises for no argument."""

    def __init__(
        self, function: Callable[..., Any], makers: Sequence[Maker], may_fail: bool = False
    ) -> None:
        self.function, self._makers, self._may_fail = function, makers, may_fail
        self._depth = Branch.current().depth + 1
        self._names = [f"argument {i + 1}·{self._depth}" for i in range(len(makers))]
        self.cases = self._trace()
        self.key = frozenset(case.key for case in self.cases)

    def _trace(self) -> list[Case]:
        branch = Branch.current()
        if branch.depth + 1 != self._depth:
            raise unprovable("it uses a function of its own inside another")
        branch.depth += 1
        try:
            with keeping_no_state(self.function):
                return branch.in_each_case(self._one_case)
        finally:
            branch.depth -= 1

    def _one_case(self) -> Case:
        branch = Branch.current()
        # The makers' own names tell apart arguments of different kinds in one position.
        arguments = [
            make(f"{name} {make.__qualname__}", _argument(name))
            for make, name in zip(self._makers, self._names, strict=True)
        ]
        if not self._may_fail:
            outcome = applied(self.function, *arguments)
        else:
            try:
                with Watch():
                    outcome = self.function(*arguments)
            except (Exception, Unmet) as error:
                outcome = error
        guards = branch.innermost.guards
        conditions = z3.And([branch.translation.guard(g.expression, g.value) for g in guards])
        # The depth tells its own arguments from those of a function that it lies inside.
        return Case(guards, outcome, (self._depth, branch.key(conditions), key_of(outcome)))

    def check_unchanged(self) -> None:
        """A rule calls the function later than the claim did, and more than once."""
        if not self.key.issuperset(case.key for case in self._trace()):
            name = getattr(self.function, "__name__", "a function")
            raise unprovable(f"{name} answers one question in two ways; it may keep state")

    def __call__(self, *arguments: Any) -> Any:
        return applied(self.function, *arguments)

    def in_case(self, case: Valuation) -> Callable[..., Any]:
        """The formulas as a function of concrete arguments."""

        def function(*arguments: Any) -> Any:
            inner = case.with_inputs(dict(zip(self._names, arguments, strict=True)))
            outcome = next(each.outcome for each in self.cases if inner.satisfies(each.guards))
            if isinstance(outcome, BaseException):
                raise outcome
            return inner.of(outcome)

        return function


def _argument(name: str) -> Meaning:
    return lambda case: case.inputs[name]


def applied(function: Callable[..., Any], *arguments: Any) -> Any:
    """One call of a user's function, which must be defined here."""
    try:
        with Watch():
            return function(*arguments)
    except (Exception, Unmet) as error:
        raise may_raise(error) from error


def key_of(value: Any) -> Hashable:
    """Numbers, vectors and tuples of them that have the same key are equal."""
    if isinstance(value, BaseException) or value is None:
        return repr(type(value))
    if isinstance(value, str):
        return value
    if isinstance(value, tuple):
        return tuple(map(key_of, value))
    return value.key if isinstance(value, AnyVector) else Branch.current().key(formula(value))


def shape_of(value: Any) -> Hashable:
    if isinstance(value, tuple):
        return tuple(map(shape_of, value))
    return None if value is None else "vector" if isinstance(value, Vector) else "number"


def numbers_in(state: Any) -> list[Any]:
    """Those parts of a state that are not vectors."""
    if isinstance(state, tuple):
        return [number for part in state for number in numbers_in(part)]
    return [] if isinstance(state, Vector) else [state]


def any_like(value: Any, name: str, real: Meaning) -> Any:
    """A stand-in for every value of the same shape."""

    def part(i: int) -> Any:
        return any_like(value[i], f"{name}[{i}]", lambda case: real(case)[i])

    if isinstance(value, tuple):
        return tuple(map(part, range(len(value))))
    if isinstance(value, Vector):
        return any_vector(f"vector {name}", real)
    return None if value is None else Branch.current().number(name, real)


def like(value: Any) -> Maker:
    return lambda name, real: any_like(value, name, real)


def whole_from(first: Any, last: Any = None) -> Maker:
    """Any whole number in this range. If that may be empty, use it only in a scope."""

    def whole(name: str, real: Meaning) -> Any:
        k = (branch := Branch.current()).number(name, real, is_whole=True)
        branch.know(formula(first) <= formula(k))
        if last is not None:
            branch.know(formula(k) <= formula(last))
        return k

    return whole
