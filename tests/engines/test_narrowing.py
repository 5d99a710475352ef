"""What `auto` does with a run that has too many states: who gets the time, and what it says."""

from concurrent.futures import Executor
from fractions import Fraction

import numpy as np
import pytest

from engines.enumeration import ABSOLUTE, COIN, simulated
from lastiterate import (
    Average,
    Law,
    Momentum,
    Normal,
    Observable,
    PiecewiseLinear,
    PiecewiseQuadratic,
    PowerLaw,
    Problem,
    StudentT,
    expectation,
)
from lastiterate.arithmetic import Attempt
from lastiterate.arithmetic.work import Meter
from lastiterate.engines.narrowing import narrowed
from lastiterate.engines.question import Question
from lastiterate.engines.sample import engine
from lastiterate.engines.sample.lanes import Batch
from lastiterate.engines.sample.recheck import Recheck
from lastiterate.engines.sample.tables import tables_for
from lastiterate.errors import TooLargeError
from lastiterate.model import Process

ROOT = PowerLaw(1, "1/2")
LOPSIDED = Law({-2: "1/6", 0: "1/2", 1: "1/3"})
BOXED = PiecewiseLinear([0], [-1, 1], [-50, 50])


@pytest.mark.parametrize(
    ("problem", "iterate", "ratio"),
    [
        (Problem(ABSOLUTE, Normal(1), 1, ROOT, 300), None, 1.05),
        (Problem(ABSOLUTE, LOPSIDED, "1/3", ROOT, 600), None, 1.05),
        (Problem(ABSOLUTE, StudentT(3), 1, "1/30", 500), None, 2),
        (Problem(ABSOLUTE, Normal(1), 1, "1/10", 500), Average(), 2),
    ],
    ids=["normal", "cells stay wide", "heavy tails", "average"],
)
def test_a_direct_call_is_narrow_and_agrees_with_a_simulation(problem, iterate, ratio):
    found, gaps = expectation(problem, iterate=iterate), simulated(problem, 4000, iterate)
    assert (found.is_within(ratio), found.note) == (True, "")
    low, high = found.floats()
    assert abs(gaps.mean() - (low + high) / 2) < (high - low) / 2 + 4 * gaps.std() / 4000**0.5


def test_a_case_in_a_search_is_cheap_until_it_is_undecided():
    problem, spent, widths = Problem(ABSOLUTE, Normal(1), 1, ROOT, 10**4), [], []
    for refinement in (0, 2):
        with Attempt(refinement=refinement), Meter(1e9) as meter:
            found = expectation(problem)
        spent.append(meter.spent), widths.append(found.upper - found.lower)
    assert spent[0] < 2e7 < spent[1]
    assert widths[1] < widths[0] / 3


@pytest.mark.parametrize(
    ("problem", "of", "cause"),
    [
        (Problem(BOXED, Normal(1), 1, "1/10", 20, method=Momentum()), None, "plain SGD"),
        (Problem(BOXED, Normal(1), 1, "1/10", 20), Observable(abs, 0, 10**6), "stated bounds"),
        (Problem(PiecewiseLinear([0], [0, 1]), Normal(1), -2, "1/10", 40), None, "is flat"),
        (Problem(BOXED, Normal(1), 1, "1/10", 40), None, "by default"),
    ],
)
def test_a_wide_interval_says_why_and_what_would_help(problem, of, cause, monkeypatch):
    monkeypatch.setattr(engine, "_WAITING_BUDGET", 0)
    monkeypatch.setattr(engine, "_MOST_WANTED", 0)
    monkeypatch.setattr(engine, "_PATHS", 512)
    note = expectation(problem, of).note
    assert cause in note
    assert "`paths`" in note


@pytest.mark.parametrize("noise", [COIN, Normal(1), lambda query: COIN])
def test_a_schedule_past_the_limit_is_refused_before_any_step(noise):
    problem = Problem(ABSOLUTE, noise, 1, lambda k: pytest.fail("a step was computed"), 2**22 + 1)
    with pytest.raises(TooLargeError, match="4194305 is past the limit of 4194304"):
        expectation(problem)


def test_a_run_whose_exact_states_keep_growing_is_sampled_in_floats_or_refused_at_once():
    huber = Problem(PiecewiseQuadratic([-1, 1], [0, 1, 0], [-1, 0, 1]), COIN, 1, ROOT, 600)
    sampled, bounded = expectation(huber, paths=2000), expectation(huber)
    assert sampled.lower <= bounded.upper <= 2 * sampled.upper
    assert bounded.lower <= sampled.upper
    kinked = huber.replace(objective=PiecewiseQuadratic([0], [1, 1], [-1, 1]), start="1/3")
    with pytest.raises(TooLargeError, match="exact states have"):
        expectation(kinked, paths=2000)


@pytest.mark.parametrize(
    "f",
    [
        ABSOLUTE,
        PiecewiseLinear(["1/7"], [-3, 1], [-1, 2]),
        PiecewiseQuadratic([0], [1, 2], [-1, "1/3"], ["-1/9", 2]),
    ],
)
@pytest.mark.parametrize("start", [1, "1/3"])
@pytest.mark.parametrize("bias", [0, "1/5"])
def test_a_noiseless_run_is_enclosed_by_following_its_path(f, start, bias):
    problem = Problem(f, Law({bias: 1}), start, PowerLaw(3, offset=2), 150)
    found = narrowed(Question.read(problem, None, None), seed=0)
    exact = f.gap(problem.path(problem.noise.values * 149)[-1])
    assert found.lower <= exact <= found.upper <= found.lower + Fraction(1, 10**30)


def test_repaired_lanes_end_where_rechecked_paths_do():
    """From 1, half of the paths land on the kink at once, and all hover about it later."""
    problem = Problem(ABSOLUTE, LOPSIDED, 1, ROOT, 4000)
    process, stepsizes = Process(problem), list(map(problem.stepsize_at, range(1, 4000)))
    tables = tables_for(Question.read(problem, None, None), process, stepsizes)
    recheck = Recheck(process, LOPSIDED, tables)
    batch = Batch(tables, 200, np.random.default_rng(0), recheck.repair)
    list(batch.run(Executor()))
    sure = np.flatnonzero(~np.isnan(batch.states))
    assert len(sure) > 190
    again = [recheck.path(batch, lane)[-1] for lane in sure.tolist()]
    assert np.abs(batch.states[sure] - again).max() < Fraction(1, 10**9)
