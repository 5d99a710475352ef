"""An oracle is asked once for each band. That must give what plain calls at every state give."""

import math
from collections import defaultdict
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engines.enumeration import ABSOLUTE, COIN, five_pieces, holds
from lastiterate import Law, PiecewiseLinear, Problem, expectation, law_of, snapshots
from lastiterate.arithmetic.watch import Watch
from lastiterate.engines.expected_error import expected_error
from lastiterate.engines.forward.exact import digits, packed
from lastiterate.engines.forward.integral import Masses
from lastiterate.engines.states.lattice import Lattice, survey
from lastiterate.model import Process, TracedOracle
from lastiterate.model.noise.oracle import consult

WIDE, SKEWED = Law.uniform([-3, 3]), Law({-2: "1/3", 1: "2/3"})
CONDITIONS = [
    "q.x > 0",
    "q.x >= 0.5",
    "q.x == -0.5",
    "abs(q.x) < 1.2",
    "math.floor(q.x) % 2 == 0",
    "q.subgradient > 0",
    "q.subgradient == 0",
    "q.k % 3 == 1",
    "q.k // 2 % 2",
    "(0, 1, 1, 0, 1)[q.k % 5]",
    "(-1) ** q.k > 0",
    "2 * q.k < q.horizon",
    "q.k == 7",
    "q.x > q.k / 8 - 1",
    "q.x * (q.k % 2) < 0.7",
    "(q.x + q.k) % 2 < 1",
    "q.objective.gap(q.x) > 0.6",
]
LAWS = ["COIN", "WIDE", "SKEWED", "Law({0: 1})", "Law.uniform([-0.5, 1 + q.k % 2])"]
OBJECTIVES = [
    ABSOLUTE,
    PiecewiseLinear([0], [-1, 1], ["-7/3", 2]),
    PiecewiseLinear([-1, 0], [-1, 0, "1/2"], [-2, "inf"]),
]

sources = st.recursive(
    st.sampled_from(LAWS),
    lambda laws: st.builds("({} if {} else {})".format, laws, st.sampled_from(CONDITIONS), laws),
    max_leaves=5,
)


def by_plain_calls(problem):
    """The law of X_n, and every law that the oracle gave."""
    masses, given = {problem.start: Fraction(1)}, set()
    for k in range(1, problem.horizon):
        following = defaultdict(Fraction)
        for x, mass in masses.items():
            given.add(law := consult(problem.noise, problem.query(k, x)))
            for w, chance in law.atoms:
                following[problem.step(k, x, w)] += mass * chance
        masses = following
    return Law(masses), given


@given(
    sources,
    st.sampled_from(OBJECTIVES),
    st.sampled_from([0, "1/2", "-4/3"]),
    st.sampled_from([1, "1/2", "1/2", "1/sqrt(3)"]),
    st.integers(2, 20),
    st.sampled_from([1, 4096]),
)
def test_bands_give_the_law_and_the_variance_of_plain_calls(source, f, start, step, n, width):
    oracle = eval(f"lambda q: {source}", globals() | {"math": math})
    problem = Problem(f, oracle, start, step, n if step != "1/sqrt(3)" else n // 2 + 1)
    law, laws = by_plain_calls(problem)
    traced = TracedOracle(oracle)
    with pytest.MonkeyPatch.context() as patch:
        # Short runs are to use the lattice, and a narrow window is to lose states.
        patch.setattr(survey, "_HEAD_START", 1e8)
        patch.setattr(survey, "_FIRST_WIDTH", width)
        assert law_of(problem.replace(noise=traced)) == law
        assert holds(expectation(problem, engine="enclosure"), law.expect(f.gap))
    assert set(traced.laws()) == laws


def in_a_cycle(query):
    return (COIN, WIDE, SKEWED)[query.k % 3] if query.x > 0 else COIN


def changing(query):
    return in_a_cycle(query) if query.k % 2 or query.k > 1000 else WIDE


@pytest.mark.parametrize("oracle", [in_a_cycle, changing])
@pytest.mark.parametrize("horizon", [2000, 2001, 2002])
def test_a_long_run_keeps_its_place_in_the_cycle(oracle, horizon):
    problem = five_pieces(horizon, "1/2").replace(noise=oracle)
    value = expectation(problem, engine="exact").exact
    assert holds(expectation(problem, engine="enclosure"), value)
    # A chain this small forgets its start, so only the last steps matter.
    last = problem.replace(noise=in_a_cycle, horizon=horizon % 3 + 90)
    assert abs(by_plain_calls(last)[0].expect(last.objective.gap) - value) < 1e-9


def test_the_questions_do_not_grow_with_the_horizon():
    traced = TracedOracle(changing)
    assert expectation(Problem(ABSOLUTE, traced, 0, 1, 10**9)).engine == "enclosure"
    assert traced.calls < 20


def test_digits_and_packed_integers_agree_in_bands():
    lattice = Lattice.of(Process(five_pieces(300, "1/8").replace(noise=in_a_cycle)), 299)
    assert len(lattice.phases[0].transitions) == 3
    laws = digits.propagate(lattice), packed.propagate(lattice, Masses(0, [1], 1))
    assert dict(laws[0].atoms(lattice)) == dict(laws[1].atoms(lattice))


@pytest.mark.parametrize("elsewhere", [lambda: 1 / 0, lambda: None, lambda: WIDE])
def test_a_state_that_cannot_be_reached_counts_for_nothing(elsewhere):
    """From 0 this walk stays on the even numbers from −2 to 2."""

    def oracle(query):
        if query.x == 1 or query.x > 2:
            return elsewhere()
        return COIN if query.x else Law.uniform([-2, 2])

    found = expected_error(Problem(ABSOLUTE, oracle, 0, 1, 500))
    assert (found.variance, found.estimate.note) == (4, "")


def test_a_band_that_the_trace_got_wrong_is_caught_in_every_entry_point():
    kind, kind_of = type(ABSOLUTE.kinks[0]), type

    def oracle(query):
        return (
            COIN if query.x > 0 else WIDE if kind_of(query.x) is kind and query.x < -2 else SKEWED
        )

    problem = Problem(ABSOLUTE, oracle, 0, 1, 12)
    law = by_plain_calls(problem)[0]
    with Watch():
        found, (last,) = law_of(problem), snapshots(problem, [12])
    assert found == law
    assert last.error == pytest.approx(float(law.expect(abs)))
    assert "its trace gives a different law" in expectation(problem).note


def test_the_note_names_the_line_that_stopped_the_trace():
    def oracle(query):
        return WIDE if float(query.x) < 0.5 else SKEWED

    found = expectation(Problem(ABSOLUTE, oracle, 0, "1/16", 60))
    assert f"float() ({__file__}, line {oracle.__code__.co_firstlineno + 1})" in found.note
