"""Faults that no survey would meet, and proofs."""

import math
from fractions import Fraction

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
    WIDE,
    examined,
    refuted,
    run,
    with_verdict,
)
from lastiterate import Clipped, InputError, Law, Markov, Normal, StudentT, fuzz, replay
from lastiterate.arithmetic import Evidence
from lastiterate.checking.result import Result, Verdict
from lastiterate.fuzzing.findings import ASSUMPTIONS
from lastiterate.report.fuzz import plain_words

HIDDEN = {
    "clipping": (Clipped(COIN, 500), {MEAN, VARIANCE, STATE}),
    "a thin interval": (lambda q: BIASED if 0.3701 < q.x < 0.3702 else COIN, {MEAN, STATE}),
    "a late step": (lambda q: WIDE if q.k == 10**9 + 7 else COIN, {VARIANCE, TIME}),
    "one horizon": (lambda q: BIASED if q.horizon == 123_457 else COIN, {MEAN}),
    "a curve": (lambda q: WIDE if q.x * q.subgradient == 1234.5 else COIN, {VARIANCE, STATE}),
    "a period": (lambda q: WIDE if q.k % 99_991 == 99_990 else COIN, {VARIANCE, TIME}),
    "a memory": (
        lambda q: BIASED if q.last_noise == 1 and 0.3701 < q.x < 0.3702 else COIN,
        {MEAN, MEMORY, STATE},
    ),
    "a heavy tail": (lambda q: StudentT(2) if q.x > 55.5 else Normal(1), {VARIANCE, STATE}),
    "a scale": (lambda q: Normal(2 if 77.7 < q.x < 77.8 else 1), {VARIANCE, STATE}),
}
UNTRACEABLE = {
    "small steps": (lambda q: BIASED if float(q.stepsize) < 1e-9 else COIN, {MEAN}),
    "its own constants": (
        lambda q: BIASED if 0.3701 < float(q.x) < 0.3702 else COIN,
        {MEAN, STATE},
    ),
    "rounding down": (
        lambda q: Law({Fraction(math.floor(2**20 * q.subgradient), 2**20) - q.subgradient: 1}),
        {MEAN, STATE},
    ),
    "a test of type": (lambda q: BIASED if type(q.x) and q.x > 1e9 else COIN, {MEAN, STATE}),
}


@pytest.mark.parametrize("name", [*HIDDEN, *UNTRACEABLE])
def test_a_hidden_fault_is_found_and_its_witness_replays(name):
    oracle, broken = (HIDDEN | UNTRACEABLE)[name]
    results = examined(oracle, sigma=1)
    assert refuted(results) == broken
    assert not with_verdict(results, "inconclusive")
    for result in results:
        if result.witness:
            assert replay(result.witness, oracle)[result.id].verdict == "refuted"
            assert replay(result.witness, COIN)[result.id].verdict != "refuted"


def test_a_suspicion_about_a_memory_that_matters_is_no_pass():
    def oracle(query):
        return BIASED if (query.last_subgradient or 0) > 77 and query.subgradient < 0 else COIN

    results = examined(oracle, sigma=1)
    assert MEAN in refuted(results)
    assert not with_verdict(results, "passed") & {MEMORY, STATE}


def test_the_solver_keeps_to_a_given_run():
    def oracle(query):
        return BIASED if 0.3701 < query.x < 0.3702 or query.subgradient > 1 else COIN

    assert refuted(fuzz(oracle, 1, problem=run())) == {MEAN, STATE}
    assert MEAN in fuzz(Clipped(COIN, 5), 1, problem=run()).exhausted


def test_a_refutation_survives_an_error_at_an_extreme_value():
    def half(query):
        return Law({Fraction(float(np.float16(query.subgradient))) - query.subgradient: 1})

    diagnosis = fuzz(half, sigma=100)
    assert diagnosis[MEAN].verdict == "refuted"
    assert "OverflowError" in diagnosis.remarks[-1]


def test_with_nothing_refuted_such_an_error_is_reported():
    with pytest.raises(InputError, match="ZeroDivisionError"):
        fuzz(lambda query: COIN if 1 / (query.x - 0.3701) else WIDE, sigma=1)


def test_a_memory_that_no_path_has_is_not_held_against_the_oracle():
    results = examined(lambda query: BIASED if query.last_noise == 7 else COIN, 1, prove=True)
    assert with_verdict(results, "proved") == set(ASSUMPTIONS)


def test_a_proof_may_rest_on_the_values_that_the_memory_can_take():
    diagnosis = examined(Markov(COIN, "9/10"), 1, prove=True)
    assert with_verdict(diagnosis, "proved") == {VARIANCE, TIME, STATE}


@pytest.mark.parametrize(("sigma", "verdict"), [("0.15", "proved"), ("0.1499999", "refuted")])
def test_the_variance_of_stochastic_rounding_is_exactly_a_quarter_of_the_square_of_its_pitch(
    sigma, verdict
):
    def rounding(rng, query):
        return np.floor(query.subgradient / 0.3 + rng.random()) * 0.3 - query.subgradient

    results = {result.id: result.verdict for result in examined(rounding, sigma, prove=True)}
    assert (results[MEAN], results[VARIANCE], results[STATE]) == ("proved", verdict, "refuted")


@pytest.mark.parametrize(
    ("oracle", "why"),
    [
        (lambda query: COIN if float(query.x) < math.inf else BIASED, "float()"),
        (lambda query: [COIN, COIN][query.k % 2], "pinned"),
        (lambda query: COIN if query.objective.lipschitz < 1e99 else BIASED, "objective"),
        (lambda query: COIN if type(query.x) else BIASED, "tests the type"),
        (lambda query, log=[]: log.append(0) or COIN, "changes something"),
    ],
)
def test_what_is_not_traced_in_full_is_not_proved(oracle, why):
    diagnosis = fuzz(oracle, 1, problem=run(), prove=True)
    assert with_verdict(diagnosis, "passed") == {*ASSUMPTIONS, BOUND}
    assert why in diagnosis[MEAN].notes[-1]


def test_nothing_is_proved_unless_that_is_asked_for():
    diagnosis = fuzz(lambda query: COIN if query.x else Law(COIN.atoms), 1, problem=run())
    assert with_verdict(diagnosis, "passed") == {*ASSUMPTIONS, BOUND}
    assert "z3 found that no query breaks any assumption" in " ".join(plain_words(diagnosis))


@pytest.mark.parametrize("verdict", [Verdict.PROVED, Verdict.INCONCLUSIVE])
def test_the_bound_is_proved_only_if_theorem_2_is(monkeypatch, verdict):
    answer = Result(BOUND, verdict, evidence=Evidence.SMT, notes=("proved for every run",))
    monkeypatch.setattr("lastiterate.fuzzing.proving._theorem_2", lambda: answer)
    is_proved = fuzz(COIN, 1, problem=run(), prove=True)[BOUND].verdict == "proved"
    assert is_proved == (verdict is Verdict.PROVED)
    assert fuzz(BIASED, 1, problem=run(), prove=True)[BOUND].verdict == "passed"


@pytest.mark.slow
def test_a_covered_oracle_gets_the_bound_by_proof():
    def noise(query):
        size = min(1, 0.5 * query.stepsize)
        return Law.uniform([-size, size])

    assert with_verdict(fuzz(noise, 1, prove=True), "proved") == {*ASSUMPTIONS, BOUND}


def test_with_no_sigma_a_variance_that_has_no_bound_is_no_pass():
    results = examined(lambda query: Law.uniform([-query.subgradient, query.subgradient]), None)
    assert with_verdict(results, "inconclusive") == {VARIANCE}


def test_the_summary_gives_the_ranges(command, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from lastiterate import Law\n"
        "def noise(query): return Law.uniform([-1, 1] if float(query.stepsize) else [-2, 2])"
    )
    words = " ".join(command("fuzz", "mine.py:noise", "--sigma", 1, "--prove").out.split())
    assert "η from 1e-12 to 1e+12" in words
    assert "mine.py, line 2" in words


def test_a_generator_that_only_a_late_branch_draws_from_stops_a_proof():
    generator = np.random.default_rng(0)

    def seldom_biased(query):
        if query.k in (1, 2, 3):
            return COIN
        return BIASED if generator.random() < 1e-12 else COIN

    mean = fuzz(seldom_biased, 1, problem=run(), prove=True)[MEAN]
    assert mean.verdict is Verdict.PASSED
    assert "changes something that the oracle can read" in mean.notes[-1]
