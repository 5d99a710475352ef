"""An audit: a campaign of searches and proofs over some claims."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lastiterate.checking.campaigns.campaign import campaign
from lastiterate.checking.campaigns.plan import Plan
from lastiterate.checking.claim import Claim
from lastiterate.checking.gram.stage import in_any_dimension
from lastiterate.checking.result import Audit, Result, Verdict
from lastiterate.checking.search import search
from lastiterate.errors import InputError

_PROOF = " (proof)"


@dataclass
class Auditor:
    """Runs an audit. Calling it runs one task of the campaign: a shard of a search, or a proof.

    `load` returns the claims. It is pickled and called again on other machines, since the claims
    themselves may not pickle.
    """

    load: Callable[[], Sequence[Claim]]
    seed: int
    cross_check: bool = False
    certificates: Path | None = None
    """The folder for the obligations of each proof."""

    @cached_property
    def claims(self) -> dict[str, Claim]:
        by_id: dict[str, Claim] = {}
        for claim in self.load():
            if by_id.setdefault(claim.id, claim) is not claim:
                raise InputError(f"id: two claims are called {claim.id!r}")
        return by_id

    def __reduce__(self) -> tuple[object, ...]:
        return Auditor, (self.load, self.seed, self.cross_check, self.certificates)

    def __call__(self, task: str, shard: int) -> Result:
        if task.endswith(_PROOF):
            from lastiterate.checking.proof.proving import prove

            return prove(self.claims[task.removesuffix(_PROOF)], self.seed, self.certificates)
        searched = search(self.claims[task], self.seed, shard, self.cross_check)
        return in_any_dimension(self.claims[task], searched, self.seed, shard)

    def run(self, plan: Plan, prove: bool = False, known: Iterable[Claim] = ()) -> Audit:
        """Audit the claims. Each refutation lists the results that use it, among these claims and
        those `known`. A claim that raises is inconclusive, unless all of them do."""
        # The longest searches start first, so that none is left to run alone at the end.
        by_length = sorted(self.claims.values(), key=lambda claim: -claim.draws)
        tasks = {claim.id: bool(claim.given) for claim in by_length}
        errors: dict[str, InputError] = {}

        def set_aside(task: str, error: InputError) -> None:
            errors.setdefault(task.removesuffix(_PROOF), error)
            plan.on_error(error)

        proofs = {id + _PROOF: False for id in tasks if prove}
        found = campaign(self, tasks | proofs, plan, set_aside)
        if errors and errors.keys() == tasks.keys() and not found.keys() & tasks.keys():
            raise next(iter(errors.values()))  # There is no verdict to keep.
        results = []
        for id, claim in self.claims.items():
            why = str(errors.get(id, "the budget ended before it began"))
            unrun = Result(id, Verdict.INCONCLUSIVE, notes=(why,))
            result = found.get(id, replace(unrun, expected=Verdict(claim.expected)))
            if id + _PROOF in found and id not in errors:
                result = _with_proof(result, found[id + _PROOF])
            if result.verdict is Verdict.REFUTED:
                result = replace(result, in_doubt=dependants(id, [*known, *self.claims.values()]))
            results.append(result)
        return Audit(plan.seed, tuple(results))


def _with_proof(tested: Result, proof: Result) -> Result:
    """One result from a claim's search and from the attempt to prove it."""
    if tested.verdict is Verdict.REFUTED:
        # A witness is a run of the real function, so it outweighs any proof.
        return tested
    if proof.verdict is Verdict.REFUTED:
        return tested.merged(proof)
    if proof.verdict is Verdict.PROVED and not tested.cases + tested.undecided + tested.vacuous:
        # z3 knows too little of log and exp to show that hypotheses about them can be met.
        return tested
    if proof.verdict is Verdict.PROVED:
        kept = {"verdict": proof.verdict, "evidence": proof.evidence, "axioms": proof.axioms}
        return replace(tested, notes=proof.notes, **kept)  # type: ignore[arg-type]
    return replace(tested, notes=tested.notes + proof.notes)


def dependants(id: str, claims: Sequence[Claim]) -> tuple[str, ...]:
    """The ids of the claims that use this one, directly or not."""
    reached = [id]
    for used in reached:
        reached += dict.fromkeys(c.id for c in claims if used in c.uses and c.id not in reached)
    return tuple(reached[1:])
