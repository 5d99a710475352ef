from fractions import Fraction

from lastiterate import (
    Law,
    NoiseLimits,
    PiecewiseLinear,
    Problem,
    audit,
    expectation,
    fuzz,
    worst_case,
)
from lastiterate.arithmetic import Evidence
from lastiterate.checking.tightening import Bracket

PROBLEM = Problem(PiecewiseLinear([0], [-1, 1]), Law.uniform([-1, 1]), "1/3", 1, 2)


def test_an_audit_is_a_table_of_text(hostile, read_page):
    found = audit(hostile)
    page = read_page(found._repr_html_())
    tags = [tag for tag, _ in page.tags]
    assert set(tags) == {"table", "caption", "tr", "th", "td"}
    assert tags.count("tr") == 4
    for table in (page, read_page(found["smaller"]._repr_html_())):
        assert "refuted (expected: passed)exact" in table.text
        assert "4 > 3 (<marquee>) at n=4" in table.text


def test_an_estimate_says_what_it_rests_on(read_page):
    assert "value1\nevidenceexact" in read_page(expectation(PROBLEM)._repr_html_()).text


def test_a_bracket_leaves_out_an_end_that_it_lacks(read_page):
    bracket = Bracket("lemma", "c", 0, None, Fraction(3, 2), 1000, Evidence.EXACT, None)
    text = read_page(bracket._repr_html_()).text
    assert "passed at3/2 ≈ 1.5a search of 1,000 cases" in text
    assert "refuted" not in text


def test_a_worst_case(read_page):
    found = worst_case(PROBLEM.replace(start=0, horizon=8), NoiseLimits(4, 8))
    text = read_page(found._repr_html_()).text
    assert "lower3.18714625544" in text
    assert "breaks (2)False" in text


def test_a_diagnosis(read_page):
    found = fuzz(Law({-1: "1/3", 1: "2/3"}), sigma=1, problem=PROBLEM)
    assert "assumption-3.meanrefuted" in read_page(found._repr_html_()).text
