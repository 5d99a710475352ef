"""Each objective's constants are checked against their definitions, and its minimum apart."""

import math
import pickle
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import lastiterate
from lastiterate import (
    Box,
    FiniteSum,
    InputError,
    Interval,
    Law,
    MaxAffine,
    Normal,
    OneBit,
    PiecewiseLinear,
    PiecewiseQuadratic,
    PowerLaw,
    Problem,
    Quadratic,
    Sampling,
    Vector,
    exact,
    gradient_moments,
    sqrt,
    squared_norm,
)
from lastiterate.checking.encoding import decode, encode
from lastiterate.model.space.box import sides_of
from lastiterate.model.space.vector import coordinates_of
from lastiterate_strategies import (
    finite_sums,
    intervals,
    max_affines,
    noises,
    piecewise_quadratics,
    points,
    quadratics,
)

COIN = Law.uniform([-1, 1])
SIDES = intervals() | st.just(Interval())
KINDS = {
    "quadratic": quadratics(side=SIDES, convexity="convex"),
    "unconstrained": quadratics(convexity="convex"),
    "finite sum": finite_sums(side=SIDES),
    "max affine": max_affines(st.integers(2, 3), SIDES),
    "wells": piecewise_quadratics(SIDES),
    "kinked": piecewise_quadratics(SIDES, "lipschitz", smooth=False),
}
every_kind = pytest.mark.parametrize("kind", KINDS)


def inner(x, y):
    return sum(a * b for a, b in zip(coordinates_of(x), coordinates_of(y), strict=True))


def point_of(data, f):
    return f.domain.project(data.draw(points(len(sides_of(f.domain)))))


@every_kind
@given(data=st.data())
def test_the_constants_meet_their_definitions(kind, data):
    f = data.draw(KINDS[kind])
    x, y = point_of(data, f), point_of(data, f)
    above_tangent = f.gap(y) - f.gap(x) - inner(f.subgradient(x), y - x)
    assert above_tangent >= f.strong_convexity * squared_norm(y - x) / 2
    if f.smoothness < math.inf:
        change = squared_norm(f.subgradient(y) - f.subgradient(x))
        assert change <= f.smoothness**2 * squared_norm(y - x)
    assert f.squared_gradient(x) <= f.lipschitz**2
    assert 0 <= f.gap(x) <= f.largest_gap


@every_kind
@given(data=st.data())
def test_the_nearest_minimiser_is_one_and_no_other_is_nearer(kind, data):
    f = data.draw(KINDS[kind])
    x, other = point_of(data, f), f.nearest_minimiser(point_of(data, f))
    best = f.nearest_minimiser(x)
    assert best in f.domain
    assert f.gap(best) == 0
    assert f.squared_distance(x) <= squared_norm(x - other)
    if f.strong_convexity >= 0:
        assert inner(x - best, other - best) <= 0


@every_kind
@given(data=st.data())
def test_every_way_of_storing_rebuilds_it(kind, data):
    f = data.draw(KINDS[kind])
    names = {name: getattr(lastiterate.model, name) for name in lastiterate.model.__all__}
    x = point_of(data, f)
    for copy in (eval(repr(f), names), decode(encode(f), "f"), pickle.loads(pickle.dumps(f))):
        assert (copy, copy.gap(x)) == (f, f.gap(x))


@given(max_affines(st.integers(2, 4), SIDES))
def test_the_least_value_agrees_with_a_linear_program(f):
    solved = linprog(
        [0] * len(f.slopes[0]) + [1],
        [[*map(float, slope), -1] for slope in f.slopes],
        [-float(b) for b in f.intercepts],
        bounds=[(float(s.lower), float(s.upper)) for s in f.domain.sides] + [(None, None)],
    )
    assert float(f.least_value) == pytest.approx(solved.fun, abs=1e-9)


def test_a_far_minimum_on_a_gentle_slope_is_found():
    f = MaxAffine([["-1e-9", 0], [1, 0]], [0, -(10**12)])
    assert f.least_value == Fraction(-(10**12), 10**9 + 1)


def test_a_minimiser_with_thirds_is_its_own_nearest():
    x = Vector(["17/6", "-7/2"])
    assert MaxAffine([[0, 0]], domain=[["5/2", "17/6"], [-4, "-7/2"]]).nearest_minimiser(x) == x


def test_an_irrational_point_has_an_exact_nearest_minimiser():
    f = MaxAffine([[1, 1], [-1, -1]])
    assert f.nearest_minimiser(Vector([sqrt(2), 0])) == Vector([sqrt(2) / 2, -sqrt(2) / 2])


@given(finite_sums(side=SIDES), st.data())
def test_a_finite_sum_is_the_mean_of_its_terms(f, data):
    x, y = point_of(data, f), point_of(data, f)
    assert (f.gap(x) - f.gap(y)) * len(f.terms) == sum(t.gap(x) - t.gap(y) for t in f.terms)


def test_constants_are_the_best_ones():
    bowl = Quadratic([1, 4], centre=[0, 1], domain=[-1, 2])
    assert (bowl.smoothness, bowl.strong_convexity) == (4, 1)
    assert (bowl.largest_gap, bowl.lipschitz) == (10, sqrt(68))
    assert bowl.domain.diameter == sqrt(18)
    huber = PiecewiseQuadratic([-1, 1], [0, 1, 0], [-1, 0, 1])
    assert (huber.smoothness, huber.strong_convexity, huber.lipschitz) == (1, 0, 1)
    peak = PiecewiseQuadratic([0], [0, 0], [1, -1], [-1, 2])
    assert (peak.smoothness, peak.strong_convexity, peak.largest_gap) == (math.inf, -math.inf, 2)


@every_kind
@given(data=st.data())
def test_established_moments_hold_at_each_point(kind, data):
    f = data.draw(KINDS[kind])
    problem = Problem(f, data.draw(noises(f)), point_of(data, f), 1, 2)
    moments, law = gradient_moments(problem), problem.noise_at(1, problem.start)
    gradient = law.map(lambda w: w + f.subgradient(problem.start))
    assert moments.is_unbiased
    assert squared_norm(law.mean) == 0
    assert law.second_moment <= moments.variance
    assert gradient.second_moment <= moments.second_moment


def test_the_variance_of_sampling_is_its_supremum_over_a_box():
    f = FiniteSum(Quadratic(a, c, domain=[-1, 2]) for a, c in [([1, 2], [0, 1]), ([3, 0], [1, 1])])
    problem = Problem(f, Sampling(f, ["1/4", "3/4"]), [0, 0], 1, 2)
    corners = map(Vector, product([-1, 2], repeat=2))
    largest = max(problem.noise_at(1, x).second_moment for x in corners)
    assert gradient_moments(problem).variance == largest


UNEVEN = FiniteSum([Quadratic(1), Quadratic(3, 1)])


@pytest.mark.parametrize(
    ("f", "noise", "expected"),
    [
        (UNEVEN, Sampling(UNEVEN), (True, math.inf, math.inf)),
        (UNEVEN, Sampling(UNEVEN, ["1/3", "2/3"], reweighted=False), (False, math.inf, math.inf)),
        (Quadratic(1), Sampling(UNEVEN), (False, math.inf, math.inf)),
        (Quadratic(1), lambda query: COIN, (False, math.inf, math.inf)),
        (Quadratic(1), OneBit(), (False, math.inf, math.inf)),
        (Quadratic(1, domain=[-1, 1]), Law({1: 1}), (False, 1, math.inf)),
        (Quadratic([1, 1], domain=[-1, 1]), Normal(2), (True, 8, 10)),
    ],
)
def test_only_what_is_established_is_reported(f, noise, expected):
    assert gradient_moments(Problem(f, noise, f.centre, 1, 2)) == expected


def test_power_laws():
    assert [PowerLaw(3, "3/2", 1)(k) for k in (1, 3)] == [exact("3/4*sqrt(2)"), Fraction(3, 8)]
    step = PowerLaw(1, "3/4")(16)
    assert step.lower <= Fraction(1, 8) <= step.upper
    decided = [PowerLaw(1, p) for p in (0, "1/2", "0.51", 1, "1.01")]
    assert [not law.is_summable for law in decided] == [True, True, True, True, False]
    assert [law.is_square_summable for law in decided] == [False, False, True, True, True]
    problem = Problem(Quadratic(1), COIN, 1, PowerLaw(2, offset=1), 4)
    assert decode(encode(problem), "problem") == problem


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Box([]), "at least one side"),
        (lambda: Box([1, 2]), "two ends"),
        (lambda: Quadratic([]), "curvatures: .. has no coordinates"),
        (lambda: Quadratic([[2, 1], [1, 2]]), "is a matrix"),
        (lambda: Quadratic([1, -1]), "-1 is negative"),
        (lambda: Quadratic([1, 1], centre=3), "centre: 3"),
        (lambda: Quadratic([1, 1], domain=[[0, 1]]), "2 dimensions"),
        (lambda: Quadratic([1, 1], axes=[[1, 0], [1, 1]]), "orthogonal"),
        (lambda: Quadratic([1, 1], axes=[[1, 0], [0, 0]]), "non-zero"),
        (lambda: Quadratic([1, 1], axes=[[1, 1], [1, -1]], domain=[1, 2]), "must hold the centre"),
        (lambda: FiniteSum([]), "one or more"),
        (lambda: FiniteSum([Quadratic(1), Quadratic([1, 1])]), "same axes and domain"),
        (lambda: Sampling(Quadratic(1)), "not a finite sum"),
        (lambda: Sampling(UNEVEN, [1, 0]), "chances"),
        (lambda: MaxAffine([[1, 0], [0, 1]]), "no minimum"),
        (lambda: MaxAffine([[1, 0], [1]]), "one length"),
        (lambda: MaxAffine([[0, 0]], [1, 2]), "intercepts"),
        (lambda: PiecewiseQuadratic([0], [1], [0, 0]), "2 curvatures"),
        (lambda: PiecewiseQuadratic([0], [1, -1], [0, 0]), "no minimum"),
        (lambda: PiecewiseQuadratic([0], [0, 1], [1, 1]), "no minimum"),
        (lambda: PowerLaw(0), "scale"),
        (lambda: PowerLaw(1, -1), "exponent"),
        (lambda: PowerLaw(offset=-1), "offset"),
        (lambda: Problem(Quadratic([1, 1]), COIN, [0, 0], 1, 3), "noise: -1"),
        (lambda: Problem(Quadratic([1, 1]), Normal(), 0, 1, 3), "start: 0"),
        (lambda: Problem(PiecewiseLinear([], [0]), COIN, [0, 0], 1, 3), "differ in dimension"),
        (lambda: Problem(Quadratic(1), OneBit(), 2, 1, 3).noise_at(1, 2), "cannot have the mean"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_a_centre_past_the_range_of_floats():
    assert Quadratic(1, "1e400").lipschitz == float("inf")
    assert Quadratic([1, 1], ["1e400", 0], domain=[[0, "inf"], [0, 1]]).largest_gap == float("inf")
    assert Quadratic(1, "1e400", domain=["-inf", 0]).largest_gap == math.inf
    assert MaxAffine([[1, 0], [-1, 0]], ["1e400", 0]).largest_gap == math.inf
