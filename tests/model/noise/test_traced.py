"""Tracing must never change a value: the traced path is held against plain calls."""

import functools
import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lastiterate import Law, PiecewiseLinear, Problem, Query, Vector, exact, expectation, sqrt
from lastiterate.errors import ImpureError
from lastiterate.model import TracedOracle
from lastiterate.model.noise.oracle import consult

ABSOLUTE, COIN, WIDE = PiecewiseLinear([0], [-1, 1]), Law.uniform([-1, 1]), Law.uniform([-4, 4])

LEAVES = [
    *(f"q.{field}" for field in ("k", "x", "subgradient", "stepsize", "horizon")),
    "(q.last_noise or 0)",
    "(0 if q.last_subgradient is None else q.last_subgradient)",
    "exact(0.3)",
    "Fraction(1, q.k)",
    "(1 / q.k)",
    "(-1) ** q.k",
    "0.5 ** q.k",
    "(2, 3, 5)[q.k % 3]",
    "{0: 1, 1: 4}[q.k % 2]",
    "(q.k & 1)",
    "len(range(q.k))",
    "q[1]",
    "tuple(q)[2]",
]
FORMS = [
    "({} + {})",
    "({} - 0.1 * exact({}))",
    "({} * {})",
    "({} / exact(1 + abs({})))",
    "max({}, {})",
    "np.clip({}, -1, abs({}))",
    "(np.floor(exact({}) * 4) + np.sign({}))",
    "(round({}) - math.ceil({}))",
    "({} // 2 + {} % 3)",
    "(2 if {} < {} else 3)",
    "(1 + ({} == {}))",
    "np.where({} >= 0, {}, 2).item()",
    "(int({}) + cached({}))",
    "(2 * isinstance({}, Fraction) + (float({}) > 0))",
]
LAWS = [
    "Law.uniform([{}, {}])",
    "Law({{-1 - abs({}): 0.25, 1 + abs({}): 0.75}})",
    "Law([(-1, p := 1 / exact(1 + abs({}))), ({}, 1 - p)])",
    "(COIN if {} > {} else WIDE)",
]


@functools.cache
def cached(x):
    return 2 * x


def combined(forms, parts):
    return st.builds(str.format, st.sampled_from(forms), parts, parts)


sources = combined(
    LAWS, st.recursive(st.sampled_from(LEAVES), functools.partial(combined, FORMS), max_leaves=4)
)
small = st.builds(lambda n: exact(n) / 4, st.integers(-6, 6))


@st.composite
def queries(draw):
    k = draw(st.integers(1, 7))
    memory = (draw(small), draw(small)) if k > 1 else ()
    return Query(k, draw(small), draw(small), exact(1) / draw(st.integers(1, 2)), 8, *memory)


@given(sources, st.lists(queries(), min_size=25, max_size=25))
def test_a_traced_oracle_gives_the_laws_of_the_real_one(source, asked):
    oracle = eval(f"lambda q: {source}", globals() | {"math": math, "np": np})
    traced = TracedOracle(oracle)
    for query in asked:
        law, stretch = traced.stretch(query, "x")
        assert law == consult(oracle, query)
        assert query.x in stretch
        for x in (exact(n) / 8 for n in range(-13, 14)):
            assert x not in stretch or law == consult(oracle, query._replace(x=x))
    assert "its trace gives a different law" not in traced.obstacle


def test_one_trace_serves_a_whole_branch():
    traced = TracedOracle(lambda q: Law({-1 - abs(q.x): 0.5, 1 + abs(q.x) + q.k % 3: 0.5}))
    for k, x in itertools.product(range(1, 40), range(-20, 20)):
        size = 1 + abs(x)
        assert traced(Query(k, x, 0, 1, 99, 0, 0)) == Law.uniform([-size, size + k % 3])
    assert (traced.calls, traced.reads, traced.obstacle) == (2, {"k", "x"}, "")


def test_a_band_has_exact_ends():
    traced = TracedOracle(lambda q: Law({np.floor(q.x / 0.3) * (q.x <= sqrt(2)): 1}))
    _, band = traced.stretch(Query(1, exact("1.3"), 0, 1, 9), "x")
    assert band == (Fraction(6, 5), sqrt(2), True, True)


def test_vectors_are_traced_by_coordinate():
    traced = TracedOracle(lambda q: Law.uniform([q.x * max(q.x), -q.x]))
    for x in map(Vector, itertools.product(range(1, 9), repeat=2)):
        assert traced(Query(1, x, x, 1, 9)) == Law.uniform([x * max(x), -x])
    assert traced.calls <= 3


def test_the_line_that_stops_the_trace_is_named():
    def oracle(query):
        return COIN if float(query.x) < 0.5 else WIDE

    traced = TracedOracle(oracle)
    for x in range(-50, 50):
        assert traced(Query(1, x, 0, 1, 9)) == (COIN if x < 0.5 else WIDE)
    line = oracle.__code__.co_firstlineno + 1
    assert traced.obstacle == f"x is pinned by float() ({__file__}, line {line})"


def test_an_oracle_that_tells_stand_ins_from_numbers_is_simply_called():
    kind = type(exact(1))

    def oracle(query):
        return WIDE if type(query.x) is kind and query.x > 1 else COIN

    def plain(query):
        return WIDE if query.x > 1 else COIN

    for start in (0, 2):
        found, wanted = (expectation(Problem(ABSOLUTE, o, start, 1, 9)) for o in (oracle, plain))
        assert found.exact == wanted.exact


def test_an_oracle_may_ask_whether_its_state_is_rational():
    def oracle(query):
        return Law({0: 1}) if isinstance(query.x, Fraction) else Law({-1: 1})

    # The run goes from 3 to 3 − √2, and there the noise cancels the slope.
    assert expectation(Problem(ABSOLUTE, oracle, 3, sqrt(2), 40)).exact == 3 - sqrt(2)


class Annealed:
    calls = 0

    def __call__(self, query):
        self.calls += 1
        return COIN if self.calls < 150 else WIDE


def impure_oracles():
    calls, source, turns = [], random.Random(0), (law for law in itertools.cycle([COIN, WIDE]))
    return [
        lambda query: calls.append(0) or (COIN if len(calls) % 7 else WIDE),
        lambda query: COIN if source.random() < 0.95 else WIDE,
        lambda query: COIN if np.random.random() < 0.9 else WIDE,
        lambda query: next(turns),
        lambda query: Law({source.gauss(): 1}),
        Annealed(),
    ]


@pytest.mark.parametrize("oracle", impure_oracles())
def test_an_impure_oracle_gets_no_value(oracle):
    with pytest.raises(ImpureError):
        expectation(Problem(ABSOLUTE, oracle, 0, 1, 200))


def test_an_oracle_may_keep_a_log():
    log = []
    assert expectation(Problem(ABSOLUTE, lambda q: log.append(q) or COIN, 0, 1, 2)).exact == 1
    assert log[0].k + log[0].x == 1


def test_a_dictionary_that_is_searched_before_it_becomes_a_law_keeps_its_keys_pinned():
    def oracle(q):
        atoms = {q.x: 0.5, q.x + 100: 0.5}
        return WIDE if 37 in atoms else Law(atoms)

    traced = TracedOracle(oracle)
    for x in range(30, 45):
        query = Query(1, exact(x), exact(1), exact(1), 9)
        assert traced(query) == consult(oracle, query)
