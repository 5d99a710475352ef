import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from lastiterate import read_problem

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they pin a process to one core")


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def test_the_headline_problem_is_the_example_file():
    from benchmarks.instances import FIVE_PIECES
    from benchmarks.product import problem_of

    example = read_problem(ROOT / "examples/problems/five-pieces.toml")
    assert problem_of(FIVE_PIECES.run(4096)) == example


def test_a_disagreement_and_a_miss_are_reported():
    from benchmarks.job import Job
    from benchmarks.measuring import Measurement

    peers = {"slow": lambda: Measurement(9, 0, 1), "wrong": lambda: Measurement(3, 0, 2)}
    outcome = Job("job", lambda: Measurement(1, 0, 1), peers, ratio=5).run()
    assert outcome.remarks == ["wrong DISAGREES: 2, not 1", "MISSES 5×"]


def test_the_command_races_the_peers_that_are_installed():
    words = [sys.executable, "-m", "benchmarks", "family.sample.1-kink"]
    printed = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert ("jax is missing" in printed) == (find_spec("jax") is None)
    assert "NumPy" in printed or "JAX" in printed
