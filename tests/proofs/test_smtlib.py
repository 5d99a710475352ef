"""A second solver confirms each obligation."""

import re
from pathlib import Path

import pytest

import lastiterate
from lastiterate import Verdict, at_most, audit, claim
from lastiterate.catalogue import catalogue
from lastiterate.checking.proof.proving import prove
from lastiterate_strategies import rationals

cvc5 = pytest.importorskip("cvc5")

SOURCE = Path(lastiterate.__file__).parent


def answer(path):
    """cvc5's complete method for the reals is left off, as it counts no work and may not end."""
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("nl-cov", "false")
    solver.setOption("rlimit", "30000")
    parser = cvc5.InputParser(solver)
    parser.setFileInput(cvc5.InputLanguage.SMT_LIB_2_6, str(path))
    said = []
    while not (command := parser.nextCommand()).isNull():
        said.append(command.invoke(solver, parser.getSymbolManager()))
    return "".join(said).split()[0]


def test_a_proof_writes_its_obligations_and_those_of_its_lemmas(tmp_path):
    assert audit("proposition-5.3", certificates=tmp_path)["proposition-5.3"].verdict == "proved"
    assert {folder.name for folder in tmp_path.iterdir()} == {"proposition-5.1", "proposition-5.3"}
    assert {answer(path) for path in tmp_path.rglob("*.smt2")} == {"unsat"}


def test_an_obligation_without_its_goal_can_be_satisfied(tmp_path):
    square = claim("c", given=rationals(0, 1))(lambda x: at_most(x * x, x))
    prove(square, certificates=tmp_path)
    (path,) = tmp_path.rglob("*.smt2")
    assert answer(path) == "unsat"
    path.write_text(path.read_text().replace("(* x x)", "(* 2.0 x x)").replace(" unsat", " sat"))
    assert answer(path) == "sat"


def test_a_failed_proof_writes_nothing(tmp_path):
    false = claim("c", given=rationals(0, 2))(lambda x: at_most(x * x, x))
    assert prove(false, certificates=tmp_path).verdict is Verdict.REFUTED
    assert list(tmp_path.iterdir()) == []


def test_only_the_rules_make_a_theorem():
    makers = [
        p for p in SOURCE.rglob("*.py") if re.search(r"(?<!class )\b\w*Theorem\(", p.read_text())
    ]
    assert {path.parent for path in makers} == {SOURCE / "proofs" / "rules"}


@pytest.mark.slow
def test_cvc5_confirms_the_catalogue(tmp_path):
    proved = [c for c in catalogue() if prove(c, certificates=tmp_path).verdict is Verdict.PROVED]
    answers = {path: answer(path) for path in sorted(tmp_path.rglob("*.smt2"))}
    assert len(proved) >= 50
    assert "sat" not in answers.values()
    undecided = {path.parent.name for path, said in answers.items() if said != "unsat"}
    manual = (SOURCE.parents[1] / "docs" / "proofs.md").read_text().partition("## Certificates")[2]
    assert [id for id in sorted(undecided) if f"`{id}`" not in manual] == []
