"""The strategies reach the awkward cases under plain Hypothesis, and shrink to one line."""

import math
from itertools import pairwise

import pytest
from hypothesis import Phase, find, given, settings

from lastiterate import Interval, Law, StudentT
from lastiterate.arithmetic import Surd
from lastiterate_strategies import (
    centred_laws,
    continuous_laws,
    excursions,
    intervals,
    laws,
    objectives,
    positives,
    problems,
    rationals,
    schedules,
    slopes,
)


def step_far_below_gaps(p):
    gaps = [b - a for a, b in pairwise(p.objective.kinks)]
    return gaps and 100 * p.stepsize < min(gaps)


def lands_on_a_kink(p):
    moved = {p.step(1, p.start, w) for w in p.noise.values} - {p.start}
    return moved & set(p.objective.kinks)


AWKWARD = {
    "the line": (intervals(), lambda i: not i.ends),
    "a half-line above": (intervals(), lambda i: i.ends and i.upper == math.inf),
    "a half-line below": (intervals(), lambda i: i.ends and i.lower == -math.inf),
    "a point": (intervals(), lambda i: i.diameter == 0),
    "a flat optimum": (objectives(), lambda f: f.lipschitz and f.minimisers.diameter),
    "a sharp optimum": (objectives(), lambda f: f.minimisers.ends == f.kinks != ()),
    "an optimum at an end": (
        objectives(),
        lambda f: f.kinks and f.minimisers.ends == f.domain.ends[:1] != (),
    ),
    "an unbounded side": (objectives(), lambda f: f.largest_gap == math.inf),
    "a start on a kink": (problems(), lambda p: p.start in p.objective.kinks),
    "a step onto a kink": (problems(), lands_on_a_kink),
    "a step wider than the domain": (
        problems(),
        lambda p: p.stepsize * p.objective.lipschitz > p.objective.domain.diameter > 0,
    ),
    "a step far below the gaps": (problems(), step_far_below_gaps),
    "an irrational step": (problems(), lambda p: isinstance(p.stepsize, Surd)),
    "a chosen subgradient": (problems(), lambda p: isinstance(p.subgradient, tuple)),
    "a lopsided law": (centred_laws(), lambda law: law.values[-1] > -8 * law.values[0]),
    "a rare large outcome": (
        centred_laws(sigma=1),
        lambda law: any(abs(w) > 10 and p < 0.01 for w, p in law.atoms),
    ),
    "a biased law": (laws(), lambda law: law.mean),
    "heavy tails": (continuous_laws(), lambda law: isinstance(law, StudentT) and law.df < 3),
    "a value inside a jump": (slopes(), lambda m: any(a < b < c for a, b, c in m.limits)),
    "a ramp": (slopes(), lambda m: any(m.rises)),
    "a jump at 0": (slopes(), lambda m: m.limits[0][1] < m.limits[0][2]),
    "D = 0": (slopes(), lambda m: m.length == 0),
    "a zero step and a rising one": (schedules(3), lambda steps: 0 == steps[0] < steps[1]),
    "a far number": (rationals(0), lambda x: x > 1000),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_reaches(name):
    strategy, is_awkward = AWKWARD[name]
    search = settings(max_examples=1000, phases=[Phase.generate])
    assert is_awkward(find(strategy, is_awkward, settings=search))


@pytest.mark.parametrize(
    ("strategy", "condition"),
    [
        (objectives(), lambda f: f.kinks),
        (slopes(), lambda m: len(m.knots) > 1),
        (centred_laws(), lambda law: len(law.atoms) > 2),
        (excursions(), lambda chain: True),
        (problems(), lambda p: p.objective.lipschitz),
    ],
)
def test_shrinks_to_one_line(strategy, condition):
    assert len(repr(find(strategy, condition, settings=settings(max_examples=300)))) <= 160


def test_the_simplest_law_is_the_coin():
    assert find(centred_laws(), lambda law: True) == Law.uniform([-1, 1])


@given(positives().flatmap(lambda s: centred_laws(s).map(lambda law: (s, law))), centred_laws())
def test_laws_are_centred_and_have_the_variance_asked_for(with_sigma, free):
    sigma, law = with_sigma
    assert (law.mean, law.second_moment, free.mean) == (0, sigma**2, 0)


@given(excursions(lipschitz=3, bounded=True))
def test_chains_meet_the_hypotheses(chain):
    assert chain.slope.is_monotone
    assert chain.slope.supremum <= 3
    assert chain.domain.is_bounded


@given(problems(objective=objectives(domain=Interval(5, 9)), horizon=7, stepsize=schedules(7)))
def test_parts_compose(problem):
    assert (problem.objective.domain, len(problem.stepsize)) == (Interval(5, 9), 6)


@given(rationals("1/1001", "1/1000"))
def test_narrow_ranges_are_kept(x):
    assert 1000 <= 1 / x <= 1001
