"""The manual's Python, and that in docstrings, runs as it stands."""

import doctest
import importlib
import linecache
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE = ROOT / "verify"
FENCED = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text()], ids=lambda p: p.name
)
def test_snippets_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "snippet"}
    for number, code in enumerate(FENCED.findall(page.read_text())):
        label = f"{page.name}:{number}"
        linecache.cache[label] = len(code), None, code.splitlines(True), label
        exec(compile(code, label, "exec"), names)
    assert len(names) > 2


@pytest.mark.parametrize(
    "path",
    [p.relative_to(SOURCE) for p in sorted(SOURCE.rglob("*.py")) if ">>>" in p.read_text()],
    ids=str,
)
def test_docstring_examples(path):
    name = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert failed == 0 < attempted


def test_links_lead_somewhere():
    links = [(p, link) for p in PAGES for link in re.findall(r"\]\(([\w./-]+)[#)]", p.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_every_public_name_is_in_the_manual():
    page = (ROOT / "docs/python.md").read_text()
    for package in ("lastiterate", "lastiterate_strategies"):
        names = importlib.import_module(package).__all__
        assert [name for name in names if not re.search(rf"`{name}\b", page)] == []
