"""Reading and changing the parts of a draw (see `Tape`): which of them are sizes, which belong
together, and how a float from a climb is rounded to a simple fraction."""

from __future__ import annotations

import math
from collections import defaultdict
from fractions import Fraction
from typing import Any, NamedTuple

from lastiterate.arithmetic import Rational
from lastiterate.checking.drawing.tape import Choice, Choices
from lastiterate.checking.search.allowance import Allowance
from lastiterate.model.inputs.slot import Kind

_LARGEST_SIZE = 2**65
_PLAIN_MAGNITUDES = 1e-3, 1e3


def groups_of(parts: Choices) -> list[list[int]]:
    """The numbers that are moved together, such as the terms of a list. Each group has the indices
    of the parts with one role."""
    groups: dict[object, list[int]] = defaultdict(list)
    for place, part in enumerate(parts):
        if part.is_number and part.kind is not Kind.SIZE:
            groups[part.role, part.is_real or part[:2]].append(place)
    return list(groups.values())


def roles_of(parts: Choices) -> list[str]:
    """Two draws with the same list of roles have the same shape."""
    return [part.role for part in parts]


class Size(NamedTuple):
    """A horizon, a dimension, the length of a list, or a whole number that may be one of those.
    `first` is the part that sets it, or for a list the first coin that decides on one more term."""

    first: Choice
    value: int
    least: int
    most: int

    def set(self, parts: Choices, value: int) -> Choices:
        """The draw with this size at `value`, or as near to that as it may be."""
        value = min(max(value, self.least), self.most)
        if self.first.kind is not Kind.MORE:
            return tuple(part.to(value) if self._owns(part) else part for part in parts)
        lists = 1 + sum(not part.value for part in [p for p in parts if self._owns(p)][:-1])
        coins = [*[self.first.to(1)] * value, self.first.to(0)] * lists
        return (*(part for part in parts if not self._owns(part)), *coins)

    def _owns(self, part: Choice) -> bool:
        return part[4:] == self.first[4:] and part[:2] == self.first[:2]


def sizes_of(parts: Choices, allowance: Allowance) -> list[Size]:
    """The sizes of a draw, each with the most that the allowance lets it be."""
    sizes, coins = [], defaultdict(list)
    for part in parts:
        if part.kind is Kind.MORE:
            coins[part.role].append(part)
        elif part.kind is Kind.SIZE:
            sizes.append(Size(part, part.value, part.low, part.high * allowance.stretch))
    for same in coins.values():
        length = next((n for n, coin in enumerate(same) if not coin.value), len(same))
        sizes.append(Size(same[0], length, 0, allowance.longest_list))
    for group in groups_of(parts):
        part = parts[group[0]]
        if len(group) == 1 and not part.is_real and 0 <= part.low < part.high <= _LARGEST_SIZE:
            sizes.append(Size(part, part.value, part.low, part.high))
    return sizes


def as_float(number: Any) -> float:
    """The nearest float, which is infinite for a huge number."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def anchors_of(part: Choice) -> list[Any]:
    """The ends of the part's range, and 0 if that is inside. A number's scale is its distance from
    the nearest anchor, so that 1 − 10⁻⁶ is as easy to reach in [0, 1] as 10⁻⁶."""
    ends = [end for end in (part.low, part.high) if abs(end) != math.inf]
    return ends + [0] * (part.low < 0 < part.high)


def anchor_of(part: Choice, x: float) -> Any:
    """The part's anchor that is nearest to x."""
    return min(anchors_of(part), key=lambda anchor: abs(x - as_float(anchor)))


def offset_of(part: Choice) -> tuple[Any, float]:
    """The part's anchor, and how far from it the part is."""
    anchor = anchor_of(part, as_float(part.value))
    return anchor, as_float(part.value - anchor)


def placed(part: Choice, anchor: Any, offset: float, tolerance: float, digits: int) -> Choice:
    """The part moved to a simple number near anchor + offset. The offset is kept between
    10**-digits and 10**digits in magnitude, and is rounded within a relative `tolerance`."""
    if math.isnan(offset):
        return part
    size = min(max(abs(offset), 10.0**-digits), 10.0**digits) if offset else 0
    if not part.is_real:
        return part.to(anchor + round(math.copysign(size, offset)))
    simple = simple_near(size, tolerance) if size else 0
    return part.to(anchor + (simple if offset > 0 else -simple))


def placed_at(part: Choice, x: float, tolerance: float, digits: int) -> Choice:
    """The part moved to a simple number near x."""
    anchor = anchor_of(part, x)
    return placed(part, anchor, x - as_float(anchor), tolerance, digits)


def simple_near(x: float, tolerance: float) -> Fraction:
    """A fraction with few digits, within a relative `tolerance` of x > 0.

    >>> simple_near(0.33, 0.02), simple_near(2.9e-9, 0.1)
    (Fraction(1, 3), Fraction(3, 1000000000))
    """
    low, high = x * (1 - tolerance), x * (1 + tolerance)
    if not _PLAIN_MAGNITUDES[0] <= x <= _PLAIN_MAGNITUDES[1]:
        decimals = (f"{x:.{digits}e}" for digits in range(17))
        return Rational(next(text for text in decimals if low <= float(text) <= high))
    # The convergents of its continued fraction.
    rest, p, q, last_p, last_q = x, 1, 0, 0, 1
    while True:
        whole = math.floor(rest)
        p, q, last_p, last_q = whole * p + last_p, whole * q + last_q, p, q
        if low <= p / q <= high or rest == whole:
            return Rational(p, q)
        rest = 1 / (rest - whole)
