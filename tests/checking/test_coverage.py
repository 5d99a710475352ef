import json
from pathlib import Path

from hypothesis import strategies as st

from lastiterate import Result, at_most, audit, claim
from lastiterate_strategies import positives, rationals

SOURCE = """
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
    assert "IndexError" in result.warnings[-1]


def test_shards_merge_and_survive_the_journal():
    result = result_of(
        st.lists(rationals(0, 1), max_size=3), lambda a: at_most(sum(a), 3), effort=2
    )
    assert result.coverage.ranges["length of a"][:2] == (0, 3)
    assert Result.from_json(json.loads(json.dumps(result.to_json()))).to_json() == result.to_json()
