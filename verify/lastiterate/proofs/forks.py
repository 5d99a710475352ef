"""Visiting every branch of a function, by running it again with other answers to its conditions.

A comparison of stand-ins has no truth value of its own. The first run answers each one in some way,
and notes the answers that it did not give. Each later run repeats a prefix of earlier answers, and
then gives one of those. This reaches every branch only if the function is deterministic, so a run
that asks something else than before is refused.
"""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from lastiterate.arithmetic.number import Operators
from lastiterate.proofs.theorem import unprovable, unprovable_here
from lastiterate.symbolic import Expression, Guard, StandIn

_MAX_BRANCHES = 400
_MAX_DEPTH = 64
_RELAYING_MODULES = {
    *(__name__, StandIn.__module__, Operators.__module__),
    *("lastiterate.proofs.branch", "lastiterate.proofs.gram.run"),
}
"""These modules only relay a condition, so the code that asks it lies further up the stack."""
_NOT_DETERMINISTIC = (
    "the claim tests other conditions when it is run again; it may keep a value in a cache"
)


class _Answer(NamedTuple):
    """How a condition was decided, and the `place` in the code that asked it."""

    holds: bool
    place: Hashable


class Forks:
    """The answers that one run of a function gives to its conditions."""

    def __init__(self, planned: Sequence[_Answer] = ()) -> None:
        self.decided: dict[Expression, bool] = {}
        """Each condition that this run has met, in order, with its answer."""
        self.guards: list[Guard] = []
        """Those conditions, and any that the caller could answer without a fork."""
        self.formulas: list[Any] = []
        """For a caller that uses z3: each decided condition, or its negation, as a formula."""
        self._answers = list(planned)
        self._untried: list[list[_Answer]] = []

    @staticmethod
    def every() -> Iterator[Forks]:
        """One for each branch. The caller must run the function on each before taking the next."""
        pending: list[list[_Answer]] = [[]]
        for _ in range(_MAX_BRANCHES):
            yield (forks := Forks(pending.pop()))
            if len(forks.decided) < len(forks._answers):
                raise unprovable(_NOT_DETERMINISTIC)
            if not (pending := pending + forks._untried):
                return
        raise unprovable(f"the claim has more than {_MAX_BRANCHES} branches")

    def decide(self, condition: Expression, possible: Callable[[], Sequence[bool]]) -> bool:
        """Answer a condition that this run has not met before. If no answer is planned, `possible`
        gives those that may occur: the first is taken, and any other is left for a later run."""
        place = _asking_place()
        if (depth := len(self.decided)) == len(self._answers):
            if depth == _MAX_DEPTH:
                raise unprovable_here("the length of a loop depends on the inputs")
            first, *others = possible()
            self._untried += ([*self._answers, _Answer(other, place)] for other in others)
            self._answers.append(_Answer(first, place))
        holds, planned_place = self._answers[depth]
        if planned_place != place:
            raise unprovable(_NOT_DETERMINISTIC)
        self.decided[condition] = holds
        self.guards.append(Guard(condition, holds))
        return holds


def _asking_place() -> Hashable:
    frames = traceback.walk_stack(inspect.currentframe())
    return next(
        (frame.f_code, line)
        for frame, line in frames
        if frame.f_globals.get("__name__") not in _RELAYING_MODULES
    )
