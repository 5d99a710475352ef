import itertools
import math

import numpy as np
import pytest
from scipy import stats

from fuzzing.oracles import (
    BOUND,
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
from lastiterate import InputError, Law, PiecewiseLinear, replay
from lastiterate.errors import UserCodeError
from lastiterate.fuzzing import Recording
from lastiterate.fuzzing.fuzzer import fuzz
from lastiterate.model.noise.laws.continuous import BlackBox
from lastiterate.report.fuzz import plain_words

SHORT = run(4, PiecewiseLinear([0], [-1, 1], [-30, 30]))


@pytest.mark.parametrize(
    ("frozen", "broken"),
    [
        (stats.norm(), set()),
        (stats.expon(-1), set()),
        (stats.norm(1e-30, 0.5), {MEAN}),
        (stats.laplace(), {VARIANCE}),
        (stats.t(2, scale=0.1), {VARIANCE}),
        (stats.cauchy(scale=0.1), {MEAN, VARIANCE}),
    ],
)
def test_scipy_laws_are_judged_exactly(frozen, broken):
    diagnosis = fuzz(frozen, sigma=1, problem=SHORT)
    assert refuted(diagnosis) == broken
    assert not with_verdict(diagnosis, "inconclusive")
    assert str(diagnosis[MEAN].evidence) == "exact"


def test_an_infinite_variance_fails_with_no_sigma_stated():
    diagnosis = fuzz(stats.t(2), problem=SHORT)
    assert refuted(diagnosis) == {VARIANCE}
    assert diagnosis.to_json()["least_sigma"] is None
    assert "no σ will do" in " ".join(plain_words(diagnosis))


def test_a_sample_never_passes_the_moments():
    diagnosis = fuzz(BlackBox(lambda rng: rng.normal()), sigma=2)
    assert with_verdict(diagnosis, "inconclusive") == {MEAN, VARIANCE}
    assert {str(result.evidence) for result in diagnosis} == {"statistical"}
    assert diagnosis.status == 3


@pytest.mark.parametrize(
    ("sampler", "broken"),
    [
        (lambda rng: rng.normal(0.2, 0.5), {MEAN}),
        (lambda rng: rng.normal(0, 1.1), {VARIANCE}),
        (lambda rng: rng.lognormal(0, 2) - math.exp(2), {VARIANCE}),
        (lambda rng, q: rng.normal(0, 1 if q.x > 0 else 0.3), {STATE}),
        (lambda rng, q: rng.normal(0, 1 if q.k == 3 else 0.3), {TIME}),
        (lambda rng, q: rng.normal(0, 1 if (q.last_noise or 0) > 0 else 0.3), {MEMORY}),
    ],
)
def test_a_sampler_is_refuted_where_it_is_wrong_and_nowhere_else(sampler, broken):
    diagnosis = fuzz(sampler, sigma=1, problem=SHORT)
    assert refuted(diagnosis) - {BOUND} == broken
    assert replay(diagnosis[min(broken)].witness, sampler)


def test_with_no_sigma_a_sampled_mean_is_not_judged():
    diagnosis = fuzz(BlackBox(lambda rng: rng.normal(1)), problem=SHORT)
    assert with_verdict(diagnosis, "inconclusive") == {MEAN, VARIANCE, BOUND}


def test_a_faulty_sampler_is_reported():
    own = np.random.default_rng(0)
    with pytest.raises(InputError, match="not pure"):
        fuzz(lambda rng: own.normal(), sigma=1)
    with pytest.raises(UserCodeError, match="ZeroDivisionError"):
        fuzz(lambda rng: rng.normal() + 1 / 0, sigma=1)


def test_a_recording_is_only_a_sample():
    values = np.random.default_rng(0).normal(size=20_000)
    assert len(with_verdict(fuzz(values, sigma=1), "inconclusive")) == 6
    assert refuted(fuzz(values + 0.5, sigma=2)) == {MEAN}
    assert refuted(fuzz(values, sigma=0.5)) == {VARIANCE}


def test_a_recording_shows_a_mean_that_follows_the_past():
    flips = np.where(np.random.default_rng(0).random(20_000) < 0.2, -1, 1)
    assert refuted(fuzz(np.cumprod(flips), sigma=1)) == {MEAN}


def test_a_recording_that_drifts_is_said_not_to_be_iid():
    values = np.random.default_rng(0).normal(size=20_000) * np.repeat([1, 0.1], 10_000)
    assert "not i.i.d., so Theorem 2 does not apply" in " ".join(plain_words(fuzz(values, 1)))


def test_centring_is_exact():
    law = Recording([0.1, 0.1, 0.2]).centred()
    assert law == Law({"-1/30": "2/3", "1/15": "1/3"})
    assert fuzz(law, sigma=1, problem=SHORT)


def test_a_sampled_error_on_an_open_domain_is_no_pass():
    bound = fuzz(BlackBox(lambda rng: rng.normal()), sigma=1, problem=run(8))[BOUND]
    assert bound.verdict == "inconclusive"
    assert "no upper bound" in bound.notes[0]


@pytest.mark.parametrize("switch", [0.02, 0.1, 0.9])
@pytest.mark.parametrize("seed", range(2))
def test_a_sampler_with_a_hidden_state_is_no_pass(switch, seed):
    state = [1.0]

    def sticky(rng):
        if rng.random() < switch:
            state[0] = math.copysign(1, rng.normal())
        return state[0]

    with pytest.raises(InputError, match="not pure"):
        fuzz(sticky, sigma=1, problem=SHORT, seed=seed)


def test_a_sampler_that_counts_its_calls_is_no_pass():
    calls = itertools.count()
    with pytest.raises(InputError, match="not pure"):
        fuzz(lambda rng: rng.normal(0, 1 if next(calls) < 50_000 else 0.5), 1, problem=SHORT)


def test_sampled_moments_are_not_judged_under_a_memory_that_leads_elsewhere():
    def sampler(rng, query):
        return rng.normal(5 * (query.k == 2 and query.x != -query.last_noise), 0.5)

    assert not refuted(fuzz(sampler, sigma=1, problem=SHORT)) & {MEAN, VARIANCE}


@pytest.mark.parametrize("coin", [stats.bernoulli(0.5, loc=-0.5), stats.binom(1, 0.5, -0.5)])
def test_a_discrete_law_keeps_a_shift_that_is_not_whole(coin):
    assert set(BlackBox(coin).sample(np.random.default_rng(0), 100)) == {-0.5, 0.5}
    diagnosis = fuzz(BlackBox(coin), sigma=0.5, problem=SHORT.replace(horizon=2))
    error = diagnosis.growth[0].points[-1].error
    assert 0 < error.lower <= 0.5 <= error.upper
    assert diagnosis[MEAN].verdict == "passed"


@pytest.mark.parametrize(
    ("period", "repeats", "jitter", "words"),
    [
        (10, 12, 0, "every 10 values"),
        (500, 2, 0, "every 500 values"),
        (97, 60, 0.1, "steps before"),
    ],
)
def test_a_recording_with_a_period_is_not_iid(period, repeats, jitter, words):
    generator = np.random.default_rng(0)
    values = np.tile(generator.normal(size=period), repeats)
    note = fuzz(values + jitter * generator.normal(size=len(values)), sigma=2)[MEMORY].notes[0]
    assert "not i.i.d." in note
    assert words in note or "sign of the one before" in note


@pytest.mark.parametrize("values", [[0] * 500, [1, -1] * 3, np.random.default_rng(1).random(9000)])
def test_a_recording_that_chance_can_explain_is_not_called_dependent(values):
    assert "not i.i.d." not in fuzz(values, sigma=2)[MEMORY].notes[0]


@pytest.mark.slow
def test_noise_that_can_only_be_drawn_is_asked_at_awkward_values():
    def clipped(rng, query):
        return np.clip(query.subgradient + rng.normal(), -500, 500) - query.subgradient

    results = examined(clipped, sigma=2)
    assert {MEAN, VARIANCE} <= refuted(results)
    assert replay(results[0].witness, clipped)
