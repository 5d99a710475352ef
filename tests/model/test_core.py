import pickle
from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lastiterate
from lastiterate import Descent, InputError, Interval, Law, PiecewiseLinear, Problem, Query, Slope
from lastiterate.errors import UserCodeError
from lastiterate.model import TracedOracle
from lastiterate_strategies import (
    continuous_laws,
    descents,
    excursions,
    objectives,
    points_in,
    problems,
    slopes,
)

ABSOLUTE = PiecewiseLinear([0], [-1, 1])
COIN = Law.uniform([-1, 1])
PUBLIC = {name: getattr(lastiterate, name) for name in lastiterate.__all__}


@given(problems() | problems(noise=continuous_laws()) | excursions())
def test_repr_and_pickle_rebuild_the_object(value):
    assert eval(repr(value), dict(PUBLIC)) == value == pickle.loads(pickle.dumps(value))


def test_objects_are_frozen():
    with pytest.raises(AttributeError, match="frozen"):
        ABSOLUTE.slopes = ()


@given(objectives(), st.data())
def test_subgradients_support_the_objective(f, data):
    x, y = (data.draw(points_in(f.domain) | st.sampled_from([*f.corners] or [0])) for _ in "xy")
    assert f.gap(f.nearest_minimiser(x)) == 0 <= f.gap(x) <= f.largest_gap
    assert (y in f.sublevel(f.gap(x))) == (f.gap(y) <= f.gap(x))
    for g in (*f.subgradient_grid(x, 2), f.subgradient(x)):
        assert abs(g) <= f.lipschitz
        assert f.gap(y) >= f.gap(x) + g * (y - x)


def test_an_end_allows_every_subgradient_up_to_the_lipschitz_constant():
    f = PiecewiseLinear([], ["1/2"], [0, 1], lipschitz=2)
    assert f.subdifferential(0) == Interval(-2, "1/2")
    assert f.subdifferential(1) == Interval("1/2", 2)
    assert Problem(f, COIN, 0, 1, 2, {0: -2}).step(1, 0, 1) == 1
    for rule in ("least", "left", "right"):
        assert Problem(f, COIN, 0, 1, 2, rule).subgradient_at(1, 0) == Fraction(1, 2)


@given(descents(slopes() | slopes(monotone=False)))
def test_the_envelope_is_the_supremum(descent):
    """Against Definition 4 read directly, with points just beside each knot for the limits."""
    near, slope = Fraction(1, 10**30), descent.slope
    beside = [place + shift for place in slope.places for shift in (-near, 0, near)]
    for z in descent.critical_points():
        tried = [s for s in (*beside, z, z / 2, z / 3) if 0 <= s <= z]
        best = max(0, *(s - descent.stepsize * slope(s) for s in tried))
        assert best <= descent.envelope(z) <= best + near * 10**12


@given(descents())
def test_the_envelope_is_linear_between_its_corners(descent):
    for a, b in pairwise(descent.corners()):
        for share in (Fraction(1, 100), Fraction(1, 2), Fraction(99, 100)):
            chord = (1 - share) * descent.envelope(a) + share * descent.envelope(b)
            assert descent.envelope(a + share * (b - a)) == chord


def test_the_supremum_need_not_be_attained():
    m = Slope.steps([1], [0, 1], at_jumps=[1])
    assert (Descent(m, 1).envelope(1), 1 - m(1)) == (1, 0)


def test_area_of_a_ramp_with_a_jump():
    m = Slope([(0, 0), (2, 1, 2, 3)], length=5)
    assert [m.area(z) for z in (1, 2, 5)] == [Fraction(1, 4), 1, 10]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: PiecewiseLinear([0], [1, -1]), "slopes: 1 is followed by -1"),
        (lambda: PiecewiseLinear([], [1]), "no minimum"),
        (lambda: PiecewiseLinear([2], [-1, 1], [0, 1]), "kinks: 2"),
        (lambda: Interval(1, 0), r"\[1, 0\] is empty"),
        (lambda: Law({0: "1/2", 1: "1/3"}), "sum to 5/6"),
        (lambda: Law({0: 2, 1: -1}), "-1 is negative"),
        (lambda: Law({-2: 0.333, 1: 0.666}), r'exact spelling is Law\({-2: "1/3", 1: "2/3"}\)'),
        (lambda: Problem(PiecewiseLinear([], [1], [0, 1]), COIN, 2, 1, 2), "start: 2"),
        (lambda: Problem(ABSOLUTE, COIN, 0, 0, 2), "stepsize: 0"),
        (lambda: Problem(ABSOLUTE, COIN, 0, 1, 10**18), "horizon: 1000000000000000000"),
        (lambda: Problem(ABSOLUTE, COIN, 0, 1, 2, {0: 2}), "2 at x = 0 is outside"),
        (lambda: Problem(ABSOLUTE, COIN, 0, 1, 2, "lest"), "did you mean 'least'"),
    ],
)
def test_bad_input_names_the_key_and_the_value(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_an_oracle_may_match_on_its_query():
    def by_class(query):
        match query:
            case Query(k=1):
                return COIN
        return Law({0: 1})

    def by_position(query):
        match query:
            case (1, *_):
                return COIN
        return Law({0: 1})

    for oracle in (by_class, by_position):
        assert lastiterate.expectation(Problem(ABSOLUTE, oracle, 0, 1, 2)).exact == 1
        assert lastiterate.expectation(Problem(ABSOLUTE, oracle, 0, 1, 3)).exact == 0


def test_an_exception_in_an_oracle_is_the_users():
    with pytest.raises(UserCodeError, match=r"k=3, x=0.*ZeroDivisionError"):
        TracedOracle(lambda query: Law({1 / query.x: 1}))(Query(3, 0, 0, 1, 9))
