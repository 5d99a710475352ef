"""Shrinking a failure to the simplest one nearby: first its sizes, and then its numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product

from lastiterate.checking.drawing.tape import Choice, Choices, Tape
from lastiterate.checking.search.parts import Size, groups_of, offset_of, placed, sizes_of
from lastiterate.checking.search.visiting import Stage, Visit, Visitor, best_of

_LONG = 8
"""A list with so many terms may fail at a shorter length only with all of them moved."""
_TOLERANCES = (0.5, 0.1, 1e-2, 1e-3, 1e-5)
_ANY_MAGNITUDE = 300


def shrink(visitor: Visitor, failure: Visit) -> Stage[Visit]:
    """The simplest failure that is found. A short one among the strategies' own draws stays so."""
    if not (visitor.is_wide or _is_long(failure)):
        return (yield from _one_by_one(visitor, failure))
    visitor.is_wide = True
    for index in range(len(sizes_of(failure.parts, visitor.allowance))):
        failure = yield from _shortened(visitor, failure, index)
    for group in groups_of(failure.parts):
        failure = yield from _rounded(visitor, failure, group)
    return (yield from _one_by_one(visitor, failure))


def _is_long(visit: Visit) -> bool:
    return any(len(group) >= _LONG for group in groups_of(visit.parts))


def _shortened(visitor: Visitor, failure: Visit, index: int) -> Stage[Visit]:
    """Bisect for the least value of one size that still fails. A long list that no longer fails
    when it is cut is optimised again before that length is given up."""
    from lastiterate.checking.search.ascent import ascend

    def size_in(visit: Visit) -> Size | None:
        return next(iter(sizes_of(visit.parts, visitor.allowance)[index:]), None)

    if (size := size_in(failure)) is None:
        return failure
    holds_at, fails_at = size.least - 1, size.value
    while fails_at - holds_at > 1 and not visitor.is_spent and (size := size_in(failure)):
        # The geometric mean reaches a small size from a huge one in few steps.
        middle = max(holds_at + 1, min(fails_at - 1, math.isqrt((holds_at + 2) * fails_at) - 1))
        middle = middle if fails_at > 4 * (holds_at + 2) else (holds_at + fails_at) // 2
        new = yield from visitor.visit(Tape(size.set(failure.parts, middle)))
        if new and new.failure is None:
            # The terms that matter may be the last ones.
            script = size.set(_without_first(failure.parts, size, size.value - middle), middle)
            new = best_of(new, (yield from visitor.visit(Tape(script))))
        if new and new.failure is None and new.is_decided and _is_long(failure):
            new = yield from ascend(visitor, new, rounds=2)
        if new and new.failure is not None:
            failure, fails_at = new, middle
        else:
            holds_at = middle
    return failure


def _without_first(parts: Choices, size: Size, count: int) -> Choices:
    """The draw without the first `count` terms of each group that is about as long as the size. A
    list may be a little longer than its size, which leaves out the terms that it must have."""
    groups = [group for group in groups_of(parts) if 0 <= len(group) - size.value <= _LONG]
    dropped = {place for group in groups for place in group[:count]}
    return tuple(part for place, part in enumerate(parts) if place not in dropped)


def _rounded(visitor: Visitor, failure: Visit, group: list[int]) -> Stage[Visit]:
    """Round all the numbers of one group at once, as coarsely as the failure allows."""
    parts = failure.parts
    reals = [place for place in group if place < len(parts) and parts[place].is_real]
    largest = max((abs(parts[place].value) for place in reals), default=0)
    # Many claims are homogeneous in a list, which may then as well have 1 as its largest term.
    for scale, tolerance in product((largest, 1), _TOLERANCES) if largest and reals[1:] else ():
        script = tuple(
            _simpler(part.to(part.value / scale), tolerance) if place in reals else part
            for place, part in enumerate(parts)
        )
        if visitor.is_spent or sum(_complexity(script)[1]) >= sum(_complexity(parts)[1]):
            continue
        if (new := (yield from visitor.visit(Tape(script)))) and new.failure is not None:
            return new
    return failure


def _one_by_one(visitor: Visitor, failure: Visit) -> Stage[Visit]:
    """Simplify each choice in turn, until a whole round changes none."""
    position, unchanged = 0, 0
    while unchanged < len(failure.choices):
        position %= len(failure.choices)
        for script in _simplifications(failure.choices, position):
            if visitor.is_spent:
                return failure
            new = yield from visitor.visit(Tape(script))
            is_simpler = new and _complexity(new.choices) < _complexity(failure.choices)
            if new and is_simpler and new.failure is not None:
                failure, unchanged = new, 0
                break
        else:
            position, unchanged = position + 1, unchanged + 1
    return failure


def _complexity(choices: Choices) -> tuple[int, list[int]]:
    return len(choices), [choice.complexity for choice in choices]


def _simpler(choice: Choice, tolerance: float) -> Choice:
    new = placed(choice, *offset_of(choice), tolerance, _ANY_MAGNITUDE)
    return new if new.complexity < choice.complexity else choice


def _simplifications(choices: Choices, position: int) -> Iterator[Choices]:
    """The choices with the one at `position` made simpler. The largest changes come first."""
    before, choice, after = choices[:position], choices[position], choices[position + 1 :]
    if choice.value == choice.simplest:
        return
    for simpler in dict.fromkeys((_simpler_reals if choice.is_real else _simpler_wholes)(choice)):
        if simpler.complexity < choice.complexity:
            yield (*before, simpler, *after)
    if choice.high - choice.low == 1 and not choice.is_real:
        # A coin that came up 1 may have added an item to a list: cut the item out with it.
        for length in range(1, min(len(after), 6) + 1):
            yield (*before, *after[length:])


def _simpler_wholes(choice: Choice) -> Iterator[Choice]:
    distance = choice.value - choice.simplest
    size = abs(distance)
    for kept in (0, 1, 2, size // 16, size // 2, size - 1 - size // 8, size - 1):
        yield choice.to(choice.simplest + (kept if distance > 0 else -kept))
    if distance < 0:
        yield choice.to(choice.simplest + size)


def _simpler_reals(choice: Choice) -> Iterator[Choice]:
    yield from (choice.to(value) for value in (choice.simplest, 0, 1, abs(choice.value)))
    anchor, offset = offset_of(choice)
    if offset and not 1e-2 < abs(offset) < 1e2:
        for power in (0.5, 0.85):
            nearer_to_one = math.copysign(abs(offset) ** power, offset)
            yield placed(choice, anchor, nearer_to_one, 0.5, _ANY_MAGNITUDE)
    yield from (_simpler(choice, tolerance) for tolerance in _TOLERANCES)
