"""One shard of the search for a counterexample: draw, climb toward failure, then shrink."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from operator import attrgetter
from random import Random
from typing import Any, TypeAlias, TypeVar

from lastiterate.arithmetic import Evidence, Rational
from lastiterate.arithmetic.watch import ENGINES_ARE_OFF
from lastiterate.checking.case import Case, Status, describe, judge, plainly
from lastiterate.checking.claim import Claim
from lastiterate.checking.comparison import HYPOTHESES, Comparison, Hypotheses
from lastiterate.checking.inputs import Inputs, cases_of, joint_strategy
from lastiterate.checking.result import Result, Verdict, unrefuted
from lastiterate.checking.steering import steer
from lastiterate.checking.tape import Choices, Tape, complexity, nudged, onward, simplifications
from lastiterate.checking.witness import witness_of
from lastiterate.errors import ImpureError, InputError
from lastiterate.model.value import lift

_CLIMBERS = 4
_ROUND = 300
"""After this many draws new climbers join the leader, who may be on the wrong hill."""


@dataclass(frozen=True)
class Visit:
    """One draw: its choices, its worst or nearest case, and its first failure."""

    choices: Choices
    extreme: Case
    failure: Case | None

    @property
    def height(self) -> tuple[bool, float]:
        return self.failure is not None, self.extreme.excess


T = TypeVar("T")
Steps: TypeAlias = Generator[Tape, Inputs | None, T]
Pilot: TypeAlias = Steps[None]
_HEIGHT = attrgetter("height")


def search(claim: Claim, seed: int = 0, shard: int = 0, cross_check: bool = False) -> Result:
    """The result depends on these arguments and on nothing else. With `cross_check`, each case that
    is computed in mpmath is computed in Python's integers too."""
    return Search(claim, seed, shard, cross_check).run()


class Search:
    """`starts` are draws that did well in an earlier search. With them, nothing is shrunk."""

    def __init__(
        self,
        claim: Claim,
        seed: int,
        shard: int,
        cross_check: bool = False,
        starts: Sequence[Choices] = (),
    ) -> None:
        self.claim, self.seed, self.shard, self.starts = claim, seed, shard, starts
        self.cross_check = cross_check
        self.random = Random(f"{seed} {claim.id} {shard}")
        self.visits: dict[Hashable, Visit] = {}
        self.counts: Counter[Status] = Counter()
        self.samples = self.in_mpmath = 0
        self.evidence = Evidence.EXACT
        self.tightness: float | None = None
        self.open_case: Case | None = None
        self.simplest: Visit | None = None
        self.worst: Visit | None = None

    def run(self) -> Result:
        claim, counts, stated = self.claim, self.counts, dict[str, None]()
        token = HYPOTHESES.set(Hypotheses((), stated))
        try:
            steer(joint_strategy(claim.given, claim.fixed), self._pilot())
        finally:
            HYPOTHESES.reset(token)
        unseen = [label for label in claim.dropped if label not in stated]
        if unseen and counts.total() > counts[Status.UNMET]:
            raise InputError(f"{claim.id}: no `assuming` in it has the label {unseen[0]!r}")
        cases, undecided = counts[Status.HOLDS] + counts[Status.FAILS], counts[Status.UNDECIDED]
        verdict, evidence, witness = unrefuted(cases, undecided), self.evidence, None
        if self.simplest and self.simplest.failure is not None and self.worst:
            simplest, worst = map(self._confirmed, (self.simplest.failure, self.worst.extreme))
            verdict, evidence = Verdict.REFUTED, min(simplest.evidence, worst.evidence)
            found = (simplest, self.simplest.choices), (worst, self.worst.choices)
            witness = witness_of(self.claim, self.seed, *found)
        return Result(
            self.claim.id,
            verdict,
            Verdict(self.claim.expected),
            evidence,
            cases,
            self.tightness,
            witness,
            undecided,
            counts[Status.VACUOUS],
            counts[Status.UNMET],
            self.in_mpmath,
            self.samples,
            hypotheses=tuple(label for label in stated if label not in claim.dropped),
            notes=(self._why_inconclusive(),) if verdict is Verdict.INCONCLUSIVE else (),
        )

    def _why_inconclusive(self) -> str:
        if self.open_case is not None:
            return f"undecided at {describe(self.open_case.inputs)}: {self.open_case.reason}"
        if self.counts[Status.VACUOUS]:
            return "no case could have failed"
        return "no case met the hypotheses"

    def _pilot(self) -> Pilot:
        draws = self.claim.draws
        leaders = []
        for choices in self.starts:
            leaders.append((yield from self._visit(Tape(choices, self.random))))
        for spent in range(0, draws, _ROUND):
            size, field = min(_ROUND, draws - spent), []
            for number in range(size if size < 4 else size // 2):
                first = self.shard == spent == number == 0
                field.append((yield from self._visit(Tape((), None if first else self.random))))
                if field[-1] and not field[-1].choices:
                    return
                if self.simplest:
                    break
            else:
                leaders = [(yield from self._climb([*leaders, *field], size - len(field)))]
            if self.simplest:
                yield from self._shrink(0 if self.starts else min(4 * draws, 400))
                farther = min(draws // 4, 60 if self.starts else 24)
                yield from self._climb(self.visits.values(), farther)
                return

    def _climb(self, field: Iterable[Visit | None], draws: int) -> Steps[Visit | None]:
        """Nudge the best few draws, and return the best. A move that gains is doubled, one that
        loses is reversed, and a tie is accepted, so that a plateau can be crossed."""
        climbers = sorted(filter(None, field), key=_HEIGHT, reverse=True)[:_CLIMBERS]
        had_failure, place, script = self.simplest is not None, 0, None
        for number in range(draws if climbers else 0):
            if self.simplest and not had_failure:
                break
            if script is None:
                # The field narrows to the leader by half-way.
                climbers.sort(key=_HEIGHT, reverse=True)
                place = self.random.randrange(
                    1 + len(climbers) * max(0, draws - 2 * number - 1) // draws
                )
            old = climbers[place]
            tape = Tape(script, self.random) if script else nudged(old.choices, self.random)
            new = (yield from self._visit(tape)) or old
            if new.height >= old.height:
                climbers[place] = new
            if new.height > old.height:
                script = onward(old.choices, new.choices, 3)
            else:
                is_loss = script is None and new.height < old.height
                script = onward(old.choices, new.choices, -1) if is_loss else None
        return max(climbers, key=_HEIGHT, default=None)

    def _shrink(self, budget: int) -> Pilot:
        position, unchanged = 0, 0
        while self.simplest and unchanged < len(self.simplest.choices):
            start = self.simplest
            position %= len(start.choices)
            for script in simplifications(start.choices, position):
                if (budget := budget - 1) < 0:
                    return
                yield from self._visit(Tape(script))
                if self.simplest is not start:
                    unchanged = 0
                    break
            else:
                position, unchanged = position + 1, unchanged + 1

    def _visit(self, tape: Tape) -> Steps[Visit | None]:
        if (drawn := (yield tape)) is None:
            return None
        choices = tuple(tape.made)
        key = _identity(drawn) or choices
        if (known := self.visits.get(key)) is None:
            visit = self.visits[key] = self._judge_all(drawn, choices)
        else:
            visit = Visit(choices, known.extreme, known.failure)
        if visit.failure is not None:
            if not self.simplest or complexity(choices) < complexity(self.simplest.choices):
                self.simplest = visit
            if not self.worst or visit.height > self.worst.height:
                self.worst = visit
        return visit

    def _judge_all(self, drawn: Inputs, choices: Choices) -> Visit:
        claim = self.claim
        if claim.pointwise:
            from lastiterate.arithmetic.mp import MpRatio

            drawn = {name: lift(value, MpRatio.of) for name, value in drawn.items()}
        points = cases_of(claim.at, drawn, claim.fixed)
        cases = [self._judge(inputs) for inputs in points] or [Case(drawn, Status.UNMET)]
        failures = [case for case in cases if case.status is Status.FAILS]
        extreme = max(failures or cases, key=lambda case: case.excess)
        return Visit(choices, extreme, failures[0] if failures else None)

    def _judge(self, inputs: Inputs) -> Case:
        case = judge(self.claim, inputs, self.seed)
        self.counts[case.status] += 1
        self.samples += case.samples
        if case.comparison is None:
            if case.status is Status.UNDECIDED and self.open_case is None:
                self.open_case = case
            return case
        self.evidence = max(self.evidence, case.evidence)
        ratio = case.tightness
        if ratio is not None and (self.tightness is None or ratio > self.tightness):
            self.tightness = ratio
        if self.claim.pointwise and _is_in_mpmath(case.comparison):
            self.in_mpmath += 1
            if self.cross_check:
                self._confirmed(case)
        return case

    def _confirmed(self, case: Case) -> Case:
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


def hypotheses_of(claim: Claim) -> tuple[str, ...]:
    """What the claim states with `assuming`, as seen on its first few cases. The catalogue's state
    theirs before they call an engine, so they are stopped there."""

    def without_engines(*inputs: Any, **named: Any) -> list[Comparison]:
        token = ENGINES_ARE_OFF.set(claim.is_in_package)
        try:
            return claim(*inputs, **named)
        finally:
            ENGINES_ARE_OFF.reset(token)

    function = wraps(claim.function)(without_engines)
    for draws in (1, 16):
        result = search(replace(claim, function=function, draws=draws, pointwise=False))
        if result.cases or result.vacuous or result.undecided:
            break
    return result.hypotheses


def _identity(drawn: Inputs) -> Hashable:
    """Equal draws are judged, and counted, once. None where the values cannot tell."""
    key = tuple(tuple(value) if type(value) is list else value for value in drawn.values())
    try:
        hash(key)
    except TypeError:
        return None
    return key
