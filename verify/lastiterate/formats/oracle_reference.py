"""A problem file, with the noise that the command line names in place of its own."""

from pathlib import Path

from lastiterate.engines.question import Average
from lastiterate.formats.code import load_object
from lastiterate.formats.oracle_file import read_oracle
from lastiterate.formats.problem_file import read_run
from lastiterate.model import Problem
from lastiterate.model.noise.reading import as_noise


def read_run_with(path: Path, reference: str | None) -> tuple[Problem, Average | None]:
    """`reference` is FILE.py:NAME, or a saved oracle, which may bring its own subgradients."""
    if reference is None:
        return read_run(path)
    if not reference.lower().endswith(".json"):
        return read_run(path, as_noise(load_object(reference), "oracle"))
    oracle = read_oracle(Path(reference))
    problem, average = read_run(path, oracle)
    return oracle.applied_to(problem), average
