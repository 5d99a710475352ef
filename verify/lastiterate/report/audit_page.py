"""An audit as a page that a referee can attach to a review."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lastiterate.checking.auditing import Auditor
from lastiterate.checking.campaigns.plan import Plan
from lastiterate.checking.claim import Claim
from lastiterate.checking.proof.proving import FOUND_BY_Z3
from lastiterate.checking.result import Audit
from lastiterate.errors import InputError
from lastiterate.report import graph
from lastiterate.report.entries import OWN, Entry, Section, entries_of, sections_of
from lastiterate.report.findings import Finding, findings_of
from lastiterate.report.page import render
from lastiterate.report.plots.canvas import Plot
from lastiterate.report.plots.paper import paper_plots
from lastiterate.report.reproducing import replay_commands
from lastiterate.selection import Selection


@dataclass(frozen=True)
class AuditReport:
    """The content of an audit's page."""

    entries: Sequence[Entry]
    plan: Plan
    command: str
    setback: str = ""
    """Why the planted errors could not be run, if they could not."""
    witnesses: Path | None = None
    """The folder that the command was told to write witnesses to."""

    @classmethod
    def of(
        cls,
        selection: Selection,
        audit: Audit,
        plan: Plan,
        command: str,
        witnesses: Path | None = None,
    ) -> AuditReport:
        """Build the report. This also runs the claims' planted errors, which write no files and do
        not affect the exit status."""
        claims = selection()
        entries, setback = entries_of(claims, audit), ""
        if unrun := _planted_in(claims):
            quiet = Plan(
                plan.seed, plan.effort, plan.jobs, cluster=plan.cluster, isolated=plan.isolated
            )
            try:
                found = Auditor(_PlantedErrors(selection), plan.seed).run(quiet)
                entries += entries_of(unrun, found)
            except InputError as error:
                setback = str(error)
        return cls(entries, plan, command, setback, witnesses)

    @cached_property
    def sections(self) -> list[Section]:
        return sections_of([entry for entry in self.entries if not entry.is_planted])

    @cached_property
    def planted(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_planted]

    @cached_property
    def findings(self) -> list[Finding]:
        unrun = Finding("open", "The planted errors could not be run.", quoted=self.setback)
        return findings_of(self.sections, self.planted) + ([unrun] if self.setback else [])

    @cached_property
    def plots(self) -> list[Plot]:
        listed = (section for section in self.sections if section.key != OWN)
        return paper_plots([e.id for section in listed for e in section.entries], self.plan.seed)

    def used_by(self, entry: Entry) -> list[str]:
        """The ids of the claims whose proofs use this one."""
        return [other.id for other in self.entries if entry.id in other.claim.uses]

    def commands(self, entry: Entry) -> str:
        """The shell commands that replay the entry's witness, or "" if it has none."""
        if entry.result.witness is None:
            return ""
        yours, plan = [entry.file] if entry.file else [], self.plan
        search = ["lastiterate", "audit", *yours, entry.id]
        if plan.seed:
            search += ["--seed", str(plan.seed)]
        if plan.effort > 1:
            search += ["--effort", str(plan.effort)]
        if plan.budget is not None and not entry.is_planted:
            search += ["--budget", str(plan.budget)]
        if FOUND_BY_Z3 in entry.result.notes and not entry.is_planted:
            search.append("--prove")
        return replay_commands(entry.result.witness, self.witnesses, yours, search)

    def html(self) -> str:
        results = tuple(entry.result for entry in self.entries)
        graphs = {
            section.key: graph.drawings({entry.id: entry.claim.uses for entry in section.entries})
            for section in self.sections
        }
        return render(
            "audit.html",
            report=self,
            command=self.command,
            seed=self.plan.seed,
            by_id={entry.id: entry for entry in self.entries},
            graphs=graphs,
            node_height=graph.HEIGHT,
            results=results,
            risk=float(Audit(self.plan.seed, results).risk),
        )


@dataclass(frozen=True)
class _PlantedErrors:
    """A function that returns the planted errors of a selection. It is a class so that it
    pickles."""

    selection: Selection

    def __call__(self) -> list[Claim]:
        return _planted_in(self.selection())


def _planted_in(claims: Sequence[Claim]) -> list[Claim]:
    return [mutant for claim in claims for mutant in claim.mutants if mutant not in claims]
