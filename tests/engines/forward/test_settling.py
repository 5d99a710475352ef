"""Long runs: stopping early is sound, and enclosures stay as narrow as promised."""

from fractions import Fraction

import pytest

from engines.enumeration import ABSOLUTE, COIN, five_pieces, holds, is_narrow
from lastiterate import Law, Observable, PiecewiseLinear, Problem, TimeAverage, expectation

FLAT = PiecewiseLinear([], [0], [0, 1])
RARE = Fraction(1, 10**17)


@pytest.mark.parametrize("horizon", [3000, 3001, 3002])
@pytest.mark.parametrize(
    "problem",
    [
        five_pieces(2, "1/4"),
        Problem(PiecewiseLinear([0], [-1, 1], [-9, 9]), Law.uniform([-2, 2]), 1, 1, 2),
        Problem(ABSOLUTE, Law({0: 1}), "1/3", 1, 2),
        Problem(PiecewiseLinear([0], [-2, 3]), Law({0: 1}), "1/2", 1, 2),
        Problem(ABSOLUTE, lambda query: Law({0: 1}) if query.x else COIN, "1/3", 1, 2),
    ],
    ids=["mixing", "parity", "period 2", "period 5", "graph"],
)
def test_an_early_stop_keeps_the_phase(problem, horizon):
    problem = problem.replace(horizon=horizon)
    assert holds(
        expectation(problem, engine="enclosure"), expectation(problem, engine="exact").exact
    )


@pytest.mark.parametrize("rate", [RARE, RARE * 10**3, RARE * 10**6])
@pytest.mark.parametrize("on_graph", [False, True])
def test_a_slow_leak_is_not_taken_for_a_settled_law(rate, on_graph):
    law, steps = Law({0: 1 - rate, -1: rate}), 10**5
    noise = (lambda query: law if query.x < 2 else COIN) if on_graph else law
    found = expectation(Problem(FLAT, noise, 0, 1, steps + 1), lambda x: x, engine="enclosure")
    leaked = steps * rate - steps * (steps - 1) // 2 * rate**2  # Short by under (steps·rate)³.
    assert found.lower <= leaked + (steps * rate) ** 3
    assert leaked <= found.upper
    assert is_narrow(found)


@pytest.mark.parametrize("horizon", [10**5, 10**9])
def test_the_limit_of_a_reflected_walk(horizon):
    """Up with chance 1/3 and down with 2/3 settles to a geometric law with mean 1."""
    f = PiecewiseLinear([], [1], [0, "inf"])
    found = expectation(Problem(f, Law({-2: "1/3", 0: "2/3"}), 0, 1, horizon))
    assert found.lower < 1 < found.upper < found.lower + Fraction(horizon, 10**14)


@pytest.mark.parametrize(
    "problem",
    [
        five_pieces(10**5),
        Problem(ABSOLUTE, COIN, "1/3", "0.3/sqrt(n)", 10**5),
        Problem(PiecewiseLinear([0], [0, 1]), COIN, 0, "1/sqrt(n)", 10**5),
        Problem(PiecewiseLinear([0], [-300, 300]), Law.uniform(range(-499, 501)), 1, 1, 10**5),
    ],
    ids=["c/√n", "unbounded", "never settles", "1000 values"],
)
def test_the_width_is_as_promised(problem):
    assert is_narrow(expectation(problem, engine="enclosure"))


@pytest.mark.parametrize("horizon", [10**9, 10**9 + 3])
@pytest.mark.parametrize(("period", "kick"), [(5, 0), (5, 5), (7, 0), (7, 7), (101, 0)])
def test_a_chain_of_any_small_period_settles(period, kick, horizon):
    """Every move is 1 more than a multiple of the period."""
    law = Law([(-kick, "1/8"), (0, "3/4"), (kick, "1/8")])
    problem = Problem(PiecewiseLinear([0], [-1, period - 1]), law, "1/2", 1, horizon)
    residue = Observable(lambda x: x % period, 0, period)
    found, value = expectation(problem, residue), (horizon - Fraction(1, 2)) % period
    assert found.lower <= value <= found.upper < found.lower + Fraction(1, 1000)


def test_a_long_time_average():
    problem, iterate = five_pieces(400, "1/8"), TimeAverage(lambda k: k)
    value = expectation(problem, iterate=iterate, engine="exact").exact
    assert holds(expectation(problem, iterate=iterate, engine="enclosure"), value)
