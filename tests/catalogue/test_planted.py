"""The checker is itself checked: it refutes every planted error, and proves none."""

import re

import pytest

from lastiterate import Verdict, audit, find, replay
from lastiterate.catalogue import catalogue
from lastiterate.checking.proof.proving import prove
from lastiterate.selection import Selection

MUTANTS = Selection.of([], mutants=True)()
FALSE = [*MUTANTS, *(claim for claim in catalogue() if claim.expected == "refuted")]


def ids(claim):
    return claim.id


def slow_if(claims, *prefixes):
    return [
        pytest.param(claim, marks=[pytest.mark.slow] * claim.id.startswith(prefixes))
        for claim in claims
    ]


@pytest.mark.parametrize(
    "mutant",
    slow_if(MUTANTS, "theorem-3.1/", "theorem-2.sampled/", "published.shamir-zhang/", "slips."),
    ids=ids,
)
def test_is_refuted_and_its_witness_replays(mutant, capsys):
    (result,) = audit(mutant)
    assert result.verdict is Verdict.REFUTED
    assert replay(result.witness)[mutant.id].verdict is Verdict.REFUTED
    exec(result.witness["snippet"], {})
    assert capsys.readouterr().out.startswith("fails: ")


@pytest.mark.parametrize(
    "claim", slow_if(FALSE, "notes.mini-batch", "notes.decaying-step", "slips."), ids=ids
)
def test_is_never_proved(claim):
    assert prove(claim).verdict is not Verdict.PROVED


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_all_are_refuted_whatever_the_seed(seed):
    assert [r.id for r in audit(*FALSE, seed=seed) if not r.as_expected] == []


def test_every_numbered_result_has_a_planted_error():
    numbered = r"(proposition|claim|lemma|theorem|corollary)-[\d.]*\d"
    results = [claim for claim in catalogue() if re.fullmatch(numbered, claim.id)]
    assert len(results) == 21
    assert [claim.id for claim in results if not claim.mutants] == []
    assert all(mutant.written is find(mutant.id.split("/")[0]).written for mutant in MUTANTS)
