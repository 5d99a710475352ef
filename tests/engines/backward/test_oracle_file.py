import json
from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastiterate import InputError, Law, Query, Tabulated, read_oracle, write_oracle
from lastiterate.formats import oracle_file
from lastiterate.model.oracles.tabulated import Subgradients

SILENCE, COIN = Law({0: 1}), Law.uniform([-1, 1])
ORACLE = Tabulated(
    [SILENCE, COIN],
    "1/2",
    [([-1, 2], [0, 1, 0]), ([10**30], [1, 0])],
    Subgradients([0], [["1/2"], [-1]]),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("oracles")


def edited(folder, change):
    write_oracle(path := folder / "oracle.json", ORACLE)
    change(document := json.loads(path.read_text()))
    path.write_text(json.dumps(document))
    return path


def test_a_band_holds_its_lower_edge_and_later_steps_use_the_first_law():
    states = ["-0.51", "-1/2", "0.99", 1]
    laws = [ORACLE(Query(1, Fraction(x), 0, 1, 3)) for x in states]
    assert laws == [SILENCE, COIN, COIN, SILENCE]
    assert [ORACLE.law_at(k, 0) for k in (2, 3)] == [COIN, SILENCE]


def test_subgradients_beyond_the_table_are_refused():
    assert ORACLE.subgradients(1, 0) == Fraction(1, 2)
    for k, x in ((3, 0), (1, 1)):
        with pytest.raises(InputError, match=f"none for k = {k}, x = {x}"):
            ORACLE.subgradients(k, x)


@pytest.mark.parametrize("oracle", [ORACLE, Tabulated([COIN], "sqrt(2)/3", [])])
def test_a_saved_oracle_reads_back_equal(tmp_path, oracle):
    write_oracle(tmp_path / "oracle.json", oracle)
    assert read_oracle(tmp_path / "oracle.json") == oracle
    assert [path.name for path in tmp_path.iterdir()] == ["oracle.json"]


def test_a_decimal_means_what_was_typed(folder):
    path = edited(folder, lambda d: d["laws"][1].update(probabilities=[0.1, 0.9]))
    assert read_oracle(path).laws[1] == Law({-1: "1/10", 1: "9/10"})
    path = edited(folder, lambda d: d["steps"][0].update(edges=[-1.0, 2.0], choices=["0", 1, 0]))
    assert read_oracle(path) == ORACLE


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.pop("format"), "no saved oracle"),
        (lambda d: d.update(version=2), "version: 2"),
        (lambda d: d.update(step=[]), "did you mean 'steps'"),
        (lambda d: d.update(unit=0), "unit: 0 is not positive"),
        (lambda d: d.update(laws=[]), "at least one"),
        (lambda d: d["laws"][1].update(probabilities=["1/2", "1/3"]), "law 1: .*sum to 5/6"),
        (lambda d: d["laws"][1].update(values=[1]), "law 1: probabilities"),
        (lambda d: d["steps"][0].update(edges=[2, -1]), "k = 1: the edges must increase"),
        (lambda d: d["steps"][0].update(edges=["1/2", 2]), "step 1: edges: '1/2'"),
        (lambda d: d["steps"][1].update(choices=[0, 2]), "k = 2: there is no law 2"),
        (lambda d: d["steps"][1].update(choices=[0, -1]), "k = 2: there is no law -1"),
        (lambda d: d["steps"][1].update(choices=[0]), "k = 2: it needs"),
        (lambda d: d["subgradients"].update(steps=[[1, 1]]), "2 choices for 1 corners"),
    ],
)
def test_a_damaged_file_is_refused_by_its_cause(folder, change, message):
    with pytest.raises(InputError, match=f"oracle.json: .*{message}"):
        read_oracle(edited(folder, change))


def test_the_size_limit_holds_both_ways(tmp_path, monkeypatch):
    write_oracle(path := tmp_path / "oracle.json", ORACLE)
    monkeypatch.setattr(oracle_file, "MAX_BYTES", 100)
    for action in (lambda: read_oracle(path), lambda: write_oracle(path, ORACLE)):
        with pytest.raises(InputError, match="limit"):
            action()


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


@settings(max_examples=100)
@given(st.data(), JUNK)
def test_junk_anywhere_gives_an_oracle_or_a_message(folder, data, junk):
    def damage(node):
        key = data.draw(st.sampled_from(list(node if type(node) is dict else range(len(node)))))
        if type(node[key]) in (dict, list) and data.draw(st.integers(0, 3)):
            damage(node[key])
        else:
            node[key] = junk

    with suppress(InputError):
        assert isinstance(read_oracle(edited(folder, damage)).law_at(1, 0), Law)
