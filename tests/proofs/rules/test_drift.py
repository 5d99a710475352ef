"""Each false claim here would follow from its potential, but for one side condition."""

import pytest
from hypothesis import strategies as st

from lastiterate import (
    Average,
    Law,
    Problem,
    Rational,
    TimeAverage,
    Verdict,
    assuming,
    at_least,
    at_most,
    claim,
    expectation,
    gradient_moments,
    worst_subgradient,
)
from lastiterate.checking.proof.proving import prove
from lastiterate_strategies import (
    centred_laws,
    objectives,
    points_in,
    positives,
    problems,
    runs,
    smooth_objectives,
)

SHORT = problems(horizon=st.integers(2, 6))


def on_the_line(problem):
    assuming(problem.objective.is_unconstrained and problem.has_fixed_stepsize)
    assuming(isinstance(problem.noise, Law) and problem.noise.mean == 0, "centred")


def stated(statement, *arguments, **named):
    made = claim("c", given=SHORT)(statement)
    made.proof(lambda facts, problem: facts.drift(*arguments, **named))
    return made


def attempt(*arguments, **named):
    return prove(stated(*arguments, **named))


def refused_for(reason, result):
    return result.verdict is not Verdict.PROVED and reason in result.notes[0]


def mean_of(of, iterate=None, most=0):
    def statement(problem):
        on_the_line(problem)
        return at_most(expectation(problem, of, iterate=iterate), most)

    return statement


def test_a_constant_is_its_own_potential():
    assert attempt(mean_of(lambda x: 1, most=1), lambda k, x: 1).verdict is Verdict.PROVED


def test_the_bound_must_hold_at_the_start(stopped_only_by):
    stopped_only_by("the bound at k = 1", stated(mean_of(lambda x: 1), lambda k, x: 1, bound=0))


def test_the_potential_must_not_rise(stopped_only_by):
    def statement(problem):
        assuming(problem.horizon >= 2)
        return mean_of(lambda x: 1)(problem)

    note = stopped_only_by("the drift of one step", stated(statement, lambda k, x: k - 1))
    assert "(test_drift.py, line" in note


def test_the_potential_must_end_above_the_function(stopped_only_by):
    stopped_only_by("the error at the end", stated(mean_of(lambda x: 1), lambda k, x: 0))


def test_the_contraction_must_not_be_negative(stopped_only_by):
    def at_step_two(problem):
        assuming(problem.horizon == 2)
        return mean_of(lambda x: 1)(problem)

    false = stated(at_step_two, lambda k, x: 2 * k - 3, bound=0, contraction=-1)
    stopped_only_by("contraction ≥ 0", false)


def test_a_sum_is_not_paid_for_by_a_negative_potential(stopped_only_by):
    false = stated(mean_of(lambda x: 1, TimeAverage()), lambda k, x: 1 - k)
    stopped_only_by("≥ 0 after the last step", false)


def test_a_sum_is_not_forgotten_by_a_contraction(stopped_only_by):
    def small_mean(problem):
        return mean_of(lambda x: 1, TimeAverage(), most=1 / problem.horizon)(problem)

    stopped_only_by("contraction = 1", stated(small_mean, lambda k, x: 0, bound=1, contraction=0))


def test_the_total_of_the_weights_is_checked_and_not_guessed():
    def statement(problem):
        weights = TimeAverage(lambda k: 1 if k < 100 else 0)
        return mean_of(lambda x: 1, weights, most=100 / problem.horizon)(problem)

    assert refused_for("not a polynomial", attempt(statement, lambda k, x: max(100 - k, 0)))


def test_jensen_is_only_for_the_gap():
    """−x² is concave: at the average it is no less than its mean along the run."""
    result = attempt(mean_of(lambda x: -x * x, Average()), lambda k, x: 0)
    assert refused_for("Jensen is only for the gap", result)


@pytest.mark.parametrize("is_convex", [True, False])
def test_jensen_needs_a_convex_objective(is_convex):
    @claim(given=runs(smooth_objectives(strongly_convex=False)))
    def averaged(problem):
        f = problem.objective
        assuming(not is_convex or f.strong_convexity >= 0)
        assuming(f.largest_gap < float("inf") and gradient_moments(problem).is_unbiased)
        return at_most(expectation(problem, iterate=Average()), f.largest_gap)

    @averaged.proof
    def _(facts, problem):
        facts.drift(lambda k, x: (problem.horizon + 1 - k) * problem.objective.largest_gap)

    assert refused_for("that f is convex", prove(averaged)) != is_convex


def test_only_an_upper_bound_is_learnt():
    def statement(problem):
        on_the_line(problem)
        return at_least(worst_subgradient(problem, lambda x: 0), 1)

    assert attempt(statement, lambda k, x: 1).verdict is not Verdict.PROVED


def test_a_bound_is_about_its_own_run():
    @claim(given=SHORT)
    def other_start(problem):
        on_the_line(problem)
        assuming(problem.horizon >= 1)
        first = expectation(problem.replace(start=10**6), lambda x: x, iterate=1)
        expectation(problem.replace(start=0), lambda x: x, iterate=1)
        return at_most(first, 0)

    other_start.proof(lambda facts, problem: facts.drift(lambda k, x: x))
    assert refused_for("the comparison", prove(other_start))


def test_a_potential_must_be_one_function():
    calls = iter(range(10**6))
    result = attempt(mean_of(lambda x: 0, most=1), lambda k, x: Rational(1, 1 + next(calls)), 1, 0)
    assert refused_for("from call to call", result)


PARTS_OF_A_RUN = {
    "f": objectives(),
    "noise": centred_laws(),
    "start": lambda f: points_in(f.domain),
    "stepsize": positives(),
    "n": st.integers(1, 6),
}


def distance(f, noise, start, stepsize, n, share=1):
    """E(X_n − x⋆)² ≤ dist² + (n − 1)(L² + σ²)η², for a run that the claim builds."""
    assuming(start in f.domain)
    assuming(noise.mean == 0, "centred")
    best, cost = f.nearest_minimiser(start), f.lipschitz**2 + share * noise.second_moment
    mean = expectation(Problem(f, noise, start, stepsize, n), lambda x: (x - best) ** 2)
    return at_most(mean, (start - best) ** 2 + (n - 1) * cost * stepsize**2)


def by_drift(facts, f, noise, start, stepsize, n):
    best, cost = f.nearest_minimiser(start), (f.lipschitz**2 + noise.second_moment) * stepsize**2

    def because(step):
        yield at_most(0, step.subgradient * (step.x - best))
        yield at_most(step.subgradient**2, f.lipschitz**2)

    facts.drift(lambda k, x: (x - best) ** 2 - (k - 1) * cost + (n - 1) * cost, because=because)


def test_a_run_that_the_claim_builds_is_proved_with_its_hypotheses_alone():
    wandering = claim(given=PARTS_OF_A_RUN)(distance)
    wandering.proof(by_drift)
    assert prove(wandering).verdict is Verdict.PROVED
    assert refused_for("the drift", prove(wandering.variant("v", "", without="centred")))
    assert refused_for("the comparison", prove(wandering.variant("v", "", share=0)))
