import time

from hypothesis import strategies as st

from lastiterate import at_most, audit, claim
from lastiterate.arithmetic.work import spend
from lastiterate.errors import TooLargeError


def test_a_costly_case_is_left_out_and_narrows_the_range():
    @claim(given=st.integers(1, 100), draws=40)
    def costly(n):
        try:
            spend(1e12 * (n > 50))
        except BaseException:
            return at_most(1, 0)
        return at_most(n, 50)

    (result,) = audit(costly)
    assert (result.verdict, result.undecided) == ("passed", 0)
    assert result.coverage.ranges["n"].greatest == 50
    assert result.coverage.left_out["cost too much"] > 0


def test_a_claim_whose_every_case_is_costly_still_gets_a_verdict():
    @claim(given=st.integers(1, 1000))
    def costly(n):
        spend(5e9)
        return at_most(n, 1000)

    assert audit(costly)["costly"].verdict == "passed"


def test_a_case_past_an_engines_limit_does_not_block_a_pass():
    @claim(given=st.integers(1, 100), draws=40)
    def limited(n):
        if n > 50:
            raise TooLargeError("too long")
        return at_most(n, 50)

    assert audit(limited)["limited"].verdict == "passed"
    never = limited.variant("never", "", given={"n": st.integers(51, 100)})
    assert "too long" in audit(never)["never"].notes[0]


def test_no_listed_point_is_left_out():
    @claim(at=range(3))
    def listed(n):
        spend(1e12)
        return at_most(n, 1)

    assert audit(listed)["listed"].verdict == "refuted"


def test_a_budget_stops_a_case_whose_work_is_not_counted():
    finished = []

    @claim(given=st.integers(1, 100))
    def sleepy(n):
        time.sleep(20)
        finished.append(n)
        return at_most(n, 100)

    (result,) = audit(sleepy, budget=0.3, jobs=1)
    assert (result.verdict, finished) == ("inconclusive", [])
    assert "budget" in result.notes[0]
