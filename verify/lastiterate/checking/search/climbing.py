"""Hill climbing from one draw, over any numbers that its strategies allow.

A climb changes the draw and keeps what brings it nearer to failing. An optimiser moves all the
numbers at once where the claim can be traced, and random moves do the rest.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Set

from lastiterate.checking.case import Status
from lastiterate.checking.drawing.tape import Choices
from lastiterate.checking.search.moves import Move, RandomChanges
from lastiterate.checking.search.parts import roles_of, sizes_of
from lastiterate.checking.search.visiting import LEAST_GAIN, Stage, Visit, Visitor

WORK_OF_A_CLIMB = 1 / 18
"""The most that one climb may spend, as a share of the allowance for the wide stages."""
TREND = 0.01
"""The least rise in the excess that is worth twice the size, or twice the cost."""
NEAR = 0.12
"""An excess above minus this is near to failing."""
_PATIENCE = 20
"""A climb ends after this many moves without a gain, or up to twice that if it has many parts."""
_TRIES_AT_TRACING = 3
"""The optimiser is given up after this many draws in a row that could not be traced."""
_CHEAP = 1 / 16
"""A case is cheap if it costs less than this share of the limit for one case."""
_DEARER = 5
"""How many times the cost of a draw its neighbour may cost."""
_PROMISING = 4
"""How many times the usual limit a case may cost, if the trend says that it will fail."""


class Climber:
    """Makes the climbs of one shard, and remembers which moves have had no effect."""

    def __init__(self, visitor: Visitor) -> None:
        self.visitor = visitor
        self.moves = RandomChanges(visitor.random, visitor.allowance)
        self._cheap = _CHEAP * visitor.allowance.wide_case or math.inf
        self._tries_at_tracing = _TRIES_AT_TRACING

    @property
    def can_trace(self) -> bool:
        """Whether the optimiser is still tried. It cannot follow a claim that calls an engine."""
        return self._tries_at_tracing > 0

    def climb(
        self, best: Visit, held: Set[str] = frozenset(), by_doubling: bool = False
    ) -> Stage[Visit]:
        """Climb without moving any part whose role is `held`, and return the best visit. If
        `by_doubling`, numbers start plain and are only doubled or halved, to keep engines quick."""
        from lastiterate.checking.search.ascent import ascend

        visitor, patience = self.visitor, _PATIENCE + min(len(best.parts), _PATIENCE)
        had_failure = visitor.worst is not None
        if self.can_trace and best.is_decided:
            if higher := (yield from ascend(visitor, best, held=held)):
                best, patience, self._tries_at_tracing = higher, patience // 3, _TRIES_AT_TRACING
            else:
                self._tries_at_tracing -= 1
        end = visitor.work_left - WORK_OF_A_CLIMB * visitor.allowance.widening
        move: Move | None = None
        role: Hashable = None
        idle = 0
        while idle < patience and visitor.work_left > end and not visitor.is_spent:
            if (visitor.worst and not had_failure) or (by_doubling and best.excess > -2 * TREND):
                break
            # A move that has just gained is made again.
            move, role = (move, role) if move else self.moves.any(best.parts, held, by_doubling)
            new = (yield from self.visit_near(best, move(best.parts), plain=by_doubling)) or best
            if new.parts != best.parts and best.is_decided and best.excess:
                self.moves.note(role, had_effect=new.score != best.score)
            idle = 0 if self._is_a_gain(best, new) else idle + 1
            if idle or roles_of(new.parts) != roles_of(best.parts):
                move = None
            # An equal score may cross a plateau, but must not lead to ever costlier cases.
            if not idle or (new.score >= best.score and new.cost <= 1.2 * best.cost):
                best = new
        return best

    def _is_a_gain(self, old: Visit, new: Visit) -> bool:
        """A costlier case slows every later move, so it must gain more to be climbed on from."""
        doublings = math.log2(max(new.cost / max(old.cost, self._cheap), 1))
        return new.score > (old.failure is not None, old.excess + LEAST_GAIN + TREND * doublings)

    def visit_near(
        self, origin: Visit, script: Choices, plain: bool = False
    ) -> Stage[Visit | None]:
        """Visit a changed draw. Once some case has cost too much, this one may cost only a few
        times as much as its `origin`: one number off the lattice can make an engine very slow."""
        wanted, usual = max(self._cheap, _DEARER * origin.cost), self.visitor.case_limit
        is_limited = self.visitor.counts[Status.LEFT_OUT] and wanted < usual < math.inf
        return self.visit_within(wanted / usual if is_limited else 1, script, plain)

    def visit_within(
        self, share: float, script: Choices, plain: bool = False
    ) -> Stage[Visit | None]:
        """Visit a draw that may cost this share of the usual limit for one case."""
        usual_limit = self.visitor.case_limit
        self.visitor.case_limit *= share
        visit = yield from self.visitor.visit_script(script, plain)
        self.visitor.case_limit = usual_limit
        return visit

    def grow(self, start: Visit) -> Stage[Visit]:
        """Double each size for as long as that gains or stays near to failing. Returns the best."""
        visitor, best = self.visitor, start
        for index in range(len(sizes_of(start.parts, visitor.allowance))):
            old, gain = best, 0.0
            while not visitor.is_done:
                if not (sizes := sizes_of(old.parts, visitor.allowance)[index:]):
                    break
                # A ratio that is just short of 1, or on its way to passing it, is worth more work.
                is_promising = not old.is_tie and old.excess + 2 * max(gain, 0) > -5 * TREND
                # Cost may grow like the cube of the size, so a costly case takes a smaller step.
                factor = 2 if 8 * old.cost < _PROMISING * visitor.case_limit else 1.4
                script = sizes[0].set(old.parts, round(factor * sizes[0].value) + 1)
                new = yield from self.visit_within(_PROMISING if is_promising else 1, script)
                if not new or new.parts == old.parts or not new.is_decided:
                    break
                gain = new.excess - old.excess
                is_level = gain > -LEAST_GAIN or new.cost < self._cheap
                if gain < TREND and not (new.excess > -NEAR and is_level):
                    break
                old, best = new, max(best, new, key=lambda visit: visit.score)
        return best
