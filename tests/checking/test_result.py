import pytest

from lastiterate import Result, Verdict, at_most, audit, claim, find, tighten


def one_false_and_one_true():
    return audit(
        claim("at-most-one", at=[1, 2])(lambda x: at_most(x, 1)),
        claim("at-most-two", at=[1, 2])(lambda x: at_most(x, 2)),
    )


def test_a_result_is_true_only_if_its_verdict_is_the_expected_one():
    results = one_false_and_one_true()
    assert not results["at-most-one"]
    assert results["at-most-two"]
    assert not Result("open", Verdict.INCONCLUSIVE)
    assert Result("planted", Verdict.REFUTED, expected=Verdict.REFUTED)


def test_an_audit_is_indexed_by_position_too():
    results = one_false_and_one_true()
    assert (results[0].id, results[-1].id) == ("at-most-one", "at-most-two")


@pytest.mark.slow
def test_a_constant_that_only_the_first_release_had_can_still_be_tightened():
    bracket = tighten(find("eq-18"), "variance")
    assert bracket.refuted_at < 1 <= bracket.passed_at
