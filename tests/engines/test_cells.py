"""Bounds over cells, against exact values on short runs and a simulation on long ones."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, example, given, reject, settings
from hypothesis import strategies as st

from engines.enumeration import ABSOLUTE, COIN, enumerated, five_pieces, simulated
from lastiterate import (
    Laplace,
    Law,
    NoiseLimits,
    Normal,
    PiecewiseLinear,
    PiecewiseQuadratic,
    PowerLaw,
    Problem,
    Quadratic,
    Uniform,
    expectation,
    read_oracle,
    worst_case,
    write_oracle,
)
from lastiterate.engines.backward.worst_case.on_cells import CellGame
from lastiterate.engines.cells import bins, kernels
from lastiterate.engines.cells.expected_gap import ExpectedGap
from lastiterate.engines.stepsizes import float_stepsizes
from lastiterate.errors import InputError, TooLargeError
from lastiterate_strategies import centred_laws, laws, problems

ROOT = PowerLaw(1, "1/2")
SCHEDULES = st.lists(st.sampled_from([0, "1/8", "1/2", 1, "3/2"]), min_size=40, max_size=40)
RESOLUTIONS = st.sampled_from([0.3, 1, 2, 5])
HUBER = PiecewiseQuadratic([-1, 1], [0, 1, 0], [-1, 0, 1])
RAMP = PiecewiseLinear([0], [0, 1])
TINY = Fraction(1, 10**30)


@st.composite
def curved_runs(draw):
    """Convex, with or without jumps in f′, on any kind of interval. Steps may overshoot by far."""
    kinks = sorted(draw(st.sets(st.sampled_from([-1, Fraction(-1, 3), 0, 1]), max_size=3)))
    curvatures = [draw(st.sampled_from([0, Fraction(1, 2), 1, 3])) for _ in range(len(kinks) + 1)]
    slopes = [draw(st.sampled_from([-1, 0, Fraction(-1, 3)]))]
    for kink, (left, right) in zip(kinks, pairwise(curvatures), strict=True):
        slopes.append(slopes[-1] + (left - right) * kink + draw(st.sampled_from([0, 0, 1])))
    domain = draw(st.sampled_from(["-inf", -2, "-8/7"])), draw(st.sampled_from(["inf", "4/3"]))
    try:
        f = PiecewiseQuadratic(kinks, curvatures, slopes, domain)
    except InputError:
        reject()
    start = draw(st.sampled_from([-1, 0, "1/3", "4/3"]))
    stepsize = draw(st.sampled_from(["1/8", "1/3", 1, 2]) | SCHEDULES)
    noise = draw((laws() | centred_laws()).filter(lambda law: len(law.atoms) <= 3))
    return Problem(f, noise, start, stepsize, draw(st.integers(2, 7)))


def over_cells(problem, resolution):
    try:
        assume(not callable(problem.subgradient))
        return ExpectedGap(problem, problem.horizon - 1, 5e7).at(resolution)
    except TooLargeError:
        reject()


@settings(max_examples=60)
@given(
    problems(noise=laws() | centred_laws(), horizon=st.integers(2, 40)),
    st.none() | SCHEDULES,
    RESOLUTIONS,
)
def test_cells_hold_the_exact_value(problem, schedule, resolution):
    problem = problem.replace(stepsize=schedule or problem.stepsize)
    found = over_cells(problem, resolution)
    assert found.lower <= expectation(problem, engine="exact").exact <= found.upper


@settings(max_examples=60)
@given(curved_runs(), RESOLUTIONS)
@example(Problem(PiecewiseQuadratic([1], [0, 1], [0, -1]), Law({"1/9": 1}), 0, "1/3", 2), 1)
@example(Problem(PiecewiseQuadratic([-1, 1], [0, 0, 1], [0, 0, -1]), Law({0: 1}), 0, "1/3", 2), 1)
def test_cells_hold_the_exact_value_on_curved_pieces(problem, resolution):
    found = over_cells(problem, resolution)
    assert found.lower <= expectation(problem, engine="exact").exact <= found.upper


@pytest.mark.parametrize("noise", [COIN, Normal(1), Uniform(2), Laplace("1/2")])
@pytest.mark.parametrize("stepsize", ["1/10", ROOT, PowerLaw()], ids=["fixed", "root", "1/k"])
def test_cells_hold_the_moments_of_a_quadratic_and_narrow_at_second_order(noise, stepsize):
    problem = Problem(Quadratic(1, centre="1/3"), noise, 2, stepsize, 120)
    value = expectation(problem)
    coarse, fine = (ExpectedGap(problem, 119, 1e9).at(resolution) for resolution in (2, 6))
    for found in (coarse, fine):
        assert found.lower <= value.lower <= value.upper <= found.upper
    assert fine.upper - fine.lower < (coarse.upper - coarse.lower) / 4


@pytest.mark.parametrize("by_chords", [False, True])
@pytest.mark.parametrize("noise", [COIN, Uniform(1)])
@pytest.mark.parametrize("factor", [1, 0.9995, 0.93, 0.3, -0.6, -2.7, -30])
def test_steps_keep_a_jagged_bound_above_the_truth_between_its_nodes(by_chords, noise, factor):
    """Two steps of x → factor·x + shift − stride·W, on a bound with isolated spikes."""
    rng, points = np.random.default_rng(0), np.linspace(0, 39, 391)
    values = np.array([-1, 1]) if noise == COIN else np.linspace(-1, 1, 41)[:-1] + 1 / 40
    closed, centre = (np.full(2, kernels.CLOSED), np.zeros(2), 0.0), 20 * (1 - factor)
    for stride, offset in (
        rng.uniform([0.05, -3], [4, 3], (8, 2)) * np.geomspace(1, 0.01, 8)[:, None]
    ):
        shift = offset + centre
        later = rng.normal(size=40) * (rng.random(40) < 0.3)
        bounds, gradient = later.copy(), np.array([[-shift, 1 - factor]]) / stride
        atoms = bins.BinnedLaw(noise, 1).atoms(0.49 / stride)
        moves = np.array([[0, 40]]), gradient
        kernels.steps_back(bounds, closed, np.full(2, stride), moves, atoms, by_chords)
        landings = points
        for _ in range(2):
            landings = (factor * landings[..., None] + shift - stride * values).clip(0, 39)
        truth = np.interp(landings, range(40), later).mean(axis=(1, 2))
        assert (np.interp(points, range(40), bounds) >= truth).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_shifted_bound_stays_above_the_shifted_function(seed):
    rng, points = np.random.default_rng(seed), np.linspace(0, 39, 3901)
    later = rng.normal(size=40) * (rng.random(40) < 0.6)
    shifts = np.append(rng.uniform(-9, 9, 20), [0, 1e-17, -1e-17, 3])
    columns = kernels.shifted_bounds(kernels.padded_table(later, 30), 30, 40, shifts).T
    for shift, bounds in zip(shifts, columns, strict=True):
        truth = np.interp(points + shift, range(40), later)
        assert (np.interp(points, range(40), bounds) >= truth).all()


def test_a_constant_objective_is_left_to_other_engines():
    constant = PiecewiseLinear([], [0], ["-inf", 2], lipschitz=1)
    with pytest.raises(TooLargeError, match="drawn toward a minimum"):
        ExpectedGap(Problem(constant, COIN, 0, ROOT, 20), 19, 1e9)


@settings(max_examples=30)
@given(problems(horizon=st.integers(2, 5)), RESOLUTIONS)
def test_cells_hold_the_exact_value_under_irrational_steps(problem, resolution):
    problem = problem.replace(stepsize=ROOT)
    found = over_cells(problem, resolution)
    assert found.lower <= enumerated(problem) <= found.upper


@settings(max_examples=15)
@given(problems(horizon=st.integers(500, 3000)), RESOLUTIONS)
def test_forgetting_the_early_steps_loses_no_value(problem, resolution):
    found, value = over_cells(problem, resolution), expectation(problem, engine="enclosure")
    assert found.lower <= value.upper
    assert value.lower <= found.upper


@pytest.mark.parametrize("offset", [0, TINY, -TINY])
@pytest.mark.parametrize("kink", [0, Fraction(1, 3), 10**15 + Fraction(1, 7)])
@pytest.mark.parametrize("rule", ["least", "left", "right"])
def test_a_state_on_or_beside_a_kink_meets_its_own_slope(rule, kink, offset):
    f, rare = PiecewiseLinear([kink], [-1, 1]), Law({-1: "1/100", 0: "98/100", 1: "1/100"})
    for start, horizon in ((0, 2), (Fraction(3, 10), 5)):
        problem = Problem(f, rare, kink + start + offset, "1/10", horizon, rule)
        found = ExpectedGap(problem, horizon - 1, 1e9).at(5)
        assert found.lower <= enumerated(problem) <= found.upper


@pytest.mark.parametrize(
    ("noise", "value"),
    [(Normal(2), 2 * math.sqrt(2 / math.pi)), (Uniform(3), 1.5), (Laplace("1/2"), 0.5)],
)
def test_one_step_of_continuous_noise_gives_its_mean_size(noise, value):
    found = ExpectedGap(Problem(ABSOLUTE, noise, 0, 1, 2), 1, 1e9).at(3)
    assert found.lower < Fraction(value) < found.upper < found.lower * Fraction(102, 100)


@pytest.mark.parametrize("noise", [Normal(1), Laplace(1)])
def test_the_bins_leave_out_no_more_than_they_say(noise):
    from scipy import stats

    law = stats.norm if noise == Normal(1) else stats.laplace
    binned = bins.BinnedLaw(noise, tolerance=1e-6)
    left_out = 2 * law.expect(lambda w: (1 + w) ** 2, lb=binned.largest, epsabs=0)
    assert left_out < binned.left_out < 1e-6
    values, chances, _ = binned.atoms(0.01)
    assert chances.sum() == pytest.approx(2 * law.cdf(binned.largest) - 1, 1e-14)
    # Sharing a bin between its edges keeps the mean of any function that is linear on it.
    beyond_one = law.expect(lambda w: w - 1, lb=1, ub=binned.largest)
    assert chances @ (values - 1).clip(0) == pytest.approx(beyond_one, 1e-9)


@pytest.mark.parametrize(
    "problem",
    [
        five_pieces(1200, ROOT),
        five_pieces(1200, ROOT).replace(noise=Uniform(1)),
        Problem(PiecewiseLinear([], ["1/2"], [0, "inf"]), Normal("1/2"), 3, "1/50", 1200),
        Problem(PiecewiseLinear([1], [-2, 1]), Uniform("1/2"), 0, PowerLaw(3, 1, 5), 1200),
        Problem(HUBER, COIN, 1, ROOT, 1200),
        Problem(PiecewiseQuadratic([0], [1, 1], [-1, 1]), Normal(1), 3, ROOT, 1200),
        pytest.param(Problem(RAMP, Normal(1), 1, ROOT, 1200), marks=pytest.mark.slow),
    ],
    ids=["finite", "uniform", "half-line", "1/k", "Huber", "elastic net", "flat side"],
)
def test_a_long_run_agrees_with_a_simulation(problem):
    found, gaps = expectation(problem), simulated(problem, 4000)
    assert found.engine == "enclosure"
    assert found.is_within(1.05)
    low, high = found.floats()
    assert abs(gaps.mean() - (low + high) / 2) < (high - low) / 2 + 4 * gaps.std() / 4000**0.5


@pytest.mark.parametrize(
    ("noise", "stepsize", "horizon", "low", "high"),
    [
        (COIN, ROOT, 10**4, "0.009972", "0.010073"),
        (COIN, ROOT, 10**5, "0.003153", "0.003178"),
        (Normal(1), "1/100", 10**12, "0.01", "0.01"),
    ],
)
def test_known_values(noise, stepsize, horizon, low, high):
    """With a density, the error on |x| tends to η(1 + σ²)/2."""
    found = expectation(Problem(ABSOLUTE, noise, 1, stepsize, horizon))
    assert found.is_within(1.05)
    assert found.lower <= Fraction(high)
    assert Fraction(low) <= found.upper


@pytest.mark.parametrize("schedule", [ROOT, PowerLaw("sqrt(2)", 8, "-9/10"), lambda k: 1 / k])
def test_stepsizes_are_rounded_by_no_more_than_is_allowed_for(schedule):
    problem = Problem(ABSOLUTE, COIN, 0, schedule, 300)
    for k, step in enumerate(float_stepsizes(problem, 299).tolist(), 1):
        assert abs(Fraction(step) / problem.stepsize_at(k) - 1) < Fraction(1, 2**45)


@settings(max_examples=8)
@given(problems(horizon=st.integers(2, 6)), SCHEDULES, st.sampled_from([None, 2]))
def test_the_worst_case_over_cells_holds_the_one_over_states(problem, schedule, parts):
    assume(not callable(problem.subgradient))
    problem, limits = problem.replace(stepsize=schedule), NoiseLimits("3/2", 2)
    try:
        listed = worst_case(problem, limits, subgradient_parts=parts)
        found = (game := CellGame(problem, limits, listed.grid, budget=3e7)).solve()
    except TooLargeError:
        reject()
    assert found.lower <= expectation(game.oracle.applied_to(problem), engine="exact").exact
    assert listed.lower <= found.upper
    assert all(law in limits for law in game.oracle.laws)


@pytest.mark.parametrize("horizon", [20, pytest.param(1000, marks=pytest.mark.slow)])
def test_the_worst_case_under_a_decaying_step(horizon, tmp_path):
    problem, limits = five_pieces(horizon, ROOT), NoiseLimits(1, 2)
    worst = worst_case(problem, limits)
    assert worst.is_over_cells
    assert worst.relative_gap < 0.1
    assert expectation(problem).lower < worst.upper
    write_oracle(tmp_path / "worst.json", worst.oracle)
    assert read_oracle(tmp_path / "worst.json") == worst.oracle


@pytest.mark.slow
def test_the_worst_oracle_over_cells_causes_its_error_in_a_simulation():
    """On |x| the oracle has to steer x/η to just beside a whole number, over many steps."""
    problem = Problem(ABSOLUTE, COIN, 1, ROOT, 1000)
    worst, rng = worst_case(problem, NoiseLimits(1, 2)), np.random.default_rng(0)
    values = np.arange(-2, 3)
    limits = np.cumsum(
        [[dict(law.atoms).get(w, 0) for w in values.tolist()] for law in worst.oracle.laws], axis=1
    ).astype(float)
    x = np.ones(100_000)
    for k, (edges, choices) in enumerate(worst.oracle.steps, 1):
        laws = np.array(choices)[np.searchsorted(edges, x / float(worst.oracle.unit), "right")]
        noise = values[(rng.random(len(x))[:, None] >= limits[laws, :-1]).sum(axis=1)]
        x -= (np.sign(x) + noise) / math.sqrt(k)
    mean, error = np.abs(x).mean(), 4 * np.abs(x).std() / len(x) ** 0.5
    assert worst.relative_gap < 0.03
    assert float(worst.lower) - error < mean < float(worst.upper) + error
