"""Climbs that leave the strategies' small lattices, for other sizes and other scales."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import cycle, islice

from lastiterate.checking.case import Status
from lastiterate.checking.search.moves import Move, Moves
from lastiterate.checking.search.parts import sizes_of
from lastiterate.checking.search.visiting import Drawing, Visit, Visitor
from lastiterate.checking.tape import SmallTape, Tape
from lastiterate.model import Value

_PATIENCE = 20
"""A climb ends after this many moves without a gain, and more if the draw has many parts."""
_GAIN = 1e-6
_TRIES_AT_TRACING = 4
_SHAPES = 4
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
        self.tries_at_tracing = _TRIES_AT_TRACING

    def run(self) -> Drawing[None]:
        starts = (self._best, self._largest, self._elsewhere, self._one_of_the_best, self._small)
        for start in cycle(starts):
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
        idle = 0
        while idle < patience and visitor.work_left > end and not visitor.is_spent:
            if visitor.worst and not had_failure:
                break
            move = move or self.moves.any(best.parts)
            new = (yield from visitor.visit(Tape(move(best.parts), self.random))) or best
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
        for size in sizes_of(visit.parts, self.visitor.allowance):
            yield size.first.role, size.value.bit_length()
        for name, value in visit.extreme.inputs.items():
            fields = value.arguments().values() if isinstance(value, Value) else ()
            yield from ((name, type(x).__name__) for x in (value, *fields) if isinstance(x, Value))

    def _best(self) -> Drawing[Visit | None]:
        yield from ()
        return next(iter(self._ranked()), None)

    def _one_of_the_best(self) -> Drawing[Visit | None]:
        yield from ()
        ranked = self._ranked()
        return self.random.choice(ranked) if ranked else None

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
