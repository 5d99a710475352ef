"""Functions that a claim or its proof passes to an engine or a rule, such as a potential or the
step of a recursion. Each is run once on stand-ins for all of its arguments, on each of its
branches."""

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

StandInMaker: TypeAlias = Callable[[str, Meaning], Any]
"""A function that takes a name and a meaning, and makes a stand-in for every value of one
argument."""


class TracedCase(NamedTuple):
    """One branch of a function: where the `guards` hold it gives the `outcome`, which may be an
    exception. The `key` identifies both."""

    guards: Sequence[Guard]
    outcome: Any
    key: Hashable


class TracedFunction:
    """A function, together with its `cases` on stand-ins from the `makers`. Two functions with the
    same `key` are equal.

    The proof is refused if the function may raise for some argument, unless it `may_fail`. Then the
    error is stored as the outcome of that case.
    """

    def __init__(
        self, function: Callable[..., Any], makers: Sequence[StandInMaker], may_fail: bool = False
    ) -> None:
        self.function, self._makers, self._may_fail = function, makers, may_fail
        self._depth = Branch.current().depth + 1
        self._names = [f"argument {i + 1}·{self._depth}" for i in range(len(makers))]
        self.cases = self._trace()
        self.key = frozenset(case.key for case in self.cases)

    def _trace(self) -> list[TracedCase]:
        branch = Branch.current()
        if branch.depth + 1 != self._depth:
            raise unprovable("a rule is applied inside a step, an integrand or a potential")
        branch.depth += 1
        try:
            with keeping_no_state(self.function):
                return branch.in_each_case(self._one_case)
        finally:
            branch.depth -= 1

    def _one_case(self) -> TracedCase:
        branch = Branch.current()
        # The maker's name keeps apart two kinds of argument that have the same position.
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
        # The depth keeps this function's arguments apart from those of an enclosing one.
        return TracedCase(guards, outcome, (self._depth, branch.key(conditions), key_of(outcome)))

    def check_unchanged(self) -> None:
        """Refuse the proof if the function no longer does what it did when it was traced. A rule
        calls it later than the claim did, and by then a variable in its closure may have been
        rebound."""
        if not self.key.issuperset(case.key for case in self._trace()):
            name = getattr(self.function, "__name__", "a function")
            raise unprovable(f"{name} gives two results for the same arguments; it may keep state")

    def __call__(self, *arguments: Any) -> Any:
        return applied(self.function, *arguments)

    def in_case(self, case: Valuation) -> Callable[..., Any]:
        """The recorded formulas as an ordinary function of concrete arguments, in this concrete
        case."""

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
    """Call a user's function on stand-ins. The proof is refused if it raises."""
    try:
        with Watch():
            return function(*arguments)
    except (Exception, Unmet) as error:
        raise may_raise(error) from error


def key_of(value: Any) -> Hashable:
    """A hashable value that only equal numbers, vectors or tuples of them share."""
    if isinstance(value, BaseException) or value is None:
        return repr(type(value))
    if isinstance(value, str):
        return value
    if isinstance(value, tuple):
        return tuple(map(key_of, value))
    return value.key if isinstance(value, AnyVector) else Branch.current().key(formula(value))


def shape_of(value: Any) -> Hashable:
    """ "number", "vector", None, or a tuple of those for a tuple."""
    if isinstance(value, tuple):
        return tuple(map(shape_of, value))
    return None if value is None else "vector" if isinstance(value, Vector) else "number"


def numbers_in(state: Any) -> list[Any]:
    """The numbers in a state, leaving out its vectors."""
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


def like(value: Any) -> StandInMaker:
    """The maker of stand-ins for every value that has the shape of this one."""
    return lambda name, real: any_like(value, name, real)


def whole_from(first: Any, last: Any = None) -> StandInMaker:
    """The maker of stand-ins for every whole number from `first` to `last`. It tells z3 that such a
    number exists, so a range that may be empty must be used only inside a scope."""

    def whole(name: str, real: Meaning) -> Any:
        k = (branch := Branch.current()).number(name, real, is_whole=True)
        branch.know(formula(first) <= formula(k))
        if last is not None:
            branch.know(formula(k) <= formula(last))
        return k

    return whole
