import json
from fractions import Fraction as F

import pytest
from hypothesis import strategies as st

from lastiterate import (
    Average,
    ConvexHull,
    Interpolant,
    Interval,
    Law,
    Problem,
    assuming,
    at_most,
    audit,
    claim,
    equal,
    expectation,
    find,
    inner,
    replay,
    sqrt,
    squared_norm,
)
from lastiterate.checking.gram.counterexample import Refuter
from lastiterate.checking.gram.stage import counterexamples_along, free_cases, in_any_dimension
from lastiterate.checking.result import Result, Verdict
from lastiterate_strategies import (
    lipschitz_objectives,
    max_affines,
    points,
    points_in,
    positives,
    rationals,
    runs,
    smooth_objectives,
    smooth_runs,
    upper_bounds,
    vectors,
)


def counterexample(statement, seed):
    return Refuter(statement, seed).counterexample(free_cases(statement, str(seed)))


def on(objectives):
    return {"f": objectives, "x": lambda f: points_in(f.domain)}


def test_theorem_2_fails_in_higher_dimension_at_13():
    statement = find("theorem-2.higher-dimensions")
    result = in_any_dimension(statement, Result(statement.id, Verdict.PASSED), seed=5, shard=0)
    stored = json.loads(json.dumps(result.witness))
    problem = stored["simplest"]["inputs"]["problem"]
    assert (result.verdict, str(result.evidence)) == ("refuted", "exact")
    assert (problem["horizon"], problem["objective"]["type"]) == (13, "Interpolant")
    assert [result.verdict for result in replay(stored)] == ["refuted"]


def last_iterate(f, x, c=F(7, 10)):
    """The worst case is 0.7272 in five dimensions, and about 1/2 in one."""
    assuming(f.lipschitz <= 1 and f.squared_distance(x) <= 1)
    for _ in range(4):
        x = x - 0.5 * f.subgradient(x)
    return at_most(f.gap(x), c)


def test_a_loop_of_steps_is_refuted_only_where_it_is_false():
    false = claim(given=on(lipschitz_objectives(Interval())))(last_iterate)
    assert isinstance(counterexample(false, 0).inputs["f"], Interpolant)
    assert counterexample(false.variant("true", "", c="0.728"), 0) is None


def test_a_counterexample_is_followed_to_the_last_constant_that_fails():
    false = claim(given=on(lipschitz_objectives(Interval())))(last_iterate)
    s = F(2)
    for _ in range(3):
        s += 1 / s
    worst = (s**2 / 2 - 4) / 2 + 1 / s**2
    assert 0 < worst - max(counterexamples_along(false, "c", 0)) < F(1, 10**5)


@pytest.mark.parametrize(
    ("objectives", "dimension"),
    [
        (max_affines(2), None),
        (max_affines(7), 7),
        (lipschitz_objectives(Interval(-9, 9)), None),
        (lipschitz_objectives(Interval()).filter(lambda f: True), None),
    ],
)
def test_what_the_user_stated_is_kept(objectives, dimension):
    case = counterexample(claim(given=on(objectives))(last_iterate), 0)
    assert (None if case is None else len(case.inputs["x"])) == dimension


def obtuse(a, b, c, d):
    """Four vectors at obtuse angles to one another need three dimensions."""
    products = [inner(u, v) for u, v in ((a, b), (a, c), (a, d), (b, c), (b, d))]
    assuming(all(product < 0 for product in products))
    return at_most(0, inner(c, d))


@pytest.mark.parametrize(
    ("strategy", "dimension"), [(vectors(), 3), (points(2), None), (points(5), 5)]
)
def test_vectors_get_the_dimension_that_it_takes(strategy, dimension):
    case = counterexample(claim(given=dict.fromkeys("abcd", strategy))(obtuse), 0)
    assert (None if case is None else len(case.inputs["a"])) == dimension


def test_a_pass_says_how_many_programmes_were_solved():
    (result,) = audit(claim(given=dict.fromkeys("abcd", points(2)), draws=20)(obtuse))
    assert (result.coverage.programmes, result.coverage.most_vectors) == (1, 4)


def test_a_false_identity_is_refuted_in_either_direction():
    @claim(given={"x": vectors(), "y": vectors()})
    def identity(x, y):
        return equal(squared_norm(x + y), x @ x + 2 * (x @ y) + 1.001 * (y @ y))

    assert counterexample(identity, 0) is not None


def test_a_projection_gets_a_real_domain():
    @claim(given=on(lipschitz_objectives()) | {"step": positives()})
    def averaged(f, x, step):
        assuming(not f.is_unconstrained)
        error = expectation(Problem(f, Law({0: 1}), x, step, 4), iterate=Average())
        return at_most(
            error, 0.99 * (f.squared_distance(x) / (8 * step) + step * f.lipschitz**2 / 2)
        )

    assert isinstance(counterexample(averaged, 0).inputs["f"].domain, ConvexHull)


@pytest.mark.slow
def test_a_radius_stays_an_upper_bound_though_the_claim_does_not_say_so():
    def radius(run):
        return upper_bounds(sqrt(run.objective.squared_distance(run.start)))

    @claim(given={"run": smooth_runs(smooth_objectives(True)), "radius": radius})
    def stays_near(run, radius, c=1):
        f = run.objective
        quiet = run.replace(noise=Law({0: 1}), horizon=3)
        return at_most(expectation(quiet, f.squared_distance), c * radius**2)

    assert counterexample(stays_near, 0) is None
    false = stays_near.variant("false", "", c="0.9")
    run, radius = counterexample(false, 0).inputs.values()
    assert run.objective.squared_distance(run.start) <= radius**2
    assert run.stepsize * run.objective.smoothness <= 1
    opaque = false.variant("opaque", "", given={"radius": lambda run: st.just(run.horizon)})
    assert counterexample(opaque, 0) is None


def descends(f, x, step, c=1):
    moved = x - step * f.subgradient(x)
    return at_most(f.gap(moved) + c * step * f.squared_gradient(x) / 2, f.gap(x))


def test_a_step_stays_in_a_range_that_depends_on_the_objective():
    given = on(smooth_objectives(True)) | {"step": lambda f: rationals(0, 1 / f.smoothness)}
    true = claim(given=given)(descends)
    assert counterexample(true, 0) is None
    f, _, step = counterexample(true.variant("false", "", c="1.5"), 0).inputs.values()
    assert step * f.smoothness <= 1


def test_a_point_that_was_listed_for_another_objective_is_not_kept():
    given = on(smooth_objectives(True)) | {"step": st.just(0)}
    statement = claim("listed", given=given, at={"step": lambda f: [1 / f.smoothness]})
    assert counterexample(statement(lambda f, x, step: at_most(step * f.smoothness, 1)), 0) is None


@pytest.mark.parametrize(
    "function",
    [
        lambda x: at_most(0 * (x @ x), 1),
        lambda x: at_most(x @ x, F(10) ** 400 * (x @ x)),
        lambda x: at_most(F(10) ** -400 * (x @ x), x @ x),
        lambda x: equal(squared_norm(2 * x), 4 * (x @ x)),
        lambda x: at_most(x[0] ** 2, x @ x),
        lambda x: at_most(squared_norm(x + x) - 4 * (x @ x), 0),
    ],
)
def test_a_programme_that_cannot_be_solved_is_no_error(function):
    assert counterexample(claim("true", given=vectors())(function), 0) is None


def test_a_step_that_depends_on_the_horizon_keeps_that_horizon():
    @claim(given=runs(lipschitz_objectives(Interval()), stepsize="1/sqrt(n)"))
    def never_rises(run):
        return at_most(expectation(run), run.objective.gap(run.start))

    run = counterexample(never_rises, 0).inputs["run"]
    assert run.stepsize**2 * run.horizon == 1


def test_a_claim_that_treats_stand_ins_differently_is_not_refuted():
    @claim(given={"x": vectors()})
    def two_faced(x):
        return at_most(x @ x, 0 if "any" in repr(x) else x @ x)

    assert counterexample(two_faced, 0) is None
