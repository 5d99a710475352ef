import numpy as np
import pytest
from scipy import stats

from lastiterate import BlackBox, InputError, PiecewiseLinear, Problem, expectation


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
