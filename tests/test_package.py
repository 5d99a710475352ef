"""Each way of installing, in a fresh environment outside the checkout. They need PyPI."""

import subprocess
import sys
from pathlib import Path

import pytest

import lastiterate

ROOT = Path(__file__).parents[1]


def test_version(command):
    assert command("--version").out == f"lastiterate {lastiterate.__version__}\n"


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="it needs a git checkout")
def test_git_ignores_no_source_file_since_the_wheel_would_leave_it_out():
    sources = [*ROOT.glob("verify/**/*.py"), *ROOT.glob("strategies/**/*.py")]
    words = ["git", "check-ignore", "--no-index", *sources]
    ignored = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
    assert (ignored.stdout, ignored.stderr) == ("", "")


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "sdist", "git"])
def test_a_fresh_install_audits_and_writes_nothing(route, tmp_path):
    def run(*words, folder=tmp_path):
        subprocess.run(list(map(str, words)), check=True, cwd=folder)

    run(sys.executable, "-m", "venv", "environment")
    tools, target = tmp_path / "environment/bin", f"git+{ROOT.as_uri()}"
    if route != "git":
        run(tools / "pip", "install", "--quiet", "build")
        run(tools / "python", "-m", "build", f"--{route}", "--outdir", "dist", ROOT)
        (target,) = (tmp_path / "dist").iterdir()
    run(tools / "pip", "install", "--quiet", target)
    (empty := tmp_path / "empty").mkdir()
    run(tools / "lastiterate", "audit", folder=empty)
    assert list(empty.iterdir()) == []
    assert len(list(tmp_path.glob("environment/lib/*/site-packages/lastiterate*/py.typed"))) == 2
