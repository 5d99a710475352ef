"""The stage that looks at other sizes and scales than the strategies draw by themselves.

A climb finds the top of one hill, and the top of most hills is a trivial tie. So what matters is
where the climbs start. Each method of `Widening` named `_from_…` is one kind of start, and they
take turns until the allowance is spent.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Set

from lastiterate.checking.case import Status
from lastiterate.checking.drawing.tape import Choices, SmallTape, Tape
from lastiterate.checking.search.best_draws import BestDraws
from lastiterate.checking.search.climbing import NEAR, TREND, WORK_OF_A_CLIMB, Climber
from lastiterate.checking.search.parts import groups_of, roles_of, sizes_of
from lastiterate.checking.search.visiting import Stage, Visit, Visitor, best_of

_CANDIDATES = 4
"""About how many draws are looked at for each one that is climbed from."""
_WORK_OF_A_TURN = 1e6
"""Each turn is charged this much more, so that a kind that finds no start yields to the others."""
_BISECTIONS = 8
"""Enough to find the edge of a hypothesis within about 20%, among 20 powers of ten."""
_MEDIUM_SIZES = 16, 64
"""Long enough to show how a run behaves in the end, and short enough to be climbed on."""
_RUNNERS, _RUNNERS_LIMIT = 32, 1 / 2
"""How many draws start a race, and the share of the limit for one case that each step may cost."""


class Widening:
    """The wide climbs of one shard. They begin with what the `visitor` has already seen."""

    def __init__(self, visitor: Visitor) -> None:
        self.visitor, self.random = visitor, visitor.random
        self.climber, self.best_draws = Climber(visitor), BestDraws(visitor)
        self.moves = self.climber.moves
        self.first_visits = list(filter(_meets_hypotheses, visitor.visits.values()))
        self._draws = visitor.draws_left
        self._record = max(visit.excess for visit in visitor.visits.values())

    def run(self) -> Stage[None]:
        """Work on the best draw so far, and then give each kind of start its share of the work."""
        visitor = self.visitor
        shares = {
            self._from_one_of_the_best: 2,
            self._from_a_rising_draw: 3,
            self._from_a_corner: 3,
            self._from_a_plain_large_draw: 4,
            self._from_a_plain_small_draw: 1,
            self._from_the_largest_sizes: 1,
            self._from_other_sizes: 1,
        }
        spent = dict.fromkeys(shares, 0.0)
        best = self.best_draws.ranked()[0]
        yield from self._sweep(best, self.moves.at_every_scale(best.parts))
        yield from self._climb_and_grow(best, held=set())
        while not visitor.is_done:
            turn, before = min(shares, key=spent.__getitem__), visitor.work_left
            yield from turn()
            spent[turn] += (before - visitor.work_left + _WORK_OF_A_TURN) / shares[turn]

    def _sweep(self, start: Visit, scripts: Iterable[Choices]) -> Stage[None]:
        """Visit one draw with its numbers at each of several magnitudes."""
        end = self.visitor.work_left - WORK_OF_A_CLIMB * self.visitor.allowance.widening
        for script in scripts:
            if self.visitor.is_done or self.visitor.work_left < end:
                return
            yield from self.climber.visit_near(start, script)

    def _climb_and_grow(
        self, start: Visit | None, held: Set[str] | None = None, by_doubling: bool = False
    ) -> Stage[None]:
        """Unless `held` says otherwise, a random choice of the lone numbers and sizes stays put.
        If all can move, the quickest way up is often to a trivial case: a step of 0, or T = 1."""
        if start is None or self.visitor.is_done:
            return
        if _meets_hypotheses(start) and not _has_slope(start):
            start = yield from self._off_the_plateau(start)
        if held is None:
            chance = self.random.choice((0, 0.5, 1))
            roles = [*_lone_roles(start.parts), *self._size_roles(start.parts)]
            held = {role for role in roles if self.random.random() < chance}
        if all(part.role in held for part in start.parts if part.is_number):
            held = set()
        top = yield from self.climber.climb(start, held, by_doubling)
        while higher := (yield from self._at_a_larger_size(top, held, by_doubling)):
            top = higher
        if top.excess > self._record + TREND:
            # The allowance of draws assumes that few numbers are soon searched through.
            self._record, self.visitor.draws_left = top.excess, self._draws
        if top.excess > -NEAR:
            # What is worst for one value of a parameter is often bad for the others too.
            yield from self._sweep(top, self.moves.across_ranges(top.parts, held))

    def _off_the_plateau(self, start: Visit) -> Stage[Visit]:
        """From a case that is vacuous or has lhs = 0, look for one that is neither, by pushing one
        lone number at a time. A bound on a tail says something only in a window of its level."""
        lone = [index for index, group in enumerate(groups_of(start.parts)) if len(group) == 1]
        for index in self.random.sample(lone, min(len(lone), _CANDIDATES)):
            if _has_slope(pushed := (yield from self._pushed(start, index))):
                return pushed
        return start

    def _at_a_larger_size(
        self, top: Visit, held: Set[str], by_doubling: bool
    ) -> Stage[Visit | None]:
        """Grow the top of a climb and climb again, since the worst numbers depend on the size.
        Returns None unless that gains."""
        larger: Visit | None = yield from self.climber.grow(top)
        if larger is top:
            is_worth_a_climb = self.climber.can_trace and top.excess > -0.6 and not top.is_tie
            if self.visitor.is_done or not is_worth_a_climb:
                return None
            larger = yield from self.visitor.visit_script(self._doubled(top.parts))
        if self.visitor.is_done or not larger or not larger.is_decided or larger.parts == top.parts:
            return None
        held = {*held, *self._size_roles(larger.parts)}
        higher = yield from self.climber.climb(larger, held, by_doubling)
        return higher if higher.excess > top.excess + TREND else None

    def _size_roles(self, parts: Choices) -> list[str]:
        return [size.first.role for size in sizes_of(parts, self.visitor.allowance)]

    def _from_one_of_the_best(self) -> Stage[None]:
        return self._climb_and_grow(self.best_draws.promising())

    def _from_a_rising_draw(self) -> Stage[None]:
        """Race ordinary draws against each other: double their sizes, keep the half whose ratios
        are on course to get furthest, and so on. A slack draw may rise the fastest."""
        slack = [visit for visit in self.first_visits if -0.95 < visit.excess < -TREND]
        field, leader = self.random.sample(slack, min(len(slack), _RUNNERS)), None
        while len(field) > 1:
            risen = []
            for old in field:
                if self.visitor.is_done or not self._size_roles(old.parts):
                    continue
                new = yield from self.climber.visit_within(_RUNNERS_LIMIT, self._doubled(old.parts))
                if new and new.excess > old.excess + TREND and not new.is_tie:
                    risen.append((_forecast(old, new), new))
            risen.sort(key=lambda pair: pair[0], reverse=True)
            field = [visit for _, visit in risen[: len(field) // 2]]
            leader = field[0] if field else leader
        if leader:
            leader = yield from self.climber.grow(leader)
            yield from self._climb_and_grow(leader, by_doubling=not self.climber.can_trace)

    def _doubled(self, parts: Choices) -> Choices:
        for size in sizes_of(parts, self.visitor.allowance):
            parts = size.set(parts, 2 * size.value + 1)
        return parts

    def _from_a_corner(self) -> Stage[None]:
        """Push the numbers of an ordinary draw, role by role, to an extreme magnitude or to the
        edge of the hypotheses. A fault may need two extremes at once, with no slope toward them."""
        if not self.first_visits:
            return
        visit = self.random.choice(self.first_visits)
        if self.random.random() < 0.5:
            script = self.moves.resized_between(visit.parts, *_MEDIUM_SIZES)
            resized = yield from self.climber.visit_near(visit, script)
            visit = resized if resized and resized.is_decided else visit
        count = len(groups_of(visit.parts))
        for index in self.random.sample(range(count), min(count, _CANDIDATES)):
            visit = yield from self._pushed(visit, index)
        best = visit
        for _ in range(_CANDIDATES if self._size_roles(visit.parts) else 0):
            if not self.visitor.is_done:
                new = yield from self.climber.visit_near(visit, self.moves.reshaped(visit.parts))
                best = new if new and new.score > best.score else best
        if best.is_decided and not best.is_tie and self.random.random() < 1 / _CANDIDATES:
            held = {*_lone_roles(best.parts), *self._size_roles(best.parts)}
            yield from self._climb_and_grow(best, held)

    def _pushed(self, start: Visit, index: int) -> Stage[Visit]:
        """The draw with one group of numbers scaled far up or down, but not past an edge: that of
        the hypotheses, or that at which lhs becomes 0. A bound on a tail is tightest there."""
        groups, reached = groups_of(start.parts)[index:], start
        inside = 0.0
        power = outside = self.visitor.allowance.digits * self.random.uniform(-1, 1)
        for _ in range(1 + _BISECTIONS if groups else 0):
            if self.visitor.is_done or inside == outside:
                break
            script = self.moves.scaled(groups[0], 10**power)(start.parts)
            new = yield from self.climber.visit_near(start, script)
            if new and new.extreme.status is Status.LEFT_OUT:
                break
            if new and _meets_hypotheses(new) and _is_flat(new) == _is_flat(start):
                inside = power
            else:
                outside = power
            if new and _meets_hypotheses(new) and _is_flat(new) <= _is_flat(reached):
                reached = new
            power = (inside + outside) / 2
        return reached

    def _from_a_plain_large_draw(self) -> Stage[None]:
        """Climb at a medium size from a case with the simplest numbers, such as |x| with noise ±1.
        Those are the cases that an engine can follow furthest."""
        best, size = None, self.random.uniform(*_MEDIUM_SIZES)
        for _ in range(0 if self.climber.can_trace else _CANDIDATES):
            yield from self.visitor.draw(tape := SmallTape(self.random, 2))
            if self.visitor.is_done or not self._size_roles(parts := tuple(tape.parts)):
                break
            script = self.moves.resized_between(self.moves.plainest(parts), size, size)
            best = best_of(best, (yield from self.visitor.visit_script(script, plain=True)))
        if best:
            yield from self._climb_and_grow(best, {*self._size_roles(best.parts)}, by_doubling=True)

    def _from_a_plain_small_draw(self) -> Stage[None]:
        """Climb on one role of a small case, with all its other numbers at their simplest."""
        visitor, shapes = self.visitor, []
        for _ in range(_CANDIDATES):
            yield from visitor.draw(tape := SmallTape(self.random, 2))
            shapes.append(tuple(tape.parts))
        # The first draws have explored least the shape that has the most numbers in one role.
        richest = max(shapes, key=lambda parts: max(map(len, groups_of(parts)), default=0))
        plain = yield from visitor.visit_script(self.moves.plain(richest))
        if plain is None or not (groups := groups_of(plain.parts)):
            return
        (group,) = self.random.choices(groups, [len(group) ** 2 for group in groups])
        best, tries = None, min(len(group), 6)
        for number in range(5 * tries):
            if visitor.is_done or (number >= tries and not best):
                break
            if best is None or number < tries:
                script = self.moves.scattered(plain.parts, group)
            else:
                script = self.moves.shift(best.parts, group, group)(best.parts)
            new = yield from visitor.visit_script(script)
            if new and new.is_decided and roles_of(new.parts) == roles_of(plain.parts):
                best = best if new.is_tie else best_of(best, new)
        if self.random.random() < 1 / _CANDIDATES:
            yield from self._climb_and_grow(best)

    def _from_the_largest_sizes(self) -> Stage[None]:
        return self._from_other_sizes(to_the_limit=True)

    def _from_other_sizes(self, to_the_limit: bool = False) -> Stage[None]:
        """Give a draw other sizes, and take the best of a few shapes and scales of its numbers."""
        visitor, ranked = self.visitor, self.best_draws.ranked()
        if self.random.random() < 0.5:
            parts = self.random.choice(ranked).parts
        else:
            yield from visitor.draw(tape := Tape((), self.random))
            parts = tuple(tape.parts)
        best = resized = yield from visitor.visit_script(self.moves.resized(parts, to_the_limit))
        if resized is None or resized.extreme.status is Status.LEFT_OUT:
            return
        for _ in range(_CANDIDATES):
            if not visitor.is_done:
                new = yield from self.climber.visit_near(resized, self.moves.far(resized.parts))
                best = best_of(new, best)
        yield from self._climb_and_grow(best)


def _meets_hypotheses(visit: Visit) -> bool:
    return visit.is_decided or visit.extreme.status is Status.VACUOUS


def _is_flat(visit: Visit) -> bool:
    """Whether lhs is 0, so that no small change to the draw shows a way up."""
    return visit.extreme.tightness == 0


def _has_slope(visit: Visit) -> bool:
    return visit.is_decided and not _is_flat(visit)


def _lone_roles(parts: Choices) -> list[str]:
    """The roles that have only one number, such as a stepsize."""
    return [parts[group[0]].role for group in groups_of(parts) if len(group) == 1]


def _forecast(old: Visit, new: Visit) -> float:
    """Half of log(lhs/rhs) after four more doublings, if it goes on rising as it has."""
    before, now = (math.atanh(min(visit.excess, 0)) for visit in (old, new))
    return now + 4 * (now - before)
