"""The iterates that one step may give: under recursion (1), or under a method."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from gmpy2 import mpq

from lastiterate.arithmetic import Number
from lastiterate.errors import UnfollowedError
from lastiterate.fuzzing.step.rounded import Arithmetic, Rounded, UnboundedError
from lastiterate.fuzzing.step.run import Floats
from lastiterate.model import Method, Vector
from lastiterate.model.memory import Memory, handed_over, kept
from lastiterate.model.methods.method import Step
from lastiterate.model.noise.draws.outcome import ChoicePath, each_outcome
from lastiterate.model.user_code import call
from lastiterate.model.value import lift

_MOST_BRANCHES = 2**10


class Given(NamedTuple):
    """The inputs of step k.

    Each coordinate of G_k lies between those of `least` and `most`, and `steepest` bounds the size
    of any subgradient.
    """

    k: int
    x: Floats
    least: Floats
    most: Floats
    steepest: float
    noise: Floats
    stepsize: float


class Allowed(NamedTuple):
    """The valid range, `low` to `high`, of one coordinate of X_{k+1} before projection.

    Rounding may take it `allowance` further. `scale` is the size of the operands.
    """

    low: Any
    high: Any
    allowance: Any
    scale: Any


class Rule(Protocol):
    """An update rule. `step` gives the allowed range of each coordinate, and the next state."""

    name: str
    initial: Memory

    def step(self, given: Given, state: Memory) -> tuple[Sequence[Allowed], Memory]: ...


class ExactUpdate:
    """Equation (1), in exact arithmetic."""

    name, initial = "(1)", None

    def __init__(self, rounding: Number) -> None:
        self._rounding, self._underflow = mpq(rounding), mpq(Arithmetic(float(rounding)).underflow)

    def step(self, given: Given, state: Memory) -> tuple[Sequence[Allowed], Memory]:
        stepsize, allowed = mpq(given.stepsize), []
        for row in zip(given.x, given.least, given.most, given.noise, strict=True):
            x, least, most, w = map(mpq, row)
            scale = abs(x) + stepsize * (mpq(given.steepest) + abs(w))
            allowance = max(self._rounding * scale, self._underflow if scale else 0)
            ends = x - stepsize * (most + w), x - stepsize * (least + w)
            allowed.append(Allowed(*ends, allowance, scale))
        return allowed, None


class RoundedMethod:
    """A method's own function, run on `Rounded` numbers.

    The state of the user's optimiser is hidden, so it is recomputed here from the user's iterates.
    It carries its error bound from step to step.
    """

    name = "the method"

    def __init__(self, method: Method, rounding: Number, horizon: int, is_vector: bool) -> None:
        self._arithmetic = Arithmetic(float(rounding))
        self._number = Rounded(self._arithmetic, 0.0, 0.0).of
        # Options are rounded too: in floats, 1 − β loses the digits that β shares with 1.
        self._method = lift(method, self._number)
        self._horizon, self._is_vector = horizon, is_vector
        self.initial = self._hull([method.initial])

    def step(self, given: Given, state: Memory) -> tuple[Sequence[Allowed], Memory]:
        arithmetic = self._arithmetic
        rows = zip(given.least, given.most, given.noise, strict=True)
        gradient = [arithmetic.between(a, b) + arithmetic.result(w) for a, b, w in rows]
        x = [Rounded(arithmetic, coordinate, 0.0) for coordinate in given.x]
        points = (Vector.unchecked(p) if self._is_vector else p[0] for p in (x, gradient))
        k, stepsize, horizon = map(self._number, (given.k, given.stepsize, self._horizon))
        fields = (k, *points, stepsize, horizon)

        def branch(outcome: ChoicePath) -> Any:
            arithmetic.follow(outcome)
            if given.k == 1:
                # `advance` checks what the function returns, and explains a wrong shape.
                self._method.advance(Step(*fields), state)  # type: ignore[arg-type]
            shown = Step(*handed_over(fields))
            moved, later = call(self._method.function, step=shown, state=handed_over(state))
            return tuple(moved) if self._is_vector else (moved,), kept(later, "method")

        try:
            moved, state = self._hull([end for _, end in each_outcome(branch, _MOST_BRANCHES)])
        except UnfollowedError as error:
            raise UnboundedError from error
        allowed = []
        for before, after in zip(given.x, moved, strict=True):
            scale = abs(before) + abs(after.value)
            value, allowance = mpq(after.value), mpq(after.radius + arithmetic.share * scale)
            allowed.append(Allowed(value, value, allowance, scale))
        return allowed, state

    def _hull(self, branches: list[Memory]) -> Memory:
        """One value that covers all these, where rounding could have taken several branches."""
        first = branches[0]
        if any(type(part) is not type(first) for part in branches if _is_no_number(part, first)):
            raise UnboundedError
        if isinstance(first, tuple | Vector):
            if len(set(map(len, branches))) > 1:
                raise UnboundedError
            parts = (self._hull(list(column)) for column in zip(*branches, strict=True))
            return tuple(parts) if isinstance(first, tuple) else Vector.unchecked(parts)
        numbers: list[Any] = list(map(self._number, branches))
        if len(numbers) == 1 or first is None:
            return numbers[0]
        ends = [end for number in numbers for end in number.ends]
        return self._arithmetic.between(min(ends), max(ends))


def _is_no_number(*states: Memory) -> bool:
    """Whether any of them is a vector, a tuple or None."""
    return any(isinstance(state, tuple | Vector | None) for state in states)
