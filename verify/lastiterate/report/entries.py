"""An audit's results joined to their claims, and sorted by where the claims come from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lastiterate.catalogue import SOURCES, catalogue
from lastiterate.checking.claim import Claim
from lastiterate.checking.result import Audit, Result, Verdict
from lastiterate.report.claims import details

OWN = "own"
TITLES = {
    "paper": "The paper",
    "ours": "Stronger than the paper",
    "notes": "The lecture notes",
    "published": "Other published results",
    OWN: "Your claims",
}
MARKS = {"proved": "⊢", "passed": "✓", "known": "✗", "surprise": "!", "open": "?"}
"""Each tone has a sign as well as a colour."""


def tone_of(result: Result) -> str:
    """A key of `MARKS`."""
    if result.verdict is Verdict.INCONCLUSIVE:
        return "open"
    if result.is_surprise:
        return "surprise"
    return "known" if result.verdict is Verdict.REFUTED else str(result.verdict)


@dataclass(frozen=True)
class Entry:
    claim: Claim
    result: Result

    @property
    def id(self) -> str:
        return self.result.id

    @cached_property
    def details(self) -> dict[str, Any]:
        return details(self.claim, self.result.hypotheses)

    @property
    def tone(self) -> str:
        return tone_of(self.result)

    @property
    def verdict(self) -> str:
        remark = {"known": ", as expected", "surprise": ", not as expected"}.get(self.tone, "")
        return f"{self.result.verdict}{remark}"

    @property
    def is_planted(self) -> bool:
        return self.claim.parent is not None and self.claim in self.claim.parent.mutants


@dataclass(frozen=True)
class Section:
    key: str
    entries: tuple[Entry, ...]

    @property
    def title(self) -> str:
        return TITLES.get(self.key, self.key.capitalize())


def entries_of(claims: Iterable[Claim], audit: Audit) -> list[Entry]:
    by_id = {claim.id: claim for claim in claims}
    return [Entry(by_id[result.id], result) for result in audit]


def sections_of(entries: Sequence[Entry]) -> list[Section]:
    grouped: dict[str, list[Entry]] = {}
    for entry in entries:
        grouped.setdefault(_folder(entry.claim), []).append(entry)
    return [Section(key, tuple(members)) for key, members in grouped.items()]


def _folder(claim: Claim) -> str:
    """A variant shares its function with a claim from another folder, so its id is asked first."""
    if claim not in catalogue():
        return OWN
    prefix = claim.id.split(".")[0]
    return prefix if prefix in SOURCES else claim.function.__module__.split(".")[2]
