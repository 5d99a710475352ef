"""Where a claim's inputs come from: strategies that are drawn, and points that are all visited."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from lastiterate.errors import InputError

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy

Inputs: TypeAlias = dict[str, Any]
Sources: TypeAlias = Mapping[str, Any]
"""For each name, its strategy or its points, or a function of earlier inputs that gives them."""


def joint_strategy(given: Sources, fixed: Inputs) -> SearchStrategy[Inputs]:
    from hypothesis.strategies import SearchStrategy, composite

    @composite
    def inputs(draw: DrawFn) -> Inputs:
        drawn: Inputs = {}
        for name, source in given.items():
            if name in fixed:
                drawn[name] = fixed[name]
                continue
            strategy = _resolve(source, drawn)
            if not isinstance(strategy, SearchStrategy):
                raise InputError(f"given: {name}={strategy!r} is not a Hypothesis strategy")
            drawn[name] = draw(strategy)
        return drawn

    return inputs()


def at_every_point(at: Sources, drawn: Inputs, fixed: Inputs) -> Iterator[Inputs]:
    """`drawn`, completed by each combination of points."""
    name = next((name for name in at if name not in drawn), None)
    if name is None:
        yield drawn
        return
    points = [fixed[name]] if name in fixed else _resolve(at[name], drawn)
    for point in points:
        yield from at_every_point(at, {**drawn, name: point}, fixed)


def reads(source: Any) -> tuple[str, ...]:
    """The names of the earlier inputs that a source asks for."""
    return _parameters(source) if callable(source) else ()


def _resolve(source: Any, known: Inputs) -> Any:
    if not callable(source):
        return source
    names = _parameters(source)
    if names == ("self",):
        return source(next(iter(known.values())))
    return source(**{name: known[name] for name in names if name in known})


@lru_cache(maxsize=4096)
def _parameters(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)
