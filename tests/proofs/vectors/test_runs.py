"""Theorems about whole runs in every dimension, and the false ones next to them."""

import math

import pytest
from hypothesis import strategies as st

from lastiterate import (
    Interval,
    Law,
    Problem,
    Quadratic,
    Verdict,
    assuming,
    at_most,
    claim,
    equal,
    expectation,
    find,
    gradient_moments,
    squared_norm,
    total,
)
from lastiterate.checking.proof.proving import prove
from lastiterate_strategies import lipschitz_objectives, runs, smooth_objectives

THEOREMS = [
    "notes.convex-rate",
    "notes.noise-floor",
    "notes.decaying-step",
    "notes.decaying-step.contraction",
    "notes.non-convex",
    "notes.mini-batch.noise-floor",
    "notes.mini-batch.non-convex",
    "published.orabona",
    "published.linear-decay",
    "published.lacoste-julien",
    "published.rakhlin",
    "published.bottou",
    "published.co-coercivity",
    "published.nesterov",
    "published.heavy-ball",
]


@pytest.mark.slow
@pytest.mark.parametrize("id", THEOREMS)
def test_it_is_proved_in_every_dimension_and_its_planted_errors_are_not(id):
    result = prove(theorem := find(id))
    assert result.verdict is Verdict.PROVED, result.notes
    assert "in every dimension" in result.notes[0]
    assert theorem.mutants
    assert all(prove(planted).verdict is not Verdict.PROVED for planted in theorem.mutants)


@claim(given=runs(lipschitz_objectives(Interval())), draws=20)
def first_step(problem, times=1):
    """E‖X_2 − X_1‖² ≤ G², at the step 1."""
    moments = gradient_moments(problem)
    assuming(problem.objective.is_unconstrained and moments.second_moment < math.inf)
    run = problem.replace(stepsize=1, horizon=2)
    moved = expectation(run, lambda x: squared_norm(x - problem.start))
    return at_most(moved, times * moments.second_moment)


@first_step.proof
def _(facts, problem):
    def moved(k, x):
        return squared_norm(x - problem.start)

    facts.invariant(lambda k, x: equal(moved(k, x), 0) if k == 1 else ())
    facts.drift(moved, bound=lambda k: (k - 1) * gradient_moments(problem).second_moment)


def test_the_second_moment_bounds_a_step_and_no_less_does():
    assert prove(first_step).verdict is Verdict.PROVED
    halved = first_step.variant("halved", "", times="1/2")
    assert not halved.check(problem=Problem(Quadratic(0), Law.uniform([-1, 1]), 0, 1, 2))
    assert prove(halved).verdict is not Verdict.PROVED


def test_the_noise_floor_needs_unbiased_noise():
    biased = find("notes.noise-floor").variant("biased", "", without="E[g | past] is a subgradient")
    drifting = Problem(Quadratic(1), Law({1: 1}), 0, "1/4", 40)
    assert not biased.check(problem=drifting)
    assert prove(biased).verdict is not Verdict.PROVED


def test_a_reference_point_must_stay_in_the_domain():
    @claim(given=runs(smooth_objectives(False)))
    def solved(problem):
        return at_most(expectation(problem), 0)

    @solved.proof
    def _(facts, problem):
        # From a point outside the domain, nothing would be asked of any later step.
        f = problem.objective
        reference = f.nearest_minimiser(problem.start), lambda k, x, z: 2 * z - x
        facts.drift(lambda k, x, z: 0 if z in f.domain else -1, reference=reference)

    assert "outside the domain" in prove(solved).notes[0]


@pytest.mark.parametrize("gain", [0, 1])
def test_a_sum_unfolds_by_its_last_term_alone(gain):
    @claim(given=st.integers(1, 30))
    def last_term(n):
        return equal(total(lambda k: k * k, n - 1) + (n + gain) ** 2, total(lambda k: k * k, n))

    last_term.proof(lambda facts, n: facts.unfold())
    assert (prove(last_term).verdict is Verdict.PROVED) == (gain == 0)


def test_an_empty_sum_has_no_last_term():
    @claim(given=st.integers(0, 30))
    def positive(n):
        return at_most(1, total(lambda k: 1, n))

    @positive.proof
    def _(facts, n):
        facts.invariant(lambda k, so_far: at_most(0, so_far))
        facts.unfold()

    assert prove(positive).verdict is not Verdict.PROVED


@pytest.mark.slow
def test_batches_do_not_shrink_a_bias():
    hypothesis = "E[g | past] is a subgradient"
    biased = find("notes.mini-batch.noise-floor").variant("biased", "", without=hypothesis)
    assert not biased.check(problem=Problem(Quadratic(1), Law({1: 1}), 0, "1/4", 40), size=4)
    assert prove(biased).verdict is not Verdict.PROVED
