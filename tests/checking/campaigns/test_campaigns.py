import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lastiterate import Result, Verdict
from lastiterate.checking.campaigns import journal
from lastiterate.checking.campaigns.campaign import campaign
from lastiterate.checking.campaigns.plan import Plan

LEMMAS = """
from lastiterate import at_most, claim
from lastiterate_strategies import rationals
from neighbour import LIMIT

@claim(given=rationals(0, 1), draws=40)
def true(x):
    return at_most(x * (1 - x), LIMIT)

@claim(given=rationals(0, 1), draws=40)
def false(x):
    return at_most(x * (1 - x), LIMIT / 2)
"""


@pytest.fixture
def lemmas(tmp_path):
    (tmp_path / "neighbour.py").write_text("from fractions import Fraction\nLIMIT = Fraction(1, 4)")
    (tmp_path / "lemmas.py").write_text(LEMMAS)
    yield "lemmas.py"
    sys.modules.pop("neighbour", None)


def one_case(task, shard):
    return Result(task, Verdict.REFUTED if (task, shard) == ("b", 2) else Verdict.PASSED, cases=1)


@pytest.mark.parametrize("jobs", [1, 3])
def test_shards_after_the_first_refutation_do_not_count(jobs):
    found = campaign(one_case, {"a": True, "b": True, "once": False}, Plan(effort=6, jobs=jobs))
    assert {task: result.cases for task, result in found.items()} == {"a": 6, "b": 3, "once": 1}


def test_a_journal_with_repeats_gaps_and_a_torn_line_counts_each_shard_once(tmp_path):
    path, ran = tmp_path / "journal", []
    for shard in (0, 0, 3):
        journal.append(path, journal.FinishedShard("a", shard, 0, one_case("a", shard)))
    path.write_text(path.read_text() + '\n["a", 1, 0, {"id": "a", "ver')

    def work(task, shard):
        ran.append(shard)
        return one_case(task, shard)

    assert campaign(work, {"a": True}, Plan(effort=5, journal=path))["a"].cases == 5
    assert (ran, path.exists()) == ([1, 2, 4], False)


def test_a_lost_worker_costs_nothing(tmp_path):
    def work(task, shard):
        if shard == 3 and not (died := tmp_path / "died").exists():
            died.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return one_case(task, shard)

    assert campaign(work, {"a": True}, Plan(effort=8, jobs=2))["a"].cases == 8
    assert (tmp_path / "died").exists()


def test_a_budget_buys_more_shards_and_what_never_ran_is_inconclusive(command, lemmas):
    assert campaign(one_case, {"a": True}, Plan(budget=0.2))["a"].cases > 1
    run = command("audit", lemmas, "true", "--budget", "1e-9", "--json")
    assert (run.status, run.json["results"][0]["verdict"]) == (3, "inconclusive")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_campaign_resumes_to_the_same_result(command, lemmas, stop):
    words = ["audit", lemmas, "--effort", "24", "--jobs", "2", "--json"]
    whole = command(*words, "--witnesses", "elsewhere").json
    with subprocess.Popen([sys.executable, "-m", "lastiterate", *words]) as process:
        while process.poll() is None and not Path("witnesses/false.json").exists():
            time.sleep(0.005)
        process.send_signal(stop)
    assert process.returncode in (130, -signal.SIGKILL)
    resumed = command(*words)
    assert "resuming after" in resumed.err
    assert resumed.json == whole
    assert [path.name for path in Path("witnesses").iterdir()] == ["false.json"]


def test_the_result_is_the_same_in_any_process_whatever_it_has_imported(command, lemmas):
    words = ["audit", lemmas, "eq-34", "claim-8/biased", "--effort", "2", "--seed", "5", "--json"]
    fresh = subprocess.run(
        [sys.executable, "-m", "lastiterate", *words, "--jobs", "2"],
        capture_output=True,
        check=False,
    )
    assert json.loads(fresh.stdout) == command(*words, "--jobs", "1").json


def test_a_cluster_gives_the_same_result_without_seeing_the_users_folder(command, lemmas, tmp_path):
    distributed = pytest.importorskip("distributed")
    words = ["audit", lemmas, "eq-34", "--effort", "2", "--prove", "--json"]
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        on_cluster = command(*words, "--cluster", cluster.scheduler_address)
        with distributed.Client(cluster) as client:
            loaded = client.run(lambda: getattr(sys.modules.get("neighbour"), "__file__", None))
    assert on_cluster.json == command(*words, "--jobs", "1").json
    assert any(loaded.values())
    assert not any(Path(file).parent == tmp_path for file in loaded.values() if file)
