from fractions import Fraction

import pytest

from fuzzing.oracles import BOUND, COIN, STATE, refuted, run, with_verdict
from lastiterate import InputError, Law, Query, Vector
from lastiterate.checking.encoding import decode, encode
from lastiterate.errors import TooLargeError
from lastiterate.fuzzing.findings import ASSUMPTIONS
from lastiterate.fuzzing.fuzzer import fuzz
from lastiterate.model.noise.combinators import (
    Clipped,
    ImportanceSampled,
    Markov,
    Minibatch,
    Quantised,
    Signed,
    batch_mean,
)
from lastiterate.model.noise.remembering import Stale
from lastiterate.model.oracles.quantile import Quantile

SMALL = Law({"-1/2": "1/5", "1/8": "4/5"})
SKEWED = Law({-3: "1/4", 1: "3/4"})
MAKERS = [
    lambda law: Minibatch(law, 3),
    lambda law: Clipped(law, "1/4"),
    Signed,
    lambda law: Quantised(law, 3),
    Stale,
    lambda law: Markov(law, "9/10"),
    lambda law: ImportanceSampled(law, lambda w: 1 + 3 * (w > 0)),
]


@pytest.mark.parametrize("make", MAKERS)
def test_each_keeps_what_it_says_and_can_break_all_else(make):
    broken = set()
    for law in (SMALL, SKEWED):
        oracle = make(law)
        diagnosis = fuzz(oracle, variance=law.second_moment, problem=run(6))
        assert set(oracle.keeps) <= with_verdict(diagnosis, "passed")
        broken |= refuted(diagnosis) - {BOUND}
    assert broken == set(ASSUMPTIONS) - set(oracle.keeps)


@pytest.mark.parametrize(
    ("oracle", "expected"),
    [
        (Minibatch(COIN, 3), {-1: "1/8", "-1/3": "3/8", "1/3": "3/8", 1: "1/8"}),
        (Clipped(SKEWED, "3/2"), {"-5/2": "1/4", "1/2": "3/4"}),
        (Signed(COIN), {-1: "1/2", 0: "1/2"}),
        (Stale(COIN), {-3: "1/2", -1: "1/2"}),
        (Markov(COIN, "9/10"), {-1: "1/20", 1: "19/20"}),
        (Markov(COIN, {1: SKEWED, -1: COIN}), {-3: "1/4", 1: "3/4"}),
        (ImportanceSampled(SKEWED, abs), {-2: "1/2", 2: "1/2"}),
        (Quantile([1, 2, 2, 7], "0.9"), {"3/4": "1/4", "-1/4": "3/4"}),
    ],
)
def test_laws_worked_by_hand(oracle, expected):
    one = Fraction(1)
    assert oracle(Query(2, 2 * one, one, one, 4, one, -one)) == Law(expected)


def test_a_batch_divides_the_variance():
    assert batch_mean(SKEWED, 37).second_moment == SKEWED.second_moment / 37


def test_a_vector_is_clipped_by_its_norm():
    origin = Vector([0, 0])
    assert Clipped(Law({(3, 4): 1}), 1)(Query(1, origin, origin, 1, 2)) == Law({("3/5", "4/5"): 1})


def test_they_are_stored_as_data():
    oracle = Clipped(Markov(COIN, {1: SKEWED, -1: COIN}), 2)
    assert decode(encode(oracle), "oracle") == oracle


def test_a_quantile_moves_against_one_datum():
    data = [1, 2, 2, 7]
    problem = Quantile(data, "0.9").problem(0, 1, 2)
    for x in map(Fraction, range(9)):
        g = problem.subgradient_at(1, x)
        used = problem.noise(Query(1, x, g, 1, 2)).map(lambda w, g=g: g + w)
        assert used == Law.uniform((datum < x) - Fraction(9, 10) for datum in data)
    assert problem.objective.minimisers.ends == (7,)


def test_a_median_depends_on_the_state_alone():
    diagnosis = fuzz(Quantile([1, 2, 5, 7]))
    assert (refuted(diagnosis), diagnosis.least_sigma) == ({STATE}, Fraction(1, 2))


@pytest.mark.parametrize(
    "make",
    [
        lambda: Minibatch(COIN, 0),
        lambda: Clipped(COIN, 0),
        lambda: Markov(COIN, 2),
        lambda: Signed(3),
        lambda: Quantile([1], 1),
        lambda: ImportanceSampled(COIN, lambda w: w)(Query(1, 0, 0, 1, 2)),
    ],
)
def test_bad_input(make):
    with pytest.raises(InputError):
        make()


def test_a_batch_past_the_limit_is_refused():
    with pytest.raises(TooLargeError):
        batch_mean(Law.uniform(range(1000)), 2)
