"""Every snippet and command on a page runs as it is copied from there."""

import html
import re
import shlex
import shutil
from pathlib import Path

import pytest

from lastiterate import audit

EXAMPLES = Path(__file__).parents[2] / "examples"

HELPER = """
from lastiterate import at_most, claim

def below_one(id, points):
    @claim(id, at={"table": points}, expected="refuted")
    def statement(table):
        return at_most(sum(value for value in table.values() if value < 9), 1)
    return statement
"""
LEMMAS = """
from fractions import Fraction
from hypothesis import strategies as st
from lastiterate import *
from lastiterate_strategies import problems
from snippet_helper import below_one

@claim(given=problems(stepsize=lambda k: Fraction(1, k), horizon=4), expected="refuted")
def averaging_always_helps(problem):
    return at_most(expectation(problem, iterate=Average()), expectation(problem))

@claim(at={"f": [abs, lambda x: -x], "seed": [0, 1]})
def functions(f, seed):
    return at_most(0, f(seed))

made_elsewhere = below_one("made-elsewhere", [{"a": Fraction(3, 2), "b": float("inf")}])
"""
RUN = "[objective]\nkinks = [0]\nslopes = [-1, 1]\n[run]\nstart = 0\nstepsize = 1\nhorizon = 6\n"


def blocks(page, kind):
    found = re.findall(rf'<pre class="{kind}">(.*?)</pre>', Path(page).read_text("utf-8"), re.S)
    return list(map(html.unescape, found))


@pytest.fixture
def reproduce(command, capsys):
    """Runs what stands beside each witness, and returns how many there are."""

    def run(page):
        snippets, shell = blocks(page, "python"), blocks(page, "shell")[:-1]
        for snippet, lines in zip(snippets, shell, strict=True):
            exec(snippet, {})
            assert capsys.readouterr().out.startswith("fails: ")
            *search, replay = map(shlex.split, lines.splitlines())
            for words in search:
                assert command(*words[1:]).status in (0, 1)
            assert replay[:2] == ["lastiterate", "replay"]
            replayed = command(*replay[1:])
            assert replayed.status == 0, replayed.err
            assert "refuted" in replayed.out
        return len(snippets)

    return run


def test_an_audit_of_inputs_that_are_no_data(command, reproduce):
    Path("snippet_helper.py").write_text(HELPER)
    Path("my lemmas.py").write_text(LEMMAS)
    assert command("audit", "my lemmas.py", "--report", "a.html", "--jobs", 1).status == 1
    assert reproduce("a.html") == 3


def test_a_users_variant_of_a_claim_in_the_catalogue(command, reproduce):
    Path("mine.py").write_text(
        "from lastiterate import find\n"
        "mine = find('notes.a1.clipping').variant('mine', 'The same.')"
    )
    command("audit", "mine.py", "notes.a1.clipping", "--report", "a.html", "--jobs", 1)
    assert reproduce("a.html") == 2


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("it's.py", "from lastiterate import Law\nw = Law({1: 1})", ["it's.py:w"]),
        ("d.csv", "a,b\n1,0\n2,30\n4,-30\n5,2\n", ["d.csv", "--column", "b", "--centre"]),
    ],
)
def test_a_fuzz_page(command, reproduce, read_page, name, content, words):
    Path(name).write_text(content)
    Path("p.toml").write_text(RUN)
    found = command("fuzz", *words, "--sigma", 1, "--problem", "p.toml", "--report", "a.html")
    assert found.status == 1
    assert reproduce("a.html") >= 1
    text = read_page(Path("a.html")).text
    for part in ("noise=your_oracle", "the check puts the oracle in its place", "plain SGD"):
        assert part in text


def test_a_claim_with_no_file_goes_by_its_name(capsys):
    import __main__

    cell = (
        "from lastiterate import at_most, claim\n"
        "in_a_cell = claim('cell', at=[1])(lambda x, limit=1: at_most(x, limit))\n"
        "in_a_cell.mutant('zero', 'With 0.', limit=0)"
    )
    exec(cell, vars(__main__))
    (result,) = audit(vars(__main__)["in_a_cell"], mutants=True)
    exec(result.witness["snippet"], {"in_a_cell": vars(__main__).pop("in_a_cell")})
    assert capsys.readouterr().out == "fails: 1 > 0\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "audit proposition-5.2 published.clipping --seed 2",
        "fuzz examples/fuzzing/sticky.py:sticky --sigma 1",
        "fuzz examples/worst_case/breaching_oracle.py:oracle --sigma 5 "
        "--problem examples/worst_case/breach.toml",
    ],
)
def test_the_examples(command, reproduce, read_page, words):
    shutil.copytree(EXAMPLES, "examples")
    first = command(*words.split(), "--report", "a.html")
    assert reproduce("a.html") >= 1
    assert command(*shlex.split(blocks("a.html", "shell")[-1])[1:]).status == first.status
    if "breach" in words:
        assert "This oracle breaks bound (2)" in read_page(Path("a.html")).text


@pytest.mark.slow
def test_the_worst_case_page_shows_the_breach_and_what_causes_it(command, read_page):
    shutil.copytree(EXAMPLES / "worst_case", "here")
    oracle = "here/breaching_oracle.py:oracle"
    done = command("worst-case", "here/breach.toml", "--oracle", oracle, "--report", "a.html")
    assert done.status == 0
    text = read_page(Path("a.html")).text
    assert "This oracle breaks bound (2)" in text
    assert "causes half of its error in the last" in text
