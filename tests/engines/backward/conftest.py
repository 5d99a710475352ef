import runpy
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES


@pytest.fixture(scope="session")
def study():
    """The functions of one script in examples/worst_case."""
    return cache(lambda name: SimpleNamespace(**runpy.run_path(f"{EXAMPLES}/worst_case/{name}.py")))
