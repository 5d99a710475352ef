"""What the two recorders of a claim's run on stand-ins share: a `Branch`, and a `gram.Run`."""

from collections.abc import Sequence
from typing import Any

from lastiterate.proofs.confirmation import Meaning, Piece, TracedBranch
from lastiterate.proofs.theorem import Goal, unprovable_here
from lastiterate.symbolic import Expression, Guard, Recorder, StandIn, expression_of


class BranchRecorder(Recorder):
    """Records one branch of a claim, on stand-ins that carry no concrete values. `meanings` gives
    the value of each of its variables in a concrete case."""

    has_values = False
    meanings: dict[Any, Meaning]

    def expression(self, number: Any) -> Expression:
        """Any finite number as an expression. A stand-in from another run is refused."""
        if isinstance(number, StandIn) and number.recorder is not self:
            raise unprovable_here("the claim keeps a number from one call for the next")
        if (expression := expression_of(number)) is None:
            raise unprovable_here(f"the claim computes with {number!r}, which is no finite number")
        return expression

    def traced(self, guards: Sequence[Guard], goals: Sequence[Goal] | None) -> TracedBranch:
        """The record, for `confirm`, that the claim gave these goals where the guards hold."""
        sides = [self.expression(side) for goal in goals or () for side in (goal.lhs, goal.rhs)]
        relations = None if goals is None else [goal.relation for goal in goals]
        return TracedBranch(Piece(list(guards), sides), relations, self.meanings)
