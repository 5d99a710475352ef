from pathlib import Path

import pytest

from lastiterate import audit
from lastiterate.formats.starters import STARTERS

LEMMAS = Path(__file__).parents[2] / "examples/lemmas"


@pytest.mark.slow
def test_sequences():
    verdicts = {result.id: result.verdict for result in audit(LEMMAS / "sequences.py", prove=True)}
    assert verdicts == dict.fromkeys(["adagrad-sum", "triangle", "young", "logarithm"], "proved")


@pytest.mark.slow
def test_iterates():
    verdicts = {result.id: result.verdict for result in audit(LEMMAS / "test_iterates.py")}
    assert verdicts == {"weighted-average": "passed", "error-never-rises": "refuted"}


@pytest.mark.parametrize("name", STARTERS)
def test_each_starter_runs_as_it_says(command, name):
    command("init")
    assert STARTERS[name] in " ".join(Path(name).read_text().split())
    assert command(*STARTERS[name].split()[1:]).status == 0


def test_init_overwrites_nothing(command):
    Path("lemma.py").write_text("mine")
    written = command("init", "--json").json["written"]
    assert written == {"problem.toml": True, "oracle.py": True, "lemma.py": False}
    assert Path("lemma.py").read_text() == "mine"
