import runpy

import pytest

from fuzzing.oracles import EXAMPLES

SHOWN = {
    "late_kicks": ["assumption-5: refuted", "theorem-2: refuted"],
    "sticky": ["assumption-4: refuted", "theorem-2: refuted"],
    "scipy_law": ["assumption-3.mean: passed", "theorem-2: passed"],
    "sampler": ["assumption-3.mean: refuted", "assumption-3.variance: inconclusive"],
    "recorded": ["theorem-2: inconclusive", "theorem-2: passed"],
    "compressors": ["theorem-2: inconclusive", "assumption-4: refuted"],
    "quantile": ["assumption-5: passed", "assumption-6: refuted", "error: "],
    "combined": ["assumption-3.mean: refuted: 1/4 ≠ 0", "assumption-5: passed"],
    "own_step": ["the projection is missing"],
    "sklearn_step": ["step 1: ", "the projection is missing"],
    "optax_step": ["step 1: ", "no usual slip fits"],
}
SLOW = {"compressors", "late_kicks", "optax_step", "sklearn_step"}
LIBRARIES = {"sklearn_step": "sklearn", "optax_step": "optax"}


def test_every_example_is_listed():
    assert {path.stem for path in EXAMPLES.glob("*.py")} == set(SHOWN)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in SHOWN]
)
def test_an_example_shows_what_it_says(name, capsys):
    if name in LIBRARIES:
        pytest.importorskip(LIBRARIES[name])
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert [words for words in SHOWN[name] if words not in printed] == []
