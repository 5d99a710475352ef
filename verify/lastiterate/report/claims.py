"""What claims state, for `list`, `show` and the audit's page."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from lastiterate.arithmetic import Surd, spell
from lastiterate.checking.claim import Claim
from lastiterate.report.console import say, table


def summary(claim: Claim) -> dict[str, Any]:
    return {
        "id": claim.id,
        "statement": claim.statement,
        "source": claim.source,
        "expected": claim.expected,
    }


def details(claim: Claim, hypotheses: Sequence[str]) -> dict[str, Any]:
    """All that `show` reports of a claim, as JSON."""
    numeric = (int, Fraction, Surd)
    return summary(claim) | {
        "remarks": " ".join(claim.text.partition("\n\n")[2].split()),
        "variant_of": claim.parent and claim.parent.id,
        "hypotheses": list(hypotheses),
        "indexing": claim.indexing,
        "inputs": [*claim.given, *claim.at],
        "constants": {
            name: None if value is None else spell(value)
            for name, value in claim.constants.items()
            if value is None or (isinstance(value, numeric) and not isinstance(value, bool))
        },
        "replaced": dict(claim.rewrite.replacements) if claim.rewrite else {},
        "uses": list(claim.uses),
        "mutants": [mutant.id for mutant in claim.mutants],
    }


def display_claims(claims: Sequence[Claim]) -> None:
    table(("claim", "statement"), ((claim.id, _marked(claim)) for claim in claims))


def _marked(claim: Claim) -> str:
    return f"(false) {claim.statement}" if claim.expected == "refuted" else claim.statement


def display_details(claims: Sequence[Claim], every_detail: Sequence[dict[str, Any]]) -> None:
    for claim, shown in zip(claims, every_detail, strict=True):
        constants = (k if v is None else f"{k} = {v}" for k, v in shown["constants"].items())
        rows = {
            "statement": _marked(claim),
            "": shown["remarks"],
            "variant of": claim.parent and f"{claim.parent.id}: {claim.parent.statement}",
            "hypotheses": "\n".join(shown["hypotheses"]),
            "indexing": claim.indexing,
            "source": claim.source,
            "inputs": ", ".join(shown["inputs"]),
            "constants": ", ".join(constants),
            "replaced": "\n".join(f"{old}  →  {new}" for old, new in shown["replaced"].items()),
            "uses": ", ".join(claim.uses),
            "planted errors": "\n".join(f"{m.id}: {m.statement}" for m in claim.mutants),
        }
        say(claim.id, "bold")
        table((), (((label, "dim"), text) for label, text in rows.items() if text))
        say()
