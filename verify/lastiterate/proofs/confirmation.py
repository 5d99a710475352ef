"""Testing that a proof is about the very function that the search tests.

A function could treat stand-ins and numbers differently: by testing a type, by catching an
exception, or by keeping state. So the formulas that the proof recorded are evaluated on concrete
cases, and both sides of each comparison must equal those that the real function gives.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from gmpy2 import mpq

from lastiterate.arithmetic import UndecidedError, Whole, fraction
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.quick import quick
from lastiterate.errors import TooLargeError, Unmet
from lastiterate.model.value import literal
from lastiterate.proofs.theorem import Inputs, Statement, Unprovable
from lastiterate.symbolic import Expression, Formulas, Guard, StandIn

Meaning: TypeAlias = Callable[["Valuation"], Any]
"""A function that gives the value of a variable in a concrete case."""


class NoConcreteCase(Unprovable):
    """None of the examples meets the hypotheses."""


class Piece(NamedTuple):
    """Where the `guards` hold, a function gives the `values`."""

    guards: Sequence[Guard]
    values: Sequence[Expression]


class TracedBranch(NamedTuple):
    """What a statement did on one branch. The values of its `piece` are the left and right sides of
    each comparison in turn. `relations` has their ≤, < or =, and is None if a hypothesis fails on
    this branch."""

    piece: Piece
    relations: Sequence[str] | None
    meanings: Mapping[str, Meaning]


class Valuation:
    """A concrete case. Calling it gives the value of an expression at its `inputs`. Inside a traced
    function, the inputs include that function's arguments."""

    def __init__(self, inputs: Inputs, meanings: Mapping[str, Meaning]) -> None:
        self.inputs, self._meanings = inputs, meanings
        self._values: dict[str, Any] = {}

    def __call__(self, expression: Expression) -> Any:
        (value,) = _formulas(expression)(self._value_of)
        return fraction(value) if isinstance(value, mpq) else value

    def _value_of(self, name: str) -> Any:
        if name not in self._values:
            self._values[name] = quick(self._meanings[name](self))
        return self._values[name]

    def of(self, value: Any) -> Any:
        """The concrete value of a stand-in number, a stand-in vector, or a tuple of them."""
        if isinstance(value, StandIn):
            number = self(value.expression)
            return Whole(int(number)) if value.expression.is_whole else number
        if isinstance(value, tuple):
            return tuple(map(self.of, value))
        return value.value_in(self) if hasattr(type(value), "value_in") else value

    def with_inputs(self, more: Inputs) -> Valuation:
        return Valuation({**self.inputs, **more}, self._meanings)

    def satisfies(self, guards: Iterable[Guard]) -> bool:
        return all(self(guard.expression) == guard.value for guard in guards)

    def of_pieces(self, pieces: Iterable[Piece], name: str, value: Any) -> Any:
        """Evaluate a function that is given by its `pieces`, where its variable `name` has this
        value."""
        inner = Valuation(self.inputs, {**self._meanings, name: lambda _: value})
        return inner(next(piece for piece in pieces if inner.satisfies(piece.guards)).values[0])


@lru_cache(maxsize=4096)
def _formulas(expression: Expression) -> Formulas:
    return Formulas([expression])


def confirm(
    statement: Statement,
    branches: Sequence[TracedBranch],
    cases: Iterable[Inputs],
    enough: int | None = None,
) -> None:
    """Raise `Unprovable` unless the recorded `branches` agree with the real function on each case,
    and some case meets the hypotheses. The test stops once `enough` cases have met them."""
    confirmed = 0
    for inputs in cases:
        if confirmed == enough:
            break
        try:
            goals = statement.function(inputs)
            agrees = _agrees(branches, inputs, goals)
        except (UndecidedError, TooLargeError):
            continue
        except Exception as error:
            cause = error.__cause__ or error
            raise Unprovable(
                f"at {_described(inputs)} the claim raises {type(cause).__name__}: {cause}"
            ) from error
        if not agrees:
            raise Unprovable(
                f"at {_described(inputs)} the claim does not do what it did on stand-ins; it may "
                "test a type, catch an exception or keep state"
            )
        confirmed += bool(goals)
    if not confirmed:
        raise NoConcreteCase("no example was found that meets the hypotheses, to test the proof on")


def _described(inputs: Inputs) -> str:
    return ", ".join(f"{name}={literal(value)}" for name, value in inputs.items()) or "its one case"


def _agrees(branches: Sequence[TracedBranch], inputs: Inputs, goals: Sequence[Any] | None) -> bool:
    """Whether the formulas give the `goals` that the real function gave at these inputs."""
    try:
        return _formulas_give(branches, inputs, goals)
    except Unmet:
        # The formulas have come to a hypothesis inside a step of a recursion.
        return goals is None
    except (UndecidedError, TooLargeError):
        raise
    except Exception:
        return False


def _formulas_give(
    branches: Sequence[TracedBranch], inputs: Inputs, goals: Sequence[Any] | None
) -> bool:
    for (guards, sides), relations, meanings in branches:
        if (case := Valuation(inputs, meanings)).satisfies(guards):
            traced = list(map(case, sides))
            if goals is None or relations is None:
                return goals is relations
            real = [side for goal in goals for side in (goal.lhs, goal.rhs)]
            is_alike = [goal.relation for goal in goals] == relations
            return is_alike and all(map(_may_be_equal, traced, real))
    return False


def _may_be_equal(traced: Any, real: Any) -> bool:
    """Whether two numbers are equal or, if they are intervals, overlap."""
    ours, theirs = rigorous(traced), rigorous(real)
    return ours.lower <= theirs.upper and theirs.lower <= ours.upper
