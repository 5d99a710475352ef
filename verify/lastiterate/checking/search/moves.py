"""Changes to the parts of a draw, at every scale.

A `Move` is a function from one draw's parts to another's, so a climb can repeat one that gained.
The other methods of `RandomChanges` make the jumps from which climbs start.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from fractions import Fraction
from itertools import product
from random import Random
from typing import TypeAlias

from lastiterate.checking.drawing.tape import Choice, Choices, at_random
from lastiterate.checking.search.allowance import Allowance
from lastiterate.checking.search.parts import (
    Size,
    anchor_of,
    anchors_of,
    as_float,
    groups_of,
    offset_of,
    placed,
    placed_at,
    sizes_of,
)
from lastiterate.model.inputs.slot import Kind

Move: TypeAlias = Callable[[Choices], Choices]
Groups: TypeAlias = list[list[int]]

_COARSE = 1 / 12
"""The relative error to which a moved number is rounded. It is large, since an engine is quickest
where the numbers lie on one coarse lattice."""
_POWERS = (-1, 1, -3, 3, -9, 9)


class RandomChanges:
    """Makes random changes within the reach of an allowance."""

    def __init__(self, random: Random, allowance: Allowance) -> None:
        self.random, self.allowance = random, allowance
        self.idle_moves: Counter[Hashable] = Counter()

    def any(self, parts: Choices, held: Set[str], by_doubling: bool) -> tuple[Move, Hashable]:
        """A random move of parts whose roles are not `held`, and the role of what it moves."""
        random = self.random
        groups = [group for group in groups_of(parts) if parts[group[0]].role not in held]
        sizes = [size for size in sizes_of(parts, self.allowance) if size.first.role not in held]
        options = [
            place
            for place, part in enumerate(parts)
            if not part.is_number and part.low < part.high and part.role not in held
        ]
        of_numbers = self._doubling if by_doubling else self._of_numbers
        kinds = [lambda: of_numbers(parts, groups)] * 7 * bool(groups)
        kinds += [lambda: self._of_a_size(random.choice(sizes))] * bool(sizes)
        kinds += [lambda: self._of_an_option(parts, options)] * bool(options)
        while kinds:
            move, part = random.choice(kinds)()
            role = part.role, part.is_real or part[:2]
            if random.random() < max(0.1, 0.5 ** self.idle_moves[role]):
                return move, role
        return tuple, None

    def note(self, role: Hashable, had_effect: bool) -> None:
        """Record whether a move changed the result. A role with no effect is seldom moved."""
        self.idle_moves[role] = 0 if had_effect else self.idle_moves[role] + 1

    def _doubling(self, parts: Choices, groups: Groups) -> tuple[Move, Choice]:
        """Multiply or divide all the numbers of one role by a small power of 2."""
        group = self.random.choice([g for g in groups if any(parts[p].value for p in g)] or groups)
        factor = Fraction(2) ** self.random.choice((-3, -2, -1, 1, 2, 3))
        reach = 10**self.allowance.digits

        def double(part: Choice, _: int) -> Choice:
            value = part.value * factor if part.is_real else round(part.value * factor)
            return part.to(value) if 1 <= abs(value) * reach <= reach * reach else part

        return _at(group, double), parts[group[0]]

    def _of_numbers(self, parts: Choices, groups: Groups) -> tuple[Move, Choice]:
        """Scale, shift, reset or reshape one number, one group, or several groups."""
        random = self.random
        (group,) = random.choices(groups, [math.sqrt(min(len(group), 9)) for group in groups])
        one = [random.choice(group)]
        some = [place for g in groups if g is group or random.random() < 0.5 for place in g]
        kinds: list[Callable[[], Move]] = [
            lambda: self.scaling(one),
            lambda: self.scaling(group),
            lambda: self.scaling(some),
            lambda: self.shift(parts, one, group),
            lambda: self.shift(parts, group, group),
            lambda: self.reset(parts, random.choice((one, group))),
        ]
        if len(groups) > 1:
            kinds.append(
                lambda: self.seesaw(group, random.choice([g for g in groups if g != group]))
            )
        if len(group) > 2:
            kinds += [lambda: self.shape(parts, group), *kinds[3:5]]
        return random.choice(kinds)(), parts[group[0]]

    def _of_a_size(self, size: Size) -> tuple[Move, Choice]:
        """Make a size a little larger or smaller, or double or halve it."""
        factor, step = self.random.choice(((2, 0), (2, 0), (1.25, 1), (1, 1), (1, -1), (0.5, 0)))

        def resize(parts: Choices) -> Choices:
            same = [s for s in sizes_of(parts, self.allowance) if s.first[4:] == size.first[4:]]
            if not same:
                return parts
            return same[0].set(parts, round(max(same[0].value, step == 0) * factor) + step)

        return resize, size.first

    def _of_an_option(self, parts: Choices, options: list[int]) -> tuple[Move, Choice]:
        """Take another of a few options, such as the shape of a domain, in one place or in all."""
        part = parts[place := self.random.choice(options)]
        alike = [p for p in options if parts[p][:2] == part[:2] and parts[p].role == part.role]
        value = self.random.choice((part.simplest, at_random(part, self.random)))
        return _at(self.random.choice(([place], alike)), lambda old, _: old.to(value)), part

    def far(self, parts: Choices) -> Choices:
        """The same draw with some of its groups at other magnitudes, or in a regular shape."""
        random, groups = self.random, groups_of(parts)
        shared = random.uniform(-1, 1) if random.random() < 0.4 else None
        for group in groups:
            if len(group) > 2 and random.random() < 0.5:
                parts = self.shape(parts, group)(parts)
            if random.random() < (0.6 if shared else 1.5 / (len(groups) + 1)):
                exponent = self.allowance.digits * (shared or random.uniform(-1, 1) ** 3)
                parts = self.scaled(group, 10**exponent)(parts)
        return parts

    def reshaped(self, parts: Choices) -> Choices:
        """The draw with each group of three numbers or more in a regular shape."""
        for group in groups_of(parts):
            if len(group) > 2:
                parts = self.shape(parts, group)(parts)
        return parts

    def at_every_scale(self, parts: Choices) -> Iterator[Choices]:
        """The draw with all its reals, and then each group alone, scaled far up and far down."""
        groups = [group for group in groups_of(parts) if parts[group[0]].is_real]
        everything = [place for group in groups for place in group]
        for places in [everything] * (len(groups) > 1) + groups:
            for share in (1, -1, 0.4, -0.4, 0.15, -0.15):
                yield self.scaled(places, 10 ** (share * self.allowance.digits))(parts)

    def across_ranges(self, parts: Choices, roles: Set[str]) -> Iterator[Choices]:
        """The draw with each lone real of these `roles` at other magnitudes, near each end of its
        range and on each side of 0."""
        for place, *others in groups_of(parts):
            part = parts[place]
            if others or not part.is_real or part.role not in roles:
                continue
            for anchor, sign, power in product(anchors_of(part), (1, -1), _POWERS):
                if part.low < anchor + sign * Fraction(10) ** power < part.high:
                    moved = placed(part, anchor, sign * 10.0**power, _COARSE, self.allowance.digits)
                    yield (*parts[:place], moved, *parts[place + 1 :])

    def plainest(self, parts: Choices) -> Choices:
        """The draw with every number at its simplest, and about half of its options."""
        return tuple(
            part.to(part.simplest) if part.is_number or self.random.random() < 0.5 else part
            for part in parts
        )

    def plain(self, parts: Choices) -> Choices:
        """The draw with every real at its simplest, which puts points on kinks. Most options that
        are chosen several times, such as the shape of each side of a box, are reset too."""
        repeats = Counter((part.role, *part[:2]) for part in parts if part.kind is Kind.INTEGER)
        reset = {key for key, count in repeats.items() if count > 1 and self.random.random() < 0.7}
        return tuple(
            part.to(part.simplest) if part.is_real or (part.role, *part[:2]) in reset else part
            for part in parts
        )

    def scattered(self, parts: Choices, group: Sequence[int]) -> Choices:
        """The draw with the numbers of one group drawn afresh, at the scale that they have."""

        def afresh(part: Choice, _: int) -> Choice:
            x = self.random.gauss(as_float(part.simplest), _magnitude(parts, group))
            inside = as_float(part.low) + abs(x - as_float(part.low)) if x < part.low else x
            return placed_at(part, inside, _COARSE, self.allowance.digits)

        return _at(group, afresh)(parts)

    def resized(self, parts: Choices, to_the_limit: bool) -> Choices:
        """The draw with every size at its largest, or else at a log-uniform random value."""
        for size in sizes_of(parts, self.allowance):
            share = 1 if to_the_limit else self.random.random()
            parts = size.set(parts, size.least + round((size.most - size.least + 1) ** share) - 1)
        return parts

    def resized_between(self, parts: Choices, least: float, most: float) -> Choices:
        """The draw with every size at a random value in this range, or as near as it can be."""
        for size in sizes_of(parts, self.allowance):
            parts = size.set(parts, round(least * (most / least) ** self.random.random()))
        return parts

    def scaling(self, places: Sequence[int]) -> Move:
        """Scale some numbers by one random factor, which may be anything from 1.02 to 2³²."""
        octaves = 2 ** self.random.uniform(-5, 5)
        factor = 2 ** self.random.choice((octaves, -octaves))
        return self.scaled(places, factor, min(_COARSE, octaves / 4))

    def seesaw(self, up: Sequence[int], down: Sequence[int]) -> Move:
        """Scale one group up and another down. Many bounds depend on a product, such as ηT, and
        a change to either factor alone loses."""
        factor = self.random.choice((2, 4, 1 / 2, 1 / 4))
        return lambda parts: self.scaled(up, factor)(self.scaled(down, 1 / factor)(parts))

    def scaled(self, places: Sequence[int], factor: float, tolerance: float = _COARSE) -> Move:
        """Multiply each number's distance from its nearest anchor by `factor`."""

        def scale(part: Choice, _: int) -> Choice:
            anchor, offset = offset_of(part)
            return placed(part, anchor, offset * factor, tolerance, self.allowance.digits)

        return _at(places, scale)

    def shift(self, parts: Choices, places: Sequence[int], group: Sequence[int]) -> Move:
        """Add random amounts in proportion to the largest of the group, so a number can leave 0."""
        share = 2 ** self.random.uniform(-5, 0.5)
        steps = [self.random.gauss(0, share * _magnitude(parts, group)) for _ in places]
        tolerance, digits = min(_COARSE, share / 4), self.allowance.digits
        return _at(
            places,
            lambda part, i: placed_at(part, as_float(part.value) + steps[i], tolerance, digits),
        )

    def reset(self, parts: Choices, places: Sequence[int]) -> Move:
        """Put numbers where a kink or a tie is likely: at 0, at an end, or equal to another."""
        first = parts[places[0]]
        other = self.random.choice([part for part in parts if part.is_real == first.is_real]).value
        ends = [end for end in first[:2] if abs(end) != math.inf]
        value = self.random.choice([first.simplest, 0, other, -other, *ends])
        return _at(places, lambda part, _: part.to(value))

    def shape(self, parts: Choices, group: Sequence[int]) -> Move:
        """Make a group one of the sequences at which inequalities tend to be tight: constant, with
        a spike, a ramp, a power of the index, geometric, or sorted. It may be reversed, and its
        signs may alternate."""
        random, first, n = self.random, parts[group[0]], len(group)
        anchor = anchor_of(first, 0)
        sign = 1 if anchor < first.high else -1
        end = as_float(first.high if sign > 0 else first.low) - as_float(anchor)
        top = end if abs(end) < 1e18 and random.random() < 0.7 else sign * _magnitude(parts, group)
        power, rest = random.choice((0.5, 1, 2)), random.choice((0, random.random()))
        ratio = 10 ** -(self.allowance.digits * random.random() ** 3 / n)
        shapes: list[Callable[[int], float]] = [
            lambda t: top,
            lambda t: top * rest if t else top,
            lambda t: top * (n - t) / n,
            lambda t: top / (t + 1) ** power,
            lambda t: top * ratio**t,
        ]
        if (which := random.randrange(len(shapes) + 1)) == len(shapes):
            ordered = sorted((parts[p].value for p in group), reverse=random.random() < 0.5)
            return _at(group, lambda part, t: part.to(ordered[t]))
        offsets = [shapes[which](t) for t in range(n)][:: random.choice((1, -1))]
        if first.low < anchor < first.high and random.random() < 0.2:
            offsets = [offset * (-1) ** t for t, offset in enumerate(offsets)]
        digits = self.allowance.digits
        return _at(group, lambda part, t: placed(part, anchor, offsets[t], 0.01, digits))


def _at(places: Sequence[int], change: Callable[[Choice, int], Choice]) -> Move:
    """The move that applies `change` to each of these parts, with its index among them."""

    def move(parts: Choices) -> Choices:
        script = list(parts)
        for index, place in enumerate(places):
            script[place] = change(script[place], index)
        return tuple(script)

    return move


def _magnitude(parts: Choices, group: Sequence[int]) -> float:
    """A typical size for the numbers of a group."""
    largest = max(abs(offset_of(parts[place])[1]) for place in group)
    width = as_float(parts[group[0]].high - parts[group[0]].low)
    return min(largest, 1e100) or min(width, 1)
