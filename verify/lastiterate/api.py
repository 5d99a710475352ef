"""`audit`, `tighten` and `replay`, as Python functions."""

import os
from pathlib import Path
from typing import Any

from lastiterate.arithmetic import exact
from lastiterate.catalogue import catalogue
from lastiterate.checking import tightening
from lastiterate.checking.auditing import Auditor
from lastiterate.checking.campaigns.plan import Plan
from lastiterate.checking.campaigns.workers import CAN_FORK
from lastiterate.checking.claim import Claim
from lastiterate.checking.result import Audit
from lastiterate.checking.tightening import Bracket
from lastiterate.checking.witnesses.witness import Witness, check_format, recompute
from lastiterate.errors import InputError
from lastiterate.formats.code import load_object
from lastiterate.formats.witness_file import read_witness
from lastiterate.selection import Selection, Target, find


def audit(
    *targets: Target,
    seed: int = 0,
    effort: int = 1,
    budget: float | None = None,
    jobs: int | None = 1,
    prove: bool = False,
    mutants: bool = False,
    certificates: str | os.PathLike[str] | None = None,
) -> Audit:
    """Search claims for counterexamples. With no `targets`, check the whole catalogue.

    A target is a claim, an id or a Python file. `prove` also tries to prove each claim, and
    `mutants` checks the planted errors instead. `effort` multiplies the length of the search, or
    `budget` gives it in seconds. `jobs=None` uses every core. No files are written, except SMT-LIB
    `certificates` if their folder is given.

    >>> audit("proposition-5.2", prove=True)["proposition-5.2"].verdict
    <Verdict.PROVED: 'proved'>
    """
    selection = Selection.of(targets, mutants)
    plan = Plan(seed, effort, jobs if CAN_FORK or not selection.claims else 1, budget)
    return run_audit(
        selection, plan, prove, certificates=Path(certificates) if certificates else None
    )


def run_audit(
    selection: Selection,
    plan: Plan,
    prove: bool,
    cross_check: bool = False,
    certificates: Path | None = None,
) -> Audit:
    """`audit`, for a selection and a plan that the command line has built."""
    known = catalogue() if selection.ids else ()
    return Auditor(selection, plan.seed, cross_check, certificates).run(
        plan, prove or certificates is not None, known
    )


def tighten(
    claim: Claim | str,
    constant: str,
    *,
    fix: dict[str, Any] | None = None,
    seed: int = 0,
    effort: int = 1,
) -> Bracket:
    """Bracket the best value of one of a claim's constants. `fix` holds some of its inputs
    fixed."""
    pinned = {k: exact(v, k) if isinstance(v, str | float) else v for k, v in (fix or {}).items()}
    chosen = find(claim) if isinstance(claim, str) else claim
    return tightening.tighten(chosen, constant, pinned, Plan(seed, effort))


def replay(witness: Witness | str | os.PathLike[str], claim: Any = None) -> Audit:
    """Recompute a witness, or the one in a file, with no search.

    A witness holds no code. So for a claim of your own, also pass the claim or its file. For a
    witness of `fuzz` or `check_step`, pass the oracle or the optimiser.
    """
    stored = check_format(witness) if isinstance(witness, dict) else read_witness(Path(witness))
    if "subject" in stored:
        from lastiterate.fuzzing.replaying import recompute_with

        yours = load_object(claim) if isinstance(claim, str) else claim
        return Audit(stored["seed"], (recompute_with(stored, yours),))
    if not isinstance(claim, Claim):
        try:
            claim = find(stored["claim"], claim)
        except InputError as error:
            if claim is not None:
                raise
            advice = f"if {stored['claim']!r} is yours, name its Python file after the witness"
            raise InputError(f"{error} ({advice})") from None
    return Audit(stored["seed"], (recompute(claim, stored),))
