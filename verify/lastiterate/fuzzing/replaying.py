"""Replaying a witness of `fuzz` or `check_step`, for which the user must supply their code
again."""

from typing import Any

from lastiterate.arithmetic import Rational
from lastiterate.checking.encoding import decode
from lastiterate.checking.result import Result
from lastiterate.checking.witnesses.witness import Witness, recompute
from lastiterate.errors import InputError, unknown
from lastiterate.fuzzing import claims, step
from lastiterate.model import Query

_SUBJECTS = (claims.SUBJECT, step.SUBJECT)


def recompute_with(witness: Witness, given: Any) -> Result:
    """Recompute the witness with the user's oracle or step, which is `given`."""
    if not isinstance(subject := witness["subject"], str) or subject not in _SUBJECTS:
        raise unknown("subject", subject, _SUBJECTS)
    if given is None:
        raise InputError(
            f"this witness is about your own {subject}, and a witness holds no code: give the "
            f"{subject} after the witness, as FILE.py:NAME"
        )
    is_step = subject == step.SUBJECT
    by_id = step.claims_about(given) if is_step else claims.claims_about(given, _cited(witness))
    if witness["claim"] not in by_id:
        raise unknown("claim", witness["claim"], by_id)
    return recompute(by_id[witness["claim"]], witness)


def _cited(witness: Witness) -> list[Query]:
    """The queries that a witness lists, if it stores no probes."""
    try:
        stored = [] if witness["constants"] else witness.get("queries", [])
        return [Query(**{name: _exactly(data, name) for name, data in q.items()}) for q in stored]
    except (TypeError, AttributeError) as error:
        raise InputError(f"queries: cannot be rebuilt: {error}") from error


def _exactly(data: Any, name: str) -> Any:
    """Decode one field of a query. A float, as stored for a sampler, means its exact value."""
    return Rational(value) if isinstance(value := decode(data, name), float) else value
