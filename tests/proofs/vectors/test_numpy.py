"""Lemmas in every dimension, typed with NumPy, and their slightly false twins."""

import math

import numpy as np
import pytest
from numpy.linalg import norm

from lastiterate import Verdict, assuming, at_most, audit, claim, equal, recursion, total
from lastiterate.checking.proof.proving import prove
from lastiterate_strategies import (
    centred_laws,
    points_in,
    positives,
    rationals,
    sequences,
    smooth_objectives,
    vectors,
)

V = vectors()


def cosines(x, y, c=1):
    return equal(2 * c * np.dot(x, y), norm(x, 2) ** 2 + norm(y, ord=2) ** 2 - norm(x - y) ** 2)


def descent(f, x, c=1):
    assuming(f.is_unconstrained and math.isfinite(f.smoothness) and f.smoothness > 0)
    g = f.subgradient(x)
    return at_most(f.gap(x - g / f.smoothness), f.gap(x) - norm(g) ** 2 / (2 * c * f.smoothness))


def noisy_step(x, noise, c=1):
    assuming(noise.mean == 0)
    mean = noise.expect(lambda w: norm(x - w * x) ** 2)
    return at_most(mean, (1 + c * noise.variance) * norm(x) ** 2)


def triangle(gs, c=1):
    return at_most(norm(total(lambda g: g, gs)), c * total(norm, gs))


def momentum(gs, beta, c=1):
    def step(m, g):
        assuming(g @ g <= 1)
        return beta * m + (1 - beta) * g

    return at_most(norm(recursion(step, 0, gs)) ** 2, c)


def mean_of_shares(xs, c=1):
    return at_most(total(lambda x: x, xs) / len(xs), c)


def regret(gs, u, eta, c=1):
    """Online gradient descent from 0, against any point u."""

    def step(state, g):
        x, lost = state
        return x - eta * g, lost + np.dot(g, x - u)

    _, lost = recursion(step, (0 * u, 0), gs)
    return at_most(lost, norm(u) ** 2 / (2 * eta) + c * eta / 2 * total(lambda g: g @ g, gs))


def of_regret(facts, gs, u, eta):
    def holds(k, state, squares):
        x, lost = state
        return at_most(2 * eta * lost + norm(x - u) ** 2, u @ u + eta**2 * squares)

    facts.invariant(holds)


@pytest.mark.parametrize(
    ("function", "given", "proof"),
    [
        (cosines, {"x": V, "y": V}, None),
        (descent, {"f": smooth_objectives(False), "x": lambda f: points_in(f.domain)}, None),
        (noisy_step, {"x": V, "noise": centred_laws()}, None),
        (
            triangle,
            sequences(V),
            lambda facts, gs: facts.invariant(lambda k, s, lengths: at_most(norm(s), lengths)),
        ),
        (
            mean_of_shares,
            sequences(rationals(0, 1)),
            lambda facts, xs: facts.invariant(lambda k, so_far: at_most(so_far, k)),
        ),
        (
            momentum,
            {"gs": sequences(V), "beta": rationals(0, 1)},
            lambda facts, gs, beta: facts.invariant(lambda k, m: at_most(m @ m, 1)),
        ),
        (regret, {"gs": sequences(V), "u": V, "eta": positives()}, of_regret),
    ],
)
def test_it_is_proved_and_its_twin_is_not(function, given, proof):
    true = claim(given=given)(function)
    if proof:
        true.proof(proof)
    result = prove(true)
    assert result.verdict is Verdict.PROVED, result.notes
    assert prove(true.variant("false", "", c=0.99)).verdict is not Verdict.PROVED


@pytest.mark.parametrize(
    "size", [lambda x: norm(x, 1), lambda x: norm(x, ord=np.inf), lambda x: norm(x, 2, 0)]
)
def test_no_other_norm_is_taken_for_the_euclidean_one(size):
    result = prove(claim("c", given=V)(lambda x: equal(size(x) ** 2, x @ x)))
    assert "needs the coordinates" in result.notes[0]


def test_a_norm_of_the_noise_is_not_taken_for_its_square():
    def false(x, noise):
        return at_most(noise.expect(lambda w: norm(w * x)), noise.second_moment * (x @ x))

    result = prove(claim(given={"x": V, "noise": centred_laws()})(false))
    assert result.verdict is not Verdict.PROVED


def test_the_programmes_read_numpy_too():
    young = claim("c", given={"x": V, "y": V}, draws=2)(
        lambda x, y: at_most(2 * np.dot(x, y), norm(x) ** 2 + norm(y) ** 2)
    )
    assert audit(young)["c"].coverage.programmes
