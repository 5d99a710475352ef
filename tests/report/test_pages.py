import runpy
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def assert_stands_alone(page):
    ids = page.values("id")
    assert len(ids) == len(set(ids))
    assert {link.removeprefix("#") for link in page.values("href")} <= set(ids)
    assert all(source.startswith("data:image/svg+xml") for source in page.values("src"))
    assert not {"script", "link", "iframe"} & {tag for tag, _ in page.tags}


def test_users_text_stays_text(command, hostile, read_page):
    finished = command("audit", hostile.name, "--report", "out/page.html", "--jobs", 1)
    page = read_page(Path("out/page.html"))
    assert_stands_alone(page)
    tags = [tag for tag, _ in page.tags]
    assert not {"img", "b", "u", "marquee", "blink"} & set(tags)
    assert tags.count("h1") == 1
    for text in ("<img src=x onerror=alert(1)> {{ 7 * 7 }}", "<blink>5", "<b>n</b>", "<script>"):
        assert text in page.text
    assert "\x1b" not in page.text + finished.out


def test_the_page_tells_the_audit_and_changes_nothing(command, hostile, read_page):
    plain = command("audit", hostile.name, "--json", "--seed", 3, "--jobs", 1)
    told = command("audit", hostile.name, "--json", "--seed", 3, "--jobs", 1, "--report", "a.html")
    assert (told.status, told.out) == (plain.status, plain.out)
    assert told.status == 1
    assert [path.name for path in Path("witnesses").iterdir()] == ["smaller.json"]
    text = read_page(Path("a.html")).text
    for part in ("that should hold is false", "in doubt: corollary", "4 > 3", "1 planted error"):
        assert part in text
    [line] = (line for line in text.splitlines() if line.endswith("--report report.html"))
    assert command(*shlex.split(line)[1:], "--json", "--jobs", 1).out == plain.out
    assert Path("report.html").read_bytes() == Path("a.html").read_bytes()


@pytest.mark.parametrize(
    ("limit", "finding"), [("10", "missed 1 of 2 planted errors"), ("None", "could not be run")]
)
def test_planted_errors_never_change_the_status(command, hostile, read_page, limit, finding):
    with hostile.open("a") as file:
        file.write(f"small.mutant('other', 'With another limit.', limit={limit})")
    assert command("audit", hostile.name, "small", "--report", "a.html", "--jobs", 1).status == 0
    assert finding in read_page(Path("a.html")).text


def test_a_card_shows_the_method_of_a_pass(command, read_page):
    Path("lemmas.py").write_text("""
from lastiterate import *
run = Problem(PiecewiseLinear([0], [-1, 1]), Law({0: 1}), 1, 1, 2, method=Momentum("1/2"))

@claim(at=[run])
def heavy_ball(problem):
    return at_most(expectation(problem) + 1, 2)
""")
    command("audit", "lemmas.py", "--report", "a.html", "--jobs", 1)
    assert "(Momentum) always 0.5" in read_page(Path("a.html")).text


def test_planted_errors_alone(command, hostile, read_page):
    assert command("audit", hostile.name, "--mutants", "--report", "a.html").status == 0
    assert_stands_alone(page := read_page(Path("a.html")))
    assert "caught 1 planted error" in page.text


@pytest.mark.parametrize(
    "words",
    [
        ("audit", "missing.py", "--report"),
        ("fuzz", "missing.py:oracle", "--report"),
        ("worst-case", "missing.toml", "--report"),
        ("error", "missing.toml", "--plot"),
    ],
)
def test_a_bad_path_is_named_before_anything_runs(command, words):
    suffix = ".png" if words[0] == "error" else ".html"
    Path("file").write_text("kept")
    Path(f"folder{suffix}").mkdir()
    causes = {
        "file": "must end in",
        f"file/a{suffix}": "no writable",
        f"folder{suffix}": "a folder",
    }
    for path, cause in causes.items():
        finished = command(*words, path)
        assert finished.status == 2
        first_line = finished.err.splitlines()[0]
        assert str(Path(path)) in first_line
        assert cause in first_line
    assert Path("file").read_text() == "kept"


def test_worst_case(command, read_page):
    shutil.copy(ROOT / "examples/problems/worst-case.toml", "p.toml")
    assert command("worst-case", "p.toml", "--report", "a.html").status == 0
    assert_stands_alone(page := read_page(Path("a.html")))
    for part in (
        "between 3.187146 and 3.187147",
        "No oracle in the class breaks",
        "worst-case p.toml",
    ):
        assert part in page.text
    for part in ("typically gives", "nearest to 0", "Theorem 2 promises (2)"):
        assert part in page.text
    assert len(page.values("src")) == 3


def test_fuzz(command, read_page):
    Path("<u>.py").write_text("from lastiterate import Law\nbiased = Law({-1: '1/3', 1: '2/3'})")
    shutil.copy(ROOT / "examples/problems/five-pieces.toml", "p.toml")
    words = ("<u>.py:biased", "--sigma", 1, "--problem", "p.toml", "--report", "a.html")
    assert command("fuzz", *words).status == 1
    assert_stands_alone(page := read_page(Path("a.html")))
    for part in ("is biased (Assumption 3)", "<u>.py:biased", "1/3 ≠ 0", "--sigma 1"):
        assert part in page.text
    assert len(page.values("src")) == 1


def test_the_published_folder(tmp_path, read_page):
    regenerate = runpy.run_path(str(ROOT / "reports/regenerate.py"))["regenerate"]
    assert regenerate(tmp_path, "proposition-5.2") == 0
    written = {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()}
    assert set(written) == {"audit.html", "README.md", "envelope.svg"}
    assert not any(str(ROOT) in text or str(tmp_path) in text for text in written.values())
    assert "| The paper | 1 | 0 | 0 | 0 | 0 |" in written["README.md"]
    assert_stands_alone(page := read_page(written["audit.html"]))
    for part in ("a supremum is an upper bound", "Scopeproved for every", "axiomssupremum"):
        assert part in page.text
