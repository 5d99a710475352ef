"""Samplers: functions that draw the noise from a NumPy generator.

A sampler's exact law is found by following its draws. It is run with a generator of ours, once for
each way that its discrete draws can come out, while continuous draws are kept as symbols. The
package `draws` does that work.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar

from lastiterate.arithmetic import Number, Whole
from lastiterate.errors import InputError, NotFiniteError, UnfollowedError, raising_line
from lastiterate.model.noise.draws.floats import SamplerWatch, meant
from lastiterate.model.noise.draws.outcome import (
    ChoicePath,
    LinearForm,
    each_outcome,
    law_of_draws,
    law_of_outcomes,
)
from lastiterate.model.noise.draws.showing import numbers_in, read, shown
from lastiterate.model.noise.laws.continuous import BlackBox, ContinuousLaw, takes_query
from lastiterate.model.noise.laws.law import Law
from lastiterate.model.noise.laws.mixture import Mixture
from lastiterate.model.noise.oracle import dimension_of
from lastiterate.model.noise.query import Query
from lastiterate.model.space.vector import Point, Vector, point
from lastiterate.model.value import Value

if TYPE_CHECKING:
    from lastiterate.model.noise.draws.confirming import Run


class Sampler(Value):
    """The oracle for `function(rng)` or `function(rng, query)`, which returns one draw of W_k. It
    raises `UnfollowedError` at a query where the function's draws cannot be followed.

    >>> Sampler(lambda rng: rng.binomial(2, 0.1) - 0.2).law
    Law({"-1/5": "81/100", "4/5": "9/50", "9/5": "1/100"})
    """

    caveat: ClassVar[str] = (
        "the law is that of the sampler's formula over the real numbers, with ideal draws: floats "
        "round it, and only rounding that the code asks for is counted"
    )
    function: Callable[..., Any]

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise InputError(f"noise: {function!r} is not a function of a generator")
        self._store(function=function)

    @cached_property
    def takes_query(self) -> bool:
        return takes_query(self.function)

    @cached_property
    def law(self) -> Law | ContinuousLaw:
        """The law of a function that takes no query."""
        law = law_of_sampler(lambda rng, show: self.function(rng))
        return law.simplest() if isinstance(law, Mixture) else law

    def __call__(self, query: Query) -> Any:
        dimension = dimension_of(query)
        if not self.takes_query:
            return self.law_in(dimension)
        law = law_of_sampler(lambda rng, show: self.function(rng, show(query)))
        return _fitted(law, dimension)

    def law_in(self, dimension: int) -> Law | ContinuousLaw:
        """The `law` for vectors of this dimension, or for numbers if it is 0. If the function
        returns a number, each coordinate is an independent draw of it."""
        law = self.law
        if _dimension(law) or not dimension:
            return _fitted(law, dimension)
        if not isinstance(law, Law):
            return law
        return law_of_draws(lambda draw: Vector(draw(law) for _ in range(dimension)))

    def black_box(self, obstacle: str = "") -> BlackBox:
        return BlackBox.because(obstacle, self.function)


def law_of_sampler(run: Run) -> Law | Mixture:
    """The law of the number or vector that `run(rng, show)` returns. `show` converts a query or a
    state to the form that the user's function expects."""
    followed = _followed(run)
    try:
        return law_of_outcomes([(outcome, _point(value)) for outcome, value in followed])
    except InputError as error:
        raise UnfollowedError(f"its values make no exact law: {error}") from error


def outcomes(run: Run) -> list[tuple[Any, Number]]:
    """Each value that `run(rng, show)` can return, with its probability. There must be finitely
    many, but they may have any form: an array becomes a vector, and a list a tuple. A value may be
    listed more than once."""
    followed = _followed(run)
    if any(isinstance(n, LinearForm) for _, value in followed for n in numbers_in(value)):
        raise NotFiniteError("noise: a continuous draw gives it infinitely many values")
    return [(value, outcome.chance) for outcome, value in followed]


def _followed(run: Run) -> list[tuple[ChoicePath, Any]]:
    """Run the function once for each outcome of its draws, and check the results against runs on a
    real generator."""
    from lastiterate.model.noise.draws.confirming import Followed, disagreement
    from lastiterate.model.noise.draws.generator import ExactDraws, Intercepted

    def follow(outcome: ChoicePath) -> Followed:
        draws = ExactDraws(outcome)
        try:
            with SamplerWatch():
                value = read(run(Intercepted(draws), partial(shown, convert=_as_it_is)), _number)
        except UnfollowedError:
            raise
        except (Exception, SystemExit) as error:
            # If the fault is the function's own, it raises again on floats, and is reported then.
            why = str(error).partition(", so it cannot")[0]
            if not isinstance(error, InputError):
                why = f"on exact numbers it raises {type(error).__name__}: {why}"
                why += f" ({raising_line(error)})"
            raise UnfollowedError(why) from error
        return Followed(outcome, draws.answers, value)

    followed = [each for _, each in each_outcome(follow)]
    if why := disagreement(run, followed):
        raise UnfollowedError(why)
    return [(outcome, value) for outcome, _, value in followed]


def _dimension(law: Law | ContinuousLaw) -> int:
    if isinstance(law, Law):
        return len(value) if isinstance(value := law.values[0], Vector) else 0
    return law.dimension if isinstance(law, Mixture) else 0


def _fitted(law: Law | ContinuousLaw, dimension: int) -> Law | ContinuousLaw:
    """The law in this dimension, or an error. A number and an array of one entry may stand for each
    other."""
    if (found := _dimension(law)) == dimension:
        return law
    if max(found, dimension) > 1:
        raise InputError(f"the sampler returned {found or 1} numbers, but x has {dimension or 1}")
    return law_of_draws(lambda draw: Vector([draw(law)]) if dimension else draw(law)[0])


def _as_it_is(number: Any) -> Any:
    return number


def _number(value: Any) -> Any:
    if isinstance(value, Integral):
        # In a state it may serve as an index.
        return value if isinstance(value, Whole) else Whole(int(value))
    if isinstance(number := meant(value), float):
        raise InputError(f"it returns {number}, not a finite number")
    return number


def _point(value: Any) -> Point:
    if value is None:
        raise InputError("it returns None")
    return point(tuple(value) if isinstance(value, Vector) else value, "noise")
