"""Oracles on vectors, oracles with a state, and runs with a method."""

import numpy as np
import pytest

from fuzzing.oracles import (
    BIASED,
    BOUND,
    COIN,
    MEAN,
    MEMORY,
    STATE,
    TIME,
    VARIANCE,
    examined,
    refuted,
    run,
    with_verdict,
)
from lastiterate import (
    Adam,
    Law,
    Momentum,
    Problem,
    Quadratic,
    Reshuffled,
    Stateful,
    fuzz,
    replay,
)
from lastiterate.errors import InputError
from lastiterate.report.fuzz import plain_words


def top_two(rng, query):
    g = query.subgradient
    kept, largest = np.zeros_like(g), np.argsort(np.abs(g))[-2:]
    kept[largest] = g[largest]
    return kept - g


def ternary(rng, query):
    g = query.subgradient
    scale = np.max(np.abs(g))
    return scale * np.sign(g) * (scale * rng.random(np.shape(g)) < np.abs(g)) - g


def error_feedback(rng, query, error):
    wanted = query.subgradient + rng.choice([-1, 1]) + error
    return np.sign(wanted) - query.subgradient, wanted - np.sign(wanted)


def all_replay(results, oracle):
    return all(replay(result.witness, oracle) for result in results if result.witness)


def test_top_k_is_judged_in_dimensions_up_to_8():
    diagnosis = fuzz(top_two, sigma=1)
    assert refuted(diagnosis) == {MEAN, VARIANCE, STATE}
    assert diagnosis.dimensions == (2, 3, 4, 5, 6, 7, 8)
    assert diagnosis[BOUND].notes == ("(2) is a statement about dimension one",)
    assert all_replay(diagnosis, top_two)
    assert not refuted(fuzz(top_two, sigma=1, dimension=2))


def test_an_unbiased_compressor_keeps_its_mean():
    diagnosis = fuzz(ternary, sigma=1, dimension=2)
    assert refuted(diagnosis) == {VARIANCE, STATE}
    assert with_verdict(diagnosis, "passed") == {MEAN, MEMORY, TIME}


def test_code_that_takes_numbers_too_is_judged_on_vectors_if_it_leaves_numbers_alone():
    def largest_only(rng, query):
        g = query.subgradient
        return g * (np.abs(g) == np.max(np.abs(g))) - g

    assert MEAN in refuted(fuzz(largest_only, sigma=1))


def test_a_law_of_vectors_is_judged_by_its_squared_norm():
    corners = Law.uniform([(1, 1), (-1, -1)])
    assert refuted(fuzz(corners, sigma=1)) == {VARIANCE}
    bowl = Problem(Quadratic([1, 2]), corners, [1, 1], "1/4", 5)
    assert not refuted(fuzz(corners, variance=2, problem=bowl))


@pytest.mark.slow
def test_a_vector_sampler_with_no_exact_law_is_sampled():
    def squashed(rng, query):
        return np.tanh(query.subgradient + rng.normal(size=2)) - query.subgradient

    bowl = Problem(Quadratic([1, 2]), Law({(0, 0): 1}), [9, 1], "1/4", 3)
    assert {MEAN, VARIANCE} <= refuted(fuzz(squashed, sigma=1, problem=bowl))


@pytest.mark.parametrize(
    ("oracle", "broken"),
    [
        (Stateful(error_feedback, 0), {MEAN, MEMORY, STATE}),
        (Reshuffled([-3, 1, 2]), {MEAN, MEMORY}),
        (Stateful(lambda rng, query, total: (w := rng.choice([-1, 1]), total + w), 0), set()),
    ],
)
def test_a_state_counts_where_it_changes_the_law(oracle, broken):
    diagnosis = fuzz(oracle, sigma=4, problem=run(8))
    assert refuted(diagnosis) == broken
    assert not with_verdict(diagnosis, "inconclusive")
    assert all_replay(diagnosis, oracle)


@pytest.mark.slow
def test_a_state_that_only_counts_steps_breaks_time():
    late = Stateful(lambda rng, query, t: (rng.choice([-1, 1]) + (t == 1500), t + 1), 0)
    assert refuted(examined(late, sigma=2)) == {MEAN, TIME}


@pytest.mark.parametrize("method", [Momentum("1/2"), Adam()])
def test_a_run_with_a_method_is_judged_but_not_covered(method):
    given = run(6, start=1, stepsize="1/2").replace(method=method)
    diagnosis = fuzz(COIN, sigma=1, problem=given, prove=True)
    assert diagnosis[BOUND].verdict == "passed"
    assert "Theorem 2 is about plain SGD" in " ".join(plain_words(diagnosis))
    oracle = lambda query: BIASED if query.x < 0.6 else COIN  # noqa: E731
    diagnosis = fuzz(oracle, sigma=1, problem=given)
    assert refuted(diagnosis) == {MEAN, STATE}
    assert all_replay(diagnosis, oracle)


@pytest.mark.parametrize("function", [lambda: 0, lambda x, rng: 0, lambda rng, x, gradient: 0])
def test_a_function_with_the_wrong_parameters_is_told_the_right_ones(function):
    with pytest.raises(InputError, match=r"wrong parameters; write it as f\(query\)"):
        fuzz(function, sigma=1)
