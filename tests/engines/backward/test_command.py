from pathlib import Path

import pytest


@pytest.fixture
def problem(examples):
    return examples / "problems" / "worst-case.toml"


def test_json(command, problem):
    finished = command("worst-case", problem, "--json")
    found = finished.json
    assert finished.status == 0
    assert found["lower"] < found["upper"] == pytest.approx(3.18714625545, rel=2e-12)
    assert (found["engine"], found["exact"]) == ("enclosure", None)
    assert (found["bound"], found["bound_applies"], found["breaks_bound"]) == (11.5, False, False)
    assert found["class"] == {"variance": "4", "bound": "8", "spacing": "1"}
    assert "bound for the lattice" in found["note"]


def test_the_table_names_the_lattice_and_the_grid(command, problem):
    out = command("worst-case", problem, "--subgradients", 4).out
    assert "a bound for this lattice only" in out
    assert "{-1, -1/2, 0, 1/2, 1} at x = 0" in out


@pytest.mark.parametrize("options", [[], ["--subgradients", 2]])
def test_error_recomputes_a_saved_oracle(command, problem, options):
    worst = command("worst-case", problem, "--save", "worst.json", "--json", *options).json
    again = command("error", problem, "--oracle", "worst.json", "--json").json
    assert again["lower"] == pytest.approx(worst["lower"], rel=1e-12)
    assert again["bound_applies"] is False


def test_fuzz_judges_a_saved_oracle(command, problem):
    command("worst-case", problem, "--save", "worst.json")
    judged = command("fuzz", "worst.json", "--sigma", 2, "--problem", problem, "--json").json
    verdicts = {result["id"]: result["verdict"] for result in judged["results"]}
    assert verdicts["assumption-3.mean"] == verdicts["assumption-3.variance"] == "passed"
    assert verdicts["assumption-5"] == verdicts["assumption-6"] == "refuted"


def test_a_schedule_has_no_bound(command, problem):
    steps = 'stepsize = [1, 1, 1, "1/2", "1/2", "1/4", "1/4"]'
    Path("steps.toml").write_text(problem.read_text().replace("stepsize = 1", steps))
    found = command("worst-case", "steps.toml", "--json").json
    assert found["bound"] is None
    assert found["relative_gap"] <= 1e-6
    assert "needs a fixed stepsize" in command("worst-case", "steps.toml").out


def test_saving_cannot_overwrite_the_problem(command, problem):
    Path("mine.toml").write_text(problem.read_text())
    finished = command("worst-case", "mine.toml", "--save", "mine.toml")
    assert (finished.status, Path("mine.toml").read_text()) == (2, problem.read_text())
    assert "must end in .json" in finished.err


def test_a_large_job_is_refused_with_its_size(command, examples):
    text = (examples / "worst_case" / "large-kicks.toml").read_text()
    Path("long.toml").write_text(text.replace("horizon = 512", "horizon = 100000"))
    finished = command("worst-case", "long.toml")
    assert finished.status == 2
    assert "horizon: 100000 needs about" in finished.err
