import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lastiterate import InputError, replay

HEAD = "from lastiterate import *\nfrom lastiterate_strategies import *\n"


def lemma(body, name="lemma.py", doc="A lemma."):
    Path(name).write_text(
        f"{HEAD}@claim(given=rationals(0, 1))\ndef mine(x, c=1):\n    {doc!r}\n    {body}\n"
    )
    return name


def test_json_has_the_documented_keys(command):
    run = command("audit", "proposition-5.2", "--json", "--seed", 3)
    assert (run.status, run.json["seed"]) == (0, 3)
    (result,) = run.json["results"]
    shown = {key: result[key] for key in ("id", "verdict", "expected", "evidence", "witness")}
    assert list(shown.values()) == ["proposition-5.2", "passed", "passed", "exact", None]
    assert (result["cases"] > 1000, result["tightness"]) == (True, 1)
    assert list(Path().iterdir()) == []


def test_an_id_selects_those_below_it(command):
    def listed(*words):
        return [claim["id"] for claim in command("list", *words, "--json").json["claims"]]

    assert listed("Proposition-5") == [f"proposition-5.{item}" for item in "1234"]
    assert listed("eq-3") == ["eq-3", "eq-3.optimiser", "eq-3.tuned"]
    assert listed("eq-30", "--mutants") == ["eq-30/quadratic", "eq-30/below-one"]


def test_show(command):
    out = command("show", "claim-8").out
    assert all(text in out for text in ("PB(z) − B(z)", "E[R] = 0", "Claim 8", "linear = 2"))
    assert "n − 1 updates" in command("show", "theorem-3.1").out
    assert "E[W] = 0" in command("show", "theorem-2", "--json").json["claims"][0]["hypotheses"]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("print('noise'); return at_most(x, c)", 0, "passed"),
        ("return at_most(2 * x, c)", 1, "refuted"),
        ("return at_most(x, 2, ceiling=1)", 3, "inconclusive"),
    ],
)
def test_exit_statuses(command, body, status, words):
    run = command("audit", lemma(body), "--json")
    assert (run.status, run.json["results"][0]["verdict"]) == (status, words)


def test_a_users_lemma_from_refutation_to_proof(command):
    file = lemma("return at_most(2 * x, c)")
    run = command("audit", file)
    assert "simplest: 2 > 1\n    at x=1" in run.out
    assert command("replay", "witnesses/mine.json", file).status == 0
    assert "name its Python file" in command("replay", "witnesses/mine.json").err
    bracket = command("tighten", file, "c", "--json").json
    assert (bracket["refuted_at"], bracket["passed_at"]) == (1.9999, 2)

    lemma("return at_most(2 * x, 2 * c)")
    assert command("replay", "witnesses/mine.json", file).status == 1
    assert "proved for every real x in [0, 1]" in command("audit", file, "--prove").out


def test_an_earlier_witness_is_not_overwritten(command):
    for factor in (2, 2, 3):
        command("audit", lemma(f"return at_most({factor} * x, c)"))
    assert sorted(path.name for path in Path("witnesses").iterdir()) == ["mine-2.json", "mine.json"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["audit", "proposition5"], "did you mean 'proposition-5'"),
        (["audit", "absent.py"], "absent.py: no such file"),
        (["audit", "eq-33", "--budget", "nan"], "budget: nan"),
        (["audit", "eq-33", "--jobs", "0"], "jobs: 0"),
        (["adit"], "did you mean 'audit'"),
        (["tighten", "eq-30", "liner"], "did you mean 'linear'"),
        (["tighten", "claim-8", "constant", "--fix", "sigm=1"], "did you mean 'sigma'"),
        (["tighten", "proposition-5", "reach"], "name one of these claims"),
        (["replay", "absent.json"], "absent.json: No such file"),
    ],
)
def test_bad_input_exits_2_with_one_line(command, words, message):
    run = command(*words)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_exception_is_reported_as_the_users_with_its_input(command, jobs):
    run = command("audit", lemma("return at_most(1 / x, c)"), "eq-34", "--jobs", jobs)
    assert run.status == 2
    assert re.search(r"your code raised in mine \(lemma.py, line 6\), on x=0: ZeroDiv", run.err)


def test_users_text_stays_text(command):
    out = command("show", lemma("return at_most(x, c)", doc="[bold]x[/bold] \x1b[2J :smile:")).out
    assert "[bold]x[/bold] \\x1b[2J :smile:" in out


STORED = Path(__file__).with_name("witness-version-1.json")


def test_a_stored_witness_of_version_1_replays(command):
    run = command("replay", STORED, "--json")
    simplest = run.json["results"][0]["witness"]["simplest"]
    assert (run.status, simplest["lhs"], simplest["rhs"]) == (0, "5/2", "3/2")


def places(node):
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        yield node, key
        if isinstance(child, dict | list):
            yield from places(child)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("1e999999999"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("type"), inner),
    max_leaves=3,
)


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(st.data(), JSON)
def test_a_damaged_witness_gives_a_verdict_or_a_clear_error(data, junk):
    witness = json.loads(STORED.read_text())
    spots = list(places(witness))
    node, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    node[key] = junk
    try:
        outcome = replay(witness).status
    except InputError:
        outcome = 2
    assert outcome in (0, 1, 2, 3)


def test_a_claim_may_be_named_as_an_oracle_is(command):
    assert command("show", lemma("return at_most(x, c)") + ":mine").out.startswith("mine")
