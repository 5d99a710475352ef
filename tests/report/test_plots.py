import math
from pathlib import Path

import pytest

from lastiterate import Law, Normal, PiecewiseLinear, Problem, Quadratic
from lastiterate.report.plots import paper, run

PROBLEMS = Path(__file__).parents[2] / "examples/problems"
RAMP = PiecewiseLinear(kinks=[], slopes=["1/2"], domain=[0, "inf"])
COIN = Law.uniform([-1, 1])


@pytest.fixture
def drawn(monkeypatch):
    """The axes of each figure, in place of its image."""
    panels = []
    for module in (paper, run):
        monkeypatch.setattr(module, "image", lambda figure, *_: panels.extend(figure.axes))
    yield panels
    assert all(axes.get_ylabel() for axes in panels)


def curves(*panels):
    return {line.get_label(): dict(line.get_xydata()) for axes in panels for line in axes.lines}


def bars(axes):
    [container] = axes.containers
    return {x: (low, high) for (x, low), (_, high) in container.lines[2][0].get_segments()}


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_the_suffix_chooses_the_format(command, name, start):
    finished = command("error", PROBLEMS / "five-pieces.toml", "--plot", name, "--json")
    assert (finished.status, finished.json["bound_applies"]) == (0, True)
    assert Path(name).read_bytes().startswith(start)


def test_numbers_past_floats_are_refused_in_words(command):
    text = (PROBLEMS / "normal-noise.toml").read_text().partition("[noise]")[0]
    noise = "[noise]\nvalues = [0]\nprobabilities = [1]\n"
    Path("p.toml").write_text(f'{text}{noise}[run]\nstart = "1e400"\nstepsize = 1\nhorizon = 3')
    assert "too large for floats" in command("error", "p.toml", "--plot", "a.svg").err


def test_a_followed_run_shows_the_known_errors_and_its_law(drawn):
    run.run_image(Problem(RAMP, COIN, 0, 1, 8), variance=1)
    over_time, law = drawn
    errors = curves(over_time)["expected error"]
    assert [errors[k] for k in (2, 3, 4, 8)] == pytest.approx([1 / 8, 3 / 16, 7 / 32, 69 / 256])
    assert curves(over_time)["the right side of (2) at $n = k$"][8] == 2.875
    stems = [top for _, top in law.collections[0].get_segments()]
    assert sum(x / 2 * mass for x, mass in stems) == pytest.approx(69 / 256)


def test_a_sampled_law_has_a_band_that_holds_the_truth(drawn):
    run.run_image(Problem(Quadratic(1), Normal(), 0, 1, 3))
    for x, (low, high) in bars(drawn[1]).items():
        assert low <= (1 + math.erf(x / math.sqrt(2))) / 2 <= high < low + 0.2


def test_several_dimensions_have_no_picture_of_the_law(drawn):
    run.run_image(Problem(Quadratic([1, 1]), Normal(), [0, 0], 1, 3))
    [over_time] = drawn
    assert curves(over_time)["expected error"][3] == pytest.approx(1)


def test_only_the_audited_claims_are_illustrated(drawn):
    assert paper.paper_plots(["eq-18"], 0) == []
    assert [plot.name for plot in paper.paper_plots(["claim-8"], 0)] == ["drift-slack"]
    slack = curves(*drawn)["Claim 8, with $2Lz$ in $B$"]
    assert min(slack.values()) == slack[0] == 3 / 2 - 5 / 4


@pytest.mark.slow
def test_the_theorems_plots(drawn):
    paper.paper_plots(["theorem-2", "theorem-3.1"], 0)
    lines = curves(*drawn)
    assert all(high < lines["bound (2)"][n] for n, (_, high) in bars(drawn[0]).items())
    assert lines["Theorem 3.2"][math.log(256)] == pytest.approx(0.181517492182710)
    assert all(lines["worst oracle"][x] > y for x, y in lines["Theorem 3.2"].items())
