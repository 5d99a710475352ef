"""Pages in headless Chromium. A page runs no scripts, so a second one measures it in a frame."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
EXAMPLES = Path(__file__).parents[2] / "examples"
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom "
    "--virtual-time-budget=5000"
)
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed"),
]


def measured(expression, address="a.html", widths=(360, 1200), flags=()):
    """The value of a JavaScript expression in `page`, for a frame of each width."""
    frames = "".join(f'<iframe src="{address}" width={w} height=500></iframe>' for w in widths)
    values = f"Array.from(window, ({{document: page}}) => ({expression}))"
    script = f"() => document.body.textContent = JSON.stringify({values})"
    Path("frames.html").write_text(f"{frames}<script>onload = () => setTimeout({script})</script>")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    words = [CHROMIUM, *FLAGS.split(), *flags, *["--no-sandbox"] * is_root]
    words += [
        f"--user-data-dir={Path('profile').resolve()}",
        Path("frames.html").resolve().as_uri(),
    ]
    shown = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=120)
    return json.loads(html.unescape(re.search("<body>(.*)</body>", shown.stdout, re.S)[1]))


FITS = """page.documentElement.scrollWidth <= page.documentElement.clientWidth
    && Array.from(page.images).every(image => image.naturalWidth > 0)"""


def test_an_audit_wide_and_narrow(command, hostile):
    command("audit", hostile.name, "proposition-5.2", "--report", "a.html", "--jobs", 1)
    labels_fit = """Array.from(page.querySelectorAll(".graph text")).every(
        text => text.getBBox().width < text.previousElementSibling.getBBox().width)"""
    seen = measured(f'[page.title, {FITS}, {labels_fit}, page.querySelectorAll(".graph a").length]')
    assert seen == [["Audit of claims about SGD · lastiterate", True, True, 3]] * 2


def test_a_link_opens_a_planted_error_under_the_navigation(command, hostile):
    command("audit", hostile.name, "--report", "a.html", "--jobs", 1)
    row = 'page.querySelector("details:has(> :target)")'
    bar = 'page.querySelector("nav").getBoundingClientRect()'
    seen = f"[{row}.open, {bar}.top, {row}.getBoundingClientRect().top >= {bar}.bottom]"
    assert measured(seen, "a.html#claim:small/five") == [[True, 0, True]] * 2


def test_print_shows_every_witness(command, hostile):
    command("audit", hostile.name, "--report", "a.html", "--jobs", 1)
    shown = 'Array.from(page.querySelectorAll("pre.python"), pre => pre.checkVisibility())'
    assert measured(shown, widths=[800]) == [[False, False]]
    page = Path("a.html").read_text("utf-8")
    Path("a.html").write_text(page.replace("@media print", "@media screen"), "utf-8")
    assert measured(shown, widths=[800]) == [[True, True]]


@pytest.mark.parametrize(
    "words",
    [
        ("worst-case", EXAMPLES / "problems/worst-case.toml"),
        ("fuzz", f"{EXAMPLES}/fuzzing/sticky.py:sticky", "--sigma", 1),
    ],
)
def test_the_other_pages_in_the_dark(command, words):
    command(*words, "--report", "a.html")
    formula = 'page.querySelector("#bound mfrac").getBoundingClientRect().height > 30'
    seen = f"[{FITS}, {formula}, getComputedStyle(page.body).backgroundColor]"
    dark = ["--blink-settings=preferredColorScheme=0"]
    assert measured(seen, flags=dark) == [[True, True, "rgb(26, 26, 26)"]] * 2
