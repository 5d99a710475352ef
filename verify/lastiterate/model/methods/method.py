"""A method: the rule that takes an iterate and a stochastic gradient to the next iterate."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lastiterate.arithmetic import Estimate, Number, Rational, Whole
from lastiterate.errors import ImpureError, InputError
from lastiterate.model.memory import Memory, handed_over, kept, numbers_of, with_numbers
from lastiterate.model.space.vector import Point, Vector, dimension_of
from lastiterate.model.user_code import call
from lastiterate.model.value import Value, literal


class Step(NamedTuple):
    """What a method may read. `k` counts from 1, and `gradient` is G_k + W_k."""

    k: int
    x: Point
    gradient: Point
    stepsize: Number
    horizon: int


class Method(Value):
    """An optimiser: `function(step, state)` returns X_{k+1} before projection, and the next state.

    The state starts as `initial`, and is a number, a vector or a tuple of them. In more than one
    dimension the function gets NumPy arrays.

    >>> def heavy_ball(step, velocity):
    ...     velocity = 0.5 * velocity + step.gradient
    ...     return step.x - step.stepsize * velocity, velocity
    >>> Method(heavy_ball, initial=0).advance(Step(1, 5, 3, 1, 10), 2)
    (Fraction(1, 1), Fraction(4, 1))
    """

    function: Callable[[Step, Any], tuple[Any, Any]]
    initial: Memory

    def __init__(self, function: Callable[[Step, Any], tuple[Any, Any]], initial: Any = 0) -> None:
        if not callable(function):
            raise InputError(f"method: {function!r} is not a function of a step and a state")
        self._store(function=function, initial=kept(initial, "initial"))

    def advance(self, step: Step, state: Memory) -> tuple[Point, Memory]:
        """Call the function once, check what it returns, and convert that to exact numbers."""
        k, horizon = (n if isinstance(n, Whole) else Whole(n) for n in (step.k, step.horizon))
        shown = Step(k, *handed_over(step[1:4]), horizon)  # type: ignore[call-arg,arg-type]
        returned = call(self.function, step=shown, state=handed_over(state))
        if not (isinstance(returned, tuple) and len(returned) == 2):
            raise InputError(
                f"method: it returned {literal(returned)}, not a pair of the next iterate and the "
                "next state"
            )
        x, state = kept(returned[0], "method"), kept(returned[1], "method")
        if isinstance(x, tuple):
            x = Vector.unchecked(x)
        if x is None or dimension_of(x) != dimension_of(step.x):
            raise InputError(f"method: it took {literal(step.x)} to {literal(x)}, of another shape")
        return with_numbers(x, _as_rational), state


class CheckedCalls:
    """Wraps a user's method to check that it keeps no hidden state, which all paths would share.

    At calls 1, 2, 4, 8 and so on, that call and the first one are repeated, and must give the same
    results.
    """

    def __init__(self, advance: Callable[..., Memory]) -> None:
        self.advance, self.count = advance, 0

    def __call__(self, *arguments: Any) -> Memory:
        self.count += 1
        made = arguments, self.advance(*arguments)
        if self.count == 1:
            self.first = made
        for given, result in (self.first, made) if self.count.bit_count() == 1 else ():
            if _ends(self.advance(*given)) != _ends(result):
                raise ImpureError(
                    f"the method is not pure: at k={given[0]}, x={literal(given[1])} it gave two "
                    "different steps. All that it remembers must be in the state that it returns"
                )
        return made[1]


def _ends(result: Memory) -> list[Any]:
    return [(n.lower, n.upper) if isinstance(n, Estimate) else n for n in numbers_of(result)]


def _as_rational(number: Number) -> Number:
    return number * Rational(1) if isinstance(number, Whole) else number
