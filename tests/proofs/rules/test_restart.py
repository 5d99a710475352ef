"""Theorem 2's proof, and where it must be refused."""

import pytest
from hypothesis import strategies as st

from lastiterate import (
    Law,
    Verdict,
    assuming,
    at_most,
    claim,
    expectation,
    find,
    gradient_moments,
)
from lastiterate.catalogue.paper import lemma_10, theorem_2
from lastiterate.checking.proof.proving import prove
from lastiterate.proofs.axioms import Axiom
from lastiterate_strategies import problems

SHORT = problems(horizon=st.integers(2, 6))


def with_the_proof_of_theorem_2(statement, given=SHORT):
    stated = claim("c", given=given)(statement)
    stated.proof(theorem_2.last_iterate.arguments[0])
    return prove(stated)


def note_of(result):
    assert result.verdict is not Verdict.PROVED
    return result.notes[0]


@pytest.mark.slow
def test_theorem_2_rests_on_each_rule_and_not_on_claim_7():
    result = prove(find("theorem-2"))
    assert result.verdict is Verdict.PROVED
    rules = (Axiom.INVARIANT, Axiom.DRIFT, Axiom.MONOTONE, Axiom.LIMIT, Axiom.RESTART)
    assert set(map(str, rules)) < set(result.axioms)
    assert prove(find("claim-7")).verdict is Verdict.INCONCLUSIVE


def test_it_holds_for_the_problems_own_choice_of_subgradients():
    def own_rule(problem):
        _, sigma = theorem_2.iid_constants(problem)
        return at_most(expectation(problem), theorem_2.guarantee(problem, sigma))

    assert with_the_proof_of_theorem_2(own_rule).verdict is Verdict.PROVED


@pytest.mark.parametrize("mutant", find("theorem-2").mutants, ids=lambda mutant: mutant.id)
def test_it_is_refused_for_each_planted_error(mutant):
    assert "does not follow" in note_of(prove(mutant))


def test_it_is_refused_for_the_catalogues_kernel_oracles():
    kernels = find("theorem-2.kernel-oracles")
    note = note_of(with_the_proof_of_theorem_2(kernels.function, kernels.given))
    assert "may be an oracle" in note


def test_restart_is_refused_for_centred_noise_that_is_not_iid():
    """Only the moments are assumed, as for a kernel oracle. (19) holds there, and (2) does not."""

    def centred(problem):
        moments = gradient_moments(problem)
        assuming(not isinstance(problem.noise, Law))
        assuming(problem.has_fixed_stepsize and moments.is_unbiased and moments.variance <= 25)
        return at_most(expectation(problem), theorem_2.guarantee(problem, 5))

    stated = claim("c", given=SHORT)(centred)

    @stated.proof
    def _(facts, problem):
        facts.restart(
            (problem.objective.lipschitz + 5) ** 2 * problem.fixed_stepsize,
            lambda j, x: facts.use(find("claim-12"), problem, j, x),
        )

    assert "the rule restart needs i.i.d. noise" in note_of(prove(stated))


def test_no_chain_is_made_of_noise_that_is_not_iid():
    @claim(given=SHORT)
    def oracle(problem):
        assuming(not isinstance(problem.noise, Law))
        return at_most(expectation(problem), 0)

    oracle.proof(lambda facts, problem: facts.couple(None, abs))
    assert "the rule couple needs i.i.d. noise" in note_of(prove(oracle))


def test_restart_needs_a_fixed_step():
    @claim(given=SHORT)
    def scheduled(problem):
        assuming(isinstance(problem.noise, Law))
        return at_most(expectation(problem.replace(stepsize=lambda k: k * k)), 0)

    scheduled.proof(lambda facts, problem: facts.restart(0))
    assert "needs a fixed stepsize" in note_of(prove(scheduled))


def test_restart_needs_the_rise_from_every_step_and_point(stopped_only_by):
    @claim(given=SHORT)
    def no_rise(problem):
        _, sigma = theorem_2.iid_constants(problem)
        too_small = theorem_2.guarantee(problem, sigma) - lemma_10.excursion_cost(problem)
        return at_most(expectation(problem), too_small)

    @no_rise.proof
    def _(facts, problem):
        facts.restart(0, lambda j, x: facts.use(find("claim-12"), problem, j, x))
        facts.use(find("eq-19"), problem)

    stopped_only_by("the rise after step j", no_rise)
