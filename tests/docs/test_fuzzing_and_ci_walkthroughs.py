"""The walk-throughs print what the manual shows, when they are followed as written."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PROGRAMS = {
    "lastiterate": ["-c", "from lastiterate.cli import main; raise SystemExit(main())"],
    "pytest": ["-m", "pytest"],
}


def assert_prints(transcript, folder):
    command, *shown = transcript.splitlines()
    program, *words = shlex.split(command.removeprefix("$ "))
    printed = subprocess.run(
        [sys.executable, *PROGRAMS[program], *words],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ).stdout
    lines = (line.rstrip() for line in printed.splitlines())
    assert [line for line in shown if line != "..." and line not in lines] == [], printed


def patched(source, diff):
    lines = [line[1:] for line in diff.splitlines()]
    for old, new in zip(lines[::2], lines[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "name", "commands"),
    [("fuzzing.md", "quantise.py", 3), ("ci.md", "test_optimiser.py", 2)],
)
def test_a_walkthrough(page, name, commands, tmp_path):
    section = (DOCS / page).read_text("utf-8").split("\n## ")[1]
    (_, source), *blocks = BLOCK.findall(section)
    assert [kind for kind, _ in blocks].count("text") == commands
    for kind, content in blocks:
        if kind == "diff":
            source = patched(source, content)
        elif kind == "text":
            (tmp_path / name).write_text(source, "utf-8")
            assert_prints(content, tmp_path)
