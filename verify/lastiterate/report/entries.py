"""An audit's results joined to their claims, and sorted by where the claims come from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from markupsafe import Markup

from lastiterate.catalogue import SOURCES, catalogue
from lastiterate.checking.claim import Claim
from lastiterate.checking.result import Audit, Result, Verdict
from lastiterate.checking.witnesses.snippet import file_of
from lastiterate.report.claims import details
from lastiterate.report.notation import set_notation
from lastiterate.report.typeset import damaged_formulas, typeset

OWN = "own"
TITLES = {
    "paper": "The paper",
    "ours": "Stronger than the paper",
    "notes": "The lecture notes",
    "published": "Other published results",
    OWN: "Your claims",
}
MARKS = {"proved": "⊢", "passed": "✓", "known": "✗", "surprise": "!", "open": "?"}
"""The sign for each tone. A tone is a verdict as a page shows it: "known" is an expected
refutation, "surprise" an unexpected verdict, and "open" an inconclusive one."""


def tone_of(result: Result) -> str:
    """How a page shows this result, as a key of `MARKS`."""
    if result.verdict is Verdict.INCONCLUSIVE:
        return "open"
    if result.is_surprise:
        return "surprise"
    return "known" if result.verdict is Verdict.REFUTED else str(result.verdict)


@dataclass(frozen=True)
class Entry:
    """One claim with its result."""

    claim: Claim
    result: Result

    @property
    def id(self) -> str:
        return self.result.id

    @cached_property
    def details(self) -> dict[str, Any]:
        return details(self.claim, self.result.hypotheses)

    @cached_property
    def file(self) -> str | None:
        return file_of(self.claim)

    def set(self, text: str) -> Markup:
        """Typeset some of this claim's text: as LaTeX if it is a user's, and else as our
        notation."""
        return typeset(text, self._damaged) if self.file else set_notation(text)

    @cached_property
    def _damaged(self) -> dict[str, str]:
        """The formulas that need a raw string, in the claim's file and in that of its function."""
        files = {self.file, self.claim.function.__code__.co_filename}
        found = [damaged_formulas(Path(file)) for file in files if file]
        return {read: typed for each in found for read, typed in each.items()}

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
    """The entries that come from one source, such as the paper."""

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
    """The key of the claim's section.

    The id is tried first, since a variant shares its function with a claim from another folder.
    """
    if claim not in catalogue():
        return OWN
    prefix = claim.id.split(".")[0]
    return prefix if prefix in SOURCES else claim.function.__module__.split(".")[2]
