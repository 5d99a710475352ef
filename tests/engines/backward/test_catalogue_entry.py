import json

from lastiterate import AimedKicks, Law, Tabulated
from lastiterate.catalogue.paper import theorem_2_kernel_oracles
from lastiterate.checking.case import Status


def test_the_breach_is_found_by_n_10000_and_replays(command, tmp_path):
    finished = command("audit", "theorem-2.kernel-oracles", "--json", "--jobs", 1)
    (result,) = finished.json["results"]
    assert finished.status == 0
    assert (result["verdict"], result["evidence"]) == ("refuted", "enclosure")
    (tmp_path / "witness.json").write_text(json.dumps(result["witness"]))
    (again,) = command("replay", "witness.json", "--json").json["results"]
    assert again["verdict"] == "refuted"


def test_a_short_run_holds_and_a_biased_oracle_is_no_counterexample():
    claim, problem = theorem_2_kernel_oracles.kernel_oracles, AimedKicks(100, 5).problem
    assert claim.check(problem=problem).status is Status.HOLDS
    biased = Tabulated([Law({9: 1})], 1, []).applied_to(problem)
    assert claim.check(problem=biased).status is Status.UNMET
