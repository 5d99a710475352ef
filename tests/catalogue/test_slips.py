"""The planted errors of examples/slips/, which are searched as a user's claims are."""

from pathlib import Path

import pytest

from lastiterate import audit, replay
from lastiterate.selection import Selection

FILES = [str(path) for path in sorted(Path(__file__).parents[2].glob("examples/slips/*.py"))]
TRUE, FALSE = (Selection.of(FILES, mutants=mutants)() for mutants in (False, True))


def ids(claim):
    return claim.id


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("slip", FALSE, ids=ids)
def test_is_refuted_and_its_witness_replays(slip, seed):
    (result,) = audit(slip, seed=seed)
    assert result.verdict == "refuted"
    assert replay(result.witness, slip)[slip.id].verdict == "refuted"


@pytest.mark.slow
@pytest.mark.parametrize("statement", TRUE, ids=ids)
def test_the_true_statement_passes(statement):
    assert audit(statement)[statement.id].verdict == "passed"


def test_each_has_one_planted_error():
    assert [slip.parent.id for slip in FALSE] == [statement.id for statement in TRUE]
    assert len(FALSE) == 45
