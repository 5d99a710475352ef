"""The files in stored/ were written by release 0.1.0, and must open whole in every later one.
They are never regenerated."""

import json
from pathlib import Path

import pytest

from lastiterate.formats.oracle_file import read_oracle, write_oracle

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("assumption-4", "mine.py:sticky"),
        ("theorem-2", "mine.py:sticky"),
        ("step", "mine.py:unprojected"),
        ("numbers", "drawn.py"),
        ("one-dimension", "drawn.py"),
        ("settings", "drawn.py"),
        ("parabola", "mine.py"),
        ("scaling-stays-below-one", "mine.py"),
    ],
)
def test_a_witness_refutes_with_the_same_sides(command, name, code):
    run = command("replay", path := STORED / f"{name}.json", STORED / code, "--json")
    assert run.status == 0, run.err
    stored, again = json.loads(path.read_text("utf-8")), run.json["results"][0]["witness"]
    assert again["constants"] == stored["constants"]
    for side in ("lhs", "relation", "rhs"):
        assert again["simplest"][side] == stored["simplest"][side]


def test_a_saved_oracle_gives_the_same_error_and_loses_nothing(command, tmp_path):
    run = command("error", STORED / "class.toml", "--oracle", STORED / "oracle.json", "--json")
    assert run.json["exact"] == "2/3"
    write_oracle(tmp_path / "again.json", read_oracle(STORED / "oracle.json"))
    assert (tmp_path / "again.json").read_text() == (STORED / "oracle.json").read_text()
