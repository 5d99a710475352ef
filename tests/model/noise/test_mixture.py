import math
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import stats

from lastiterate import (
    BlackBox,
    Clipped,
    ImportanceSampled,
    InputError,
    Laplace,
    Law,
    Markov,
    Minibatch,
    Normal,
    Query,
    Signed,
    StudentT,
    Uniform,
    Vector,
    exact,
    sqrt,
)
from lastiterate.checking.encoding import decode, encode
from lastiterate.errors import UnfollowedError
from lastiterate.model import Mixture, Sampler, TracedOracle
from lastiterate.model.noise.laws.mixture import difference
from lastiterate.model.noise.laws.standard import MEAN_AND_VARIANCE
from lastiterate.model.noise.oracle import consult_any
from lastiterate.model.noise.reading import as_noise, black_box
from lastiterate.model.noise.scipy_laws import exact_moments
from lastiterate.symbolic import Formulas

COIN = Law.uniform([-1, 1])
SHAPES = {"t": [5], "gamma": [2.5], "chi2": [3], "beta": [2, 3], "triang": [0.3], "pareto": [4.5]}
SHAPES |= {"bernoulli": [0.3], "binom": [7, 0.3], "poisson": [2], "skellam": [1, 2]}
SHAPES |= {"randint": [-2, 5]}


def at(x, last_noise=None):
    x = x if isinstance(x, Vector) else exact(x)
    return Query(2, x, x, exact("1/4"), 16, last_noise)


def test_each_kind_of_noise_is_recognised():
    for oracle in (lambda query: COIN, lambda _: COIN, lambda seen, size=1: Normal(1 + seen.k)):
        assert as_noise(oracle) is oracle
    assert as_noise({-1: 0.5, 1: 0.5}) == as_noise(stats.bernoulli(0.5)).map(lambda b: 2 * b - 1)
    assert as_noise(stats.norm(0, 0.1)) == Normal("1/10")
    assert as_noise(stats.t(3, scale=2)) == StudentT(3, 2)
    assert as_noise(stats.uniform(-np.sqrt(3), 2 * np.sqrt(3))) == Uniform(sqrt(3))
    assert as_noise(stats.logistic()).obstacle == "its family has no exact moments here"
    for sampler in (
        lambda rng: rng.normal(),
        lambda g: stats.norm.rvs(random_state=g),
        lambda rng, query: query.x,
    ):
        assert as_noise(sampler) == Sampler(sampler)
    with pytest.raises(InputError, match="does not allow"):
        as_noise(stats.norm(0, -1))


@pytest.mark.parametrize("family", sorted(set(MEAN_AND_VARIANCE) - {"cauchy"}))
def test_scipy_laws_keep_their_moments(family):
    law = getattr(stats, family)
    scale = {"scale": 1.5} if isinstance(law, stats.rv_continuous) else {}
    frozen = law(*SHAPES.get(family, []), loc=-2.5, **scale)
    ours = as_noise(frozen)
    assert (ours.mean, ours.second_moment) == exact_moments(frozen)
    variance = ours.second_moment - ours.mean**2
    assert (float(ours.mean), float(variance)) == pytest.approx((frozen.mean(), frozen.var()))
    drawn = black_box(ours).sample(np.random.default_rng(0), 10_000)
    assert abs(drawn.mean() - frozen.mean()) < 0.05 * frozen.std()


def test_a_rounded_parameter_decides_no_tie():
    frozen = stats.norm(0, math.sqrt(1234567.8))
    assert isinstance(as_noise(frozen), BlackBox)
    mean, square = exact_moments(frozen)
    assert mean == 0
    assert 1234567 < square.lower < F("1234567.8") < square.upper < 1234568


def test_a_difference_is_shown_only_between_different_laws():
    halves = Sampler(lambda rng: rng.choice([-1, 1]) * rng.random()).law
    summed = Sampler(lambda rng: 3 * rng.normal() + 4 * rng.normal()).law
    assert difference(halves, Uniform(1)) is difference(summed, Normal(5)) is None
    assert difference(Normal(1), Normal(2)) == ("E[W²]", 1, 4)
    assert difference(Normal(sqrt(2)), Laplace(1)) == ("E[W^4]", 12, 24)
    assert difference(Uniform(sqrt(3)), COIN) == ("E[W^4]", F(9, 5), 1)
    assert difference(StudentT(2), Normal(1)) == ("E[W²]", math.inf, 1)
    together, apart = (Sampler(lambda r, n=n: r.normal(size=n) + np.zeros(2)).law for n in (1, 2))
    assert difference(together, apart) == ("E[(W[0] + W[1])²]", 4, 2)


def test_a_mixture_is_stored_as_data():
    law = Sampler(lambda rng: rng.standard_t(3, 2) + rng.choice([-1, 1])).law
    assert decode(encode(law), "noise") == eval(repr(law)) == law


def test_an_oracle_may_return_a_continuous_law():
    for oracle in (lambda q: Normal(0.5 + abs(q.x)), lambda q: stats.norm(0, 0.5 + abs(q.x))):
        traced = TracedOracle(oracle)
        for x in range(1, 6):
            law, branch = traced.ask_any(at(x))
            (mean,), square = branch.moments
            assert law == Mixture.of(Normal(x + F(1, 2)))
            assert Formulas([mean, square])(lambda _, x=x: x) == [0, (x + F(1, 2)) ** 2]
        assert traced.calls == 1
    assert consult_any(lambda query: Normal(2), at(Vector([1, 2, 3]))).second_moment == 12


def test_combinators_take_continuous_laws_and_samplers():
    assert Minibatch(stats.norm(0, 3), 37)(at(1)).second_moment == F(9, 37)
    assert Minibatch(lambda rng: rng.choice([-1, 1]), 3)(at(1)) == Minibatch(COIN, 3)(at(1))
    assert Signed(Uniform(4))(at(1)) == Law({-2: "3/8", 0: "5/8"})
    assert Clipped(Uniform(2), 1)(at(1)).mean == F(-1, 2)
    assert Markov(Normal(1), 0.9)(at(1, exact(2))).second_moment == F(37, 10)
    with pytest.raises(InputError, match="finitely many"):
        ImportanceSampled(Normal(1), abs)(at(1))


def test_a_combinator_with_no_exact_law_can_be_drawn_from():
    oracle = Minibatch(Clipped(Normal(1), 1), 2)
    with pytest.raises(UnfollowedError):
        oracle(at(1))
    drawn = black_box(oracle).sample(np.random.default_rng(0), 2000, Query(2, 1.0, 1.0, 0.25, 16))
    # E[max(min(Z, 0), −2)] = φ(2) − φ(0) − 2Φ(−2).
    assert drawn.mean() == pytest.approx(-0.3905, abs=0.04)


def test_a_batch_of_a_traced_law_stays_traced():
    def scaled(query):
        return Law({-3 - 3 * query.x: "1/4", 1 + query.x: "3/4"})

    traced = TracedOracle(Minibatch(scaled, 8))
    for x in range(50):
        assert traced(at(x)) == Minibatch(scaled(at(x)), 8)(at(x))
    assert (traced.calls, traced.obstacle) == (1, "")
