"""Where a claim's inputs come from: strategies that are drawn, and points that are all visited."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias

from lastiterate.arithmetic import Rational, Whole
from lastiterate.arithmetic.number import Operators
from lastiterate.arithmetic.rationals import as_rational
from lastiterate.arithmetic.watch import Watch
from lastiterate.checking.drawing.tape import TAPE
from lastiterate.errors import InputError, RoundedError, TooLargeError, UserCodeError
from lastiterate.model.value import literal

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy

Inputs: TypeAlias = dict[str, Any]
Sources: TypeAlias = Mapping[str, Any]
"""For each name, its strategy or its points, or a function of earlier inputs that gives them."""

MAX_POINTS = 10**6


def handed_over(value: Any) -> Any:
    """An input as a claim's function receives it. Its numbers become the package's exact ones. A
    list, a dictionary or a set is copied, so that the claim cannot change what a witness stores."""
    kind = type(value)
    if kind in (Rational, Whole, bool) or isinstance(value, Operators):
        return value
    if kind in (list, tuple, set, frozenset):
        return kind(map(handed_over, value))
    if kind is dict:
        return {key: handed_over(item) for key, item in value.items()}
    if isinstance(value, Integral):
        return Whole(int(value)) if kind is int or kind.__module__ == "numpy" else value
    if isinstance(value, Real) and (number := as_rational(value)) is not None:
        return number
    return value


def joint_strategy(given: Sources, fixed: Inputs) -> SearchStrategy[Inputs]:
    """One strategy that draws all the `given` inputs in order, apart from the `fixed` ones."""
    from hypothesis.strategies import SearchStrategy, composite

    @composite
    def inputs(draw: DrawFn) -> Inputs:
        drawn: Inputs = {}
        for name, source in given.items():
            if name in fixed:
                drawn[name] = fixed[name]
                continue
            strategy = resolve(source, drawn)
            if not isinstance(strategy, SearchStrategy):
                raise InputError(f"given: {name}={strategy!r} is not a Hypothesis strategy")
            if (tape := TAPE.get()) is not None:
                tape.input = name
            drawn[name] = draw(strategy)
        return drawn

    return inputs()


def listed(name: str, points: Any) -> tuple[Any, ...]:
    """The `at` points of one input as a tuple, since a generator could be read only once."""
    if not isinstance(points, Iterable) or isinstance(points, str):
        raise InputError(f"at: {name}={points!r} is not a list of points")
    if len(kept := tuple(islice(points, MAX_POINTS + 1))) > MAX_POINTS:
        raise TooLargeError(f"at: {name} has more than {MAX_POINTS:,} points")
    return kept


def cases_of(at: Sources, drawn: Inputs, fixed: Inputs) -> list[Inputs]:
    """The cases of one draw: the `drawn` inputs with each combination of `at` points. An input that
    is both drawn and listed takes its drawn value, and then each of its points."""
    try:
        with Watch():
            cases = [{name: handed_over(value) for name, value in drawn.items()}]
            for name, source in at.items():
                cases = [
                    {**case, name: _point(name, point)}
                    for case in cases
                    for point in ([fixed[name]] if name in fixed else _points(name, source, case))
                ]
    except InputError:
        raise
    except Exception as error:
        shown = ", ".join(f"{name}={literal(value)}" for name, value in drawn.items())
        raise UserCodeError.wrapping(error, "`at`", shown or "no inputs") from error
    return cases


def _point(name: str, point: Any) -> Any:
    """One point as an exact number. The error for a rounded float names the input, since no line of
    the user's is running."""
    if not isinstance(point, float):
        return handed_over(point)
    try:
        with Watch():
            return handed_over(point)
    except RoundedError as error:
        raise RoundedError(
            f"at: the point {error.value} of {name} has been rounded, as those of np.linspace are, "
            "so it cannot decide anything; give exact points, such as [k / 10 for k in range(11)]"
        ) from error


def _points(name: str, source: Any, known: Inputs) -> Sequence[Any]:
    points = listed(name, resolve(source, known)) if callable(source) else source
    return (known[name], *points) if name in known else points


def reads(source: Any) -> tuple[str, ...]:
    """The names of the earlier inputs that a source asks for."""
    return _parameters(source) if callable(source) else ()


def resolve(source: Any, known: Inputs) -> Any:
    """A strategy or a list of points. If the source is a function, it is called on the `known`
    inputs that it names; a method such as `Descent.critical_points` is called on the first."""
    if not callable(source):
        return source
    names = _parameters(source)
    if names == ("self",):
        return source(next(iter(known.values())))
    return source(**{name: known[name] for name in names if name in known})


@lru_cache(maxsize=4096)
def _parameters(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)
