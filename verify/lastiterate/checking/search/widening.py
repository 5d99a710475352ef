"""Climbs that leave the strategies' small lattices, for other sizes and other scales."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, cycle, islice

from lastiterate.checking.case import Status
from lastiterate.checking.search.moves import Move, Moves
from lastiterate.checking.search.parts import groups_of, offset_of, sizes_of
from lastiterate.checking.search.visiting import Drawing, Visit, Visitor
from lastiterate.checking.tape import SmallTape, Tape
from lastiterate.model import Value

_PATIENCE = 20
"""A climb ends after this many moves without a gain, and more if the draw has many parts."""
_GAIN = 1e-6
_TRIES_AT_TRACING = 4
_SHAPES = 4
_FEW_NUMBERS = 6
_WORK_OF_A_CLIMB = 1 / 12
"""As a share of the allowance."""


class Widening:
    """Many claims are tight at a trivial case, from which no climb leads anywhere. So the best draw
    is kept for each order of each size and each type of object, and climbs start from all those."""

    def __init__(self, visitor: Visitor) -> None:
        self.visitor, self.random = visitor, visitor.random
        self.moves = Moves(visitor.random, visitor.allowance)
        self.best: dict[Hashable, Visit] = {}
        self.noted = 0
        self.climbs_from: Counter[int] = Counter()
        self.tries_at_tracing = _TRIES_AT_TRACING

    def run(self) -> Drawing[None]:
        again = (self._elsewhere, self._one_of_the_best, self._small, self._one_of_the_best)
        for start in chain([self._best], cycle([self._largest, *again, *again])):
            if self.visitor.worst or self.visitor.is_spent:
                return
            if (visit := (yield from start())) is not None:
                visit = yield from self.climb(visit)
                yield from self._grow(visit)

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
            if new.extreme.excess > best.extreme.excess + _GAIN:
                idle = 0
            if idle or [part[4:] for part in new.parts] != [part[4:] for part in best.parts]:
                move = None
            if new.height >= best.height:
                best = new
        return best

    def _grow(self, best: Visit) -> Drawing[None]:
        """Double each size for as long as that costs little slack."""
        for index in range(len(sizes_of(best.parts, self.visitor.allowance))):
            visit: Visit | None = best
            while visit and not (self.visitor.worst or self.visitor.is_spent):
                sizes = sizes_of(visit.parts, self.visitor.allowance)[index : index + 1]
                if not sizes or visit.extreme.excess < best.extreme.excess - 0.05:
                    break
                old, script = visit, sizes[0].set(visit.parts, 2 * sizes[0].value + 1)
                visit = yield from self.visitor.visit(Tape(script, self.random))
                if visit and (visit.parts == old.parts or not visit.is_decided):
                    break

    def _ranked(self) -> list[Visit]:
        for visit in islice(self.visitor.visits.values(), self.noted, None):
            for feature in self._features(visit):
                if feature not in self.best or visit.height > self.best[feature].height:
                    self.best[feature] = visit
        self.noted = len(self.visitor.visits)
        distinct = {id(visit): visit for visit in self.best.values()}.values()
        return sorted(distinct, key=lambda visit: visit.height, reverse=True)

    def _features(self, visit: Visit) -> Iterator[Hashable]:
        yield None
        if not visit.is_decided:
            return
        inputs = visit.extreme.inputs.values()
        fields = [
            x for value in inputs if isinstance(value, Value) for x in value.arguments().values()
        ]
        types = [type(x).__name__ for x in (*inputs, *fields) if isinstance(x, Value)]
        yield from types
        for size in sizes_of(visit.parts, self.visitor.allowance):
            yield size.first.role, size.value.bit_length(), *types[:2]
        groups = groups_of(visit.parts)
        for part in (visit.parts[group[0]] for group in groups if len(group) == 1):
            if part.is_real and len(groups) <= _FEW_NUMBERS:
                anchor, offset = offset_of(part)
                yield (
                    part.role,
                    anchor,
                    round(math.asinh(math.log10(min(abs(offset), 1e300) or 1)) * 1.5),
                )

    def _best(self) -> Drawing[Visit | None]:
        yield from ()
        return next(iter(self._ranked()), None)

    def _one_of_the_best(self) -> Drawing[Visit | None]:
        yield from ()
        ranked = self._ranked()
        # An exact tie is most often a trivial case, where a climb has nothing to follow.
        weights = [
            (0.2 if abs(visit.extreme.excess) < _GAIN else 1)
            / (1 + 2 * self.climbs_from[id(visit)])
            / (0.25 - visit.extreme.excess)
            for visit in ranked
        ]
        (chosen,) = self.random.choices(ranked, weights) if ranked else (None,)
        self.climbs_from[id(chosen)] += 1
        return chosen

    def _small(self) -> Drawing[Visit | None]:
        tapes = [SmallTape(self.random, self.random.randrange(3)) for _ in range(2 * _SHAPES)]
        return (yield from self._best_of(tapes))

    def _largest(self) -> Drawing[Visit | None]:
        return (yield from self._elsewhere(to_the_limit=True))

    def _elsewhere(self, to_the_limit: bool = False) -> Drawing[Visit | None]:
        """A draw of other sizes, in the best of a few shapes and scales."""
        tape = Tape((), self.random)
        ranked = self._ranked()
        if ranked and self.random.random() < 0.5:
            parts = self.random.choice(ranked).parts
        else:
            yield from self.visitor.draw(tape)
            parts = tuple(tape.parts)
        visit = yield from self.visitor.visit(
            Tape(self.moves.resized(parts, to_the_limit), self.random)
        )
        if visit is None or visit.extreme.status is Status.LEFT_OUT:
            return None
        tapes = [Tape(self.moves.far(visit.parts), self.random) for _ in range(_SHAPES)]
        return (yield from self._best_of(tapes, visit))

    def _best_of(self, tapes: Sequence[Tape], best: Visit | None = None) -> Drawing[Visit | None]:
        for tape in tapes:
            if self.visitor.worst or self.visitor.is_spent:
                return None
            if (new := (yield from self.visitor.visit(tape))) and (
                not best or new.height >= best.height
            ):
                best = new
        return None if self.visitor.worst else best
