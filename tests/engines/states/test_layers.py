"""A wide layer of states takes its step at once. That must give what plain calls give."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.enumeration import ABSOLUTE, COIN, holds
from engines.states.test_bands import CONDITIONS, OBJECTIVES, by_plain_calls
from lastiterate import Law, Problem, TimeAverage, expectation, law_of, sqrt
from lastiterate.engines.states import graph
from lastiterate.model import Process, TracedOracle

FORMULAS = [
    "COIN",
    "Law.uniform([-1 - abs(q.x), q.x / 3, 2])",
    "Law([(q.x * q.x - 1, 0.25), (q.subgradient, 0.75)])",
    "Law([(-1, q.x % 1), (math.floor(3 * q.x) / q.k, 1 - q.x % 1)])",
    "Law.uniform([q.x * 2**40 + 1, -q.x / 3**30])",
    "Law.uniform([1 / (1 + abs(q.x)), -1])",
    "Law.uniform([q.x, -sqrt(2) if q.k == 4 else -1])",
    "Law.uniform([int(q.x), 1.5])",
]
sources = st.recursive(
    st.sampled_from(FORMULAS),
    lambda laws: st.builds("({} if {} else {})".format, laws, st.sampled_from(CONDITIONS), laws),
    max_leaves=3,
)


@settings(max_examples=settings().max_examples // 2)
@given(
    sources,
    st.sampled_from(OBJECTIVES),
    st.sampled_from([0, "1/2", "-4/3"]),
    st.sampled_from([1, "2/7", lambda k: 1 / k]),
    st.integers(4, 6),
)
def test_layers_give_the_law_and_the_variance_of_plain_calls(source, f, start, step, n):
    oracle = eval(f"lambda q: {source}", globals() | {"math": math, "sqrt": sqrt})
    problem = Problem(f, oracle, start, step, n)
    law, laws = by_plain_calls(problem)
    traced = TracedOracle(oracle)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(graph, "_WIDE", 3)
        patch.setattr(graph, "_OLDER_PER_STATE", 10**6)
        assert law_of(problem.replace(noise=traced)) == law
        assert expectation(problem, engine="exact").exact == law.expect(f.gap)
    assert set(traced.laws()) == laws


def scaled(query):
    return Law.uniform([-1 - abs(query.x), 0, 1 + abs(query.x)])


def test_a_formula_is_taken_in_layers_and_asked_about_seldom():
    problem = Problem(ABSOLUTE, scaled, "1/3", "1/5", 7)
    found = graph.Graph.of(process := Process(problem), 6)
    assert found.layers
    assert process.oracle.calls < 5
    means = [by_plain_calls(problem.replace(horizon=n))[0].expect(abs) for n in range(1, 8)]
    assert holds(expectation(problem, engine="enclosure"), means[-1])
    assert expectation(problem, iterate=TimeAverage(), engine="exact").exact == sum(means) / 7


def test_an_oracle_that_first_reads_its_memory_in_a_wide_layer_sees_the_true_one(monkeypatch):
    def oracle(query):
        return Law({query.last_noise: 1}) if query.k == 6 else scaled(query)

    problem = Problem(ABSOLUTE, oracle, "1/3", "1/5", 7)
    in_layers = law_of(problem.replace(noise=(traced := TracedOracle(oracle))))
    monkeypatch.setattr(graph, "_WIDE", 10**9)
    assert law_of(problem.replace(noise=(one_by_one := TracedOracle(oracle)))) == in_layers
    assert set(traced.laws()) == set(one_by_one.laws())


def test_a_formula_is_still_held_against_the_real_function_in_a_layer():
    kind, kind_of = type(ABSOLUTE.kinks[0]), type

    def oracle(query):
        return COIN if kind_of(query.x) is kind and query.k > 5 else scaled(query)

    problem = Problem(ABSOLUTE, oracle, "1/3", "1/5", 8)
    found = expectation(problem, engine="exact")
    assert "its trace gives a different law" in found.note
    assert found.exact == by_plain_calls(problem)[0].expect(abs)
