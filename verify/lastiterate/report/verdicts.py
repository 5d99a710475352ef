"""Verdicts in words, for the terminal and for pytest."""

import math
import textwrap
from collections import Counter

from lastiterate.arithmetic import Evidence, brief
from lastiterate.checking.result import Audit, Result, Verdict
from lastiterate.checking.tightening import Bracket
from lastiterate.checking.witnesses.witness import Witness
from lastiterate.report.console import Cell, say, table

_NUMERIC = ("cases", "tightness")
_MOST_NOTES = 12


def tightness_text(tightness: float | None) -> str:
    """Tightness to four digits. Only equality is shown as 1; a near miss shows its side."""
    if tightness is None or tightness == math.inf:
        return "–" if tightness is None else "∞"
    text = f"{tightness:.4g}"
    return text if text != "1" or tightness == 1 else ">0.9999" if tightness < 1 else "<1.001"


def counts_text(result: Result) -> str:
    """How many cases could have failed, and what became of the others."""
    others = {
        "undecided": result.undecided,
        "could not fail": result.vacuous,
        "outside the hypotheses": result.unmet,
    }
    text = f"{result.cases:,} case{'s' * (result.cases != 1)} could have failed"
    if result.in_mpmath:
        text += f", {result.in_mpmath:,} of them in exact mpmath"
    counts = [f"{count:,} {what}" for what, count in others.items() if count]
    return "; ".join([text, *counts, *([] if coverage_text(result) else _left_out(result))])


def coverage_text(result: Result) -> str:
    """The ranges that a pass covered, or "" for any other verdict."""
    if result.verdict is not Verdict.PASSED:
        return ""
    ranges = [f"{label} {extent}" for label, extent in result.coverage.ranges.items()]
    if count := result.coverage.programmes:
        solved = f"{count:,} semidefinite programme{'s' * (count > 1)}"
        ranges.append(f"{solved} with no noise, in up to {result.coverage.most_vectors} vectors")
    return "; ".join(ranges + _left_out(result)) if ranges else ""


def _left_out(result: Result) -> list[str]:
    return [f"{count:,} left out that {why}" for why, count in result.coverage.left_out.items()]


def _coverage_lines(result: Result) -> list[str]:
    covered = [f"covered: {text}"] if (text := coverage_text(result)) else []
    return covered + [f"warning: {warning}" for warning in result.warnings]


def witness_text(witness: Witness) -> str:
    """The simplest and the worst case of a witness, and the snippet that reproduces it."""
    lines = []
    for kind in ("simplest", "worst"):
        if kind == "simplest" or witness[kind]["case"] != witness["simplest"]["case"]:
            lines += [f"{kind}: {witness[kind]['sides']}", f"  at {witness[kind]['case']}"]
    return "\n".join([*lines, "to reproduce:", textwrap.indent(witness["snippet"], "  ")])


def explanation(result: Result) -> str:
    """One result in full: its counts, coverage, notes and witness."""
    expected = "" if result.as_expected else f" (expected: {result.expected})"
    lines = [counts_text(result), *_coverage_lines(result), *result.notes]
    if result.witness is not None:
        lines.append(witness_text(result.witness))
    if result.in_doubt:
        lines.append(f"also in doubt: {', '.join(result.in_doubt)}")
    return f"{result.id}: {result.verdict}{expected}\n" + textwrap.indent("\n".join(lines), "  ")


def conclusion(audit: Audit) -> str:
    """The last line of an audit."""
    verdicts = Counter(result.verdict for result in audit)
    tally = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict if verdicts[verdict])
    surprises = [result.id for result in audit if result.is_surprise]
    if surprises:
        return f"{tally}. Not as expected: {', '.join(surprises)}. Seed {audit.seed}."
    outcome = "all as expected" if audit else "nothing unexpected, but not everything is settled"
    return f"{tally}: {outcome}. Seed {audit.seed}."


def risk_text(audit: Audit) -> str:
    """The risk of a wrong statistical verdict, with every digit so that it is not rounded down."""
    return f"A statistical verdict here is wrong with probability ≤ {float(audit.risk):.12g}"


def row(result: Result) -> tuple[Cell, ...]:
    """One result as the cells of a table with the columns `HEADER`."""
    style = "green" if result.as_expected else "bold red" if result.is_surprise else "yellow"
    remark = ", as expected" if result.as_expected and result.verdict is Verdict.REFUTED else ""
    verdict = (f"{result.verdict}{remark}", style)
    ratio = tightness_text(result.tightness)
    return result.id, verdict, str(result.evidence), f"{result.cases:,}", ratio


HEADER = ("claim", "verdict", "evidence", *_NUMERIC)


def display_audit(audit: Audit, in_full: bool = False) -> None:
    """Print a table, then explain each unexpected result, or every result if `in_full`."""
    table(HEADER, map(row, audit), right=_NUMERIC)
    for result in audit:
        if in_full or not result.as_expected:
            say("\n" + explanation(result))
    passed = [r for r in audit if r.verdict is Verdict.PASSED and r.as_expected]
    covered = [(r.id, "\n".join(lines)) for r in passed if (lines := _coverage_lines(r))]
    if covered and not in_full:
        say()
        table((), covered)
    noted = [(result.id, result.notes[-1]) for result in passed if result.notes and not in_full]
    if len(noted) > _MOST_NOTES:
        say(f"\n{len(noted)} claims passed and were not proved; --json says why, for each.")
    elif noted:
        say()
        table((), noted)
    if axioms := dict.fromkeys(axiom for result in audit for axiom in result.axioms):
        say("\nBeyond their hypotheses and real arithmetic, the proofs assume only that:")
        for axiom in axioms:
            say(f"  - {axiom}")
    say("\n" + conclusion(audit), "bold")
    if any(result.verdict is Verdict.PASSED for result in audit):
        say("`passed` means that the search found no counterexample; tightness is lhs/rhs.", "dim")
    if any(result.evidence is Evidence.STATISTICAL for result in audit):
        say(f"{risk_text(audit)}, and its tightness is that of the confidence bound.", "dim")


def display_bracket(bracket: Bracket) -> None:
    """Print the answer of `tighten`."""

    def shown(value: object) -> str:
        return f"{float(value):.9g}" if len(brief(value)) > 4 else brief(value)  # type: ignore[arg-type]

    say(f"{bracket.id}, {bracket.constant}", "bold")
    refuted, passed = "no value that was tried", "no value that was tried"
    if bracket.refuted_at is not None:
        refuted = f"{shown(bracket.refuted_at)}, by the case below ({bracket.evidence})"
    if bracket.passed_at is not None:
        passed = f"{shown(bracket.passed_at)}, which is only as good as {bracket.cases:,} cases"
    if bracket.certified:
        passed = f"{shown(bracket.passed_at)}, by {bracket.certified}"
    table((), [("refuted at", refuted), ("holds at" if bracket.certified else "passed at", passed)])
    for note in bracket.notes:
        say(note)
    if bracket.witness is not None:
        say("\n" + witness_text(bracket.witness).replace("simplest: ", "", 1))
