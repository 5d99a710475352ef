from lastiterate import Result, Verdict, at_most, audit, claim, find, tighten


@claim(at=[1, 2])
def at_most_one(x):
    return at_most(x, 1)


@claim(at=[1, 2])
def at_most_two(x):
    return at_most(x, 2)


def test_a_result_is_true_only_if_its_verdict_is_the_expected_one():
    results = audit(at_most_one, at_most_two)
    assert not results["at-most-one"]
    assert results["at-most-two"]
    assert not Result("open", Verdict.INCONCLUSIVE)
    assert Result("planted", Verdict.REFUTED, expected=Verdict.REFUTED)


def test_an_audit_is_indexed_by_position_too():
    results = audit(at_most_one, at_most_two)
    assert (results[0].id, results[-1].id) == ("at-most-one", "at-most-two")


def test_a_constant_that_only_the_first_release_had_can_still_be_tightened():
    bracket = tighten(find("eq-18"), "variance")
    assert bracket.refuted_at < 1 <= bracket.passed_at
