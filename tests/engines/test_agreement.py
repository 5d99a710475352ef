"""Exact values, enclosures and an enumeration of paths, held against each other."""

import math
from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from engines.enumeration import ABSOLUTE, COIN, enumerated, five_pieces, holds, is_narrow, paths
from lastiterate import (
    Average,
    InputError,
    Law,
    Observable,
    PiecewiseLinear,
    Problem,
    TimeAverage,
    expectation,
    log,
    sqrt,
)
from lastiterate.engines import law_of, snapshots
from lastiterate.engines.forward.enclosure import enclose
from lastiterate.engines.forward.exact import digits, exact_masses, packed
from lastiterate.engines.forward.integral import Masses, integrate
from lastiterate.engines.question import Question
from lastiterate.engines.states.graph import Graph
from lastiterate.engines.states.lattice import Lattice
from lastiterate.model import Objective, Process, TracedOracle
from lastiterate.model.oracles.tabulated import Subgradients, Tabulated
from lastiterate_strategies.problems import problems, schedules

SHORT = st.integers(1, 5)
ITERATES = st.sampled_from(
    [None, 1, Average(), TimeAverage(), TimeAverage(lambda k: k % 2), TimeAverage(sqrt)]
)
SKEWED = Law({-2: "1/3", 1: "2/3"})


def cubic(x):
    return x**3 - 1


def by_time(query):
    return Law.uniform([-query.k, 0, Fraction(1, 2)]) if query.k != 2 else COIN


def by_state(query):
    return SKEWED if query.x > 0 else COIN


def late_state(query):
    return by_state(query) if query.k > 2 else COIN


def late_memory(query):
    """Raises unless it is shown the true past."""
    return Law({query.last_noise / 2: "1/3", 1: "2/3"}) if query.k > 2 else COIN


def stale(query):
    old = query.last_subgradient
    return COIN if old is None else COIN.map(lambda w: w + old - query.subgradient)


def irrational(query):
    return Law({-sqrt(2): 1 / sqrt(3), query.stepsize: 1 - 1 / sqrt(3)})


def forgiving(query):
    try:
        return by_state(query)
    except Exception:
        return Law({5: 1})


def check(problem, of=None, iterate=None):
    value = enumerated(problem, of, iterate)
    assert expectation(problem, of, iterate=iterate, engine="exact").exact == value
    found = expectation(problem, of, iterate=iterate, engine="enclosure")
    assert found.engine == "enclosure"
    assert found.lower <= value <= found.upper
    assert is_narrow(found, of and enumerated(problem, lambda x: abs(of(x)), iterate))


@given(problems(horizon=SHORT), st.sampled_from([None, cubic]), ITERATES)
def test_one_law(problem, of, iterate):
    check(problem, of, iterate)


@given(
    problems(
        noise=st.sampled_from(
            [by_time, by_state, late_state, late_memory, stale, irrational, forgiving]
        ),
        horizon=st.integers(3, 6),
    ),
    st.sampled_from([None, TimeAverage()]),
)
def test_oracles(problem, iterate):
    check(problem, iterate=iterate)


@given(problems(stepsize=schedules(5), horizon=5), ITERATES)
def test_schedules(problem, iterate):
    check(problem, iterate=iterate)


def test_a_subgradient_rule_that_reads_the_step():
    check(Problem(ABSOLUTE, COIN, 0, 1, 8, lambda k, x: Fraction(k % 3 - 1)))


@given(problems(horizon=st.integers(1, 14)))
def test_the_lattice_and_the_graph_agree(problem):
    question = Question.read(problem, None, None)
    spaces = (
        Lattice.of(Process(problem), question.steps),
        Graph.of(Process(problem), question.steps),
    )
    one, other = (integrate(question, s, exact_masses(question, s, math.inf))[0] for s in spaces)
    assert one == other
    assert all(holds(enclose(question, space, math.inf), one) for space in spaces)


def check_digits(lattice):
    laws = digits.propagate(lattice), packed.propagate(lattice, Masses(0, [1], 1))
    assert dict(laws[0].atoms(lattice)) == dict(laws[1].atoms(lattice))


@given(problems(horizon=st.integers(2, 90)))
def test_digits_and_packed_integers_agree(problem):
    lattice = Lattice.of(Process(problem), problem.horizon - 1)
    assume(digits.cost(lattice) < 2e7)
    check_digits(lattice)


@st.composite
def banded_problems(draw):
    steps = draw(st.sampled_from([None, schedules(6)]))
    problem = draw(problems(horizon=6, stepsize=steps))
    edges = st.sets(st.integers(-6, 6), max_size=4).map(sorted)
    bands = [draw(edges) for _ in range(5)]
    table = [(row, [draw(st.integers(0, 2)) for _ in range(len(row) + 1)]) for row in bands]
    f = problem.objective
    choices = [[draw(st.sampled_from(f.subgradient_grid(c, 2))) for c in f.corners] for _ in bands]
    rule = Subgradients(f.corners, choices) if draw(st.booleans()) else None
    unit = (problem.stepsize_at(1) or 1) * draw(st.sampled_from([1, Fraction(2, 3)]))
    return Tabulated([COIN, SKEWED, Law({"1/2": 1})], unit, table, rule).applied_to(problem)


@given(banded_problems())
def test_banded_oracles(problem):
    check(problem)


@given(problems(horizon=SHORT))
def test_the_law_and_its_snapshots(problem):
    law = Law((xs[-1], chance) for xs, chance in paths(problem))
    assert law_of(problem) == law
    first, *_, last = [*snapshots(problem, [problem.horizon, 1])] * 2
    assert first.error == pytest.approx(float(problem.objective.gap(problem.start)), abs=1e-12)
    assert last.error == pytest.approx(float(enumerated(problem)), abs=1e-12)
    assert last.points @ last.masses == pytest.approx(float(law.mean), abs=1e-12)


def test_many_noise_values_and_many_kinks():
    f = PiecewiseLinear([Fraction(i, 50) for i in range(-49, 50)], range(-50, 50), [-1, 1])
    noise = Law((w, Fraction(w + 501, 500500)) for w in range(-500, 500))
    problem = Problem(f, noise, 0, "1/700", 12)
    assert holds(
        expectation(problem, engine="enclosure"), expectation(problem, engine="exact").exact
    )


def test_a_function_may_return_an_interval():
    problem, of = five_pieces(5), lambda x: log(2 + x)
    value = enumerated(problem, of)
    for engine in ("exact", "enclosure"):
        found = expectation(problem, of, engine=engine)
        assert found.exact is None
        assert found.lower <= value.upper
        assert value.lower <= found.upper
        assert is_narrow(found)


def test_a_function_is_shown_only_the_states_that_occur():
    problem = Problem(PiecewiseLinear([], [0]), COIN, 0, 1, 4)
    for engine in ("exact", "enclosure"):
        assert holds(expectation(problem, lambda x: 1 / x**2, engine=engine), Fraction(7, 9))


def test_rare_states_count_when_a_function_is_huge_there():
    """For a simple walk E (3/2)^X = (13/12)^steps, nearly all of it from the far tail."""
    problem = Problem(PiecewiseLinear([], [0]), COIN, 0, 1, 1001)
    found = expectation(problem, lambda x: Fraction(3, 2) ** int(x), engine="enclosure")
    assert holds(found, Fraction(13, 12) ** 1000)


def test_mass_lost_to_underflow_is_accounted_for():
    problem = Problem(PiecewiseLinear([], [0]), COIN, 0, 1, 1201)
    found = expectation(problem, lambda x: 2**1200 * (x == 1200), engine="enclosure")
    assert found.lower <= 1 <= found.upper


def test_stated_bounds_clip_an_enclosure():
    found = expectation(five_pieces(500), Observable(lambda x: 1, 0, 1), engine="enclosure")
    assert found.upper == 1


def test_the_callers_memo_learns_every_law():
    memo = TracedOracle(by_time)
    expectation(Problem(ABSOLUTE, memo, 0, 1, 5))
    assert max(law.second_moment for law in memo.laws()) == Fraction(65, 12)


def test_an_earlier_iterate_leaves_the_oracles_horizon():
    problem = Problem(ABSOLUTE, lambda query: Law({query.horizon: 1}), 0, 1, 9)
    assert expectation(problem, iterate=2).exact == 9


@pytest.mark.parametrize("denominator", [3, 1009, 10**7 + 19, 10**10 + 19])
def test_digits_of_every_length(denominator):
    chance = Fraction(1, denominator)
    lattice = Lattice.of(
        Process(five_pieces(60, "1/4").replace(noise=Law({-1: chance, 1: 1 - chance}))), 59
    )
    check_digits(lattice)


@pytest.mark.parametrize("atoms", [2, 4, 30])
def test_long_pieces_that_overlap(atoms):
    noise = Law.uniform(Fraction(2 * i + 1 - atoms, atoms) * 4 for i in range(atoms))
    problem = five_pieces(80, "1/100").replace(noise=noise, start=0)
    value = expectation(problem, engine="exact").exact
    assert holds(expectation(problem, engine="enclosure"), value)


class Plane:
    is_bounded = False

    def __contains__(self, x):
        return True

    def project(self, x):
        return x


class Bowl(Objective):
    def __init__(self):
        self._store(domain=Plane())

    def gap(self, x):
        return x @ x / 2

    def subgradient(self, x):
        return x

    def nearest_minimiser(self, x):
        return x * 0


@pytest.mark.parametrize("iterate", [None, Average(), TimeAverage()])
@pytest.mark.parametrize("stepsize", ["1/2", "1/sqrt(n)"])
def test_another_objective_in_two_dimensions(stepsize, iterate):
    noise = Law.uniform([(1, 0), (0, 1), (-1, -1)])
    check(Problem(Bowl(), noise, [1, 2], stepsize, 5), iterate=iterate)


@pytest.mark.parametrize("engine", ["exact", "enclosure"])
def test_bounds_that_the_function_breaks_are_refused(engine):
    problem = five_pieces(50)
    for function in (abs, problem.objective.gap):
        with pytest.raises(InputError, match="outside its bounds"):
            expectation(problem, Observable(function, 0, Fraction(1, 100)), engine=engine)
