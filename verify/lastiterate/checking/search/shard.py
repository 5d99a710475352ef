"""One shard of the search for a counterexample, from its first draw to its result.

A shard is one unit of effort on one claim. Shards differ only in their random streams and in how
far they reach, so they can run anywhere and be merged afterward.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from lastiterate.arithmetic.watch import ENGINES_ARE_OFF
from lastiterate.checking.case import Status, describe
from lastiterate.checking.claim import DRAWS, Claim
from lastiterate.checking.comparison import HYPOTHESES, Hypotheses
from lastiterate.checking.deadline import is_past_deadline
from lastiterate.checking.drawing.steering import steer
from lastiterate.checking.drawing.tape import Choices, SmallTape, Tape
from lastiterate.checking.inputs import joint_strategy
from lastiterate.checking.result import Result, Verdict, unrefuted
from lastiterate.checking.search.climbing import Climber
from lastiterate.checking.search.nudging import climb_by_nudges
from lastiterate.checking.search.shrinking import shrink
from lastiterate.checking.search.solving import ask_the_solver
from lastiterate.checking.search.visiting import Stage, Visit, Visitor
from lastiterate.checking.search.widening import Widening
from lastiterate.checking.witnesses.witness import witness_of
from lastiterate.errors import InputError

_SMALL_SIZES = 3
"""The small cases have horizons, dimensions and lengths less than this far above the least."""
_SMALL_SHARE = 1 / 6
"""The share of the first random draws that are small cases."""
_FEWEST_DRAWS = 16
"""This many draws are made even if they use up the allowance."""
_SOLVERS_SHARE = 1 / 12
"""The share of the work of the wide stages that z3 may use."""
_DRAWS_FOR_A_PART = 0.5
"""The wide climbs may make this many draws for each number in a case and each of the claim's
`draws`. So a claim with only a few numbers ends long before its work is spent."""


def search(claim: Claim, seed: int = 0, shard: int = 0, cross_check: bool = False) -> Result:
    """Search one shard. The result depends on these arguments and on nothing else. With
    `cross_check`, each case that is computed in mpmath is computed in Python's integers too."""
    return Search(claim, seed, shard, cross_check).run()


class Search:
    """The stages of one shard, in order.

    `starts` are the choices of counterexamples from an earlier search, as `tighten` has. With them,
    a failure is made as bad as possible, and is not shrunk. If `widens` is false, the search keeps
    to the strategies' own draws.
    """

    def __init__(
        self,
        claim: Claim,
        seed: int,
        shard: int,
        cross_check: bool = False,
        starts: Sequence[Choices] = (),
        widens: bool = True,
    ) -> None:
        self.claim, self.shard, self.starts = claim, shard, starts
        self.visitor = Visitor(claim, seed, shard, cross_check)
        self.widens = widens and self.visitor.allowance.widening > 0
        self.simplest: Visit | None = None

    @property
    def worst(self) -> Visit | None:
        return self.visitor.worst

    def run(self) -> Result:
        """Run the stages. Raises `InputError` if the claim drops a hypothesis that it never has."""
        claim, counts, stated = self.claim, self.visitor.counts, dict[str, None]()
        token = HYPOTHESES.set(Hypotheses((), stated))
        try:
            steer(joint_strategy(claim.given, claim.fixed), self._stages())
        finally:
            HYPOTHESES.reset(token)
        unseen = [label for label in claim.dropped if label not in stated]
        if unseen and counts.total() > counts[Status.UNMET] + counts[Status.LEFT_OUT]:
            raise InputError(f"{claim.id}: no `assuming` in it has the label {unseen[0]!r}")
        return self._result(tuple(label for label in stated if label not in claim.dropped))

    def _stages(self) -> Stage[None]:
        visitor = self.visitor
        for choices in self.starts:
            yield from visitor.visit_script(choices)
        if not visitor.worst:
            yield from self._draw_and_nudge()
        if not visitor.worst and self.widens and len(visitor.visits) > 1:
            yield from self._widen()
        self.simplest = visitor.worst
        if self.simplest and self.starts:
            visitor.is_wide = True
            visitor.allow(visitor.allowance.shrinking, 100)
            yield from Climber(visitor).climb(self.simplest)
        elif self.simplest:
            yield from self._shrink_and_worsen(self.simplest)

    def _shrink_and_worsen(self, failure: Visit) -> Stage[None]:
        """Look for the two cases of a witness: the simplest failure, and the worst."""
        visitor = self.visitor
        visitor.allow(visitor.allowance.shrinking, min(4 * self.claim.draws, 400))
        self.simplest = yield from shrink(visitor, failure)
        if not visitor.is_wide:
            visitor.allow(visitor.allowance.shrinking, math.inf)
            draws = min(self.claim.draws // 4, 24)
            yield from climb_by_nudges(visitor, visitor.visits.values(), draws)

    def _draw_and_nudge(self) -> Stage[None]:
        """Make random draws and then climb from them, in rounds of at most `DRAWS` draws."""
        visitor, draws, best = self.visitor, self.claim.draws, None
        for spent in range(0, draws, DRAWS):
            size, drawn = min(DRAWS, draws - spent), []
            count = size if size < 4 else size // 2
            for number in range(count):
                if is_past_deadline() or (visitor.is_spent and spent + number >= _FEWEST_DRAWS):
                    return
                drawn.append((yield from visitor.visit(self._tape(spent + number, count))))
                if visitor.worst or (drawn[-1] and not drawn[-1].choices):
                    return
            best = yield from climb_by_nudges(visitor, [best, *drawn], size - count)
            if visitor.worst:
                return

    def _tape(self, number: int, count: int) -> Tape:
        """The tape for a draw: first the simplest case, then small ones by size, then any."""
        if self.shard == number == 0:
            return Tape()
        # `fuzz` and `check_step` try the shortest runs by themselves.
        if number < (small := int(_SMALL_SHARE * count)) and not self.claim.subject:
            return SmallTape(self.visitor.random, _SMALL_SIZES * number // small)
        return Tape((), self.visitor.random)

    def _widen(self) -> Stage[None]:
        """Ask z3 about a few of the draws so far, and then climb to other sizes and scales."""
        visitor, allowance = self.visitor, self.visitor.allowance
        visits = list(visitor.visits.values())
        visitor.is_wide, visitor.case_limit = True, allowance.wide_case
        visitor.allow(_SOLVERS_SHARE * allowance.widening, self.claim.draws)
        best = max(visits, key=lambda visit: visit.score)
        yield from ask_the_solver(visitor, [best, visits[0], visits[1], visits[len(visits) // 3]])
        parts = min(max(len(visit.parts) for visit in visits), 20)
        draws = _DRAWS_FOR_A_PART * parts * self.claim.draws
        visitor.allow((1 - _SOLVERS_SHARE) * allowance.widening, draws)
        yield from Widening(visitor).run()

    def _result(self, hypotheses: tuple[str, ...]) -> Result:
        visitor, counts = self.visitor, self.visitor.counts
        verdict = unrefuted(visitor.decided, counts[Status.UNDECIDED])
        evidence, witness, coverage = visitor.evidence, None, visitor.log.coverage()
        if self.simplest and self.simplest.failure is not None and self.worst:
            simplest, worst = map(visitor.confirmed, (self.simplest.failure, self.worst.extreme))
            verdict, evidence = Verdict.REFUTED, min(simplest.evidence, worst.evidence)
            found = (simplest, self.simplest.choices), (worst, self.worst.choices)
            witness = witness_of(self.claim, visitor.seed, *found)
        return Result(
            self.claim.id,
            verdict,
            Verdict(self.claim.expected),
            evidence,
            visitor.decided,
            coverage.tightness,
            witness,
            counts[Status.UNDECIDED],
            counts[Status.VACUOUS],
            counts[Status.UNMET],
            visitor.in_mpmath,
            visitor.samples,
            hypotheses=hypotheses,
            notes=(self._why_inconclusive(),) if verdict is Verdict.INCONCLUSIVE else (),
            coverage=coverage,
        )

    def _why_inconclusive(self) -> str:
        counts = self.visitor.counts
        for case in (self.visitor.undecided_case, self.visitor.too_large_case):
            if case is not None:
                return f"undecided at {describe(case.inputs)}: {case.reason}"
        if is_past_deadline():
            return "the budget ended before any case was decided"
        if counts[Status.VACUOUS]:
            return "no case could have failed"
        if counts[Status.LEFT_OUT] and not counts[Status.UNMET]:
            return "every case cost too much; a higher --effort allows more"
        return "no case met the hypotheses"


def hypotheses_of(claim: Claim) -> tuple[str, ...]:
    """The hypotheses that the claim states with `assuming`, as seen on its first few cases. A claim
    of the catalogue states them before it calls an engine, so it is stopped at that call."""
    token = ENGINES_ARE_OFF.set(claim.is_in_package)
    try:
        for draws in (1, 16):
            result = Search(replace(claim, draws=draws, pointwise=False), 0, 0, widens=False).run()
            if result.cases or result.vacuous or result.undecided:
                break
    finally:
        ENGINES_ARE_OFF.reset(token)
    return result.hypotheses
