from fractions import Fraction
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engines.enumeration import ABSOLUTE, COIN, five_pieces, holds
from lastiterate import Average, InputError, Law, Problem, TimeAverage, expectation, log
from lastiterate.arithmetic import Attempt
from lastiterate.engines import worst_subgradient
from lastiterate.errors import TooLargeError
from lastiterate.model.problem import RULES, update
from lastiterate_strategies.problems import problems


def by_recursion(problem, of, shares, parts):
    f, step = problem.objective, problem.stepsize

    @cache
    def best(k, x):
        if k == problem.horizon:
            return shares[-1] * of(x)
        return shares[k - 1] * of(x) + max(
            problem.noise.expect(lambda w, g=g: best(k + 1, update(f.domain, x, step, g, w)))
            for g in f.subgradient_grid(x, parts)
        )

    return best(1, problem.start)


@given(problems(horizon=st.integers(1, 6)), st.booleans(), st.booleans(), st.integers(1, 3))
def test_against_a_plain_recursion(problem, signed, averaged, parts):
    of = (lambda x: x - x * x) if signed else problem.objective.gap
    n, iterate = problem.horizon, TimeAverage(lambda k: k) if averaged else None
    value = by_recursion(problem, of, iterate.shares(n) if averaged else [0] * (n - 1) + [1], parts)
    found = worst_subgradient(problem, of, iterate, parts)
    assert found.lower <= value <= found.upper
    with Attempt(refinement=3):
        assert worst_subgradient(problem, of, iterate, parts).exact == value


@pytest.mark.parametrize("iterate", [None, 100, TimeAverage()])
@pytest.mark.parametrize("of", [None, lambda x: x - 2])
def test_a_larger_problem_is_enclosed(of, iterate):
    problem = five_pieces(150, "1/12")
    found = worst_subgradient(problem, of, iterate)
    assert found.engine == "enclosure"
    with Attempt(refinement=3):
        assert holds(found, worst_subgradient(problem, of, iterate).exact)


def test_the_worst_choice_may_be_inside_the_subdifferential():
    problem = Problem(ABSOLUTE, Law.uniform(["-1/2", "1/2"]), 0, 1, 3)
    assert worst_subgradient(problem, parts=2).exact == Fraction(1, 2)
    assert worst_subgradient(problem, parts=4).exact == Fraction(3, 4)


@pytest.mark.parametrize("rule", RULES)
def test_no_rule_does_worse(rule):
    problem, of = Problem(ABSOLUTE, COIN, 0, 1, 9, rule), lambda x: log(1 + x * x)
    assert worst_subgradient(problem, of).upper >= expectation(problem, of).lower


def test_refusals():
    problem = Problem(ABSOLUTE, COIN, 0, 1, 5)
    with pytest.raises(InputError, match="averaged"):
        worst_subgradient(problem, iterate=Average())
    with pytest.raises(InputError, match="one rational law"):
        worst_subgradient(problem.replace(noise=lambda query: COIN))
    with pytest.raises(InputError, match="parts: 0"):
        worst_subgradient(problem, parts=0)
    with pytest.raises(TooLargeError, match="horizon: 1000000000"):
        worst_subgradient(problem.replace(horizon=10**9))
