import re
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


@pytest.mark.slow
def test_the_walk_through_gives_the_verdicts_that_it_shows(command):
    page = (LEMMAS.parents[1] / "docs/lemmas.md").read_text("utf-8")
    blocks = re.findall(r"^```(python|text)\n(.*?)^```", page.split("\n## ")[1], re.S | re.M)
    verdicts = []
    for language, block in blocks:
        if language == "python":
            with Path("lemma.py").open("a", encoding="utf-8") as file:
                file.write(block)
            continue
        typed, _, _, row, *_ = block.splitlines()
        (result,) = command(*typed.split()[2:], "--json").json["results"]
        assert [result["id"], result["verdict"]] == row.split()[:2]
        verdicts.append(result["verdict"])
    assert verdicts == ["refuted", "refuted", "passed", "proved"]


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
