"""What all the stages of a search share: drawing inputs, judging them exactly, and keeping count.

To *visit* a tape of choices is to let the claim's strategies draw from it, and to judge the claim
at those inputs and at each of its `at` points. Every verdict comes from a visit.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Generator, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import TypeAlias, TypeVar

from lastiterate.arithmetic import Evidence, Rational
from lastiterate.arithmetic.work import Meter, OutOfWork
from lastiterate.checking.case import Case, Status, describe, judge, plainly
from lastiterate.checking.claim import Claim
from lastiterate.checking.comparison import Comparison
from lastiterate.checking.deadline import is_past_deadline, within_deadline
from lastiterate.checking.drawing.tape import Choices, Tape
from lastiterate.checking.inputs import Inputs, cases_of
from lastiterate.checking.search.allowance import Allowance, counting_lines, may_loop
from lastiterate.checking.search.coverage_log import CoverageLog
from lastiterate.errors import ImpureError, InputError
from lastiterate.model.value import lift

T = TypeVar("T")
Stage: TypeAlias = Generator[Tape, Inputs | None, T]
"""A piece of the search that returns a T. Hypothesis owns the loop that draws, so a stage is a
generator: it yields a tape, and is sent what the strategies draw from it."""

LEAST_GAIN = 1e-4
"""Two excesses that are nearer together than this count as the same."""
_DRAW_COST, _PART_COST, _CASE_COST = 300_000, 70_000, 60_000
_TOO_COSTLY = "cost too much"


@dataclass(frozen=True)
class Visit:
    """One draw, and what the claim gave there."""

    choices: Choices
    parts: Choices
    """The two descriptions of the draw that `Tape` gives."""
    extreme: Case
    """The case that fails worst, or else the one that is nearest to failing."""
    place: int
    """The index of that case among the draw's `at` points."""
    failure: Case | None
    """The first case that fails."""
    cost: float

    @property
    def is_decided(self) -> bool:
        return self.extreme.comparison is not None

    @property
    def excess(self) -> float:
        """(lhs − rhs)/(|lhs| + |rhs|), from −1 to 1; or −2 if no case was decided."""
        return self.extreme.excess

    @property
    def score(self) -> tuple[bool, float]:
        """What the search maximises."""
        return self.failure is not None, self.excess

    @property
    def is_tie(self) -> bool:
        """Whether the two sides are all but equal. Most often the case is then a trivial one, from
        which no climb leads anywhere."""
        return abs(self.excess) < LEAST_GAIN


class Visitor:
    """Makes the visits of one shard, charges them to its allowance, and counts what they show."""

    def __init__(self, claim: Claim, seed: int, shard: int, cross_check: bool) -> None:
        self.claim, self.seed, self.cross_check = claim, seed, cross_check
        self.random = Random(f"{seed} {claim.id} {shard}")
        self.allowance = Allowance.of(claim, shard)
        self.visits: dict[Hashable, Visit] = {}
        self.counts: Counter[Status] = Counter()
        self.samples = self.in_mpmath = 0
        self.evidence = Evidence.EXACT
        self.log = CoverageLog(claim.parameters)
        self.undecided_case: Case | None = None
        """The first undecided case that blocks a pass."""
        self.too_large_case: Case | None = None
        """The last case that was past an engine's limits."""
        self.worst: Visit | None = None
        """The worst failure so far."""
        self.is_wide = False
        """Whether a case may now lie beyond what the strategies draw by themselves."""
        self.case_limit = self.allowance.case
        self.work_left, self.draws_left = self.allowance.drawing, math.inf

    @property
    def is_spent(self) -> bool:
        """Whether the current stage has used up its work, its draws or the budget."""
        return self.work_left <= 0 or self.draws_left <= 0 or is_past_deadline()

    @property
    def is_done(self) -> bool:
        """Whether a stage that looks for a first failure should stop."""
        return self.worst is not None or self.is_spent

    @property
    def decided(self) -> int:
        return self.counts[Status.HOLDS] + self.counts[Status.FAILS]

    @cached_property
    def _may_loop(self) -> bool:
        return may_loop(self.claim)

    def allow(self, work: float, draws: float) -> None:
        """Begin a stage that may do this much work and make this many draws."""
        self.work_left, self.draws_left = work, draws

    def draw(self, tape: Tape) -> Stage[Inputs | None]:
        """Draw the inputs without judging them. Returns None if the strategies reject the tape."""
        tape.is_wide = self.is_wide
        drawn = yield tape
        self.work_left -= _DRAW_COST + _PART_COST * max(len(tape.parts), len(tape.made))
        self.draws_left -= 1
        return drawn

    def visit(self, tape: Tape) -> Stage[Visit | None]:
        """Draw the inputs and judge them. Returns None if the strategies reject the tape."""
        if (drawn := (yield from self.draw(tape))) is None:
            return None
        choices, parts = tape.choices, tuple(tape.parts)
        key = _identity(drawn) or parts
        if (known := self.visits.get(key)) is None:
            visit = self.visits[key] = self._judge_all(drawn, choices, parts)
        else:
            visit = replace(known, choices=choices, parts=parts)
        if visit.failure is not None and (not self.worst or visit.score > self.worst.score):
            self.worst = visit
        return visit

    def visit_script(self, script: Choices, plain: bool = False) -> Stage[Visit | None]:
        """Visit these choices. Any others that the strategies ask for are made at random or, if
        `plain`, as simply as possible."""
        return self.visit(Tape(script, None if plain else self.random))

    @contextmanager
    def metered(self) -> Iterator[Meter]:
        """Count the work on one draw, and raise `OutOfWork` past the limit for one case."""
        meter = Meter(self.case_limit)
        try:
            with ExitStack() as stack:
                stack.enter_context(within_deadline())
                stack.enter_context(meter)
                if self.is_wide and self._may_loop:
                    stack.enter_context(counting_lines(self.claim.function.__code__.co_filename))
                yield meter
        finally:
            self.work_left -= meter.spent

    def _judge_all(self, drawn: Inputs, choices: Choices, parts: Choices) -> Visit:
        cases: list[Case] = []
        inputs, cost = drawn, self.case_limit
        try:
            with self.metered() as meter:
                for inputs in cases_of(self.claim.at, self._lifted(drawn), self.claim.fixed):
                    cases.append(self._judge(inputs, parts))
            cost = meter.spent
        except OutOfWork:
            cases.append(self._left_out(drawn, _TOO_COSTLY))
        except InputError as error:
            if isinstance(error, ImpureError) or not self._excludes(inputs, parts, str(error)):
                raise
            cases.append(self._left_out(drawn, "raised an error"))
        if not self.decided and cases and cases[-1].status is Status.LEFT_OUT and not self.is_wide:
            # Every case of this claim may be a costly one, so the limit doubles until one fits.
            self.case_limit, self.work_left = 2 * self.case_limit, self.work_left + self.case_limit
        self.work_left -= _CASE_COST * len(cases) * (2 if self.claim.pointwise else 1)
        self.log.add(cases, parts, is_usual=not self.is_wide)
        cases = cases or [Case(drawn, Status.UNMET)]
        failures = [case for case in cases if case.status is Status.FAILS]
        extreme = max(failures or cases, key=lambda case: case.excess)
        place = next(place for place, case in enumerate(cases) if case is extreme)
        return Visit(choices, parts, extreme, place, failures[0] if failures else None, cost)

    def _lifted(self, drawn: Inputs) -> Inputs:
        """The inputs of a pointwise claim, with their numbers moved into mpmath."""
        if not self.claim.pointwise:
            return drawn
        from lastiterate.arithmetic.mp import MpRatio

        return {name: lift(value, MpRatio.of) for name, value in drawn.items()}

    def _excludes(self, inputs: Inputs, parts: Choices, what_happened: str) -> bool:
        """Whether a case that is undecided, or at which the claim raised, may be left out. It may
        if the claim is refuted anyway, or if the stated ranges can be made to exclude it."""
        return self.is_wide and (
            self.worst is not None or self.log.exclude(inputs, parts, what_happened)
        )

    def _left_out(self, inputs: Inputs, reason: str) -> Case:
        self.counts[Status.LEFT_OUT] += 1
        self.log.count_left_out(reason)
        return Case(inputs, Status.LEFT_OUT, reason=reason)

    def _judge(self, inputs: Inputs, parts: Choices) -> Case:
        case = judge(self.claim, inputs, self.seed)
        self.samples += case.samples
        if case.is_too_large and self.case_limit < math.inf:
            self.too_large_case = case
            return self._left_out(inputs, _TOO_COSTLY)
        if case.status is Status.UNDECIDED:
            if self._excludes(inputs, parts, f"a case could not be decided: {case.reason}"):
                return self._left_out(inputs, "could not be decided")
            if self.undecided_case is None:
                self.undecided_case = case
        self.counts[case.status] += 1
        if case.comparison is None:
            return case
        self.evidence = max(self.evidence, case.evidence)
        if self.claim.pointwise and _is_in_mpmath(case.comparison):
            self.in_mpmath += 1
            if self.cross_check:
                with Meter(math.inf):
                    self.confirmed(case)
        return case

    def confirmed(self, case: Case) -> Case:
        """The same case, judged once more on plain rationals. A user's function may be impure, and
        a difference between the two arithmetics would be a fault in this package."""
        if self.claim.is_in_package and not self.claim.pointwise:
            return case
        inputs = {name: plainly(value) for name, value in case.inputs.items()}
        again = judge(self.claim, inputs, self.seed)
        self.samples += again.samples
        is_sampled = Evidence.STATISTICAL in (case.evidence, again.evidence)
        if again.status is not case.status and not is_sampled:
            raise ImpureError(
                f'{self.claim.id} is not pure: at {describe(inputs)} it gave "{case}", and '
                f'then "{again}". A claim must keep no state, and draw no random numbers itself'
            )
        return again if again.status is case.status else replace(case, inputs=inputs)


def best_of(*visits: Visit | None) -> Visit | None:
    """The visit with the highest score, and the earliest of those that are equal."""
    return max(filter(None, visits), key=lambda visit: visit.score, default=None)


def _is_in_mpmath(comparison: Comparison) -> bool:
    """Whether both sides were computed in mpmath. A root, a logarithm or a model object that the
    claim builds gives another kind of number."""
    from lastiterate.arithmetic.mp import MpRatio

    kinds = {type(comparison.lhs), type(comparison.rhs)}
    return MpRatio in kinds and kinds <= {MpRatio, Rational}


def _identity(drawn: Inputs) -> Hashable:
    """A key under which equal draws are judged and counted once, or None if they have no hash."""
    key = tuple(tuple(value) if type(value) is list else value for value in drawn.values())
    try:
        hash(key)
    except TypeError:
        return None
    return key
