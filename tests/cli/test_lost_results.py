"""Whatever goes wrong around a verdict, it is printed, and the exit status is not 0."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lastiterate import Result, Verdict
from lastiterate.checking.campaigns import campaign
from lastiterate.checking.campaigns.plan import Plan
from lastiterate.progress import LISTENER

LEMMAS = """
import ctypes, faulthandler, os, sys, time
from lastiterate import at_most, claim

@claim(at={{"x": [2]}})
def leaves(x):
    faulthandler.disable()
    {}
    return at_most(x, 3)

@claim(at={{"x": [2]}})
def false(x):
    return at_most(x, 1)
"""
STORED = Path(__file__).parents[1] / "formats" / "stored"
COMMAND = [sys.executable, "-m", "lastiterate"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lemmas.py").write_text(LEMMAS.format("pass"))
    Path("file").touch()


def process(*words, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([*COMMAND, *words], text=True, timeout=60, **streams)


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        (("audit", "lemmas.py", "--witnesses", "file"), "1 refuted"),
        (("audit", "lemmas.py", "leaves", "--effort", 2, "--witnesses", "file"), "1 passed"),
        (("audit", "lemmas.py", "--report", "file/a.html"), "1 refuted"),
        (("tighten", STORED / "mine.py", "parabola", "height", "--witnesses", "file"), "1/4"),
        (("fuzz", "d.csv", "--median", "--sigma", 0, "--witnesses", "file"), "refuted"),
        (("worst-case", STORED / "class.toml", "--save", "file/a.json"), "0.5"),
        (
            (
                "error",
                STORED / "class.toml",
                "--oracle",
                STORED / "oracle.json",
                "--plot=file/a.svg",
            ),
            "2/3",
        ),
    ],
)
def test_the_answer_is_printed_though_a_file_cannot_be_written(command, words, answer):
    Path("d.csv").write_text("1\n2\n3\n")
    run = command(*words)
    assert (run.status, answer in run.out) == (2, True)
    assert run.err.splitlines()[-1].startswith("lastiterate: file/")
    assert run.err.endswith("cannot write: Not a directory\n")


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("end", ["os._exit(0)", "sys.exit(0)", "ctypes.string_at(0)", "1 / 0"])
def test_a_claim_that_ends_its_process_is_named_and_costs_no_other_verdict(command, end, jobs):
    Path("lemmas.py").write_text(LEMMAS.format(end))
    run = command("audit", "lemmas.py", "--jobs", jobs, "--json")
    verdicts = {result["id"]: result["verdict"] for result in run.json["results"]}
    assert (run.status, verdicts) == (2, {"leaves": "inconclusive", "false": "refuted"})
    assert "leaves" in run.err.splitlines()[-1]
    alone = command("audit", "lemmas.py", "leaves", "--jobs", jobs)
    assert (alone.status, alone.out) == (2, "")


def test_an_oracle_that_ends_the_process_is_named():
    Path("mine.py").write_text("import os\ndef leaves(query):\n    os._exit(0)\n")
    done = process("fuzz", "mine.py:leaves")
    assert done.returncode == 2
    assert "mine.py:leaves` ended with no verdict (exit status 0)" in done.stderr


def test_the_exit_status_passes_through_the_supervising_process():
    done = process("audit", "lemmas.py", "--json")
    assert (done.returncode, len(json.loads(done.stdout)["results"])) == (1, 2)


def test_a_slow_claim_is_named(monkeypatch):
    class Listener:
        finish = announce = staticmethod(lambda _: None)

        def update(self, label, done, total, detail):
            if detail == "still on slow":
                Path("named").touch()

    def work(task, shard):
        for _ in range(500 * (task == "slow")):
            time.sleep(0 if Path("named").exists() else 0.01)
        return Result(task, Verdict.PASSED)

    monkeypatch.setattr(campaign, "_SLOW_SECONDS", 0)
    token = LISTENER.set(Listener())
    campaign.campaign(work, {"slow": False, "quick": False}, Plan(jobs=2))
    LISTENER.reset(token)
    assert Path("named").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("options", [(), ("--json",)])
def test_a_full_or_closed_standard_output(options):
    with Path("/dev/full").open("w") as full:
        done = process("init", *options, stdout=full)
    message = "lastiterate: standard output: cannot write: No space left on device\n"
    assert (done.returncode, done.stderr) == (2, message)
    gone, pipe = os.pipe()
    os.close(gone)
    left = process("init", *options, stdout=pipe)
    os.close(pipe)
    closed = process("init", *options, preexec_fn=lambda: os.close(1))
    assert (left.returncode, left.stderr) == (closed.returncode, closed.stderr) == (0, "")


def test_ctrl_c_during_an_import_that_turns_it_into_another_error():
    Path("slow.py").write_text(
        "import time\ntry:\n    print(flush=True)\n    time.sleep(60)\n"
        "except KeyboardInterrupt:\n    raise ImportError('half loaded')\n"
    )
    with subprocess.Popen([*COMMAND, "audit", "slow.py"], stderr=subprocess.PIPE) as running:
        running.stderr.readline()
        running.send_signal(signal.SIGINT)
        assert b"Traceback" not in running.stderr.read()
    assert running.returncode == 130
