import json
from pathlib import Path

import pytest
from hypothesis import strategies as st

from lastiterate import InputError, Result, at_most, audit, claim, log
from lastiterate.checking.coverage import Coverage, Extent
from lastiterate_strategies import positives, rationals

SOURCE = """
import pytest
from hypothesis import strategies as st
from lastiterate import at_most, claim

@claim(given=st.integers(1, 40), draws=40)
def slack(n):
    return at_most(n, 1000)
"""


def result_of(given, function, **options):
    (result,) = audit(claim("c", given=given, draws=60)(function), **options)
    return result


def test_a_pass_says_how_far_it_looked_everywhere(command):
    Path("mine.py").write_text(SOURCE)
    printed = " ".join(command("audit", "mine.py", "--report", "page.html").out.split())
    for text in (printed, Path("page.html").read_text("utf-8")):
        assert "n from 1 to 40" in text
        assert "edge of what was searched (n = 40)" in text
        assert "never passed 0.04" in text
    (stored,) = command("audit", "mine.py", "--json").json["results"]
    assert stored["coverage"]["ranges"] == {"n": {"least": 1, "greatest": 40, "smallest": 1}}
    assert len(stored["warnings"]) == 2


def test_a_stated_end_of_a_real_and_an_inner_optimum_are_no_edges():
    assert result_of(rationals(0, 50), lambda x: at_most(x, 50)).warnings == []
    assert result_of(st.integers(0, 100), lambda n: at_most(n * (100 - n), 2500)).warnings == []


def test_an_error_beyond_the_usual_draws_is_quoted():
    result = result_of(positives(), lambda x: at_most([1][int(x > 10**6)], 1))
    assert result.verdict == "passed"
    assert result.coverage.ranges["x"].greatest <= 10**6
    assert "says nothing beyond the stated range of x" in result.warnings[0]
    assert "IndexError" in result.warnings[0]


def test_a_range_stops_before_an_undecided_case_though_later_ones_hold():
    undecided = []

    def gap(x):
        if 10**3 < x < 10**12:
            undecided.append(x)
            return at_most(log(6), log(2) + log(3))
        return at_most(1, 2)

    for effort in (1, 2):
        result = result_of(positives(), gap, effort=effort)
        assert result.verdict == "passed"
        assert result.coverage.ranges["x"].greatest < min(undecided)
        assert "could not be decided" in result.warnings[0]


def test_a_range_stops_short_of_zero_from_both_sides():
    result = result_of(rationals(-1, 1), lambda x: at_most([1][int(0 < abs(x) < 1e-9)], 1))
    assert result.coverage.ranges["x"].smallest >= 1e-9
    assert "as near to 0 as" in str(result.coverage.ranges["x"])


def test_an_unsettled_case_within_the_usual_ranges_is_never_a_pass():
    """Only the solver finds the point."""

    def tie(x):
        return at_most(log(6), log(2) + log(3) + (0 if 7919 * x == 1000 else 1))

    assert result_of(rationals(0, 1), tie).verdict == "inconclusive"
    with pytest.raises(InputError, match="IndexError"):
        result_of(rationals(0, 1), lambda x: at_most([x][int(7919 * x == 1000)], 1))


def test_a_function_is_measured_by_the_numbers_behind_it():
    scalings = positives().map(lambda c: lambda x: c * x)
    result = result_of(scalings, lambda scale: at_most([1][int(scale(1) > 10**6)], 1))
    assert result.coverage.ranges["numbers drawn for scale"].greatest <= 10**6


def test_a_shard_does_not_widen_a_range_that_another_narrowed():
    cut = Coverage({"x": Extent(1, 10, 1)}, narrowed={"x": "at 20, it raised"})
    whole = Coverage({"x": Extent(1, 100, 1)})
    assert cut.merged(whole).ranges == whole.merged(cut).ranges == cut.ranges


def test_the_ends_of_a_range_are_rounded_inward():
    assert str(Extent(1 / 3, 0.99999, 1 / 3)) == "from 0.334 to 0.999"
    assert str(Extent(1.0001, 1.0002, 1.0001)) == "from 1.0001 to 1.0002"


def test_shards_merge_and_survive_the_journal():
    result = result_of(
        st.lists(rationals(0, 1), max_size=3), lambda a: at_most(sum(a), 3), effort=2
    )
    assert result.coverage.ranges["length of a"][:2] == (0, 3)
    assert Result.from_json(json.loads(json.dumps(result.to_json()))).to_json() == result.to_json()
