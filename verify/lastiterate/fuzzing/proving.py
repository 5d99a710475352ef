"""Upgrading passes to `proved`, from the theorems that z3 gave about the oracle's branches."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from lastiterate.checking.result import Result, Verdict
from lastiterate.fuzzing.findings import ASSUMPTIONS, BOUND, Findings
from lastiterate.fuzzing.job import Job
from lastiterate.progress import announce

if TYPE_CHECKING:
    from lastiterate.proofs.rules.oracles import OracleTheorem


def with_proofs(job: Job, results: Mapping[str, Result], found: Findings) -> dict[str, Result]:
    """The results, with each pass either proved or given a note on why it is not.

    A result is proved only if it has also passed every test.
    """
    proved = {id: _assumption(results[id], found) for id in ASSUMPTIONS}
    return proved | {BOUND: _bound(job, results[BOUND], proved)}


def _assumption(tested: Result, found: Findings) -> Result:
    if tested.verdict is not Verdict.PASSED:
        return tested
    if (theorem := found.theorems.get(tested.id)) is None or found.error is not None:
        why = found.proof_obstacle or (found.error and "the oracle raises an error at some queries")
        return _unproved(tested, why or "z3 did not settle it")
    note = f"proved {_scope(theorem)}"
    if theorem.shares_memory:
        note += ", comparing queries that have the same past"
    proved = replace(tested, verdict=Verdict.PROVED, evidence=theorem.evidence)
    return replace(proved, notes=(note, *tested.notes))


def _scope(theorem: OracleTheorem) -> str:
    """The queries that the theorem covers, in words."""
    run, is_fixed = theorem.scope[:2]
    if run is None:
        return "for every step, state, subgradient, stepsize and horizon, in dimension one"
    if is_fixed:
        return "for every step and state of this run"
    return "for every step, state, stepsize and horizon, on the oracle's own objective"


def _bound(job: Job, tested: Result, assumptions: Mapping[str, Result]) -> Result:
    """Bound (2) is proved if all five assumptions are, and the catalogue's Theorem 2 is too."""
    if tested.verdict is not Verdict.PASSED:
        return tested
    if any(result.verdict is not Verdict.PROVED for result in assumptions.values()):
        return _unproved(tested, "the hypotheses of Theorem 2 are not all proved")
    if job.run is not None and job.run.method is not None:
        return _unproved(tested, "Theorem 2 is about plain SGD")
    if (theorem := _theorem_2()).verdict is not Verdict.PROVED:
        return _unproved(tested, "its hypotheses are proved, but Theorem 2 itself is only tested")
    evidence = max(result.evidence for result in (theorem, *assumptions.values()))
    notes = (f"by Theorem 2, whose hypotheses are proved above, and which is {theorem.notes[0]}",)
    proved = replace(tested, verdict=Verdict.PROVED, evidence=evidence)
    return replace(proved, axioms=theorem.axioms, notes=notes)


@cache
def _theorem_2() -> Result:
    from lastiterate.catalogue.paper.theorem_2 import last_iterate
    from lastiterate.checking.proof.proving import prove

    announce("proving Theorem 2")
    return prove(last_iterate)


def _unproved(tested: Result, why: str) -> Result:
    return replace(tested, notes=(*tested.notes, f"not proved: {why}"))
