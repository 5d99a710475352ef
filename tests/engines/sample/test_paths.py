"""The compiled simulation against the exact recursion, on the same draws, path by path."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from lastiterate import Law, PiecewiseLinear, PowerLaw, Problem, expectation, sqrt
from lastiterate.engines.compiled.threads import using_threads
from lastiterate.engines.sample import lanes, tables
from lastiterate.engines.sample.atoms import cumulative_weights
from lastiterate.engines.sample.kernels import Noise, redraw
from lastiterate.engines.sample.lanes import Wave
from lastiterate.engines.sample.recheck import Recheck
from lastiterate.model import Process
from lastiterate.progress import LISTENER
from lastiterate_strategies import problems, schedules

PATHS = 12
ABSOLUTE, COIN = PiecewiseLinear([0], [-1, 1]), Law.uniform([-1, 1])
MANY_PIECES = Problem(
    PiecewiseLinear([Fraction(i, 8) for i in range(-10, 11)], range(-11, 11), [-2, 2]),
    Law.uniform(range(-9, 10)),
    0,
    "1/16",
    40,
    "right",
)


def guarded(problem):
    steps = problem.horizon - 1
    stepsizes = [problem.stepsize_at(k) for k in range(1, steps + 1)]
    return tables.guarded(Process(problem), problem.noise, steps, stepsizes)


def simulated(problem, plan):
    """The finished wave, and the exact path of each of its lanes."""
    wave = Wave(plan, PATHS, np.random.default_rng(0))
    seeds, law = wave.generators[0].copy(), problem.noise
    list(wave.run(ThreadPoolExecutor(1), every_step=False))
    indices = Noise.finite(cumulative_weights([p for _, p in law.atoms]), range(len(law.atoms)))
    drawn = np.empty((PATHS, problem.horizon - 1))
    for lane, row in enumerate(drawn):
        redraw(seeds, lane, indices, row)
    return wave, [problem.path(law.values[int(atom)] for atom in row) for row in drawn]


@given(problems())
@example(MANY_PIECES)
def test_on_the_lattice_every_path_ends_exactly_where_it_should(problem):
    plan = tables.on_lattice(Process(problem), problem.horizon - 1, is_averaged=False)
    wave, paths = simulated(problem, plan)
    assert [plan.point(state) for state in wave.states] == [path[-1] for path in paths]
    gaps = tables.gap_in_floats(problem)(plan.offsets(wave.states))
    for gap, path in zip(gaps, paths, strict=True):
        error = abs(Fraction(gap) - problem.objective.gap(path[-1]))
        assert error <= Fraction(plan.error) * problem.objective.lipschitz + Fraction(gap) / 2**48


@given(
    problems() | st.integers(2, 12).flatmap(lambda n: problems(stepsize=schedules(n), horizon=n))
)
@example(MANY_PIECES)
@example(Problem(ABSOLUTE, COIN, 0, lambda k: 1 / sqrt(k), 10))
@example(Problem(ABSOLUTE, COIN, 0, "1/10", 20, lambda k, x: Fraction(k % 3 - 1)))
@example(Problem(ABSOLUTE, Law.uniform([0, 1]), Fraction(3, 10) + Fraction(1, 10**30), "1/10", 9))
@example(Problem(PiecewiseLinear([], ["1/4"], [-1, 1]), COIN, 0, PowerLaw(2, "1/2"), 30, {-1: 0}))
@example(Problem(ABSOLUTE, Law.uniform([0, 1]), Fraction(3, 10) + Fraction(1, 10**99), "1/10", 9))
def test_guarded_paths_stay_within_their_stated_error(problem):
    assume(plan := guarded(problem))
    wave, paths = simulated(problem, plan)
    recheck, centre = Recheck(Process(problem), problem.noise, plan), tables.centre_of(problem)
    for lane, (state, exact) in enumerate(zip(wave.states, paths, strict=True)):
        expected = pytest.approx([float(x - centre) for x in exact], rel=0, abs=plan.error)
        rerun = recheck.path(wave, lane)
        assert rerun == expected
        assert np.isnan(state) or abs(state - rerun[-1]) <= plan.error


def test_paths_that_hover_at_a_kink_are_settled_without_long_sums_of_roots():
    problem = Problem(ABSOLUTE, COIN, 0, PowerLaw(1, "1/2"), 3000)
    plan = guarded(problem)
    wave, recheck = Wave(plan, 256, np.random.default_rng(0)), Recheck(Process(problem), COIN, plan)
    list(wave.run(ThreadPoolExecutor(1), every_step=False))
    assert len(list(recheck.paths(wave))) > 20
    assert recheck.step.cache_info().misses < 500


@pytest.mark.parametrize("size", [10**12, 10**20, 10**90], ids=["floats", "long floats", "exact"])
def test_a_rechecked_path_that_hovers_at_a_kink_takes_each_exact_turn(size):
    problem = Problem(ABSOLUTE, COIN, 2, PowerLaw(size, offset=size), 40)
    plan = guarded(problem)
    wave, paths = simulated(problem, plan)
    rechecked = dict(Recheck(Process(problem), COIN, plan).paths(wave))
    assert rechecked
    for lane, path in rechecked.items():
        assert path == pytest.approx(list(map(float, paths[lane])), rel=0, abs=plan.error)


def test_a_thread_that_compiles_can_announce_it(monkeypatch):
    listener, heard = Mock(), []
    monkeypatch.setattr(lanes, "advance", lambda *_: heard.append(LISTENER.get()))
    token = LISTENER.set(listener)
    with using_threads(2):
        expectation(Problem(ABSOLUTE, COIN, 0, 1, 2000), paths=4096)
    LISTENER.reset(token)
    assert heard == [listener, listener]
