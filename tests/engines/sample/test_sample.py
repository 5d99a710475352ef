import math
import tracemalloc
from fractions import Fraction
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from lastiterate import (
    Average,
    Evidence,
    InputError,
    LabelledStates,
    LabelledTimes,
    Laplace,
    Law,
    Normal,
    Observable,
    PiecewiseLinear,
    Problem,
    StudentT,
    TimeAverage,
    Uniform,
    Vector,
    expectation,
    log,
)
from lastiterate.arithmetic import Attempt
from lastiterate.engines.compiled.threads import using_threads
from lastiterate.engines.sample import calls, engine, sample
from lastiterate.engines.sample.traced_step import UntraceableError
from lastiterate.errors import TooLargeError, UserCodeError
from lastiterate.model import MaxAffine, PiecewiseQuadratic, Quadratic
from lastiterate.model.bound import last_iterate_bound
from lastiterate.model.noise.laws.continuous import BlackBox
from lastiterate_strategies import problems, schedules

ABSOLUTE, COIN = PiecewiseLinear([0], [-1, 1]), Law.uniform([-1, 1])
HALF_LINE = PiecewiseLinear([], ["1/2"], [0, "inf"])
BOXED = PiecewiseLinear([0], [-1, 1], [-4, 4])
RARE_KICKS = Law({-1: "1/100", 0: "98/100", 1: "1/100"})


def holds(estimate, value, width=math.inf):
    lower, upper = estimate.floats()
    return lower <= value <= upper and upper - lower <= width


def agrees(estimate, exact):
    return estimate.lower <= exact.upper and exact.lower <= estimate.upper


def sticky(query):
    last = query.last_noise
    return COIN if last is None else Law({last: "19/20", -last: "1/20"})


def stale(query):
    shift = 0 if query.k == 1 else query.last_subgradient - query.subgradient
    return COIN.map(lambda w: w + shift)


def restless(query):
    return Law.uniform([-query.k, query.k]) if query.x > 0 else COIN


def timed(query):
    return COIN if query.k % 3 == 0 else Law({0: 1})


SHORT = st.integers(1, 6)
ITERATES = st.sampled_from([None, 1, Average(), TimeAverage(), Average(lambda k: k)])
RUNS = problems(horizon=SHORT) | SHORT.flatmap(lambda n: problems(stepsize=schedules(n), horizon=n))


@given(RUNS, ITERATES)
def test_intervals_hold_the_exact_error(problem, iterate):
    found = sample(problem, iterate=iterate)
    assert found.evidence is Evidence.STATISTICAL
    assert agrees(found, expectation(problem, iterate=iterate, engine="exact"))


@given(RUNS, ITERATES)
def test_intervals_hold_the_exact_probability_of_being_on_a_corner(problem, iterate):
    on_corner = Observable(lambda x: int(x in problem.objective.corners), 0, 1)
    exact = expectation(problem, on_corner, iterate=iterate, engine="exact")
    assert holds(sample(problem, on_corner, iterate, paths=20_000), float(exact), width=0.08)


@settings(max_examples=25)
@given(problems(horizon=SHORT), st.sampled_from([sticky, stale, restless, timed]), ITERATES)
def test_intervals_hold_the_exact_error_under_oracles(problem, oracle, iterate):
    problem = problem.replace(noise=oracle)
    exact = expectation(problem, iterate=iterate, engine="exact")
    assert agrees(sample(problem, iterate=iterate), exact)


@pytest.mark.parametrize(
    ("noise", "stepsize"),
    [
        (RARE_KICKS, "1/10"),
        (RARE_KICKS, ["1/10"] * 4),
        (lambda query: RARE_KICKS if query.x < 9 else COIN, "1/10"),
        (BlackBox(stats.rv_discrete(values=([-1, 0, 1], [0.01, 0.98, 0.01]))), "1/10"),
    ],
    ids=["lattice", "guarded", "counted", "black box"],
)
def test_the_kink_that_floats_miss_is_hit(noise, stepsize):
    problem = Problem(PiecewiseLinear([0], [-1, 1], [-1, 1]), noise, "3/10", stepsize, 5)
    assert holds(sample(problem, paths=30_000), 0.00203, width=0.005)


@pytest.mark.parametrize("stepsize", [1, [1]])
def test_an_atom_too_rare_to_draw_still_counts(stepsize):
    chance = Fraction(1, 10**30)
    law = Law({-(10**40): chance, 0: 1 - 2 * chance, 10**40: chance})
    assert holds(sample(Problem(ABSOLUTE, law, 0, stepsize, 2)), 2 * 10**10)


@pytest.mark.parametrize("stepsize", [1, lambda k: 1])
def test_a_huge_rare_atom_does_not_blur_the_lower_bound(stepsize):
    chance = Fraction(1, 10**15)
    law = Law({-(10**13): chance, -1: "1/2", 1: Fraction(1, 2) - chance})
    assert sample(Problem(ABSOLUTE, law, 0, stepsize, 100)).lower > Fraction(9, 10)


@pytest.mark.parametrize(
    ("law", "mean_size"),
    [
        (Normal(2), 2 * math.sqrt(2 / math.pi)),
        (Uniform("sqrt(3)"), math.sqrt(3) / 2),
        (Laplace("1/2"), 0.5),
        (StudentT(3), 2 * math.sqrt(3) / math.pi),
    ],
)
def test_one_step_of_continuous_noise(law, mean_size):
    assert holds(sample(Problem(ABSOLUTE, law, 0, 1, 2), paths=10**6), mean_size, width=0.06)


@pytest.mark.parametrize(
    ("start", "rule", "first_move"),
    [
        ("1/3", "least", 0),
        ("1/3", "left", 1),
        ("1/3", "right", -2),
        ("1/3", {"1/3": "1/2"}, -0.5),
        ("1/3", lambda k, x: -1, 1),
        (Fraction(1, 3) + Fraction(1, 10**40), "left", -2),
    ],
)
def test_continuous_noise_honours_the_rule_at_the_start(start, rule, first_move):
    f = PiecewiseLinear(["-9", "1/3"], [-1, -1, 2])
    problem = Problem(f, Uniform("1/100"), start, 1, 2, rule)
    found = sample(problem, Observable(lambda x: x, lipschitz=1), paths=2000)
    assert holds(found, 1 / 3 + first_move, width=0.4)


def test_continuous_noise_honours_the_rule_at_an_end():
    # The first step is projected onto the end 1/3, which floats cannot hold.
    f = PiecewiseLinear([], [1], ["1/3", 9], lipschitz=1)
    problem = Problem(f, Uniform("1/100"), "1/2", 1, 3, {"1/3": -1})
    at_end = Observable(lambda x: int(x == Fraction(1, 3)), 0, 1)
    assert holds(sample(problem, at_end, iterate=2), 1, width=0.01)
    assert holds(sample(problem), 1, width=0.02)


@pytest.mark.parametrize(("iterate", "value"), [(Average(), 2.5), (TimeAverage([0, 1, 1]), 2.5)])
@pytest.mark.parametrize("of", [None, Observable(lambda x: x, -4, 4)])
def test_averages_and_schedules_with_continuous_noise(iterate, value, of):
    problem = Problem(BOXED, Normal("1/100"), 4, lambda k: 1, 4)
    assert holds(sample(problem, of, iterate, paths=2000), value, width=0.3)


@pytest.mark.parametrize("law", [Normal(), StudentT("5/2"), Laplace(), COIN])
def test_the_upper_bound_comes_under_bound_2_on_the_whole_line(law):
    problem = Problem(ABSOLUTE, law, 1, "1/sqrt(n)", 300)
    assert 0 < sample(problem) < last_iterate_bound(problem, law.second_moment)


@pytest.mark.parametrize(
    ("noise", "why"),
    [
        (sticky, "not established"),
        (timed, "not established"),
        (BlackBox(stats.norm()), "not established"),
        (StudentT(2), "infinite variance"),
    ],
)
def test_with_no_moment_only_a_bounded_domain_gives_an_upper_bound(noise, why):
    found = sample(Problem(ABSOLUTE, noise, 0, 1, 10))
    assert 0 < found.lower < found.upper == math.inf
    assert why in found.note
    assert sample(Problem(BOXED, noise, 0, 1, 10)).upper < 4


def test_nothing_is_claimed_of_a_bare_function():
    found = sample(Problem(ABSOLUTE, Normal(), 0, 1, 3), lambda x: x * x, paths=100)
    assert (found.lower, found.upper) == (-math.inf, math.inf)
    assert "no bound" in found.note


def test_a_function_that_breaks_its_bounds_is_refused():
    with pytest.raises(InputError, match="outside its bounds"):
        sample(Problem(ABSOLUTE, COIN, 0, 1, 2), Observable(lambda x: x, lower=0))


def test_a_function_may_return_intervals():
    of = Observable(lambda x: log(2 + abs(x)), 0, 2)
    assert holds(sample(Problem(BOXED, COIN, 0, 1, 2), of), math.log(3), width=0.03)


def test_known_values():
    assert holds(sample(Problem(HALF_LINE, COIN, 0, 1, 1000), paths=10**5), 0.297871970988, 0.5)
    assert 2.875 < sample(Problem(HALF_LINE, sticky, 0, 1, 50), paths=10**6).lower < 3.02062223362


@pytest.mark.parametrize(
    ("construction", "value", "constant"),
    [(LabelledStates, 0.0666702321911582, 512), (LabelledTimes, 0.181517492182710, 128)],
)
def test_theorem_3(construction, value, constant):
    found = sample(construction(65536, "1/256").problem) * 256
    assert holds(found, value)
    assert found > log(256) / constant


def test_thinned_paths_that_forget_their_states_are_still_right(monkeypatch):
    monkeypatch.setattr(calls, "_MAX_REMEMBERED", -(10**9))
    monkeypatch.setattr(calls, "_SAVINGS", 1)

    monkeypatch.setattr(engine, "TracedRun", Mock(side_effect=UntraceableError))

    def scattered(query):
        return (
            Law.uniform(Fraction(w, 97) for w in range(-60, 61)) if query.k < 3 else sticky(query)
        )

    problem = Problem(BOXED, lambda q: scattered(q) if q.k != 3 else COIN, 0, 1, 5)
    thinned, whole = sample(problem), sample(problem, paths=2**17)
    assert agrees(thinned, exact := expectation(problem, engine="exact"))
    assert agrees(whole, exact)
    assert 3 * (whole.upper - whole.lower) < thinned.upper - thinned.lower < 1


def test_a_black_box_sees_the_run():
    def recoil(generator, query):
        assert (query.horizon, query.stepsize, query.subgradient) == (3, 0.5, 1)
        return -2 if query.k == 1 else query.last_noise + query.x + generator.uniform(-0.1, 0.1)

    problem = Problem(PiecewiseLinear([], [1], [1, 4]), BlackBox(recoil), 2, "1/2", 3)
    assert holds(sample(problem, paths=4000), 0.75, width=0.1)


@pytest.mark.parametrize(
    ("draw", "error", "message"),
    [
        (lambda generator: 1 / 0, UserCodeError, "ZeroDivisionError"),
        (lambda generator: math.nan, InputError, "nan"),
        (lambda generator: None, InputError, "None"),
        (lambda generator: "one", InputError, "'one'"),
        (lambda generator: [1, 2], InputError, "not one number"),
    ],
)
def test_a_broken_black_box_is_reported(draw, error, message):
    with pytest.raises(error, match=message):
        sample(Problem(BOXED, BlackBox(draw), 0, 1, 2))


UNIT_NOISES = [
    Law.uniform(Vector([a, b]) for a in (-1, 1) for b in (-1, 1)),
    Uniform("sqrt(3)"),
    BlackBox(stats.uniform(-math.sqrt(3), 2 * math.sqrt(3))),
    BlackBox(lambda generator: generator.choice([-1, 1], 2)),
    BlackBox(lambda generator, query: generator.choice([-1, 1], len(query.x))),
]


@pytest.mark.parametrize("noise", UNIT_NOISES)
@pytest.mark.parametrize("iterate", [None, Average(), TimeAverage()])
def test_a_quadratic_in_two_dimensions(noise, iterate):
    # No path reaches a wall, so only the mean and covariance of the noise matter.
    bowl = Quadratic([1, 3], centre=[1, 1], axes=[[1, 1], [1, -1]], domain=[0, 2])
    problem = Problem(bowl, UNIT_NOISES[0], ["3/2", 1], "1/4", 2)
    exact = expectation(problem, iterate=iterate, engine="exact")
    found = sample(problem.replace(noise=noise), iterate=iterate, paths=2000)
    assert holds(found, float(exact), width=0.2)


@pytest.mark.parametrize("noise", [Uniform("1/100"), BlackBox(lambda generator, query: 0)])
def test_a_quadratic_is_projected_exactly_onto_an_end(noise):
    problem = Problem(Quadratic(1, domain=["1/3", 9]), noise, 1, 1, 3)
    at_end = Observable(lambda x: int(x == Fraction(1, 3)), 0, 1)
    assert holds(sample(problem, at_end, paths=1000), 1, width=0.1)


def test_a_quadratic_whose_centre_is_outside_its_domain():
    # X₂ is uniform on [3, 5], and f⋆ = f(1).
    problem = Problem(Quadratic(1, domain=[1, 9]), Uniform(2), 8, "1/2", 2)
    assert holds(sample(problem, paths=10**5), (16 + 1 / 3 - 1) / 2, width=0.2)


def test_a_diverging_run_is_refused():
    with pytest.raises(TooLargeError, match="diverges"):
        sample(Problem(Quadratic(1), Normal(), 1, 100, 300), paths=10)


@pytest.mark.parametrize("noise", [UNIT_NOISES[0], Normal()])
def test_inequality_18_bounds_a_convex_run_in_two_dimensions(noise):
    problem = Problem(MaxAffine([[1, 0], [-1, 0]]), noise, [0, 0], 1, 2)
    # The first slope moves x to −1 − W.
    value = 1 if isinstance(noise, Law) else stats.foldnorm(1).mean()
    assert holds(sample(problem, paths=3000), value, width=0.7)


@pytest.mark.parametrize("f", [ABSOLUTE, Quadratic(1, domain=[-1, 1])])
def test_noise_far_below_rounding_gives_no_false_precision(f):
    problem = Problem(f, Uniform("1e-50"), "1/3", "1e-30", 3)
    assert agrees(sample(problem), expectation(problem.replace(noise=Law({0: 1}))))


def test_the_result_does_not_depend_on_threads():
    problem, results = Problem(ABSOLUTE, StudentT(3), 1, "1/20", 400), set()
    for threads in (1, 2, 3):
        with using_threads(threads):
            results.add(sample(problem, paths=70_001).floats())
    assert len(results) == 1


def test_the_seed_comes_from_the_attempt_and_refinement_narrows():
    problem = Problem(BOXED, Normal(), 1, "1/3", 100)
    with Attempt(seed=5) as attempt:
        coarse = sample(problem)
    with Attempt(seed=5, refinement=1):
        fine = sample(problem)
    assert attempt.samples == 1
    assert coarse.floats() == sample(problem, seed=5).floats() != sample(problem, seed=6).floats()
    assert 2 * (fine.upper - fine.lower) < coarse.upper - coarse.lower


def test_memory_does_not_grow_with_paths_or_steps():
    problem, peaks = Problem(BOXED, COIN, 0, 1, 20), []
    sample(problem)
    for paths, horizon in ((2**17, 20), (2**21, 20), (256, 10**6)):
        tracemalloc.start()
        sample(problem.replace(horizon=horizon), paths=paths)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert max(peaks) < 1.2 * peaks[0]


@pytest.mark.parametrize(
    ("changes", "paths", "message"),
    [
        ({"horizon": 2**40}, None, "too many"),
        ({}, 10**18, "paths"),
        ({"horizon": 10**9, "stepsize": lambda k: 1}, None, "horizon"),
        ({"stepsize": "1e-400"}, None, "stepsize"),
        ({"noise": Normal("1e400")}, None, "scale"),
    ],
)
def test_jobs_past_a_limit_are_refused(changes, paths, message):
    with pytest.raises(TooLargeError, match=message):
        sample(Problem(ABSOLUTE, Normal(), 0, 1, 10).replace(**changes), paths=paths)


@pytest.mark.parametrize("iterate", [None, Average(), TimeAverage()])
@pytest.mark.parametrize(
    "problem",
    [
        Problem(Quadratic(1, 2, domain=[-1, 1]), Law({-1: "3/4", 3: "1/4"}), 0, "1/2", 8),
        Problem(
            Quadratic([1, 3], domain=[-1, 1]), Law.uniform([[1, 2], [-1, -2]]), [1, 0], "1/2", 8
        ),
    ],
)
def test_finite_noise_on_a_stable_quadratic_needs_no_exact_states(problem, iterate, monkeypatch):
    monkeypatch.delattr(engine, "ExactSimulation")
    exact = float(expectation(problem, iterate=iterate).exact)
    assert holds(sample(problem, iterate=iterate, paths=100_000), exact, width=exact / 4)


def test_an_unstable_quadratic_keeps_exact_states():
    # The start is a fixed point, which rounding would leave.
    problem = Problem(Quadratic(3, domain=[-1, 1]), Law({"3/10": 1}), "-1/10", 2, 200)
    assert holds(sample(problem), 0.015, width=0.01)


def test_steps_without_noise_count_as_work_unless_the_run_is_at_rest():
    cycle = Problem(PiecewiseLinear([0], [-2, 3]), Law({0: 1}), 0, 1, 10**9, "left")
    with pytest.raises(TooLargeError, match="too many to sample"):
        sample(cycle, paths=10**5)
    assert sample(cycle.replace(subgradient="least"), paths=10**5).lower == 0


@pytest.mark.parametrize(
    ("f", "states"),
    [
        (
            PiecewiseQuadratic([-1, "1/3"], [1, -1, 2], [2, 0, 1], [-3, 2]),
            ["1/3", -3, -2, 0, 1, -1],
        ),
        (
            MaxAffine([[0, 1], [1, 0], [1, 0], [-1, -1]], [0, 0, 0, 1], [-2, 2]),
            [["2/3", "2/3"], [2, 2], [1, 0], [-1, 1], [-2, -2]],
        ),
    ],
)
def test_arrays_follow_the_exact_objective_also_on_kinks(f, states):
    for state in states:
        problem = Problem(f, Uniform("1e-6"), state, "1/4", 2)
        expected = f.gap(problem.step(1, problem.start, 0 * problem.start))
        found = sample(problem, paths=20_000)
        assert holds(found, float(expected), width=float(f.largest_gap) / 100)
