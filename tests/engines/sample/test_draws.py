import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lastiterate.engines.sample import generator
from lastiterate.engines.sample.atoms import (
    BITS,
    alias_table,
    cumulative_weights,
    fidelity,
    heads,
    share_out,
)
from lastiterate.engines.sample.generator import LANES, fill_continuous, next_bits, seeded

masses = st.lists(st.integers(1, 9) | st.just(10**40), min_size=1, max_size=20).map(
    lambda weights: [Fraction(weight, sum(weights)) for weight in weights]
)


@pytest.fixture
def state():
    return seeded(np.random.default_rng(0), 1)[0]


def draws(law, df, state, rounds):
    noise = np.empty((rounds, LANES))
    for row in noise:
        fill_continuous(law, df, state, row)
    return noise


def test_the_generator_is_xoshiro256_plus_plus():
    state = np.repeat(np.array([1, 2, 3, 4], np.uint64), LANES)
    first = [next_bits(state, 7) % 2**64 for _ in range(5)]
    assert first == [41943041, 58720359, 3588806011781223, 3591011842654386, 9228616714210784205]


@pytest.mark.parametrize(
    ("law", "df", "reference"),
    [
        (generator.NORMAL, 0.0, stats.norm()),
        (generator.UNIFORM, 0.0, stats.uniform(-1, 2)),
        (generator.LAPLACE, 0.0, stats.laplace()),
        *((generator.STUDENT, df, stats.t(df)) for df in (1.01, 2.5, 7.0, 1e18)),
    ],
)
def test_continuous_laws_are_right_far_into_both_tails(law, df, reference, state):
    noise = draws(law, df, state, 8000)
    tail = np.array([1e-5, 1e-4, 1e-3, 1e-2])
    levels = np.concatenate([[0], tail, np.linspace(0.05, 0.95, 19), 1 - tail[::-1], [1]])
    counts, _ = np.histogram(noise, reference.ppf(levels))
    assert stats.chisquare(counts, np.diff(levels) * noise.size).pvalue > 1e-4


def test_the_two_normals_of_a_pair_are_independent(state):
    front, back = (
        draws(generator.NORMAL, 0.0, state, 2000).reshape(-1, 2, LANES // 2).swapaxes(0, 1)
    )
    edges = stats.norm.ppf(np.linspace(0, 1, 9)).clip(-99, 99)
    counts, *_ = np.histogram2d(front.ravel(), back.ravel(), [edges, edges])
    assert stats.chisquare(counts.ravel()).pvalue > 1e-4


def test_the_series_match_the_library_to_rounding(state):
    twin = state.copy()
    first, second = np.array([[next_bits(twin, i) for i in range(LANES)] for _ in range(2)])
    uniform = ((first & 2**63 - 1) + 0.5) / 2**63
    expected = np.sqrt(2.5 * np.expm1(-np.log(uniform) / 1.25)) * np.sin(second / 2**64 * math.pi)
    assert draws(generator.STUDENT, 2.5, state, 1)[0] == pytest.approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize(("bits", "size"), [(0, 64 * math.log(2)), (2**63 - 1, 0)])
def test_the_extreme_draws_are_finite(bits, size):
    # With a = 0 the output is d rotated left by 23.
    rotated = (bits >> 23 | bits << 41) % 2**64
    state = np.repeat(np.array([0, 1, 1, rotated], np.uint64), LANES)
    assert abs(draws(generator.LAPLACE, 0.0, state, 1)[0, 0]) == pytest.approx(size)


@given(masses)
def test_no_atom_is_drawn_more_often_than_the_bound_allows(chances):
    weights = np.diff(cumulative_weights(chances), prepend=0).tolist()
    assert sum(weights) == 2**BITS
    for weight, chance in zip(weights, chances, strict=True):
        assert fidelity(1, len(chances)) * Fraction(weight, 2**BITS) <= chance


@given(masses)
def test_the_alias_table_keeps_every_weight_exactly(chances):
    cumulative = cumulative_weights(chances)
    limits, pairs = (row.tolist() for row in alias_table(cumulative))
    height, weights = 2**BITS // len(limits), [0] * len(chances)
    for column, limit in enumerate(limits):
        assert column * height <= limit <= (column + 1) * height
        weights[pairs[2 * column]] += limit - column * height
        weights[pairs[2 * column + 1]] += (column + 1) * height - limit
    assert weights == np.diff(cumulative, prepend=0).tolist()


@pytest.mark.parametrize("tosses", [1, 63, 64, 65, 64 * LANES + 130])
def test_heads_are_binomial(tosses, state):
    counts = np.array([heads(state, tosses) for _ in range(20_000)])
    assert abs(counts.mean() - tosses / 2) < 4 * math.sqrt(tosses / 4 / counts.size)
    assert counts.var() == pytest.approx(tosses / 4, rel=0.05)


@pytest.mark.parametrize(("paths", "repeats"), [(1, 20_000), (7, 5000), (10**7, 1)])
def test_paths_share_out_among_atoms_in_proportion(paths, repeats, state):
    tiny = Fraction(1, 10**30)
    chances = [Fraction(1, 1000), tiny, Fraction(1, 3), Fraction(1, 6), Fraction(499, 1000) - tiny]
    cumulative, rows, totals = cumulative_weights(chances), np.empty((69, 2), np.int64), [0] * 5
    for _ in range(repeats):
        for atom, count in rows[: share_out(state, paths, cumulative, rows)].tolist():
            totals[atom] += count
    assert sum(totals) == paths * repeats
    assert stats.chisquare(totals, [float(p) * paths * repeats for p in chances]).pvalue > 1e-4
