"""What an audit found, in plain words, with whatever was not expected first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lastiterate.checking.result import Verdict
from lastiterate.report.entries import Entry, Section


class Finding(NamedTuple):
    """One item in the summary at the top of a page.

    `tone` is a key of `MARKS`, and `entries` are the claims to list under it. `quoted` may hold a
    user's text, and is shown as it is.
    """

    tone: str
    headline: str
    detail: str = ""
    entries: Sequence[Entry] = ()
    quoted: str = ""


def findings_of(sections: Sequence[Section], planted: Sequence[Entry]) -> list[Finding]:
    claims = [entry for section in sections for entry in section.entries]
    standing = [finding for section in sections for finding in _standing(section)]
    found = [*_unexpected(claims), *standing, *_known_false(claims), *_planted(planted)]
    return sorted(found, key=lambda finding: {"surprise": 0, "open": 1}.get(finding.tone, 2))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _is(entries: Sequence[Entry]) -> str:
    return "is" if len(entries) == 1 else "are"


def _toned(entries: Sequence[Entry], *tones: str) -> list[Entry]:
    return [entry for entry in entries if entry.tone in tones]


def _unexpected(claims: Sequence[Entry]) -> Iterator[Finding]:
    surprises = _toned(claims, "surprise")
    if false := [entry for entry in surprises if entry.result.verdict is Verdict.REFUTED]:
        doubted = dict.fromkeys(id for entry in false for id in entry.result.in_doubt)
        headline = f"{counted(len(false), 'claim')} that should hold {_is(false)} false."
        detail = "A witness below reproduces each failure with no search."
        if doubted:
            detail += f" Also in doubt: {', '.join(f'`{id}`' for id in doubted)}."
        yield Finding("surprise", headline, detail, false)
    if standing := [entry for entry in surprises if entry.result.verdict is not Verdict.REFUTED]:
        headline = f"{counted(len(standing), 'claim')} marked false {_is(standing)} not refuted."
        yield Finding("surprise", headline, "", standing)
    if unsettled := _toned(claims, "open"):
        headline = f"{counted(len(unsettled), 'claim')} {_is(unsettled)} not settled."
        detail = "Either no case could have failed, or some case was left undecided."
        yield Finding("open", headline, detail, unsettled)


def _standing(section: Section) -> Iterator[Finding]:
    """The finding on those claims of a section that should hold, and do."""
    asserted = [entry for entry in section.entries if entry.claim.expected == "passed"]
    if not (standing := _toned(asserted, "proved", "passed")):
        return
    tones = Counter(entry.tone for entry in standing)
    cases = sum(entry.result.cases for entry in _toned(standing, "passed"))
    share = counted(len(asserted), "claim")
    if len(standing) < len(asserted):
        share = f"{len(standing)} of {share}"
    elif len(asserted) > 1:
        share = f"all {share}"
    sentences = []
    if len(asserted) < len(section.entries):
        share += " that should hold"
    if tones["proved"]:
        sentences.append(f"z3 proved {tones['proved']}.")
    if tones["passed"]:
        others = f"For the other {tones['passed']}, the" if tones["proved"] else "The"
        sentences.append(
            f"{others} search found no counterexample in {counted(cases, 'case')} that could "
            "have failed; that is evidence, and no proof."
        )
    yield Finding(
        "passed" if tones["passed"] else "proved",
        f"{section.title}: {share} withstood the audit.",
        " ".join([*sentences, *_slack(standing)]),
        standing if section.key == "ours" else (),
    )


def _slack(standing: Sequence[Entry]) -> Iterator[str]:
    """Sentences on how close the paper's own theorems came to failing."""
    ratios = {e.id: e.result.tightness for e in standing if e.result.tightness}
    if "theorem-2" in ratios:
        yield f"The largest error found is about {ratios['theorem-2']:.0%} of bound (2)."
    for item in (1, 2):
        if ratio := ratios.get(f"theorem-3.{item}"):
            yield (
                f"The error in Theorem 3.{item} is about {1 / ratio:.2g} times its lower bound "
                "in the closest case."
            )


def _known_false(claims: Sequence[Entry]) -> Iterator[Finding]:
    if false := _toned(claims, "known"):
        count = f"{counted(len(false), 'statement')} {_is(false)}"
        yield Finding("known", f"{count} false, as expected.", "", false)


def _planted(planted: Sequence[Entry]) -> Iterator[Finding]:
    if not planted:
        return
    errors = counted(len(planted), "planted error")
    if missed := [entry for entry in planted if entry.tone != "known"]:
        yield Finding(
            "surprise" if _toned(missed, "surprise") else "open",
            f"The search missed {len(missed)} of {errors}.",
            "Either the variant is true after all, or a pass of its claim means little.",
            missed,
        )
    else:
        yield Finding(
            "passed",
            f"The search caught {'all ' * (len(planted) > 1)}{errors}.",
            "These are false variants of the claims, such as a smaller constant or a dropped "
            "hypothesis. They show that the search can find a fault of that size.",
        )
