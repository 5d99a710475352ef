import builtins
import math
from fractions import Fraction
from pathlib import Path

import pytest

from lastiterate import Estimate, Law, PiecewiseLinear, Problem, exact
from lastiterate.model.bound import last_iterate_bound
from lastiterate.report import stopwatch
from lastiterate.report.error import error_document

EXAMPLES = Path(__file__).parents[2] / "examples" / "problems"
COIN = "values = [-1, 1]\nprobabilities = [0.5, 0.5]"
ORACLES = """
from lastiterate import BlackBox, Law, Normal

coin = Law.uniform([-1, 1])
normal = Normal()
number = 3

def constant(query):
    print("asked")
    return coin

def sticky(query):
    last = query.last_noise
    return coin if last is None else Law({last: "19/20", -last: "1/20"})

def growing(query):
    return Law.uniform([-query.k, query.k])

def sampler(generator):
    return 1 if generator.random() < 0.5 else -1

drawn_only = BlackBox(sampler)

def untraced(query):
    return coin if float(query.x) < 99 else Law({0: 1})

def broken(query):
    return 1 / 0
"""


@pytest.fixture
def error(command):
    """Run `error` on f = x/2 on [0, ∞), with η = 1."""

    def run(*options, noise=COIN, horizon=8, more="stepsize = 1"):
        Path("oracles.py").write_text(ORACLES)
        Path("problem.toml").write_text(
            "[objective]\ndomain = [0, inf]\nslopes = [0.5]\n"
            f"[noise]\n{noise}\n[run]\nstart = 0\nhorizon = {horizon}\n{more}"
        )
        return command("error", "problem.toml", *options)

    return run


def test_the_json_of_an_exact_answer(error):
    finished = error("--json")
    assert finished.status == 0
    assert finished.json | {"seconds": None} == {
        "engine": "exact",
        "lower": 69 / 256,
        "upper": 69 / 256,
        "exact": "69/256",
        "bound": 2.875,
        "bound_applies": True,
        "seconds": None,
        "note": None,
        "variance": "1",
        "bound_note": None,
    }


@pytest.mark.parametrize("engine", ["exact", "enclosure", "sample"])
def test_each_engine_answers(engine, error):
    found = error("--json", "--engine", engine).json
    assert found["engine"] == engine
    assert 0.26 < found["lower"] <= 69 / 256 <= found["upper"] < 0.28


def test_the_display(error):
    shown = " ".join(error().out.split())
    assert "error 69/256 ≈ 0.26953125 engine exact" in shown
    assert "bound (2) 2.875, with L = 1/2 and σ² = 1 the error is at most 9.38% of it" in shown
    assert "Theorem 2 applies" in shown


def test_the_seed_matters_and_the_jobs_do_not(error):
    def interval(*options):
        found = error("--json", "--paths", "2e4", *options, horizon=300).json
        return found["lower"], found["upper"]

    assert interval("--jobs", 1) == interval("--jobs", 2) != interval("--seed", 1)


def test_an_oracle_with_memory_breaks_the_bound(error):
    found = error("--json", "--oracle", "oracles.py:sticky", horizon=50).json
    assert found["lower"] == pytest.approx(3.02062223362, abs=1e-10)
    assert (found["bound"], found["bound_applies"]) == (2.875, False)
    assert "the error is above it" in error("--oracle", "oracles.py:sticky", horizon=50).out


def test_a_missing_upper_bound_is_null_and_explained(error):
    options = "--oracle", "oracles.py:sticky", "--paths", 1000
    found = error("--json", *options).json
    assert found["upper"] is None
    assert found["note"] in error(*options).out


@pytest.mark.parametrize("engine", ["exact", "enclosure", "sample"])
def test_an_oracle_has_the_largest_variance_that_it_gave(engine, error):
    found = error("--json", "--oracle", "oracles.py:growing", "--engine", engine).json
    assert (found["variance"], found["bound"]) == ("49", 7.5**2 + 49.25 / 2)


def test_a_black_box_gives_a_lower_bound_and_no_more(error):
    found = error("--json", "--oracle", "oracles.py:drawn_only", "--paths", 10_000).json
    assert 0.2 < found["lower"] <= 69 / 256
    assert [found[key] for key in ("upper", "bound", "variance")] == [None] * 3
    assert not found["bound_applies"]


@pytest.mark.parametrize("name", ["coin", "normal", "constant"])
def test_noise_known_to_be_iid_meets_theorem_2(name, error):
    assert error("--json", "--oracle", f"oracles.py:{name}").json["bound_applies"]


@pytest.mark.parametrize(
    ("changes", "has_bound", "why"),
    [
        ({"noise": "values = [-1, 2]\nprobabilities = [0.5, 0.5]"}, True, "mean 1/2"),
        ({"noise": 'law = "theorem-3.2"'}, True, "reads k"),
        ({"noise": 'law = "student-t"\ndf = 2'}, False, "infinite variance"),
        ({"horizon": 1}, True, "horizon"),
        ({"horizon": 3, "more": "stepsize = [1, 2]"}, False, "not fixed"),
        ({"more": 'stepsize = 1\naverage = "uniform"'}, False, "not the last iterate"),
    ],
)
def test_a_failed_hypothesis_is_named(changes, has_bound, why, error):
    found = error("--json", **changes).json
    assert (found["bound_applies"], found["bound"] is not None) == (False, has_bound)
    assert why in found["bound_note"]
    assert why in error(**changes).out


@pytest.mark.parametrize(
    ("options", "changes", "message"),
    [
        (["--engine", "exactly"], {}, "did you mean 'exact'"),
        (["--paths", "0"], {}, "--paths: 0"),
        (["--jobs", "many"], {}, "--jobs: 'many'"),
        (["--engine", "exact"], {"noise": 'law = "normal"'}, "use the engine 'sample'"),
        (["--engine", "exact"], {"horizon": 10**9}, "horizon: 1000000000"),
        (["--oracle", "oracles.py:stiky"], {}, "did you mean 'sticky'"),
        (["--oracle", "oracles.py:number"], {}, "3"),
        (["--oracle", "oracles.py:broken"], {}, "your code raised in broken"),
        (["--oracle", "absent.json"], {}, "absent.json"),
    ],
)
def test_bad_input_exits_2(options, changes, message, error):
    finished = error(*options, **changes)
    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err


def test_a_saved_worst_case_is_an_oracle(command):
    problem = EXAMPLES / "worst-case.toml"
    assert command("worst-case", problem, "--save", "worst.json").status == 0
    found = command("error", problem, "--oracle", "worst.json", "--json").json
    assert found["lower"] == pytest.approx(3.18714625545, rel=1e-6)
    assert Fraction(found["variance"]) <= 4


def test_bound_2_is_exact_for_an_irrational_sigma():
    problem = Problem(PiecewiseLinear([0], [-1, 1]), Law({0: 1}), 3, "1/2", 9)
    assert last_iterate_bound(problem, 2) == exact("13/4 + sqrt(2)")


def test_floats_are_rounded_outward_and_never_infinite():
    third = error_document(Estimate.exactly(Fraction(1, 3)), Fraction(1, 3), True, 0)
    assert third["lower"] < Fraction(1, 3) < third["upper"] == third["bound"]
    assert third["upper"] == math.nextafter(third["lower"], 1)
    assert error_document(Estimate.exactly(10**400), None, False, 0)["upper"] is None


def test_the_stopwatch_leaves_out_imports_and_compilation(monkeypatch, tmp_path):
    from numba.core.compiler_lock import global_compiler_lock

    class Clock:
        now = 0

        def perf_counter(self):
            return self.now

    monkeypatch.setattr(stopwatch, "time", clock := Clock())
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "slow_import.py").write_text(f"import {stopwatch.__name__} as s\ns.time.now += 10")
    original = builtins.__import__
    with stopwatch.Stopwatch() as watch:
        clock.now += 1
        __import__("slow_import")
        with global_compiler_lock:
            clock.now += 100
        clock.now += 2
    assert (clock.now, watch.seconds) == (113, 3)
    assert builtins.__import__ is original


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ('stepsize = "1/sqrt(k)"\nhorizon = 9', "power law"),
        ('stepsize = "n^-0.5"\nhorizon = 9', "0.3/sqrt(n)"),
        ("stepsize = 1\nsteps = 9", "did you mean 'horizon'"),
        ("stepsize = 1\nhorizon = 10,000", "no separators"),
    ],
)
def test_common_slips_get_advice(command, tmp_path, line, advice):
    head = '[objective]\nslopes = [0]\n[noise]\nlaw = "normal"\n[run]\nstart = 0\n'
    (tmp_path / "slip.toml").write_text(head + line)
    run = command("error", "slip.toml")
    assert (run.status, advice in run.err) == (2, True)


def test_the_line_that_stops_a_trace_is_shown(error):
    shown = error("--oracle", "oracles.py:untraced", horizon=40).out
    assert "not traced: x is pinned by float()" in " ".join(shown.split())
    assert "tighter" not in shown


def test_a_method_has_a_plot_and_no_bound(error):
    more = 'stepsize = 1\n[method]\nname = "momentum"'
    found = error("--json", "--plot", "run.svg", more=more).json
    assert (found["engine"], found["bound"]) == ("exact", None)
    assert "<svg" in Path("run.svg").read_text()
