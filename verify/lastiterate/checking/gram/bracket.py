"""A claim's best constant over every dimension, between a counterexample and a certificate."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from lastiterate.arithmetic import Rational
from lastiterate.checking.case import Case, Status, judge
from lastiterate.checking.claim import Claim
from lastiterate.checking.gram.certifying import is_certified
from lastiterate.checking.gram.counterexample import MAX_BRANCHES, failure, programmes_to_refute
from lastiterate.checking.gram.numerics import Numerics
from lastiterate.checking.gram.tracing import Branch, Setting
from lastiterate.checking.inputs import Inputs
from lastiterate.checking.proving import comparisons_of, refuse_what_stand_ins_miss
from lastiterate.model.scope import Members, Objectives, Runs, dimension_of
from lastiterate.proofs.confirmation import Piece, TracedBranch, Valuation, confirm
from lastiterate.proofs.gram.constants import Impossible, Preferences
from lastiterate.proofs.gram.linear import combination
from lastiterate.proofs.gram.programme import Programme, programmes_of
from lastiterate.proofs.theorem import Statement, Unprovable

_DIGITS = (7, 6, 5, 4)
"""How close to the best constant each end is tried, until it can be shown."""

_ROUNDS = 12


class WorstCase:
    """For a claim whose inputs are all vectors and objectives, or else pinned, as they are in the
    `cases`. Each method raises `Unprovable`, with the reason, where that is of no avail."""

    def __init__(
        self, claim: Claim, constant: str, fix: Inputs, cases: Sequence[Inputs], seed: int
    ) -> None:
        self.claim, self.constant, self.cases, self.seed = claim, constant, cases, seed
        self.fix = fix
        claim = claim.variant(claim.id, claim.text, fix=fix)
        self._ratios: list[tuple[Programme, float | None]] = []
        self.setting = max((Setting(claim, case) for case in cases), key=_freedom)
        self.free = self.setting.free
        for name in (*claim.given, *claim.at):
            if not (name in claim.fixed or (name in self.free and name not in claim.at)):
                raise Unprovable(f"{name} is not pinned")
            if isinstance(self.free.get(name), Runs):
                raise Unprovable(f"{name} may have any noise and any horizon")

    def at(self, value: Fraction) -> Claim:
        changes: dict[str, Any] = {self.constant: value}
        return self.claim.variant(self.claim.id, self.claim.text, fix=self.fix, **changes)

    def _setting_at(self, value: Fraction) -> Setting:
        return replace(self.setting, claim=self.at(value))

    def estimate(self, start: Fraction) -> tuple[float, int]:
        """The constant at which the worst lhs/rhs is 1, in floats, and 1 or −1 as the claim holds
        above or below it. The secant method runs on logarithms, where a factor is a line."""
        start = start if start > 0 else Rational(1)
        value, ratio = float(start), self._worst_ratio(start)
        guess = value * (ratio if abs(ratio - 1) > 1e-2 else 1.01)
        for _ in range(_ROUNDS):
            its_ratio = self._worst_ratio(_decimal(guess, 12))
            slope = math.log(its_ratio / ratio) / math.log(guess / value)
            if abs(slope) < 1e-4:
                break
            step = max(-3.0, min(3.0, -math.log(its_ratio) / slope))
            value, ratio, guess = guess, its_ratio, guess * math.exp(step)
            if abs(step) < 1e-6:
                return float(guess), 1 if slope < 0 else -1
        raise Unprovable(f"no value of {self.constant} was found at which it is tight")

    def _worst_ratio(self, value: Fraction) -> float:
        ratios = []
        for programme in self._programmes(self._branches(value)):
            # A constant that only scales the right side needs no new solution.
            scale = abs(next(iter(programme.rhs.values()), 1))
            plain = replace(programme, rhs=combination((1 / scale, programme.rhs)))
            if all(plain != other for other, _ in self._ratios):
                self._ratios.append((plain, _worst_ratio_of(plain)))
            if (ratio := next(r for other, r in self._ratios if other == plain)) is None:
                raise Unprovable("the ratio of its sides has no bound")
            ratios.append(ratio / float(scale))
        if max(ratios, default=0) <= 0:
            raise Unprovable("its left side is never positive")
        return max(ratios)

    def _branches(self, value: Fraction) -> list[Branch]:
        branches = list(islice(self._setting_at(value).branches(), MAX_BRANCHES + 1))
        if len(branches) > MAX_BRANCHES:
            raise Unprovable(f"it has more than {MAX_BRANCHES} branches")
        if obstacle := next((branch.obstacle for branch in branches if branch.obstacle), ""):
            raise Unprovable(obstacle)
        return branches

    def _programmes(self, branches: Sequence[Branch]) -> Iterator[Programme]:
        """Together they cover every input that meets the hypotheses."""
        for run, _, goals, _ in branches:
            for goal in goals or ():
                if goal.relation != "≤":
                    raise Unprovable(f"it has a conclusion with {goal.relation}, not ≤")
                try:
                    programmes = programmes_of(run, goal, Preferences())
                except Impossible:
                    break
                except (ArithmeticError, ValueError) as error:
                    raise Unprovable(str(error)) from error
                if restriction := programmes[0].restriction:
                    raise Unprovable(restriction)
                yield from programmes

    def nearest_certificate(self, best: float, side: int, witness: Case) -> Fraction:
        """A value near `best`, on this `side`, at which the claim is true in its `scope`."""
        for value in _near(best, side):
            branches = self._branches(value)
            if all(map(is_certified, self._programmes(branches))):
                self._confirm(self.at(value), branches, [witness.inputs, *self.cases])
                return value
        raise Unprovable("the solver's weights did not survive rounding")

    def nearest_failure(self, best: float, side: int) -> tuple[Fraction, Case]:
        """A value near `best`, on this `side`, and a real case on which the claim fails there."""
        for value in _near(best, side):
            setting = self._setting_at(value)
            for branch in islice(setting.branches(), MAX_BRANCHES):
                for programme in programmes_to_refute(branch, Preferences(strictly=True)):
                    case = failure(setting, branch, programme, self.seed, is_narrow=True)
                    if case is not None:
                        return value, case
        raise Unprovable("no case that its strategies admit comes near the worst in any dimension")

    def _confirm(self, claim: Claim, branches: Sequence[Branch], cases: Sequence[Inputs]) -> None:
        """A certificate is about what the claim did on stand-ins. It must do the same on real
        cases, hold on them, and neither ask for an exact type nor keep a state."""
        if any(judge(claim, case, self.seed).status is Status.FAILS for case in cases):
            raise Unprovable("it fails in a degenerate case")
        covered = [case for case in map(claim.prepare, cases) if _is_covered(case, branches)]
        function = partial(comparisons_of, claim)
        statement = Statement(claim.id, {}, function, lambda *_: None, covered[:2])
        confirm(statement, list(map(_traced, branches)), covered)
        refuse_what_stand_ins_miss(claim, statement)

    @property
    def scope(self) -> str:
        kinds = [
            f"every {scope.kind} {name}"
            if isinstance(scope, Objectives)
            else f"every {name}" + " in its domain" * isinstance(scope, Members)
            for name, scope in self.free.items()
        ]
        return (
            f"an exact dual certificate for {', '.join(kinds)}, in every dimension, except where "
            "a constant of an objective is 0, or a norm or gap that it multiplies or divides by"
        )


def _worst_ratio_of(programme: Programme) -> float | None:
    try:
        return Numerics(programme).worst_ratio() if programme.lhs else 0
    except (ArithmeticError, ValueError) as error:
        raise Unprovable("its numbers are beyond what the solver's floats can hold") from error


def _freedom(setting: Setting) -> tuple[int, int]:
    """A drawn dimension cannot be changed, so the highest serves best."""
    return len(setting.free), sum(dimension_of(setting.case[name]) for name in setting.free)


def _near(best: float, side: int) -> Iterator[Fraction]:
    """Short decimals on one side of `best`, from the nearest."""
    for digits in _DIGITS:
        yield _decimal(best, digits) + side * _last_place(best, digits)


def _decimal(value: float, digits: int) -> Fraction:
    unit = _last_place(value, digits)
    return round(Fraction(value) / unit) * unit


def _last_place(value: float, digits: int) -> Fraction:
    return Rational(10) ** (math.floor(math.log10(value) + 1e-6) - digits + 1)


def _traced(branch: Branch) -> TracedBranch:
    run, goals = branch.run, branch.goals
    sides = [run.expression(side) for goal in goals or () for side in (goal.lhs, goal.rhs)]
    relations = None if goals is None else [goal.relation for goal in goals]
    return TracedBranch(Piece(run.conditions, sides), relations, run.meanings)


def _is_covered(inputs: Inputs, branches: Sequence[Branch]) -> bool:
    """The branches leave out only those cases in which a constant of an objective is 0."""
    runs = (branch.run for branch in branches)
    return any(Valuation(inputs, run.meanings).satisfies(run.conditions) for run in runs)
