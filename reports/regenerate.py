"""Audit the catalogue, and write the page, the summary and its figures beside this file."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lastiterate import __version__
from lastiterate.api import run_audit
from lastiterate.checking.campaigns.plan import Plan
from lastiterate.files import write_atomically
from lastiterate.report.audit_page import AuditReport
from lastiterate.report.console import showing_progress
from lastiterate.report.page import CITATION
from lastiterate.selection import Selection

COLUMNS = {
    "proved": "proved",
    "passed": "passed",
    "known": "marked false, and refuted",
    "open": "inconclusive",
    "surprise": "not as expected",
}


def regenerate(folder: Path, *targets: str) -> int:
    """Returns the audit's exit status."""
    selection, plan = Selection.of(targets), Plan(jobs=None)
    audit = run_audit(selection, plan, prove=True)
    command = " ".join(["lastiterate audit", *targets, f"--prove --seed {plan.seed}"])
    report = AuditReport.of(selection, audit, plan, command)
    write_atomically(folder / "audit.html", report.html())
    write_atomically(folder / "README.md", "\n\n".join(summary(report)) + "\n")
    for plot in report.plots:
        write_atomically(folder / f"{plot.name}.svg", plot.svg)
    return audit.status


def summary(report: AuditReport) -> Iterator[str]:
    yield "# The current audit"
    yield (
        f"This is `{report.command}` in lastiterate {__version__}. [audit.html](audit.html) has "
        "every claim, witness and planted error; download it, and open it in a browser. "
        "`python reports/regenerate.py` writes this folder again."
    )
    yield f"“The paper” is {CITATION}."
    yield "## Findings"
    for finding in report.findings:
        yield f"**{plain(finding.headline)}** {plain(finding.detail)}".rstrip()
        if finding.entries:
            yield "\n".join(
                f"- `{entry.id}` ({entry.result.verdict}): {plain(entry.claim.statement)}"
                + f" {plain(entry.details['remarks'])}".rstrip()
                * (entry.result.witness is not None)
                for entry in finding.entries
            )
    groups = {section.title: section.entries for section in report.sections}
    rows = [["", *COLUMNS.values()], ["---", *["---:"] * len(COLUMNS)]]
    for title, entries in (groups | {"Planted errors": report.planted}).items():
        tally = Counter(entry.tone for entry in entries)
        rows.append([title, *(str(tally[tone]) for tone in COLUMNS)])
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    yield "## Figures"
    for plot in report.plots:
        yield f"![{plot.title}]({plot.name}.svg)"
        yield f"**{plot.title}.** {plain(plot.caption)}"


def plain(text: str) -> str:
    """Mathematics that Markdown will leave alone."""
    return re.sub(r"[\\*_<$~]|\](?=\()", r"\\\g<0>", text)


if __name__ == "__main__":
    with showing_progress():
        sys.exit(regenerate(Path(__file__).parent))
