"""A problem file, with the noise that the command line names in place of its own."""

from pathlib import Path
from typing import Any

from lastiterate.engines.question import Average
from lastiterate.formats.code import load_object
from lastiterate.formats.oracle_file import read_oracle
from lastiterate.formats.problem_file import read_run
from lastiterate.model import Problem, Tabulated
from lastiterate.model.noise.reading import as_noise


def read_run_with(path: Path, reference: str | None) -> tuple[Problem, Average | None]:
    """The run in a problem file, under the noise that `reference` names, if there is one. A saved
    oracle may bring its own subgradients."""
    if reference is None:
        return read_run(path)
    problem, average = read_run(path, noise := read_reference(reference))
    return noise.applied_to(problem) if isinstance(noise, Tabulated) else problem, average


def read_reference(reference: str) -> Any:
    """The noise in FILE.json, which is a saved oracle, or the one at FILE.py:NAME."""
    if reference.lower().endswith(".json"):
        return read_oracle(Path(reference))
    return as_noise(load_object(reference), "oracle")
