import itertools

import numpy as np
import pytest
from scipy import stats

from lastiterate import (
    BlackBox,
    InputError,
    Interval,
    PiecewiseLinear,
    Problem,
    expectation,
    probability,
)
from lastiterate.model import Objective


def test_a_sampler_with_a_hidden_state_gets_no_interval():
    state = [1.0]

    def sticky(generator):
        if generator.random() < 0.1:
            state[0] = generator.choice([-1.0, 1.0])
        return state[0]

    problem = Problem(PiecewiseLinear([0], [-1, 1], [-1, 1]), BlackBox(sticky), 0.5, 0.1, 100)
    with pytest.raises(InputError, match="not pure"):
        expectation(problem)


def test_a_shifted_discrete_law_keeps_its_shift():
    drawn = BlackBox(stats.bernoulli(0.5, loc=-0.5)).sample(np.random.default_rng(0), 100)
    assert set(drawn) == {-0.5, 0.5}


def hidden_states():
    signs, calls = itertools.cycle([-1.0, 1.0]), itertools.count()
    yield lambda generator: next(signs) * generator.random()
    yield lambda generator: generator.normal() + next(calls) // 3000
    yield lambda generator: np.random.normal()


@pytest.mark.parametrize(
    "draw", [*hidden_states()], ids=["alternating", "slow", "global generator"]
)
def test_other_hidden_states_are_seen_too(draw):
    problem = Problem(PiecewiseLinear([0], [-1, 1], [-1, 1]), BlackBox(draw), 0.5, 0.1, 3)
    with pytest.raises(InputError, match="not pure"):
        expectation(problem)


class Untraceable(Objective):
    """|x| on [−1, 1]."""

    def __init__(self):
        self._store(domain=Interval(-1, 1))

    def gap(self, x):
        return abs(x)

    def subgradient(self, x):
        return 0 if str(x) == "0" else 1 if x > 0 else -1

    def nearest_minimiser(self, x):
        return x * 0


@pytest.mark.parametrize("f", [PiecewiseLinear([0], [-1, 1], [-1, 1]), Untraceable()])
def test_a_black_box_with_atoms_lands_on_a_kink(f):
    # The noise is 0.1 * 3, a float that is not 0.3, and three steps lead exactly to the kink.
    box = BlackBox(lambda generator, query: 0.1 * 3 if query.k < 4 else 0.0)
    found = probability(Problem(f, box, "39/100", "1/10", 5), lambda x: x == 0, paths=600)
    assert found.lower > 0.8
    assert ("pinned by printing" in found.note) == isinstance(f, Untraceable)
