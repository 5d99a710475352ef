import json
from fractions import Fraction

import pytest

from fuzzing.oracles import BOUND, COIN, EXAMPLES, MEAN, MEMORY, STATE, TIME, VARIANCE, refuted, run
from lastiterate import Clipped, Law, Markov, Normal, PiecewiseLinear, StudentT, replay
from lastiterate.formats.code import load_object
from lastiterate.fuzzing.fuzzer import fuzz
from lastiterate.fuzzing.job import Job
from lastiterate.fuzzing.shards import Shards

STICKY = f"{EXAMPLES / 'sticky.py'}:sticky"
LATE_KICKS = f"{EXAMPLES / 'late_kicks.py'}:late_kicks"


def verdicts(finished):
    return {result["id"]: result["verdict"] for result in finished.json["results"]}


def test_sticky_noise_breaks_the_bound_unaided_and_the_witnesses_replay(command, tmp_path):
    finished = command("fuzz", STICKY, "--sigma", 1, "--json")
    assert finished.status == 1
    broken = {id for id, verdict in verdicts(finished).items() if verdict == "refuted"}
    assert broken == {MEAN, MEMORY, BOUND}
    (tmp_path / "fair.py").write_text("coin = {-1: 0.5, 1: 0.5}")
    for id in broken:
        path = f"witnesses/{id}.json"
        assert verdicts(command("replay", path, STICKY, "--json")) == {id: "refuted"}
        assert verdicts(command("replay", path, "fair.py:coin", "--json")) == {id: "passed"}
        # Only the snippet names the oracle, and that is never run for the user.
        stored = json.loads((tmp_path / path).read_text())
        assert [key for key, value in stored.items() if "sticky" in str(value)] == ["snippet"]
        alone = command("replay", path)
        assert (alone.status, "FILE.py:NAME" in alone.err) == (2, True)


def test_the_snippet_of_a_witness_runs(capsys):
    sticky = load_object(STICKY)
    exec(fuzz(sticky, 1, problem=run(), seed=3)[MEAN].witness["snippet"], {"your_oracle": sticky})
    assert capsys.readouterr().out.startswith("fails: ")


@pytest.mark.parametrize("seed", range(3))
def test_the_random_search_alone_finds_the_sticky_breach(seed):
    sticky = load_object(STICKY)
    result = Shards(Job(lambda: sticky, Fraction(1), None, seed), Fraction(1), ())(BOUND, 0)
    assert result.verdict == "refuted"
    assert replay(result.witness, sticky)


def test_the_known_sticky_value():
    half_line = PiecewiseLinear([], ["1/2"], [0, "inf"])
    diagnosis = fuzz(load_object(STICKY), sigma=1, problem=run(50, half_line))
    assert diagnosis[BOUND].tightness == pytest.approx(3.02062223362 / 2.875, rel=1e-10)


def test_late_kicks_grow_by_4_for_each_unit_of_log_n_but_hold_at_4096():
    diagnosis = fuzz(load_object(LATE_KICKS), sigma=4, problem=run(4096))
    assert refuted(diagnosis) == {TIME}
    (curve,) = diagnosis.to_json()["growth"]
    assert curve["slope"] == pytest.approx(4, abs=0.1)
    assert curve["points"][-1]["lower"] == pytest.approx(28.2801163876, rel=1e-10)


@pytest.mark.parametrize(
    "aid", [(), pytest.param(("--problem", EXAMPLES / "late-kicks.toml"), marks=pytest.mark.slow)]
)
def test_late_kicks_break_the_bound_at_16384(command, aid):
    document = command("fuzz", LATE_KICKS, "--sigma", 4, "--json", *aid).json
    bound = document["results"][-1]
    assert (bound["id"], bound["verdict"], bound["evidence"]) == (BOUND, "refuted", "enclosure")
    assert bound["tightness"] == pytest.approx(33.8046807033 / 33.5, rel=1e-10)
    assert bound["witness"]["simplest"]["inputs"]["run"]["horizon"] == 16384


def test_a_bound_that_cannot_fail_is_no_pass():
    narrow = PiecewiseLinear([0], [-1, 1], [-1, 1])
    assert fuzz(COIN, sigma=1, problem=run(objective=narrow))[BOUND].verdict == "inconclusive"


def test_the_report_ends_in_plain_words(command, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from lastiterate import Law\ndef coin(query): return Law.uniform([-2, 2])"
    )
    fair = command("fuzz", "mine.py:coin")
    words = " ".join(fair.out.split())
    assert fair.status == 0
    assert (
        "If that holds everywhere, Theorem 2 applies. The least σ that fits every query is 2 "
        in words
    )
    words = " ".join(command("fuzz", STICKY, "--variance", 1).out.split())
    assert "depends on the past (Assumption 4)" in words
    assert "Bound (2) is broken" in words


def test_a_campaign_gives_one_result_on_any_number_of_jobs(command, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from lastiterate import Law\n"
        "def noise(query): return Law.uniform([-1, 1] if query.horizon % 2 else [-2, 2])"
    )
    one, two = (
        command("fuzz", "mine.py:noise", "--sigma", 2, "--effort", 2, "--jobs", jobs, "--json")
        for jobs in (1, 2)
    )
    assert (one.status, one.json) == (0, two.json)
    usual = command("fuzz", "mine.py:noise", "--sigma", 2, "--json").json["results"]
    assert all(a["cases"] > b["cases"] for a, b in zip(one.json["results"], usual, strict=True))


def test_a_saved_worst_case_oracle_is_judged(command, tmp_path):
    (tmp_path / "p.toml").write_text(
        '[objective]\ndomain = ["-inf", "inf"]\nkinks = [0]\nslopes = [-1, 1]\n'
        "[noise]\nsigma = 2\nbound = 8\n[run]\nstart = 0\nstepsize = 1\nhorizon = 8\n"
    )
    assert command("worst-case", "p.toml", "--save", "o.json").status == 0
    finished = command("fuzz", "o.json", "--sigma", 2, "--problem", "p.toml", "--json")
    assert {id for id, verdict in verdicts(finished).items() if verdict != "passed"} == {
        TIME,
        STATE,
    }
    assert finished.json["growth"][0]["points"][-1]["lower"] == pytest.approx(3.18714625545)


@pytest.mark.slow
def test_a_cluster_gives_the_same_result(command, tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "mine.py").write_text(
        "from lastiterate import Law\ndef coin(query): return Law.uniform([-1, 1])"
    )
    words = ("fuzz", "mine.py:coin", "--sigma", 1, "--effort", 2, "--json")
    local = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**local) as cluster:
        remote = command(*words, "--cluster", cluster.scheduler_address)
    assert remote.json == command(*words, "--jobs", 1).json


def test_noise_that_doubles_the_digits_of_the_state_is_still_judged():
    diagnosis = fuzz(lambda query: Law.uniform([-(query.x**2) - 1, query.x**2 + 1]))
    assert refuted(diagnosis) == {STATE}


def test_a_law_with_many_digits_is_sampled_and_still_passes():
    diagnosis = fuzz(lambda query: Law.uniform([-1.234567, 0.234561, 1.000006]), sigma=1)
    assert diagnosis
    assert str(diagnosis.growth[0].points[-1].error.evidence) == "statistical"


@pytest.mark.slow
def test_the_shortest_runs_alone_are_no_pass():
    """This noise breaks (2) by n = 64, but reaches too many states for the usual effort."""
    sticky = Markov(Law.uniform([Fraction(j**3, 8000) for j in range(-20, 21)]), "0.99")
    bound = fuzz(sticky, sigma="1/2")[BOUND]
    assert bound.verdict == "inconclusive"
    assert "too costly" in bound.notes[0]


def test_a_breach_from_the_search_leads_to_the_assumption_that_fails():
    def oracle(query):
        return Law({-50: 1}) if query.horizon in (6, 12, 24, 48) else COIN

    diagnosis = fuzz(oracle, sigma=1)
    assert refuted(diagnosis) == {MEAN, VARIANCE, BOUND}
    assert replay(diagnosis[MEAN].witness, oracle)


def test_noise_that_theorem_2_covers_passes_though_long_runs_are_too_costly(monkeypatch):
    monkeypatch.setattr("lastiterate.fuzzing.bound.growth._ALLOWANCE", 10)
    assert fuzz(lambda query: COIN if query.x else Law(COIN.atoms), sigma=1)


def test_the_breach_of_a_quantiser_is_sought_off_its_grid():
    """Truncation is exact at each power of 2 from 1/16, and stalls on any gentler slope."""

    def truncated(query):
        return Law({Fraction(int(16 * query.subgradient), 16) - query.subgradient: 1})

    bound = fuzz(truncated, sigma=1)[BOUND]
    assert bound.verdict == "refuted"
    assert replay(bound.witness, truncated)


def test_the_search_for_a_breach_is_aimed_at_the_bias():
    """No run with a slope near σ is clipped, and so none of those can break (2)."""
    oracle = Clipped(COIN, 50)
    bound = fuzz(oracle, sigma=1)[BOUND]
    assert bound.verdict == "refuted"
    assert replay(bound.witness, oracle)


def test_growth_starts_where_the_noise_is_not_zero():
    diagnosis = fuzz(lambda query: COIN if query.subgradient else Law({0: 1}), sigma=1)
    first = diagnosis.growth[0].points[0]
    assert first.run.subgradient_at(1, first.run.start) != 0
    assert first.error.lower > 0


def test_runs_that_need_a_new_continuous_law_for_each_draw_are_left_out():
    diagnosis = fuzz(lambda query: StudentT(5) if float(query.x) > 1 else Normal(1), sigma=2)
    assert refuted(diagnosis) == {STATE}
    assert "too costly" in diagnosis[BOUND].notes[0]


@pytest.mark.slow
def test_continuous_laws_that_may_be_equal_are_not_surveyed_ever_more_widely(monkeypatch):
    """A subtractive dither is uniform at every gradient, but is written in two pieces at most."""

    def dithered(rng, query):
        dither = rng.uniform(-0.5, 0.5)
        return round(query.subgradient + dither) - dither - query.subgradient

    monkeypatch.setattr("lastiterate.fuzzing.bound.laws_met._WIDER_BREADTHS", [None])
    diagnosis = fuzz(dithered, sigma="1/2")
    assert not refuted(diagnosis)
    assert diagnosis[BOUND].verdict == "passed"
