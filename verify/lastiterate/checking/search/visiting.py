"""Turning choices into cases, judging them exactly, and keeping count."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Generator, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from random import Random
from typing import TypeAlias, TypeVar

from lastiterate.arithmetic import Evidence, Rational
from lastiterate.arithmetic.work import Meter, OutOfWork
from lastiterate.checking.case import Case, Status, describe, judge, plainly
from lastiterate.checking.claim import Claim
from lastiterate.checking.comparison import Comparison
from lastiterate.checking.coverage import Coverage
from lastiterate.checking.deadline import is_past_deadline, within_deadline
from lastiterate.checking.inputs import Inputs, cases_of
from lastiterate.checking.search.allowance import Allowance, counting_lines
from lastiterate.checking.tape import Choices, Tape
from lastiterate.errors import ImpureError, InputError
from lastiterate.model.value import lift

T = TypeVar("T")
Drawing: TypeAlias = Generator[Tape, Inputs | None, T]
"""A stage of the search. It yields a tape, and is sent what the strategies draw from it."""

_DRAW_COST, _PART_COST, _CASE_COST = 300_000, 70_000, 60_000


@dataclass(frozen=True)
class Visit:
    """One draw: the `choices` and `parts` of its tape, its worst or nearest case, which is at
    `place` among its points, and its first failure."""

    choices: Choices
    parts: Choices
    extreme: Case
    place: int
    failure: Case | None
    cost: float

    @property
    def is_decided(self) -> bool:
        return self.extreme.comparison is not None

    @property
    def height(self) -> tuple[bool, float]:
        return self.failure is not None, self.extreme.excess


class Visitor:
    """What the stages of one shard share. Once it `is_wide`, a case may lie far beyond what the
    strategies draw by themselves. If such a case cannot be judged it is left out, and counted."""

    def __init__(self, claim: Claim, seed: int, shard: int, cross_check: bool) -> None:
        self.claim, self.seed, self.cross_check = claim, seed, cross_check
        self.random = Random(f"{seed} {claim.id} {shard}")
        self.allowance = Allowance.of(claim, shard)
        self.visits: dict[Hashable, Visit] = {}
        self.counts: Counter[Status] = Counter()
        self.samples = self.in_mpmath = 0
        self.evidence = Evidence.EXACT
        self.coverage = Coverage()
        self.open_case: Case | None = None
        self.too_large_case: Case | None = None
        self.worst: Visit | None = None
        """The worst failure so far."""
        self.is_wide = False
        self.case_limit = self.allowance.case
        self.work_left, self.draws_left = self.allowance.drawing, math.inf

    @property
    def is_spent(self) -> bool:
        return self.work_left <= 0 or self.draws_left <= 0 or is_past_deadline()

    @property
    def decided(self) -> int:
        return self.counts[Status.HOLDS] + self.counts[Status.FAILS]

    def allow(self, work: float, draws: float) -> None:
        """Begin a stage."""
        self.work_left, self.draws_left = work, draws

    def draw(self, tape: Tape) -> Drawing[Inputs | None]:
        tape.is_wide = self.is_wide
        drawn = yield tape
        self.work_left -= _DRAW_COST + _PART_COST * max(len(tape.parts), len(tape.made))
        self.draws_left -= 1
        return drawn

    def visit(self, tape: Tape) -> Drawing[Visit | None]:
        """None if the strategies reject the choices."""
        if (drawn := (yield from self.draw(tape))) is None:
            return None
        choices, parts = tape.choices, tuple(tape.parts)
        key = _identity(drawn) or parts
        if (known := self.visits.get(key)) is None:
            visit = self.visits[key] = self._judge_all(drawn, choices, parts)
        else:
            visit = replace(known, choices=choices, parts=parts)
        if visit.failure is not None and (not self.worst or visit.height > self.worst.height):
            self.worst = visit
        return visit

    @contextmanager
    def metered(self) -> Iterator[None]:
        """Raises `OutOfWork` past the limit for one case."""
        meter = Meter(self.case_limit)
        try:
            with ExitStack() as stack:
                stack.enter_context(within_deadline())
                stack.enter_context(meter)
                if self.is_wide and not self.claim.is_in_package:
                    stack.enter_context(counting_lines(self.claim.function.__code__.co_filename))
                yield
        finally:
            self.work_left -= meter.spent

    def _judge_all(self, drawn: Inputs, choices: Choices, parts: Choices) -> Visit:
        cases: list[Case] = []
        work_before = self.work_left
        try:
            with self.metered():
                for inputs in cases_of(self.claim.at, self._lifted(drawn), self.claim.fixed):
                    cases.append(self._judge(inputs))
        except OutOfWork:
            cases.append(self._left_out(drawn, "cost too much"))
        except InputError as error:
            if not self.is_wide or isinstance(error, ImpureError):
                raise
            cases.append(self._left_out(drawn, "raised an error"))
            self.coverage.first_error = self.coverage.first_error or str(error)
        cost = work_before - self.work_left if work_before < math.inf else 0
        if not self.decided and cases and cases[-1].status is Status.LEFT_OUT and not self.is_wide:
            # Every case of this claim may be a costly one.
            self.case_limit, self.work_left = 2 * self.case_limit, self.work_left + self.case_limit
        self.work_left -= _CASE_COST * len(cases) * (2 if self.claim.pointwise else 1)
        self.coverage.add(cases, self.claim.parameters, parts)
        cases = cases or [Case(drawn, Status.UNMET)]
        failures = [case for case in cases if case.status is Status.FAILS]
        extreme = max(failures or cases, key=lambda case: case.excess)
        place = next(place for place, case in enumerate(cases) if case is extreme)
        return Visit(choices, parts, extreme, place, failures[0] if failures else None, cost)

    def _lifted(self, drawn: Inputs) -> Inputs:
        if not self.claim.pointwise:
            return drawn
        from lastiterate.arithmetic.mp import MpRatio

        return {name: lift(value, MpRatio.of) for name, value in drawn.items()}

    def _left_out(self, inputs: Inputs, reason: str) -> Case:
        self.counts[Status.LEFT_OUT] += 1
        self.coverage.left_out[reason] = self.coverage.left_out.get(reason, 0) + 1
        return Case(inputs, Status.LEFT_OUT, reason=reason)

    def _judge(self, inputs: Inputs) -> Case:
        case = judge(self.claim, inputs, self.seed)
        self.samples += case.samples
        if case.is_too_large and self.case_limit < math.inf:
            self.too_large_case = case
            return self._left_out(inputs, "cost too much")
        if case.status is Status.UNDECIDED and self.is_wide:
            return self._left_out(inputs, "could not be decided")
        self.counts[case.status] += 1
        if case.comparison is None:
            if case.status is Status.UNDECIDED and self.open_case is None:
                self.open_case = case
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


def _is_in_mpmath(comparison: Comparison) -> bool:
    """A root, a logarithm or a model object that is built in the claim leads out of mpmath."""
    from lastiterate.arithmetic.mp import MpRatio

    kinds = {type(comparison.lhs), type(comparison.rhs)}
    return MpRatio in kinds and kinds <= {MpRatio, Rational}


def _identity(drawn: Inputs) -> Hashable:
    """Equal draws are judged, and counted, once. None where the values cannot tell."""
    key = tuple(tuple(value) if type(value) is list else value for value in drawn.values())
    try:
        hash(key)
    except TypeError:
        return None
    return key
