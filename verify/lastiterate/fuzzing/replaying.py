"""Witnesses that are about a user's oracle or step, and so cannot be recomputed without it."""

from collections.abc import Callable
from typing import Any

from lastiterate.checking.claim import Claim
from lastiterate.checking.result import Result
from lastiterate.checking.witness import Witness, recompute
from lastiterate.errors import InputError, unknown
from lastiterate.fuzzing import claims, step

_SUBJECTS: dict[str, Callable[[Any], dict[str, Claim]]] = {
    claims.SUBJECT: claims.claims_about,
    step.SUBJECT: step.claims_about,
}


def recompute_with(witness: Witness, given: Any) -> Result:
    if not isinstance(subject := witness["subject"], str) or subject not in _SUBJECTS:
        raise unknown("subject", subject, _SUBJECTS)
    if given is None:
        raise InputError(
            f"this witness is about your own {subject}, and never names code to run: give the "
            f"{subject} after it, as FILE.py:NAME"
        )
    if witness["claim"] not in (by_id := _SUBJECTS[subject](given)):
        raise unknown("claim", witness["claim"], by_id)
    return recompute(by_id[witness["claim"]], witness)
