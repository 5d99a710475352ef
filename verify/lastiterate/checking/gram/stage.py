"""The entry points through which an audit and `tighten` use the semidefinite programmes."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import TYPE_CHECKING

from lastiterate.checking.case import Case
from lastiterate.checking.claim import Claim
from lastiterate.checking.coverage import Coverage
from lastiterate.checking.deadline import is_past_deadline
from lastiterate.checking.drawing.steering import steer
from lastiterate.checking.drawing.tape import Tape
from lastiterate.checking.encoding import encode, is_opaque
from lastiterate.checking.inputs import Inputs, cases_of, joint_strategy
from lastiterate.checking.result import Result, Verdict
from lastiterate.checking.witnesses.witness import witness_of
from lastiterate.model.inputs.scope import scope_of
from lastiterate.proofs.theorem import Unprovable

if TYPE_CHECKING:
    from lastiterate.checking.gram.counterexample import Refuter

_DRAWS = 48
_MAX_CASES = 256


def in_any_dimension(claim: Claim, searched: Result, seed: int, shard: int) -> Result:
    """The result of one shard of the search, after the programmes have looked for a counterexample
    that the strategies would never draw."""
    if searched.verdict is Verdict.REFUTED:
        return searched
    case, refuter = _search_programmes(claim, seed, f"{seed} {shard}")
    if case is None:
        sizes = [programme.size for programme in refuter.solved] if refuter else []
        coverage = Coverage(programmes=len(sizes), most_vectors=max(sizes, default=0))
        return replace(searched, coverage=searched.coverage.merged(coverage))
    found = Result(
        claim.id,
        Verdict.REFUTED,
        searched.expected,
        case.evidence,
        cases=1,
        tightness=case.tightness,
        witness=witness_of(claim, seed, (case, ()), (case, ())),
        samples=case.samples,
        notes=("proposed by a semidefinite programme, and replayed exactly",),
    )
    return searched.merged(found)


def counterexamples_along(claim: Claim, constant: str, seed: int) -> dict[Fraction, Case]:
    """Counterexamples for `tighten`, by the value of the constant: one to the claim as it stands,
    and one at the farthest value that fails with the same numbers. The result may be empty."""
    case, refuter = _search_programmes(claim, seed, str(seed))
    if case is None or refuter is None or refuter.last_tried is None:
        return {}
    from lastiterate.checking.gram.threshold import Threshold

    found = {claim.constants[constant]: case}
    setting, preferences = refuter.last_tried
    threshold = Threshold(setting, constant, seed, preferences)
    with suppress(Unprovable):
        best, side = threshold.estimate(claim.constants[constant])
        found.update([threshold.nearest_failure(best, -side)])
    return found


def _search_programmes(
    claim: Claim, seed: int, draws_seed: str
) -> tuple[Case | None, Refuter | None]:
    """A failing case if one is found, and the refuter that looked for it if any input is free."""
    if is_past_deadline() or not (cases := free_cases(claim, draws_seed)):
        return None, None
    from lastiterate.checking.gram.counterexample import Refuter

    refuter = Refuter(claim, seed)
    return refuter.counterexample(cases), refuter


def free_cases(claim: Claim, seed: str) -> list[Inputs]:
    """A few drawn cases, or none if no input stands for every vector or objective of some kind. A
    witness stores the other inputs as they were drawn, so a case that holds a function is left
    out."""
    if claim.subject or not any(callable(s) or scope_of(s) for s in claim.given.values()):
        return []
    from lastiterate.checking.gram.tracing import FreedCase

    cases: list[Inputs] = []

    def tapes() -> Generator[Tape, Inputs | None, None]:
        for number in range(_DRAWS):
            if (drawn := (yield Tape((), Random(f"{seed} {number}")))) is not None:
                if not cases and not FreedCase(claim, drawn).free:
                    return
                points = cases_of(claim.at, drawn, claim.fixed)
                cases.extend(points[:: 1 + len(points) // _MAX_CASES])
                if len(cases) >= _MAX_CASES:
                    return

    steer(joint_strategy(claim.given, claim.fixed), tapes())
    return [case for case in cases if not is_opaque(encode(tuple(case.values())))]
