"""Bracketing the best value of a claim's constant.

The claim is searched at one value after another. When a value is refuted, its counterexample is
made as bad as possible, and a bisection with that one case finds how far it reaches. The next
search is just beyond that point, so a few searches are enough.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from lastiterate import progress
from lastiterate.arithmetic import Evidence, Rational, rational, spell
from lastiterate.checking.campaigns.plan import Plan
from lastiterate.checking.case import Case, Status, judge
from lastiterate.checking.claim import Claim
from lastiterate.checking.drawing.tape import Choices
from lastiterate.checking.gram.stage import counterexamples_along, free_cases
from lastiterate.checking.inputs import Inputs
from lastiterate.checking.result import Result, Verdict
from lastiterate.checking.retired import retired_constants
from lastiterate.checking.search import Search
from lastiterate.checking.witnesses.witness import Witness, witness_of
from lastiterate.errors import InputError, unknown
from lastiterate.notebook import html_table
from lastiterate.proofs.theorem import Unprovable

DIGITS = 4
"""The two ends of a bracket agree to this many significant digits."""

_DRAWS, _MAX_SHARDS = 900, 4
"""At effort 1, a value passes after about this many draws, in at most this many shards."""
_ROUNDS = 40
_BRIEFLY_TRIED = 5
_FACTORS = [Rational(base) ** sign for base in (2, 16, 1024) for sign in (-1, 1)]


@dataclass(frozen=True)
class Bracket:
    """Two values of a constant, with the best one between them.

    `witness` refutes the claim at `refuted_at`. At `passed_at`, a search of `cases` cases found
    nothing; or, if `certified` is set, a certificate holds there, and that text gives its scope.
    `notes` may say why there is no certificate.
    """

    id: str
    constant: str
    seed: int
    refuted_at: Fraction | None
    passed_at: Fraction | None
    cases: int
    evidence: Evidence
    witness: Witness | None = field(repr=False)
    certified: str | None = None
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        ends = {"refuted_at": self.refuted_at, "passed_at": self.passed_at}
        return (
            vars(self)
            | {name: None if end is None else float(end) for name, end in ends.items()}
            | {"exact": {name: None if end is None else spell(end) for name, end in ends.items()}}
            | {"evidence": str(self.evidence)}
        )

    def _repr_html_(self) -> str:
        rows = [
            ("refuted at", self.refuted_at, self.witness and self.witness["simplest"]["case"]),
            ("passed at", self.passed_at, self.certified or f"a search of {self.cases:,} cases"),
        ]
        found = ((end, f"{at} ≈ {float(at):.9g}", why) for end, at, why in rows if at is not None)
        return html_table(("", self.constant, "it rests on"), found, self.id)


def tighten(claim: Claim, constant: str, fix: Inputs, plan: Plan) -> Bracket:
    """Bracket the best value of `constant`, with the inputs in `fix` pinned."""
    constants = {**retired_constants(claim), **claim.constants}
    if constant not in constants:
        raise unknown(f"constant of {claim.id}:", constant, constants)
    stated = constants[constant]
    start = Rational(1) if stated is None else rational(stated, constant)
    trials = _Trials(
        claim,
        constant,
        fix,
        plan.seed,
        plan.effort * min(_MAX_SHARDS, math.ceil(_DRAWS / claim.draws)),
    )
    notes: tuple[str, ...] = ()
    try:
        if certified := trials.certified(start):
            return certified
    except Unprovable as obstacle:
        notes = (f"no certificate for every dimension: {obstacle}",)
    with progress.task(f"tightening {constant}", _ROUNDS) as advance:
        values = list(dict.fromkeys([start, *((start or 1) * f for f in _FACTORS), Rational(0)]))
        for value in dict.fromkeys(trials.most_useful_first(values)):
            if not (trials.passed and trials.refuted):
                trials.search_at(value)
        for number in range(_ROUNDS):
            advance(number)
            if not (trials.passed and trials.refuted):
                break
            good, bad = trials.bracket()
            if (beyond := trials.push(good, bad)) == good:
                break
            # Late rounds halve the bracket, in case counterexamples improve only slowly.
            if not trials.search_at(
                _between(good, beyond) or beyond if number > 8 and number % 2 else beyond
            ):
                break
    return replace(trials.conclusion(), notes=notes)


class _Trials:
    """The values that have been tried: those that passed, and those that were refuted."""

    def __init__(self, claim: Claim, constant: str, fix: Inputs, seed: int, shards: int) -> None:
        self.claim, self.constant, self.fix = claim, constant, fix
        self.seed, self.shards, self.spent = seed, shards, 0
        self.passed: dict[Fraction, Result] = {}
        self.refuted: dict[Fraction, tuple[Case, Choices]] = {}

    def _at(self, value: Fraction) -> Claim:
        changes: dict[str, Any] = {self.constant: value}
        return self.claim.variant(self.claim.id, self.claim.text, fix=self.fix, **changes)

    def certified(self, start: Fraction) -> Bracket | None:
        """The bracket from a semidefinite programme, or None unless the claim is about vectors or a
        class of objectives. If this raises `Unprovable`, any counterexample is kept."""
        if not (cases := free_cases(self._at(start), str(self.seed))):
            return None
        from lastiterate.checking.gram.bracket import CertifiableThreshold

        worst = CertifiableThreshold(self._at(start), self.constant, cases, self.seed)
        best, side = worst.estimate(start)
        bad, case = worst.nearest_failure(best, -side)
        self.refuted[bad] = case, ()
        good = worst.nearest_certificate(best, side, case)
        return replace(self.conclusion(), passed_at=good, certified=worst.scope)

    def most_useful_first(self, values: list[Fraction]) -> list[Fraction]:
        """The values in the order in which to search them. A pass takes a whole search, so a brief
        one first looks for a value that fails, and the values nearest to it are put in front."""
        for index, value in enumerate(values[:_BRIEFLY_TRIED]):
            brief = replace(self._at(value), draws=max(self.claim.draws // 4, 1))
            search = Search(brief, self.seed, 0, widens=False)
            with suppress(InputError):  # A whole search reports the error, if it gets this far.
                search.run()
            if search.worst is not None:
                return [value, *sorted(values[:index], key=lambda v: abs(v - value)), *values]
        return values

    def search_at(self, value: Fraction) -> bool:
        """Search at one value. Returns whether it was settled, as passed or as refuted."""
        claim, result = self._at(value), None
        # Where a semidefinite programme applies, it is far cheaper than the shards.
        for refuted_at, case in counterexamples_along(claim, self.constant, self.seed).items():
            self.refuted[refuted_at] = case, ()
            self.passed.pop(refuted_at, None)
            self._retest(case, ())
        if value in self.refuted:
            return True
        for number in range(self.shards):
            starts = [choices for _, choices in list(self.refuted.values())[-1:]]
            widens = number % _MAX_SHARDS == 0
            search = Search(claim, self.seed, self.spent, starts=starts, widens=widens)
            self.spent += 1
            try:
                found = search.run()
            except InputError as error:
                if isinstance(error.__cause__, ZeroDivisionError) and value == 0:
                    return False
                raise
            if search.worst is not None:
                self.refuted[value] = search.worst.extreme, search.worst.choices
                self._retest(search.worst.extreme, search.worst.choices)
                return True
            result = found if result is None else result.merged(found)
        if result is None or result.verdict is not Verdict.PASSED:
            return False
        self.passed[value] = result
        for case, choices in list(self.refuted.values()):
            self._retest(case, choices)
        return True

    def _fails(self, value: Fraction, case: Case, choices: Choices) -> bool:
        """Whether a known counterexample refutes this value too. If so, that is recorded."""
        again = judge(self._at(value), case.inputs, self.seed)
        if again.status is Status.FAILS:
            self.refuted[value] = again, choices
        return again.status is Status.FAILS

    def _retest(self, case: Case, choices: Choices) -> None:
        """A value passes only if no counterexample to another value refutes it too."""
        for value in list(self.passed):
            if self._fails(value, case, choices):
                del self.passed[value]

    def bracket(self) -> tuple[Fraction, Fraction]:
        """The passed value and the refuted value that are nearest to each other."""
        pairs = ((good, bad) for good in self.passed for bad in self.refuted)
        return min(pairs, key=lambda pair: abs(pair[0] - pair[1]))

    def push(self, good: Fraction, bad: Fraction) -> Fraction:
        """The first value toward `good` that the counterexample at `bad` does not refute."""
        found = self.refuted[bad]
        while (middle := _between(good, bad)) is not None:
            good, bad = (good, middle) if self._fails(middle, *found) else (middle, bad)
        return good

    def conclusion(self) -> Bracket:
        good: Fraction | None = min(self.passed, key=abs, default=None)
        bad: Fraction | None = max(self.refuted, key=abs, default=None)
        if self.passed and self.refuted:
            good, bad = self.bracket()
        witness, evidence = None, Evidence.EXACT
        if bad is not None:
            found = self.refuted[bad]
            witness, evidence = (
                witness_of(self._at(bad), self.seed, found, found),
                found[0].evidence,
            )
        cases = 0 if good is None else self.passed[good].cases
        return Bracket(self.claim.id, self.constant, self.seed, bad, good, cases, evidence, witness)


def _between(a: Fraction, b: Fraction) -> Fraction | None:
    """A short decimal near the middle, or None if the two agree to `DIGITS` digits."""
    size = max(abs(a), abs(b), Rational(1, 10**6))
    unit = max(Rational(10) ** k for k in range(-6, 40) if Rational(10) ** k <= size) / 10**DIGITS
    middle = round((a + b) / 2 / unit) * unit
    return middle if min(a, b) < middle < max(a, b) else None
