"""Which engine answers, and what is refused."""

import subprocess
import sys
from fractions import Fraction

import pytest

from engines.enumeration import ABSOLUTE, COIN, five_pieces
from lastiterate import (
    Average,
    InputError,
    LabelledStates,
    Law,
    Normal,
    PiecewiseLinear,
    Problem,
    expectation,
)
from lastiterate.arithmetic import Attempt, Evidence
from lastiterate.engines.question import Question
from lastiterate.engines.states.graph import Graph
from lastiterate.engines.states.spaces import float_cost, state_space
from lastiterate.errors import TooLargeError, UserCodeError
from lastiterate.model import Process, Quadratic, TracedOracle

EXPLODING = Problem(ABSOLUTE, COIN, 0, lambda k: Fraction(1, k), 200)


@pytest.mark.parametrize(
    ("horizon", "refinement", "engine"),
    [(1, 0, "exact"), (100, 0, "exact"), (2000, 0, "enclosure"), (2000, 2, "exact")],
)
def test_auto_takes_the_strongest_affordable_engine(horizon, refinement, engine):
    with Attempt(refinement=refinement) as attempt:
        assert expectation(five_pieces(horizon)).engine == engine
    assert attempt.evidence is Evidence[engine.upper()]


def test_auto_samples_as_a_last_resort():
    assert expectation(EXPLODING).engine == "enclosure"
    with Attempt():
        assert expectation(EXPLODING).engine == "sample"
    assert expectation(five_pieces(5).replace(noise=Normal())).engine == "sample"


def test_a_quadratic_needs_no_states():
    problem = Problem(Quadratic(1), Normal(), 1, "1/2", 2)
    assert expectation(problem).exact == Fraction(1, 4)
    assert expectation(problem.replace(horizon=10**9)).engine == "enclosure"


def test_paths_ask_for_sampling():
    assert expectation(five_pieces(5), paths=1000).engine == "sample"


def test_awkward_denominators_do_not_stop_a_short_run_from_being_exact():
    f = PiecewiseLinear(["1/7"], ["-1000/1009", "996/997"], [-1, 1])
    noise = Law.uniform(["-1/10007", "1/10007"])
    assert expectation(Problem(f, noise, "1/3", "1/11", 20)).engine == "exact"


def test_a_short_run_loads_no_heavy_library():
    script = """
import sys
from lastiterate import Law, PiecewiseLinear, Problem, expectation
f = PiecewiseLinear([0], [-1, "1/2"], [-1, 1])
expectation(Problem(f, Law.uniform([-2, 0, 2]), "1/2", "1/64", 100))
print(sorted({"numba", "numpy", "scipy"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("problem", "engine", "message"),
    [
        (five_pieces(10**6), "exact", "horizon: 1000000, with up to 8001 states.*'enclosure'"),
        (five_pieces(2**40), "exact", "horizon: 1099511627776"),
        (LabelledStates(16384, "1/128").problem, "exact", "horizon: 16384.*'enclosure'"),
        (EXPLODING, "exact", "horizon: 200.*states.*'sample'"),
        (EXPLODING, "enclosure", "horizon: 200.*states.*'sample'"),
        (Problem(PiecewiseLinear([], [0]), COIN, 0, 1, 2**39), "enclosure", "states.*'sample'"),
        (
            Problem(ABSOLUTE, lambda query: str(query.k) and COIN, 0, 1, 10**9),
            "enclosure",
            "reads k",
        ),
    ],
)
def test_a_job_too_large_is_refused(problem, engine, message):
    with pytest.raises(TooLargeError, match=message):
        expectation(problem, engine=engine)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "exakt"}, "did you mean 'exact'"),
        ({"iterate": 0}, "iterate: 0"),
        ({"iterate": 6}, "iterate: 6 is past the horizon 5"),
        ({"iterate": Average([0])}, "weights"),
        ({"engine": "exact", "paths": 10}, "paths: 10"),
        ({"of": 3}, "of: 3"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        expectation(five_pieces(5), **options)


@pytest.mark.parametrize("engine", ["exact", "enclosure"])
def test_continuous_noise_is_only_sampled(engine):
    with pytest.raises(InputError, match="'sample'"):
        expectation(five_pieces(5).replace(noise=Normal()), engine=engine)


@pytest.mark.parametrize("engine", ["exact", "enclosure"])
def test_a_float_decides_nothing(engine):
    with pytest.raises(InputError, match=r"float .* has been rounded"):
        expectation(five_pieces(5), float, engine=engine)


def test_an_oracles_exception_is_the_users():
    problem = Problem(ABSOLUTE, lambda query: Law({1 / query.x: 1}), 2, "2/3", 5)
    expectation(problem.replace(start=3))
    with pytest.raises(UserCodeError, match="k=2, x=0"):
        expectation(problem.replace(stepsize="4/3"))


def test_a_graph_that_keeps_spreading_is_refused_long_before_its_limit():
    oracle = TracedOracle(lambda query: str(query.x) and Law.uniform([-2, 2]))
    with pytest.raises(TooLargeError):
        Graph.of(Process(Problem(ABSOLUTE, oracle, 0, 1, 10**6)), 10**6 - 1, 40_000)
    assert 100 < oracle.calls < 5000


@pytest.mark.parametrize("engine", ["exact", "enclosure"])
def test_kicks_far_past_the_ends_are_cut_short(engine):
    f = PiecewiseLinear([0], [-1, 2], [-2, 3])
    far = Problem(f, Law.uniform([-(10**9), -(10**8), -1, 2, 10**9]), 1, 1, 40)
    near = far.replace(noise=Law.uniform([-8, -7, -1, 2, 6]))
    assert state_space(Question.read(far, None, None), 0, float_cost).longest_reach == 10
    found = expectation(far, engine=engine)
    assert found.lower <= expectation(near).exact <= found.upper
