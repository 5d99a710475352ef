"""The slips, which are searched as a user's claims are."""

import pytest

from lastiterate import at_most, audit, claim, find, replay
from lastiterate.checking.search.allowance import Allowance
from lastiterate.selection import Selection
from lastiterate_strategies import positives

TRUE, FALSE = (Selection.of(["slips"], mutants=mutants)() for mutants in (False, True))


def ids(each):
    return each.id


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("slip", FALSE, ids=ids)
def test_is_refuted_and_its_witness_replays(slip, seed, capsys):
    (result,) = audit(slip, seed=seed)
    assert result.verdict == "refuted"
    assert replay(result.witness)[slip.id].verdict == "refuted"
    exec(result.witness["snippet"], {})
    assert capsys.readouterr().out.startswith("fails: ")


@pytest.mark.slow
@pytest.mark.parametrize("statement", TRUE, ids=ids)
def test_the_true_statement_passes(statement):
    assert audit(statement)[statement.id].verdict == "passed"


def test_each_statement_has_one_slip_which_compiles():
    assert [slip.parent.id for slip in FALSE] == [statement.id for statement in TRUE]
    assert all(slip.function is not slip.written or slip.dropped for slip in FALSE)
    assert len(FALSE) >= 45


def test_the_slips_are_planted_errors_but_their_statements_are_not_in_the_default_audit():
    assert set(FALSE) <= set(Selection.of([], mutants=True)())
    assert not set(TRUE) & set(Selection.of([])())
    assert find("slips.hardy/constant") in FALSE


def test_a_slip_gets_the_allowance_of_a_users_claim():
    mine = claim("mine", given=positives())(lambda x: at_most(x, x))
    assert {Allowance.of(each, 0) for each in (*TRUE, *FALSE)} == {Allowance.of(mine, 0)}
