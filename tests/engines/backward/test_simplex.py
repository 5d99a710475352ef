"""One state's programme, against every vertex of it in exact arithmetic."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lastiterate import InputError, Law, NoiseLimits
from lastiterate.engines.backward.worst_case import simplex
from lastiterate.engines.backward.worst_case.strategy import best_law


def exact_maximum(row, s):
    v = {j - len(row) // 2: Fraction(value) for j, value in enumerate(row)}
    means = [v[0]]
    for i, j in combinations(v, 2):
        if 0 < -i * j <= s:
            means.append((j * v[i] - i * v[j]) / (j - i))
    for atoms in combinations(v, 3):
        rotations = (atoms[i:] + atoms[:i] for i in range(3))
        masses = {a: (s + b * c) / ((a - b) * (a - c)) for a, b, c in rotations}
        if min(masses.values()) >= 0:
            means.append(sum(mass * v[a] for a, mass in masses.items()))
    return max(means)


def proven_bound(row, s):
    reach = len(row) // 2
    places = np.array([reach], np.int32), np.array([0, 1], np.int32)
    bounds, _, _ = simplex.solve(np.array(row, float), *places, reach, simplex.Variance.of(s))
    return Fraction(bounds[0])


VALUES = st.sampled_from(
    [
        st.integers(0, 3).map(float),
        st.floats(0, 1),
        st.floats(0, 1e-310),
        st.integers(0, 8).map(lambda ulps: 1 + ulps * 2.0**-52),
        st.integers(-150, 20).map(lambda power: 10.0**power),
    ]
)
VARIANCES = st.sampled_from([1, 2, 3, 4, 6, 12, 25, "1/3", "7/2", "1e-30", "3.999999999999999999"])


@st.composite
def programmes(draw):
    reach = draw(st.integers(1, 5))
    row = draw(st.lists(draw(VALUES), min_size=2 * reach + 1, max_size=2 * reach + 1))
    return row, NoiseLimits(draw(VARIANCES), reach)


@settings(max_examples=300)
@given(programmes())
@example(([5e-324, 0.0, 0.0, 0.0, 0.0], NoiseLimits(1, 2)))
def test_the_bound_is_never_below_the_exact_maximum_and_the_law_nearly_meets_it(programme):
    row, limits = programme
    best = exact_maximum(row, limits.variance)
    law = best_law(np.array(row), limits)
    reached = law.expect(lambda w: Fraction(row[limits.reach - int(w)]))
    assert law in limits
    assert reached <= best <= proven_bound(row, limits.lattice_variance)
    assert proven_bound(row, limits.lattice_variance) <= reached * (1 + 1e-12) + 1e-170


def test_the_bound_holds_where_the_pivots_are_cut_short(monkeypatch):
    row = [9.0, 0.0, 4.0, 1.0, 0.5, 3.0, 0.0, 2.0, 7.0]
    monkeypatch.setattr(simplex, "_MAX_PIVOTS", 1)
    arrays = np.array(row), np.arange(-4.0, 5.0)
    silent = -1, 0, simplex.INFINITY
    bound, _ = simplex._maximise.py_func(*arrays, simplex.Variance.of(Fraction(3)), silent)
    assert bound > proven_bound(row, Fraction(3)) >= exact_maximum(row, Fraction(3))


def test_nothing_to_gain_is_bounded_by_exactly_zero():
    assert proven_bound([0.0] * 7, Fraction(2)) == 0


def test_the_farthest_atoms_survive_their_encoding():
    limits = NoiseLimits(1, simplex.MAX_REACH)
    outcomes = np.zeros(2 * limits.reach + 1)
    outcomes[[0, -1]] = 1
    tail = Fraction(1, 2 * limits.reach**2)
    assert best_law(outcomes, limits) == Law(
        {-limits.reach: tail, 0: 1 - 2 * tail, limits.reach: tail}
    )


@pytest.mark.parametrize("outcomes", [[1.0, 2.0], [0.0, np.nan, 0.0]])
def test_outcomes_must_fit_the_class(outcomes):
    with pytest.raises(InputError, match="needs 3 finite numbers"):
        best_law(np.array(outcomes), NoiseLimits(1, 1))
