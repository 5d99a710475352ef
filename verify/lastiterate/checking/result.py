"""Verdicts, and what each one rests on."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from fractions import Fraction
from typing import Any

from lastiterate.arithmetic import Evidence
from lastiterate.arithmetic.attempt import RISK_PER_SAMPLE
from lastiterate.checking.coverage import Coverage
from lastiterate.notebook import html_table


class Verdict(StrEnum):
    PROVED = "proved"
    PASSED = "passed"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Result:
    """One claim's verdict.

    - `cases` counts the cases that could have failed and were decided. `undecided`, `vacuous` and
      `unmet` count the others. `in_mpmath` counts the cases that were computed in mpmath.
    - `samples` counts the confidence intervals that were drawn.
    - `tightness` is the largest lhs/rhs that was seen.
    - `hypotheses` are the labels that the claim stated with `assuming`.
    - `axioms` are what a proof assumes, and `in_doubt` the results that use a refuted claim.
    """

    id: str
    verdict: Verdict
    expected: Verdict = Verdict.PASSED
    evidence: Evidence = Evidence.EXACT
    cases: int = 0
    tightness: float | None = None
    witness: dict[str, Any] | None = field(default=None, repr=False)
    undecided: int = 0
    vacuous: int = 0
    unmet: int = 0
    in_mpmath: int = 0
    samples: int = 0
    notes: tuple[str, ...] = ()
    axioms: tuple[str, ...] = ()
    in_doubt: tuple[str, ...] = ()
    hypotheses: tuple[str, ...] = ()
    others: tuple[Result, ...] = ()
    """Results about other claims that a shard came across, as `fuzz` does for the assumptions."""
    coverage: Coverage = field(default_factory=Coverage, repr=False, hash=False)

    @property
    def warnings(self) -> list[str]:
        """Why a pass may say less than it seems to."""
        return self.coverage.warnings() if self.verdict is Verdict.PASSED else []

    @property
    def as_expected(self) -> bool:
        return self.expected == (Verdict.PASSED if self.verdict is Verdict.PROVED else self.verdict)

    @property
    def is_surprise(self) -> bool:
        """Whether the verdict is settled, and is not the expected one."""
        return not self.as_expected and self.verdict is not Verdict.INCONCLUSIVE

    def __bool__(self) -> bool:
        """Whether the verdict is the expected one, so that `assert result` means what it says."""
        return self.as_expected

    def merged(self, later: Result) -> Result:
        """This result together with that of a later shard. The first refutation stands."""
        if self.verdict is Verdict.REFUTED:
            return self
        counts = {name: getattr(self, name) + getattr(later, name) for name in _COUNTS}
        refuted = later.verdict is Verdict.REFUTED
        ratios = [r for r in (self.tightness, later.tightness) if r is not None]
        verdict = later.verdict if refuted else unrefuted(counts["cases"], counts["undecided"])
        # Keep the note that explains an undecided case. A shard that decided no case has a note
        # on why, which would be misleading beside a pass.
        keeps_notes = self.undecided or (verdict is Verdict.PASSED and not later.cases)
        return replace(
            later,
            verdict=verdict,
            coverage=self.coverage.merged(later.coverage),
            evidence=later.evidence if refuted else max(self.evidence, later.evidence),
            tightness=max(ratios, default=None),
            notes=self.notes if keeps_notes and not refuted else later.notes,
            hypotheses=tuple(dict.fromkeys(self.hypotheses + later.hypotheses)),
            others=tuple({(r.id, r.verdict): r for r in later.others + self.others}.values()),
            **counts,
        )

    def to_json(self) -> dict[str, Any]:
        unbounded = self.tightness == math.inf
        document = asdict(self) | {
            "evidence": str(self.evidence),
            "tightness": None if unbounded else self.tightness,
            "tightness_is_infinite": unbounded,
            "coverage": self.coverage.to_json(),
            "warnings": self.warnings,
            "others": [other.to_json() for other in self.others],
        }
        return {name: value for name, value in document.items() if value or name != "others"}

    def _repr_html_(self) -> str:
        return _table([self])

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Result:
        fields: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in document.items()
        }
        if fields.pop("tightness_is_infinite"):
            fields["tightness"] = math.inf
        fields["evidence"] = Evidence[fields["evidence"].upper()]
        fields |= {name: Verdict(fields[name]) for name in ("verdict", "expected")}
        del fields["warnings"]
        fields["coverage"] = Coverage.from_json(fields["coverage"], fields["tightness"])
        fields["others"] = tuple(map(cls.from_json, fields.get("others", ())))
        return cls(**fields)


_COUNTS = ("cases", "undecided", "vacuous", "unmet", "in_mpmath", "samples")


def unrefuted(cases: int, undecided: int) -> Verdict:
    """The verdict of a search that found no failure. A pass needs a case that could have failed,
    and no undecided case."""
    return Verdict.PASSED if cases and not undecided else Verdict.INCONCLUSIVE


@dataclass(frozen=True)
class Audit:
    """The results of one run, in order. Index it by id or by position. It is true if all the
    results are as expected."""

    seed: int
    results: tuple[Result, ...]

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __getitem__(self, id: str | int) -> Result:
        if isinstance(id, int):
            return self.results[id]
        return {result.id: result for result in self}[id]

    def __bool__(self) -> bool:
        return self.status == 0

    @property
    def status(self) -> int:
        """The exit status: 1 for a surprise, or else 3 if something is inconclusive."""
        if any(result.is_surprise for result in self):
            return 1
        return 0 if all(result.as_expected for result in self) else 3

    @property
    def risk(self) -> Fraction:
        """A bound on the probability that any statistical verdict here is wrong."""
        return RISK_PER_SAMPLE * sum(result.samples for result in self)

    def to_json(self) -> dict[str, Any]:
        results = [result.to_json() for result in self]
        return {"seed": self.seed, "risk": float(self.risk), "results": results}

    def _repr_html_(self) -> str:
        return _table(self.results, f"seed {self.seed}")


def _table(results: Iterable[Result], caption: str = "") -> str:
    def row(result: Result) -> tuple[object, ...]:
        verdict = result.verdict + f" (expected: {result.expected})" * (not result.as_expected)
        found = "{sides} at {case}".format_map(result.witness["simplest"]) if result.witness else ""
        remarks = "\n".join(filter(None, [found, *result.notes, *result.warnings]))
        return result.id, verdict, result.evidence, result.cases, result.tightness, remarks

    header = ("claim", "verdict", "evidence", "cases", "tightness", "witness and notes")
    return html_table(header, map(row, results), caption)
