"""Oracles with a state, against an enumeration of paths that shares nothing with them."""

import itertools
import pickle
from fractions import Fraction
from statistics import mean

import numpy as np
import pytest

from lastiterate import (
    Clipped,
    ErrorFeedback,
    InputError,
    Law,
    Minibatch,
    Momentum,
    PiecewiseLinear,
    Problem,
    Quadratic,
    Quantised,
    Reshuffled,
    Signed,
    Stale,
    Stateful,
    expectation,
    law_of,
    probability,
)
from lastiterate.checking.encoding import decode, encode
from lastiterate.model import Process
from lastiterate.model.noise import stateful

COIN = Law.uniform([-2, 2])
RUN = Problem(PiecewiseLinear([0], [-1, 1]), COIN, 1, "1/2", 8)


def sign(x):
    return (x > 0) - (x < 0)


def clip(x):
    return max(Fraction(-3, 2), min(x, Fraction(3, 2)))


def enumerated(used, sequences=None):
    """`used(subgradients so far, w, errors)` is what the step takes for G + W."""
    errors = []
    for noises in sequences or itertools.product([-2, 2], repeat=7):
        x, subgradients, lost = Fraction(1), [], []
        for w in noises:
            subgradients.append(sign(x))
            x -= Fraction(used(subgradients, w, lost), 2)
        errors.append(abs(x))
    return mean(errors)


def delayed(delay):
    return lambda gs, w, _: gs[max(len(gs) - 1 - delay, 0)] + w


def fed_back(compress, delay=0):
    def used(gs, w, lost):
        wanted = delayed(delay)(gs, w, lost) + sum(lost[-1:])
        lost.append(wanted - compress(wanted))
        return compress(wanted)

    return used


def feedback(rng, query, error):
    wanted = query.subgradient + rng.choice([-2, 2]) + error
    return np.sign(wanted) - query.subgradient, wanted - np.sign(wanted)


@pytest.mark.parametrize(
    ("noise", "used"),
    [
        (Stale(COIN), delayed(1)),
        (Stale(Stale(COIN)), delayed(2)),
        (Stale(Stale(COIN, 2), 3), delayed(5)),
        (Stale(Minibatch(Stale(COIN), 1)), delayed(2)),
        (Stale(lambda rng: rng.choice([-2, 2]), delay=20), delayed(20)),
        (Clipped(Stale(COIN, 3), 1.5), lambda *seen: clip(delayed(3)(*seen))),
        (Stateful(feedback, 0), fed_back(sign)),
        (ErrorFeedback(Signed(COIN)), fed_back(sign)),
        (ErrorFeedback(Clipped(Stale(COIN, 2), 1.5)), fed_back(clip, 2)),
        (ErrorFeedback(Quantised(COIN, 2, False)), fed_back(lambda v: 2 * round(Fraction(v, 2)))),
    ],
)
def test_delays_and_error_feedback(noise, used):
    assert expectation(RUN.replace(noise=noise), engine="exact").exact == enumerated(used)


def in_epochs(rng, query, state):
    """As a data loader does it."""
    order, place = state
    if place % 3 == 0:
        order = rng.permutation(3)
    return [-3, 1, 2][order[place % 3]], (order, place + 1)


@pytest.mark.parametrize(
    ("noise", "values"),
    [
        (Reshuffled([-3, 1, 2]), [-3, 1, 2]),
        (Reshuffled([1, -2, 1]), [1, -2, 1]),
        (Stateful(in_epochs, (None, 0)), [-3, 1, 2]),
    ],
)
def test_each_value_comes_once_in_an_epoch(noise, values):
    epochs = itertools.product(itertools.permutations(values), repeat=3)
    expected = enumerated(delayed(0), [sum(orders, ())[:7] for orders in epochs])
    assert expectation(RUN.replace(noise=noise), engine="exact").exact == expected


def test_a_state_that_takes_few_values_runs_to_any_horizon():
    run = RUN.replace(noise=Reshuffled([-3, 1, 2]))
    near, far = (expectation(run.replace(horizon=n)) for n in (600, 6 * 10**8))
    assert far.engine == "enclosure"
    assert abs(near - far) < 1e-6


def test_a_state_is_traced_with_the_query():
    process = Process(RUN.replace(noise=Stateful(feedback, 0)))
    for error in range(10, 60):
        state = process.initial._replace(oracle=Fraction(error, 2))
        found = {outcome[:2] for outcome in process.outcomes(2, state)}
        assert found == {(0, Fraction(error, 2) + w) for w in (-2, 2)}
    assert (process.oracle.calls, process.oracle.reads) == (1, {"state", "subgradient"})


def test_vectors_with_a_method():
    run = Problem(Quadratic([1, 2]), Reshuffled([(1, 0), (-1, 3)]), [1, 1], "1/4", 3)
    run = run.replace(method=Momentum())
    orders = itertools.permutations(run.noise.values)
    assert law_of(run) == Law.uniform(run.path(order)[-1] for order in orders)
    signs = run.replace(noise=ErrorFeedback(Signed(Stale(run.noise, 2))), method=None)
    assert law_of(signs) == Law.uniform([("1/2", "1/2"), ("3/4", "1/2")])


def test_random_rounding_keeps_the_mean():
    law = RUN.replace(noise=Quantised(Law.uniform(["-1/3", "1/3"]), "1/2")).noise_at(1, RUN.start)
    assert law == Law({"-1/2": "1/3", 0: "1/3", "1/2": "1/3"})


def test_they_are_stored_as_data():
    for noise in (Reshuffled([1, 2]), Stale(COIN, 3), ErrorFeedback(Quantised(COIN, 0.5))):
        assert decode(encode(noise), "noise") == noise
        copied = pickle.loads(pickle.dumps(noise))
        assert law_of(RUN.replace(noise=copied)) == law_of(RUN.replace(noise=noise))
    assert decode({"type": "Stale", "oracle": encode(COIN)}, "noise") == Stale(COIN)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Stale(COIN, 0), "delay: 0"),
        (lambda: Reshuffled([]), "empty"),
        (lambda: Minibatch(Reshuffled([1, 2]), 2), "keeps a state"),
        (lambda: ErrorFeedback(COIN), "compresses nothing"),
        (lambda: lambda query: Stale(COIN, 2)(query), "keeps a state"),
        (lambda: Stateful(lambda rng, query, state: 1), "not a pair"),
        (lambda: Reshuffled([(1, 2)]), "differ in dimension"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(InputError, match=message):
        expectation(RUN.replace(noise=make()))


def test_a_state_with_too_many_forms_is_only_drawn_from(monkeypatch):
    monkeypatch.setattr(stateful, "MAX_OUTCOMES_FOLLOWED", 40)
    run = RUN.replace(noise=Reshuffled(range(-4, 5)), horizon=4)
    with pytest.raises(InputError, match="too many forms"):
        expectation(run, engine="exact")
    found = probability(run, lambda x: x > 0, paths=500)
    paths = itertools.permutations(range(-4, 5), 3)
    assert found.lower < mean(run.path(noises)[-1] > 0 for noises in paths) < found.upper
