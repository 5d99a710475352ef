import itertools
import random
from fractions import Fraction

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
    WIDE,
    refuted,
    run,
    with_verdict,
)
from lastiterate import InputError, LabelledStates, LabelledTimes, Law, PiecewiseLinear, replay
from lastiterate.checking.encoding import decode
from lastiterate.errors import TooLargeError, UserCodeError
from lastiterate.fuzzing.fuzzer import fuzz


def queries(diagnosis, id):
    return [(query["k"], query["x"]) for query in diagnosis[id].witness["queries"]]


def test_an_error_that_swings_with_the_horizon_is_not_growing():
    diagnosis = fuzz(Law({"-3/10": "7/10", "7/10": "3/10"}), sigma=1)
    assert any(curve.slope > 0.05 for curve in diagnosis.growth)
    assert not any(curve.is_rising for curve in diagnosis.growth)


def test_a_fair_coin_passes_everything_and_does_not_grow():
    diagnosis = fuzz(lambda query: COIN, sigma=1)
    assert diagnosis
    assert all(result.cases for result in diagnosis)
    assert not any(curve.is_rising for curve in diagnosis.growth)


def test_a_tiny_bias_at_one_step_is_a_bias():
    diagnosis = fuzz(lambda query: BIASED if query.k == 777 else COIN, sigma=1)
    assert refuted(diagnosis) == {MEAN, TIME}
    assert queries(diagnosis, MEAN)[0][0] == 777
    assert diagnosis[MEAN].witness["simplest"]["lhs"] == str(Fraction(2, 10**30))


def test_the_variance_is_compared_exactly():
    assert fuzz(COIN, variance=1, problem=run())
    assert refuted(fuzz(COIN, variance=1 - Fraction(1, 10**30), problem=run())) == {VARIANCE}
    assert fuzz(Law({-2: "1/3", 1: "2/3"}), sigma="sqrt(2)", problem=run())


@pytest.mark.parametrize("x", [-7, Fraction(1, 3), 9])
@pytest.mark.parametrize("k", [1, 23, 39])
def test_every_corner_is_asked_at_every_step_though_never_reached(k, x):
    f = PiecewiseLinear([0, "1/3"], [-1, 1, 2], domain=[-7, 9])
    oracle = lambda query: WIDE if (query.k, query.x) == (k, x) else COIN  # noqa: E731
    diagnosis = fuzz(oracle, sigma=1, problem=run(40, f, stepsize="1/8"))
    assert refuted(diagnosis) == {VARIANCE, TIME, STATE}
    assert queries(diagnosis, VARIANCE) == [(k, str(x))]


def test_a_rare_state_that_the_first_survey_misses_is_still_found(monkeypatch):
    monkeypatch.setattr("lastiterate.fuzzing.queries.stages._GIVEN_BREADTH", 1)
    flat = PiecewiseLinear([], [0])
    oracle = lambda query: BIASED if (query.k, query.x) == (30, 17) else COIN  # noqa: E731
    diagnosis = fuzz(oracle, sigma=1, problem=run(40, flat))
    assert queries(diagnosis, MEAN) == [(30, "17")]
    assert replay(diagnosis[MEAN].witness, oracle)


def test_reading_a_field_is_not_depending_on_it():
    assert fuzz(lambda query: COIN if repr(query) else WIDE, sigma=1, problem=run())


def test_the_law_may_vary_with_the_stepsize_and_the_horizon():
    assert fuzz(lambda query: COIN if query.horizon % 2 or query.stepsize < 1 else WIDE, sigma=2)


def test_depending_on_the_subgradient_is_depending_on_the_state():
    diagnosis = fuzz(lambda query: COIN if query.subgradient > 0 else WIDE, 2, problem=run())
    assert refuted(diagnosis) == {STATE}


def test_only_memories_that_occur_are_used():
    def strict(query):
        assert (query.last_noise is None) == (query.k == 1)
        return COIN if query.last_noise in (None, -1, 1) else BIASED

    assert fuzz(strict, sigma=1, problem=run())


def test_a_memory_that_only_counts_steps_breaks_time_and_not_memory():
    def alternating(query):
        return WIDE if query.last_noise in (-1, 1) else COIN

    assert refuted(fuzz(alternating, sigma=2, problem=run())) == {TIME}


def test_centred_noise_with_memory_breaks_assumption_4_alone():
    oracle = lambda query: WIDE if (query.last_noise or 0) > 0 else COIN  # noqa: E731
    assert refuted(fuzz(oracle, sigma=2, problem=run())) == {MEMORY}


@pytest.mark.parametrize(("kind", "broken"), [(LabelledStates, STATE), (LabelledTimes, TIME)])
@pytest.mark.parametrize("as_function", [False, True])
def test_theorem_3_oracles_break_one_symmetry_and_grow(kind, broken, as_function):
    function = lambda query: kind(query.horizon, query.stepsize)(query)  # noqa: E731
    diagnosis = fuzz(function if as_function else kind(4096, "1/64"), sigma=2)
    assert with_verdict(diagnosis, "passed") == {MEAN, VARIANCE, MEMORY, TIME, STATE, BOUND} - {
        broken
    }
    assert refuted(diagnosis) == {broken}
    assert diagnosis.growth[0].is_rising


def test_with_no_sigma_the_least_one_seen_is_reported():
    diagnosis = fuzz(lambda query: WIDE if query.k == 5 else COIN, problem=run())
    assert (diagnosis.least_sigma, diagnosis.to_json()["least_variance"]) == (2, "4")


def test_one_step_cannot_settle_time_or_memory():
    diagnosis = fuzz(lambda query: COIN, sigma=1, problem=run(2))
    assert with_verdict(diagnosis, "inconclusive") == {MEMORY, TIME}


def test_a_rounded_mean_gets_its_exact_spelling():
    diagnosis = fuzz(Law({-2: 0.333, 1: 0.667}), sigma=2, problem=run())
    assert 'Law({-2: "1/3", 1: "2/3"})' in diagnosis[MEAN].witness["simplest"]["sides"]


def test_an_impure_oracle_is_reported():
    calls, source = itertools.count(), random.Random(0)
    for oracle in (
        lambda query: source.choice([COIN, WIDE]),
        lambda query: COIN if next(calls) < 10 else WIDE,
        lambda query: WIDE if query.x > source.random() else COIN,
    ):
        with pytest.raises(InputError, match="not pure"):
            fuzz(oracle, sigma=2)


def test_an_exception_is_the_users_and_names_the_query():
    with pytest.raises(UserCodeError, match=r"k=3, .*ZeroDivisionError"):
        fuzz(lambda query: COIN if 1 / (query.k - 3) else WIDE, sigma=1)


@pytest.mark.parametrize(
    ("oracle", "options", "message"),
    [
        ("coin", {}, "neither a law nor an oracle"),
        (lambda query: {query.k: 1}, {}, "not a Law"),
        (Law({(0, 0): 1}), {"problem": run()}, "dimension"),
        (COIN, {"dimension": 9}, "dimension: 9"),
        (COIN, {"sigma": -1}, "sigma: -1 is negative"),
        (COIN, {"sigma": 1, "variance": 1}, "not both"),
        (COIN, {"problem": run(1)}, "horizon: 1"),
        (COIN, {"problem": run(3, stepsize=[1, 2])}, "schedule"),
    ],
)
def test_bad_input(oracle, options, message):
    with pytest.raises(InputError, match=message):
        fuzz(oracle, **options)


def test_a_horizon_past_the_limit_is_refused():
    with pytest.raises(TooLargeError, match="limit"):
        fuzz(lambda query: COIN if query.k else WIDE, sigma=1, problem=run(2**30))


def test_an_oracle_need_only_be_defined_on_the_given_problem():
    given = run(12, PiecewiseLinear([], [1], [1, 50]), start=1)
    assert fuzz(lambda query: COIN if 1 / query.x else WIDE, sigma=1, problem=given)
    assert fuzz(lambda query: {12: COIN}[query.horizon], sigma=1, problem=given)


def test_memory_counts_only_where_two_paths_meet():
    """After one step the state tells the last noise, so the two memories never share a state."""
    oracle = lambda query: WIDE if query.last_noise == 1 else COIN  # noqa: E731
    short, long = (fuzz(oracle, 2, problem=run(n)) for n in (3, 12))
    assert not refuted(short)
    assert "no path to the second" in short[MEMORY].notes[0]
    (k, x, path), (*same_place, other_path) = decode(
        long[MEMORY].witness["constants"]["probes"], ""
    )
    assert [k, x] == same_place
    assert run().path(path)[-1] == run().path(other_path)[-1] == x
    assert replay(long[MEMORY].witness, oracle)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_law_that_only_the_search_for_a_breach_meets_is_judged(jobs):
    def oracle(query):
        return BIASED if str(query.horizon) in ("6", "12", "24", "48") else COIN

    diagnosis = fuzz(oracle, sigma=1, effort=2, jobs=jobs)
    assert refuted(diagnosis) == {MEAN}
    assert replay(diagnosis[MEAN].witness, oracle)


def test_the_line_that_stops_the_trace_is_named():
    diagnosis = fuzz(lambda query: COIN if float(query.x) < 1e99 else WIDE, 2, problem=run())
    assert "float()" in diagnosis.remarks[0]
    assert "test_assumptions.py, line" in diagnosis.remarks[0]
