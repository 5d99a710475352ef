from lastiterate import find
from lastiterate.checking.result import Result, Verdict
from lastiterate.report.entries import Entry, sections_of
from lastiterate.report.findings import findings_of


def words(*results):
    entries = []
    for id, verdict, fields in results:
        claim = find(id)
        entries.append(
            Entry(claim, Result(id, Verdict(verdict), Verdict(claim.expected), **fields))
        )
    claims = [entry for entry in entries if not entry.is_planted]
    found = findings_of(sections_of(claims), [entry for entry in entries if entry.is_planted])
    return [f"{finding.headline} {finding.detail}" for finding in found]


def test_every_number_comes_from_the_results():
    [text] = words(
        ("claim-8", "proved", {"cases": 5}),
        ("theorem-2", "passed", {"cases": 1200, "tightness": 0.25}),
        ("theorem-3.2", "passed", {"cases": 34, "tightness": 0.125}),
    )
    for part in ("all 3 claims", "z3 proved 1.", "1,234 cases", "25% of bound (2)", "8 times"):
        assert part in text


def test_a_refutation_leads_and_names_what_it_puts_in_doubt():
    first, second = words(
        ("eq-30", "passed", {"cases": 5}),
        ("theorem-2", "refuted", {"tightness": 2.0, "in_doubt": ("eq-3",)}),
    )
    assert first.startswith("1 claim that should hold is false.")
    assert "`eq-3`" in first
    assert "1 of 2 claims" in second
    assert "bound (2)" not in second


def test_an_unsettled_claim_has_withstood_nothing():
    [text] = words(("claim-8", "inconclusive", {}))
    assert text.startswith("1 claim is not settled.")


def test_a_false_claim_that_passes_is_no_good_news():
    [text] = words(("theorem-2.kernel-oracles", "passed", {"cases": 5}))
    assert text.startswith("1 claim marked false is not refuted.")


def test_a_planted_error_that_survives_is_named_first():
    first, _ = words(
        ("claim-8", "passed", {"cases": 5}),
        ("claim-8/biased", "refuted", {}),
        ("claim-8/no-cross", "inconclusive", {}),
    )
    assert first.startswith("The search missed 1 of 2 planted errors.")


def test_our_variants_are_not_credited_to_the_paper():
    [text] = words(("ours.claim-8", "proved", {}))
    assert text.startswith("Stronger than the paper: 1 claim")
