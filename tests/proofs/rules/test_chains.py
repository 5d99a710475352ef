"""Each false claim here would follow by the rules about the chain Z, but for one side condition."""

from hypothesis import strategies as st

from lastiterate import (
    Excursion,
    Law,
    Slope,
    Verdict,
    assuming,
    at_most,
    claim,
    expectation,
    find,
    positive_part,
    worst_subgradient,
)
from lastiterate.catalogue.paper.branches import branches
from lastiterate.catalogue.paper.claim_11 import use_drifted
from lastiterate.catalogue.paper.setting import iid_constants
from lastiterate.checking.proof.proving import prove
from lastiterate.engines.forward.chains import largest_mean
from lastiterate_strategies import excursions, problems


def note_of(stated):
    result = prove(stated)
    assert result.verdict is not Verdict.PROVED
    return result.notes[0]


def mean_at_most(of, most):
    @claim(given=excursions())
    def statement(chain):
        assuming(chain.slope.is_monotone and chain.noise.mean == 0)
        return at_most(largest_mean(chain, of, 20), most)

    return statement


def mean_on_a_rising_chain(of, most):
    """Z_k = 2(k − 1)."""

    @claim(given=st.just(Excursion(Slope([(0, 0)]), 1, Law({-2: 1}))))
    def statement(chain):
        assuming(chain.slope.is_monotone and not chain.domain.is_bounded)
        assuming(chain.lipschitz == 0 and chain.stepsize == 1)
        assuming(chain.noise.mean == -2 and chain.noise.second_moment == 4)
        return at_most(largest_mean(chain, of, 5), most)

    return statement


def square(r):
    return (r + 2) ** 2


def show_monotone(facts, chain):
    facts.monotone(lambda x, y, r: facts.use(find("proposition-6.coupling"), chain, x, y, r))


def test_a_constant_has_its_limit():
    constant = mean_at_most(lambda z: 1, 1)
    constant.proof(lambda facts, chain: show_monotone(facts, chain) or facts.limit(lambda z: 0, 1))
    assert prove(constant).verdict is Verdict.PROVED


def test_limit_needs_monotone_first():
    constant = mean_at_most(lambda z: 1, 1)
    constant.proof(lambda facts, chain: facts.limit(lambda z: 0, 1))
    assert "needs the rule monotone" in note_of(constant)


def test_the_function_must_be_non_decreasing(stopped_only_by):
    """The chain leaves 0 at once and for good, but P(Z_1 = 0) = 1."""
    at_zero = mean_on_a_rising_chain(lambda z: positive_part(1 - z), 0)

    @at_zero.proof
    def _(facts, chain):
        show_monotone(facts, chain)
        facts.limit(
            lambda z: positive_part(1 - z), 0, lambda z: facts.majorant(chain.noise, square)
        )

    stopped_only_by("the function is non-decreasing", at_zero)


def test_the_step_must_be_shown_non_decreasing():
    area = mean_at_most(lambda z: z, 0)
    area.proof(lambda facts, chain: facts.monotone())
    assert "a step is non-decreasing" in note_of(area)


def test_the_potential_must_be_bounded_below(stopped_only_by):
    one = mean_on_a_rising_chain(lambda z: 1, 0)

    @one.proof
    def _(facts, chain):
        show_monotone(facts, chain)
        facts.limit(lambda z: -z, 0, lambda z: facts.majorant(chain.noise, lambda r: r - z))

    stopped_only_by("the potential ≥ 0", one)


def test_the_drift_must_pay_for_the_function(stopped_only_by):
    one = mean_at_most(lambda z: 1, 0)
    one.proof(lambda facts, chain: show_monotone(facts, chain) or facts.limit(lambda z: 0, 0))
    stopped_only_by("the drift of one step", one)


def coupled(noise_of, depth_of=lambda branch: branch.depth):
    @claim(given=problems(horizon=st.integers(2, 4)))
    def no_error(problem):
        iid_constants(problem)
        f = problem.objective
        assuming(f.is_unconstrained and f.sublevel(f.gap(problem.start)).is_bounded)
        return at_most(worst_subgradient(problem), 0)

    @no_error.proof
    def _(facts, problem):
        f, level = problem.objective, problem.objective.gap(problem.start)
        for branch in branches(f, level, problem.fixed_stepsize):
            chain = branch.descent.driven_by(noise_of(problem, branch), *iid_constants(problem))
            facts.couple(
                chain,
                depth_of(branch),
                lambda step, z, b=branch: use_drifted(facts, b, level, step.x, step.subgradient, z),
            )

    return note_of(no_error)


def own_noise(problem, branch):
    return problem.noise.map(lambda w: branch.side * w)


def test_a_chain_must_be_driven_by_the_noise_of_the_run():
    assert "after a step" in coupled(lambda p, branch: p.noise.map(lambda w: 0 * w))
    assert "needs a law among" in coupled(lambda p, branch: Law({0: 1}))


def test_a_chain_must_dominate_at_the_start():
    assert "at k = 1" in coupled(own_noise, lambda branch: lambda x: branch.depth(x) + 1)


def test_the_chains_must_bound_the_function(stopped_only_by):
    no_error = claim("c", given=problems())(lambda problem: at_most(expectation(problem), 0))
    no_error.proof(lambda facts, problem: facts.dominate(0))
    stopped_only_by("the chains bound the function", no_error)
