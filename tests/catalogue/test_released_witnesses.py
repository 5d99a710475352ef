"""Witnesses that release 0.1.0 wrote for the catalogue still replay.

The stored file has one for each of its planted errors and false claims, and one for each constant
that `tighten` could change. It was written by that release, and is never regenerated.
"""

import gzip
import json
from fractions import Fraction
from pathlib import Path

import pytest

from lastiterate import InputError, Law, PiecewiseLinear, Verdict, find, replay

STORED = Path(__file__).parent / "stored/witnesses-0.1.0.jsonl.gz"
LINES = gzip.decompress(STORED.read_bytes()).splitlines()
QUICK = ("proposition-5.4", "eq-18", "ours.claim-8", "lemma-10", "notes.non-convex-rate")


def stored(line):
    witness = json.loads(line)
    marks = [] if witness["claim"].startswith(QUICK) else [pytest.mark.slow]
    return pytest.param(
        witness, id=" ".join([witness["claim"], *witness["constants"]]), marks=marks
    )


@pytest.mark.parametrize("witness", [stored(line) for line in LINES])
def test_it_is_still_refuted_and_its_snippet_still_fails(witness, capsys):
    (result,) = replay(witness)
    assert result.verdict is Verdict.REFUTED
    assert result.witness["constants"] == witness["constants"]
    if witness["claim"].startswith(QUICK):
        now, then = result.witness["simplest"], witness["simplest"]
        assert (now["lhs"], now["rhs"]) == (then["lhs"], then["rhs"])
    if "from lastiterate.model" not in witness["snippet"]:  # That private module has moved.
        exec(witness["snippet"], {})
        assert capsys.readouterr().out.startswith("fails: ")


def test_every_stored_constant_still_has_its_place_in_a_formula():
    for witness in map(json.loads, LINES):
        claim = find(witness["claim"])
        changed = claim.variant(claim.id, "", **dict.fromkeys(witness["constants"], 7))
        is_retired = not witness["constants"].keys() <= claim.constants.keys()
        assert (changed.function is not claim.function) == is_retired


def test_a_retired_constant_keeps_the_other_changes_of_a_planted_error():
    case = (PiecewiseLinear([0], [-1, 1]), Law.uniform([-2, 2]), *map(Fraction, (1, 0, 0, 0)))

    def right_side(claim):
        return claim(*case)[0].rhs

    tripled = find("eq-18").variant("tripled", "", square=3)
    assert right_side(tripled) == 3 + 4
    assert right_side(tripled.variant("again", "", variance="1/2")) == 3 + 2
    assert right_side(find("eq-18/no-variance").variant("tripled", "", square=3)) == 3


def test_a_users_replacement_is_never_dropped_for_a_retired_constant():
    edited = find("eq-18").variant("edited", "", replace={"f.gap(x)": "2 * f.gap(x)"})
    with pytest.raises(InputError, match="unknown constant"):
        edited.variant("both", "", square=3)
