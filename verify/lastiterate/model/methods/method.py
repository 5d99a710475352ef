"""A method: the rule that takes an iterate and a stochastic gradient to the next iterate."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lastiterate.arithmetic import Number, Whole
from lastiterate.errors import InputError
from lastiterate.model.memory import Memory, handed_over, kept
from lastiterate.model.space.vector import Point, Vector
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
    """`function(step, state)` returns X_{k+1} before projection, and the next state. The state
    starts as `initial`, and is a number, a vector or a tuple of them. In more than one dimension
    the function gets NumPy arrays.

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
        """One call of the function, with what it returns checked and in our own numbers."""
        k, horizon = Whole(int(step.k)), Whole(int(step.horizon))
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
        if x is None or _dimension(x) != _dimension(step.x):
            raise InputError(f"method: it took {literal(step.x)} to {literal(x)}, of another shape")
        return x, state


def _dimension(x: Point) -> int:
    return len(x) if isinstance(x, Vector) else 0
