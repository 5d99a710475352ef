"""The compiled simulation against the exact recursion, on the same draws, path by path."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from lastiterate import (
    Law,
    PiecewiseLinear,
    PiecewiseQuadratic,
    PowerLaw,
    Problem,
    Quadratic,
    expectation,
    sqrt,
)
from lastiterate.engines.compiled.threads import using_threads
from lastiterate.engines.sample import lanes, tables
from lastiterate.engines.sample.atoms import cumulative_weights
from lastiterate.engines.sample.kernels import Noise, redraw
from lastiterate.engines.sample.lanes import Averaging, Batch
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


def simulated(problem, plan, averaging=None):
    """The finished batch, and the exact path of each of its lanes."""
    batch = Batch(plan, PATHS, np.random.default_rng(0), averaging=averaging)
    seeds, law = batch.generators[0].copy(), problem.noise
    list(batch.run(ThreadPoolExecutor(1)))
    indices = Noise.finite(cumulative_weights([p for _, p in law.atoms]), range(len(law.atoms)))
    drawn = np.empty((PATHS, problem.horizon - 1))
    for lane, row in enumerate(drawn):
        redraw(seeds, lane, indices, row)
    return batch, [problem.path(law.values[int(atom)] for atom in row) for row in drawn]


@given(problems())
@example(MANY_PIECES)
def test_on_the_lattice_every_path_ends_exactly_where_it_should(problem):
    plan = tables.on_lattice(Process(problem), problem.horizon - 1, is_averaged=False)
    batch, paths = simulated(problem, plan)
    assert [plan.point(state) for state in batch.states] == [path[-1] for path in paths]
    gaps = tables.gap_in_floats(problem)(plan.offsets(batch.states))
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
    batch, paths = simulated(problem, plan)
    recheck = plan.needs_rechecks and Recheck(Process(problem), problem.noise, plan)
    centre = tables.centre_of(problem)
    for lane, (state, exact) in enumerate(zip(batch.states, paths, strict=True)):
        offsets = [float(x - centre) for x in exact]
        if recheck:
            assert recheck.path(batch, lane) == pytest.approx(offsets, rel=0, abs=plan.error)
        assert (recheck and np.isnan(state)) or abs(state - offsets[-1]) <= plan.error


@pytest.mark.parametrize(
    ("stepsize", "least_sure"),
    [(lambda k: Fraction(400 - k, 4000), PATHS), (PowerLaw(1, "1/2", 1), PATHS - 3)],
    ids=["ties", "roots"],
)
def test_split_states_keep_every_digit_of_a_long_path(stepsize, least_sure):
    """Such paths hover at the kink, and on the rational steps they often land on it."""
    lopsided = Law({-2: "1/6", 0: "1/2", 1: "1/3"})
    problem = Problem(ABSOLUTE.replace(domain=["-1/3", 1]), lopsided, "1/2", stepsize, 150)
    batch, paths = simulated(problem, guarded(problem))
    is_sure, exact = ~np.isnan(batch.states), np.array([float(path[-1]) for path in paths])
    assert is_sure.sum() >= least_sure
    assert batch.states[is_sure] == pytest.approx(exact[is_sure], rel=2**-51, abs=1e-26)


@pytest.mark.parametrize(
    "f", [PiecewiseQuadratic([-1, 1], [0, 1, 0], [-1, 0, 1]), Quadratic(2, 3, domain=[-1, 2])]
)
def test_curved_paths_and_their_averages_stay_within_their_stated_error(f):
    problem = Problem(f, Law.uniform([-3, 0, 3]), 1, PowerLaw(2, offset=1), 40)
    plan = tables.curved(Process(problem), 39, list(map(problem.stepsize_at, range(1, 40))))
    batch, paths = simulated(problem, plan, Averaging(np.full(40, 1 / 40)))
    centre, gaps = tables.centre_of(problem), tables.gap_in_floats(problem)(batch.states)
    for state, gap, average, path in zip(batch.states, gaps, batch.results, paths, strict=True):
        assert abs(Fraction(state) + centre - path[-1]) <= plan.error
        assert abs(Fraction(average) + centre - sum(path) / 40) <= plan.error
        assert gap == pytest.approx(float(f.gap(path[-1])), abs=plan.error * float(f.lipschitz))


def test_paths_that_hover_at_a_kink_are_settled_without_long_sums_of_roots():
    problem = Problem(ABSOLUTE, COIN, 0, PowerLaw(1, "1/2"), 3000)
    plan = guarded(problem)
    batch, recheck = (
        Batch(plan, 256, np.random.default_rng(0)),
        Recheck(Process(problem), COIN, plan),
    )
    list(batch.run(ThreadPoolExecutor(1)))
    assert len(list(recheck.paths(batch))) > 20
    assert recheck.step.cache_info().misses < 500


@pytest.mark.parametrize("size", [10**12, 10**20, 10**90], ids=["floats", "long floats", "exact"])
def test_a_rechecked_path_that_hovers_at_a_kink_takes_each_exact_turn(size):
    problem = Problem(ABSOLUTE, COIN, 2, PowerLaw(size, offset=size), 40)
    plan = guarded(problem)
    batch, paths = simulated(problem, plan)
    rechecked = dict(Recheck(Process(problem), COIN, plan).paths(batch))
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
