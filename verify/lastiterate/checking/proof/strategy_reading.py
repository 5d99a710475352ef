"""Reading from a strategy which numbers it can give, so that a proof can assume that range.

This uses private attributes of Hypothesis, which has no public way to ask. A strategy that is not
recognised here is taken to give anything.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from hypothesis.strategies._internal.lazy import LazyStrategy
from hypothesis.strategies._internal.strategies import (
    FilteredStrategy,
    OneOfStrategy,
    SampledFromStrategy,
)

from lastiterate.model import Interval
from lastiterate.model.inputs.range import StrategyRange


@dataclass(frozen=True)
class Numbers:
    """What is known of the numbers of a strategy: each lies in `range`, and passes the `filters`.

    If `is_exact`, the converse holds too, and the strategy stands for every such number. If
    `is_declared`, the range was stated by one of the package's own strategies.
    """

    range: StrategyRange
    is_whole: bool = False
    is_exact: bool = False
    is_declared: bool = False
    filters: tuple[Callable[[Any], object], ...] = ()


def numbers_of(strategy: object) -> Numbers | None:
    """What is known of a strategy's numbers, or None if it is not recognised."""
    if declared := StrategyRange.of(strategy):
        return Numbers(declared, is_exact=declared.is_dense, is_declared=True)
    if isinstance(strategy, FilteredStrategy):
        return _filtered(numbers_of(strategy.filtered_strategy), strategy.flat_conditions)
    if isinstance(strategy, OneOfStrategy):
        return union([numbers_of(each) for each in strategy.original_strategies])
    if isinstance(strategy, SampledFromStrategy) and not _maps(strategy):
        return listed(strategy.elements)
    if not isinstance(strategy, LazyStrategy) or _maps(strategy):
        return None
    return _filtered(
        _unfiltered(strategy), [function for _, function, _ in strategy._transformations]
    )


def list_of(strategy: object) -> tuple[object, int] | None:
    """For `st.lists`, the strategy of its elements and its least length; otherwise None."""
    if not isinstance(strategy, LazyStrategy) or _maps(strategy) or _name(strategy) != "lists":
        return None
    given = _arguments(strategy)
    return given["elements"], given.get("min_size") or 0


def listed(values: Any) -> Numbers | None:
    """The range of some listed values, or None unless they are all rationals."""
    if isinstance(values, range) and values:
        values = values[0], values[-1]
    if not values or not all(isinstance(x, int | Fraction) and type(x) is not bool for x in values):
        return None
    is_whole = all(isinstance(x, int) for x in values)
    return Numbers(StrategyRange(Interval(min(values), max(values))), is_whole)


def union(parts: list[Numbers | None]) -> Numbers | None:
    """One range that holds all of these, or None if any of them is unknown."""
    if not (known := [part for part in parts if part]) or len(known) < len(parts):
        return None
    intervals = [part.range.interval for part in known]
    hull = Interval(min(each.lower for each in intervals), max(each.upper for each in intervals))
    excludes_zero = 0 in hull and all(0 not in part.range for part in known)
    return Numbers(StrategyRange(hull, excludes_zero), all(part.is_whole for part in known))


def _unfiltered(strategy: Any) -> Numbers | None:
    """The numbers of a strategy as its arguments give them, before any filter."""
    # A filtered copy shares its dictionary of arguments with the strategy that it came from.
    for other in StrategyRange.declared():
        is_its_origin = (
            getattr(other, "_LazyStrategy__kwargs", None) is strategy._LazyStrategy__kwargs
        )
        if is_its_origin and not other._transformations:
            return numbers_of(other)
    if (name := _name(strategy)) not in ("integers", "fractions", "floats"):
        return None
    given = _arguments(strategy)
    ends = given.get("min_value"), given.get("max_value")
    if not all(end is None or isinstance(end, int | float | Fraction) for end in ends):
        return None
    lower, upper = (
        missing if end is None or end == missing else Fraction(end)
        for end, missing in zip(ends, (-math.inf, math.inf), strict=True)
    )
    if name == "floats" and not all(
        end in (-math.inf, math.inf) or _is_short(end) for end in (lower, upper)
    ):
        return None
    excludes_zero = (lower == 0 and given.get("exclude_min", False)) or (
        upper == 0 and given.get("exclude_max", False)
    )
    is_exact = name != "floats" and given.get("max_denominator") is None
    bounds = StrategyRange(Interval(lower, upper), excludes_zero)
    return Numbers(bounds, name == "integers", is_exact)


def _is_short(end: Any) -> bool:
    """Whether an end of `st.floats` is exact as a decimal. A drawn float is read as the decimal
    that it prints as, which could lie just beyond any other end."""
    return bool(end.denominator <= 2**10 and abs(end) <= 2**20)


def _filtered(numbers: Numbers | None, conditions: Any) -> Numbers | None:
    return numbers and replace(numbers, filters=(*numbers.filters, *conditions))


def _maps(strategy: Any) -> bool:
    return any(name != "filter" for name, *_ in strategy._transformations)


def _name(strategy: Any) -> str:
    """The name of the function that made a strategy, or "" unless it is one of Hypothesis's own."""
    function = strategy.function
    is_built_in = function.__code__.co_filename.startswith(_FOLDER) and not function.__closure__
    return str(function.__name__) if is_built_in else ""


def _arguments(strategy: Any) -> dict[str, Any]:
    given = strategy._LazyStrategy__args, strategy._LazyStrategy__kwargs
    return dict(inspect.signature(strategy.function).bind(*given[0], **given[1]).arguments)


_FOLDER = inspect.getfile(LazyStrategy).removesuffix("lazy.py")
