"""The numbers that describe a case's inputs, under the labels that a pass reports them by.

A number is described by itself, a list by its length and its terms, and a problem by its horizon,
its dimension, its stepsize and so on.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator
from numbers import Number
from typing import Any

from lastiterate.checking.coverage import Extent
from lastiterate.checking.drawing.tape import Choices
from lastiterate.model import Law, Problem, Value, Vector


def extents_of(name: str, values: Iterable[Any], parts: Choices) -> dict[str, Extent]:
    """The extent of each measure over some values of one input, all from the draw with these
    `parts`. An input that is not data, such as a function, is measured by what it was made from."""
    found: dict[str, list[float]] = {}
    for value in values:
        for label, numbers in _measures(name, value):
            found.setdefault(label, []).extend(map(finite_float, numbers))
    if not any(found.values()):
        found[f"numbers drawn for {name}"] = [
            finite_float(part.value)
            for part in parts
            if part.is_number and part.role.partition(":")[0] == name
        ]
    return {label: Extent.of(numbers) for label, numbers in found.items() if numbers}


def _measures(name: str, value: Any) -> Iterator[tuple[str, Iterable[Any]]]:
    if isinstance(value, Problem):
        yield from _measures_of_problem(name, value)
    elif isinstance(value, Law):
        yield f"values of {name}", _numbers_in(value.values)
        yield f"probabilities of {name}", [mass for _, mass in value.atoms]
    elif isinstance(value, Vector):
        yield f"dimension of {name}", [len(value)]
        yield name, value
    elif isinstance(value, list | tuple):
        yield f"length of {name}", [len(value)]
        yield f"dimension of {name}", [len(term) for term in value if isinstance(term, Vector)]
        yield f"terms of {name}", _numbers_in(value)
    else:
        yield f"numbers in {name}" if isinstance(value, Value) else name, _numbers_in(value)


def _measures_of_problem(name: str, problem: Problem) -> Iterator[tuple[str, Iterable[Any]]]:
    yield f"{name}.horizon", [problem.horizon]
    yield f"dimension of {name}", [len(problem.start) if isinstance(problem.start, Vector) else 1]
    yield f"{name}.stepsize", _numbers_in(problem.stepsize)
    yield f"{name}.start", _numbers_in(problem.start)
    yield f"numbers in {name}.objective", _numbers_in(problem.objective)
    if type(problem.noise) is Law:
        yield f"{name}.noise", _numbers_in(problem.noise.values)
        yield f"probabilities of {name}.noise", [mass for _, mass in problem.noise.atoms]
    else:
        yield f"numbers in {name}.noise", _numbers_in(problem.noise)
    if (method := problem.method) is not None:
        for option, setting in method.arguments().items():
            yield f"{name}.method.{option} ({type(method).__name__})", _numbers_in(setting)


def _numbers_in(value: Any) -> Iterator[Any]:
    """Every finite real number in a value, however deeply it is nested."""
    if type(value) in (list, tuple):
        for item in value:
            yield from _numbers_in(item)
    elif isinstance(value, Value):
        yield from _numbers_in(tuple(value.arguments().values()))
    elif isinstance(value, float):
        yield from [value] * math.isfinite(value)
    elif isinstance(value, Number) and not isinstance(value, bool | complex):
        yield value


def finite_float(number: Any) -> float:
    """The nearest float, or the largest one where the number is beyond it."""
    try:
        return float(number)
    except OverflowError:
        return sys.float_info.max if number > 0 else -sys.float_info.max
