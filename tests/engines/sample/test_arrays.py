"""The traced step on arrays, against every exact path of the same process."""

import math
from collections import defaultdict
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from lastiterate import (
    AdaGrad,
    Adam,
    Average,
    Law,
    Method,
    Momentum,
    Observable,
    PiecewiseLinear,
    PiecewiseQuadratic,
    PowerLaw,
    Problem,
    Quadratic,
    TimeAverage,
    exact,
    expectation,
    sqrt,
)
from lastiterate.arithmetic.functions import rigorous
from lastiterate.arithmetic.quick import plain
from lastiterate.engines.question import Question
from lastiterate.engines.sample import arrays, program
from lastiterate.engines.sample.rounding import Trust
from lastiterate.engines.sample.substeps import TracedRun
from lastiterate.engines.sample.traced_step import UntraceableError
from lastiterate.model import Process

COIN, THREE, WIDE = Law.uniform([-1, 1]), Law.uniform([-1, 0, 1]), Law({-3: "1/4", 1: "3/4"})
ABSOLUTE = PiecewiseLinear([0], [-1, 1], [-1, 1])
OBJECTIVES = [
    ABSOLUTE,
    PiecewiseLinear(["-1/5", "1/10"], [-1, "1/2", 2], ["-1/3", "inf"]),
    PiecewiseQuadratic([0, "3/10"], [0, 1, 0], [-1, 0, 1], [-1, "7/10"]),
    Quadratic(1, "1/10", domain=[-1, 1]),
]
LEAVES = ["q.k", "q.x", "q.x", "q.subgradient", "(q.last_noise or 0)", "exact(0.3)", "(q.k % 3)"]
FORMS = [
    "({} + {})",
    "({} - {} / 10)",
    "({} * {})",
    "({} / (1 + abs({})))",
    "max({}, {})",
    "(math.floor(10 * {}) / 10 + np.sign({}))",
    "(2 if {} <= {} else 3)",
    "(1 + ({} == {}))",
]
LAWS = [
    "Law.uniform([{}, -{}])",
    "Law({{-1 - abs({}): 0.25, 1 + abs({}): 0.75}})",
    "Law([(-1, p := 1 / (1 + abs({}))), ({}, 1 - p)])",
    "(COIN if {} > {} else WIDE)",
]


def combined(forms, parts):
    return st.builds(str.format, st.sampled_from(forms), parts, parts)


def oracle_from(source):
    return eval(f"lambda q: {source}", globals() | {"math": math, "np": np, "exact": exact})


oracles = combined(
    LAWS, st.recursive(st.sampled_from(LEAVES), partial(combined, FORMS), max_leaves=3)
).map(oracle_from)
runs = st.builds(
    Problem,
    st.sampled_from(OBJECTIVES),
    oracles,
    st.sampled_from([0, "3/10", "1/2"]),
    st.sampled_from(["1/10", "1/2", "1/sqrt(8)", PowerLaw("1/2")]),
    st.integers(2, 6),
    method=st.sampled_from([None, None, Momentum("1/2"), Momentum(0.9, nesterov=True)]),
)


def exact_law(question):
    """Of the value at the end, by following every path."""
    process, function = Process(question.problem), question.of.function
    shares = question.mixture or question.average
    summand = function if question.mixture else lambda x: x
    paths = [(process.initial, shares and shares[0] * summand(question.problem.start), 1)]
    for k in range(1, question.steps + 1):
        paths = [
            (after, shares and total + shares[k] * summand(plain(after.x)), chance * drawn.chance)
            for state, total, chance in paths
            for drawn, after in zip(*process.successors(k, state), strict=True)
        ]
    law = defaultdict(float)
    for state, total, chance in paths:
        end = total if question.mixture else function(total if shares else plain(state.x))
        law[rigorous(end).floats()] += float(chance)
    return law


def on_arrays(question, paths=1024):
    problem = question.problem
    stepsizes = [problem.stepsize_at(k) for k in range(1, question.steps + 1)]
    run = TracedRun(
        question, Process(problem), stepsizes[: 1 if problem.has_fixed_stepsize else None]
    )
    waves = arrays.ArraySimulation(run, Trust()).values(paths, np.random.default_rng(0))
    return map(np.concatenate, zip(*waves, strict=True))


def check(question):
    """Each path ends where an exact one does, and about as many end there as should."""
    (values, errors), law = on_arrays(question), exact_law(question)
    lows, highs = np.array(list(law)).T
    holds = ((values - errors)[:, None] <= highs) & (lows <= (values + errors)[:, None])
    assert holds.any(axis=1).all()
    assert np.median(errors) < 1e-9 * (1 + highs.max())
    below = (values[:, None] <= highs + 1e-9).mean(axis=0)
    expected = np.array(list(law.values())) @ (highs[:, None] <= highs + 1e-9)
    assert abs(below - expected).max() < 0.1


@settings(max_examples=40)
@given(runs, st.sampled_from([None, None, Average(), TimeAverage(lambda k: k)]))
@example(Problem(ABSOLUTE, oracle_from("COIN if q.x > 0 else WIDE"), 0, "1/sqrt(8)", 8), None)
def test_paths_under_generated_oracles_end_where_exact_ones_do(problem, iterate):
    try:
        check(Question.read(problem, None, iterate))
    except UntraceableError:
        assume(False)


def own_adam(step, state):
    m, v = 0.9 * state[0] + 0.1 * step.gradient, 0.99 * state[1] + 0.01 * step.gradient**2
    direction = m / (1 - 0.9**step.k) / (sqrt(v / (1 - 0.99**step.k)) + 1e-8)
    return step.x - step.stepsize * direction, (m, v)


def clipped(step, last):
    return step.x - step.stepsize * np.clip(step.gradient + last, -1, 1), step.gradient


METHODS = [
    Momentum("1/2"),
    Momentum(0.9, dampening=0.5, weight_decay=0.1),
    AdaGrad(),
    Adam(),
    Adam(amsgrad=True, weight_decay=0.1, decoupled_weight_decay=True),
    Method(own_adam, (0, 0)),
    Method(clipped, 0),
]


@pytest.mark.parametrize("method", METHODS)
def test_paths_of_a_method_end_where_exact_ones_do(method):
    check(Question.read(Problem(ABSOLUTE, WIDE, "3/10", "1/10", 7, method=method), None, None))


@pytest.mark.parametrize("method", [Momentum(), Adam()])
def test_a_method_on_vectors(method):
    noise, bowl = Law.uniform([[1, 2], [-1, -2]]), Quadratic([1, 3], domain=[-1, 1])
    check(Question.read(Problem(bowl, noise, ["3/4", "1/2"], "1/4", 5, method=method), None, None))


@pytest.mark.parametrize(
    ("source", "stepsize"),
    [
        ("THREE if q.x > 0 else WIDE", "1/10"),
        ("THREE if q.x > 0 else WIDE", "1/sqrt(n)"),
        ("COIN.map(lambda w: w * (1 + 3 * q.k // q.horizon + (q.x >= 0)))", "1/10"),
        ("THREE.map(lambda w: w * (1 + abs(q.x) * 2 // 1 / 2))", "1/10"),
        ("WIDE if q.last_noise == 1 and q.k > 90 else THREE", "1/10"),
    ],
)
def test_long_runs_are_on_the_kink_as_often_as_exact_ones(source, stepsize):
    problem = Problem(ABSOLUTE, oracle_from(source), 0, stepsize, 120)
    on_kink = Observable(lambda x: int(x == 0), 0, 1)
    true = expectation(problem, on_kink, engine="enclosure")
    values, errors = on_arrays(Question.read(problem, on_kink, None), 4096)
    assert not errors.any()
    assert true.lower > 0.01
    assert abs(values.mean() - float(true.lower)) < 4 * math.sqrt(float(true.lower) / 4096)


def test_ties_after_a_projection_are_settled_off_any_lattice():
    # From the end 1, the next state is 7/10 or 1, and each is on a threshold.
    source = "Law.uniform([2 * q.x, -3 - math.floor(10 * q.x) / 10])"
    check(Question.read(Problem(ABSOLUTE, oracle_from(source), "7/9", "1/10", 12), None, None))


def test_a_scale_that_grows_with_x_keeps_its_errors_small_in_a_long_run():
    scaled = oracle_from("WIDE.map(lambda w: w * (1 + abs(q.x)))")
    _, errors = on_arrays(
        Question.read(Problem(ABSOLUTE, scaled, 1, "1/20", 1000), None, None), 256
    )
    assert errors.max() < 1e-10


def test_a_state_nearer_a_kink_than_floats_can_tell_is_left_to_exact_numbers():
    start = Fraction(3, 10) + Fraction(1, 10**30)
    problem = Problem(ABSOLUTE, oracle_from("Law.uniform(range(-2, 2 + (q.x < 2)))"), start, 0.1, 6)
    found = expectation(problem, paths=10**5)
    assert found.lower <= expectation(problem).exact <= found.upper
    assert "floats cannot settle" in found.note


def test_compiled_code_gives_what_numpy_does_and_only_long_jobs_compile(monkeypatch):
    scaled = oracle_from("WIDE.map(lambda w: w * (1 + abs(q.x)))")
    problem = Problem(ABSOLUTE, scaled, 1, "1/10", 40, method=Momentum())
    question, before = Question.read(problem, None, None), program._compiled.cache_info().misses
    interpreted, errors = on_arrays(question, 512)
    assert program._compiled.cache_info().misses == before
    monkeypatch.setattr(arrays, "_WORTH_COMPILING", 0)
    compiled, _ = on_arrays(question, 512)
    assert program._compiled.cache_info().misses > before
    assert (abs(compiled - interpreted) <= 2 * errors).all()
