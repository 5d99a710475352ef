"""Climbs that leave the strategies' small lattices, for other sizes and other scales."""

from __future__ import annotations

from collections.abc import Hashable

from lastiterate.checking.case import Status
from lastiterate.checking.search.best_draws import LEAST_GAIN, BestDraws, is_a_tie
from lastiterate.checking.search.moves import Move, Moves
from lastiterate.checking.search.parts import groups_of, sizes_of
from lastiterate.checking.search.visiting import Drawing, Visit, Visitor
from lastiterate.checking.tape import SmallTape, Tape

_PATIENCE = 20
"""A climb ends after this many moves without a gain, and more if the draw has many parts."""
_TRIES_AT_TRACING = 4
_CANDIDATES = 4
"""How many draws compete to be the start of one climb."""
_TREND, _NEAR = 0.01, 0.12
"""A rise of the excess that is worth following, and a distance from failing that is."""
_COSTLY = 6
"""How many times the usual limit a case may cost, if the trend says that it will fail."""
_WORK_OF_A_CLIMB = 1 / 12
"""As a share of the allowance."""
_WORK_OF_A_TURN = 1e6
"""So that a way to begin that finds nothing to do gives way to the others."""


class Widening:
    def __init__(self, visitor: Visitor) -> None:
        self.visitor, self.random = visitor, visitor.random
        self.moves = Moves(visitor.random, visitor.allowance)
        self.best_draws = BestDraws(visitor)
        self.first_visits = list(visitor.visits.values())
        self.tries_at_tracing = _TRIES_AT_TRACING

    def run(self) -> Drawing[None]:
        """The ways to begin a climb take turns, and each gets its share of the work."""
        visitor = self.visitor
        shares = {
            self._one_of_the_best: 2,
            self._largest: 1,
            self._rising: 1,
            self._small: 2.5,
            self._elsewhere: 1,
        }
        spent = dict.fromkeys(shares, 0.0)
        yield from self._sweep(self.best_draws.ranked()[0])
        if not visitor.worst:
            yield from self._grow((yield from self.climb(self.best_draws.ranked()[0])))
        while not (visitor.worst or visitor.is_spent):
            way, before = min(shares, key=spent.__getitem__), visitor.work_left
            if (visit := (yield from way())) and not visitor.worst:
                yield from self._grow((yield from self.climb(visit)))
            spent[way] += (before - visitor.work_left + _WORK_OF_A_TURN) / shares[way]

    def climb(self, best: Visit) -> Drawing[Visit]:
        """By the optimiser if the case can be traced, and then by random moves."""
        from lastiterate.checking.search.ascent import ascend

        visitor, patience = self.visitor, _PATIENCE + min(len(best.parts), _PATIENCE)
        had_failure = visitor.worst is not None
        if self.tries_at_tracing and best.is_decided and (had_failure or not visitor.worst):
            if higher := (yield from ascend(visitor, best)):
                best, patience, self.tries_at_tracing = higher, patience // 3, _TRIES_AT_TRACING
            else:
                self.tries_at_tracing -= 1
        end = visitor.work_left - _WORK_OF_A_CLIMB * visitor.allowance.widening
        move: Move | None = None
        role: Hashable = None
        idle = 0
        while idle < patience and visitor.work_left > end and not visitor.is_spent:
            if visitor.worst and not had_failure:
                break
            move, role = (move, role) if move else self.moves.any(best.parts)
            new = (yield from visitor.visit(Tape(move(best.parts), self.random))) or best
            if new.parts != best.parts and best.is_decided and best.extreme.excess:
                self.moves.note(role, had_effect=new.height != best.height)
            idle += 1
            if new.height > (best.height[0], best.extreme.excess + LEAST_GAIN):
                idle = 0
            if idle or _roles(new) != _roles(best):
                move = None
            # A tie may cross a plateau, but must not lead to ever costlier cases.
            if not idle or (new.height >= best.height and new.cost <= 1.2 * best.cost):
                best = new
        return best

    def _grow(self, start: Visit) -> Drawing[Visit]:
        """Double each size for as long as that gains, or stays near to failing. A case that is on
        its way to failing may cost more than others."""
        visitor, best, usual_limit = self.visitor, start, self.visitor.case_limit
        for index in range(len(sizes_of(start.parts, visitor.allowance))):
            old = best
            while not (visitor.worst or visitor.is_spent):
                if not (sizes := sizes_of(old.parts, visitor.allowance)[index:]):
                    break
                script = sizes[0].set(old.parts, 2 * sizes[0].value + 1)
                new = yield from visitor.visit(Tape(script, self.random))
                if not new or new.parts == old.parts or not new.is_decided:
                    break
                gain = new.extreme.excess - old.extreme.excess
                if gain < _TREND and new.extreme.excess < -_NEAR:
                    break
                is_promising = gain >= _TREND and new.extreme.excess + 2 * gain > 0
                visitor.case_limit = usual_limit * (_COSTLY if is_promising else 1)
                old, best = new, max(best, new, key=lambda visit: visit.height)
            visitor.case_limit = usual_limit
        return best

    def _rising(self) -> Drawing[Visit | None]:
        """Any draws, grown. One that is slack at its own size may still have the steepest trend."""
        decided = [v for v in self.first_visits if -0.9 < v.extreme.excess < -_TREND]
        grown = []
        for visit in self.random.sample(decided, min(len(decided), 2 * _CANDIDATES)):
            if (larger := (yield from self._grow(visit))) is not visit:
                grown.append(larger)
        return None if self.visitor.worst else max(grown, key=lambda v: v.height, default=None)

    def _one_of_the_best(self) -> Drawing[Visit | None]:
        yield from ()
        return self.best_draws.promising()

    def _small(self) -> Drawing[Visit | None]:
        """A small case in which one role is climbed, and the others are as plain as can be. Of
        a few kinds, that with the most numbers is taken, as the first draws explored it least."""
        visitor, kinds = self.visitor, []
        for _ in range(_CANDIDATES):
            yield from visitor.draw(tape := SmallTape(self.random, 2))
            kinds.append(tuple(tape.parts))
        richest = max(kinds, key=lambda parts: max(map(len, groups_of(parts)), default=0))
        plain = yield from visitor.visit(Tape(self.moves.plain(richest), self.random))
        if plain is None or not (groups := groups_of(plain.parts)):
            return None
        (group,) = self.random.choices(groups, [len(group) ** 2 for group in groups])
        best, tries = None, min(len(group), 6)
        for number in range(5 * tries):
            if visitor.worst or visitor.is_spent or (number >= tries and not best):
                break
            if best is None or number < tries:
                script = self.moves.scattered(plain.parts, group)
            else:
                script = self.moves.shift(best.parts, group, group)(best.parts)
            new = yield from visitor.visit(Tape(script, self.random))
            if new and new.is_decided and _roles(new) == _roles(plain) and not is_a_tie(new):
                best = new if not best or new.height > best.height else best
        return best if self.random.random() < 1 / _CANDIDATES else None

    def _sweep(self, start: Visit) -> Drawing[None]:
        end = self.visitor.work_left - _WORK_OF_A_CLIMB * self.visitor.allowance.widening
        for script in self.moves.at_every_scale(start.parts):
            if self.visitor.worst or self.visitor.is_spent or self.visitor.work_left < end:
                return
            yield from self.visitor.visit(Tape(script, self.random))

    def _largest(self) -> Drawing[Visit | None]:
        return (yield from self._elsewhere(to_the_limit=True))

    def _elsewhere(self, to_the_limit: bool = False) -> Drawing[Visit | None]:
        """A draw of other sizes, in the best of a few shapes and scales."""
        tape = Tape((), self.random)
        ranked = self.best_draws.ranked()
        if self.random.random() < 0.5:
            parts = self.random.choice(ranked).parts
        else:
            yield from self.visitor.draw(tape)
            parts = tuple(tape.parts)
        visit = yield from self.visitor.visit(
            Tape(self.moves.resized(parts, to_the_limit), self.random)
        )
        if visit is None or visit.extreme.status is Status.LEFT_OUT:
            return None
        best = visit
        for _ in range(_CANDIDATES):
            new = yield from self.visitor.visit(Tape(self.moves.far(visit.parts), self.random))
            if self.visitor.worst or self.visitor.is_spent:
                return None
            best = new if new and new.height >= best.height else best
        return best


def _roles(visit: Visit) -> list[str]:
    return [part.role for part in visit.parts]
