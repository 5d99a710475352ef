import subprocess
import sys
from functools import partial
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from lastiterate import BlackBox, Law, Normal, PiecewiseLinear, Problem
from lastiterate.engines.question import Question
from lastiterate.engines.sample.stream import stream
from lastiterate.model import TracedOracle

PROBLEM = Problem(PiecewiseLinear([0], [-1, 1]), Law.uniform([-1, 1]), 0, 1, 2)


def first_number(noise):
    return stream(Question.read(PROBLEM.replace(noise=noise), None, None)).random()


class Scaled:
    def __init__(self, size):
        self.size = size

    def __call__(self, query):
        return Law.uniform([-self.size, self.size])


def holding(held):
    return lambda query: Law.uniform([held.size])


def module(size):
    made = ModuleType("settings")
    made.size = size
    return made


KINDS = {
    "a law": Normal,
    "an attribute": Scaled,
    "a method": lambda size: Scaled(size).__call__,
    "a list": lambda size: holding([size]),
    "a dictionary": lambda size: holding({"size": size}),
    "a set": lambda size: holding({size, "other"}),
    "an array": lambda size: holding(np.arange(10_000) == 5000 + size),
    "a namespace": lambda size: holding(SimpleNamespace(size=size)),
    "a module": lambda size: holding(module(size)),
    "a global": lambda size: eval("lambda query: size", {"size": size}),
    "an operator": lambda size: eval(f"lambda query: query.x {'+-'[size - 1]} 1"),
    "a keyword": lambda size: partial(lambda query, size: size, size=size),
    "a scipy law": lambda size: BlackBox(stats.rv_discrete(values=([0, size], [0.5, 0.5]))),
}


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
def test_a_stream_follows_the_content_of_a_question(make):
    assert first_number(make(1)) == first_number(make(1)) != first_number(make(2))


def test_a_question_that_hides_its_content_gets_fresh_numbers():
    oracle = holding(size for size in [1])
    assert first_number(oracle) != first_number(oracle)


def test_tracing_an_oracle_does_not_change_its_stream():
    traced = TracedOracle(Scaled(1))
    traced(PROBLEM.query(1, PROBLEM.start))
    assert first_number(traced) == first_number(Scaled(1))


def test_a_stream_is_the_same_in_every_process():
    code = """
from lastiterate.model.fingerprint import fingerprint
from lastiterate import *
import numpy as np
names = {"a", "b", "c", abs, len}
oracle = lambda query: Law({np.sign(query.x): len(names)})
problem = Problem(PiecewiseLinear([0], [-1, 1]), oracle, 0, "1/sqrt(n)", 2)
print(fingerprint(problem, unseen=np.random.bytes(8)))
"""
    runs = [subprocess.check_output([sys.executable, "-c", code]) for _ in range(2)]
    assert runs[0] == runs[1]
