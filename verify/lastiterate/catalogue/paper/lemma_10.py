"""Lemma 10 and (17): once inside a sublevel set, the iterate exceeds it by O(η) on average."""

from collections.abc import Iterator

from hypothesis import strategies as st

from lastiterate import (
    Claim,
    Comparison,
    Excursion,
    Facts,
    Law,
    Number,
    Observable,
    PiecewiseLinear,
    Problem,
    assuming,
    at_most,
    claim,
    equal,
    positive_part,
)
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.branches import SETTING, Branch, branches, enlarged, landmarks
from lastiterate.catalogue.paper.claim_11 import use_drifted
from lastiterate.catalogue.paper.corollary_9 import unbounded_chain
from lastiterate.catalogue.paper.proposition_6 import bounded_chain
from lastiterate.catalogue.paper.setting import PARTS, WORST_CHOICE, iid_constants
from lastiterate.engines import worst_subgradient
from lastiterate_strategies import problems, rationals


@claim("eq-17", source=paper("equation (17)"), given=SETTING, at=landmarks, draws=100)
def decomposition(
    f: PiecewiseLinear, level: Number, stepsize: Number, x: Number
) -> Iterator[Comparison]:
    """(f(x) − q)₊ ≤ ηL² + Σ h(z(x)) over the present branches, where h(z) = ∫₀ᶻ m."""
    assuming(x in f.domain, "x lies in the domain")
    depths = [(branch, branch.depth(x)) for branch in branches(f, level, stepsize)]
    heights = sum(branch.height(z) for branch, z in depths)
    yield at_most(positive_part(f.gap(x) - level), stepsize * f.lipschitz**2 + heights)
    for branch, z in depths:
        yield equal(branch.height(z), branch.descent.area(z), "h = ∫m")


def excess(problem: Problem, level: Number) -> Number:
    """E[(f(X_n) − q)₊] for q = f⋆ + `level`, under the worst choice of subgradients."""
    f = problem.objective
    above = Observable(lambda x: positive_part(f.gap(x) - level), lower=0)
    return worst_subgradient(problem, above, parts=PARTS)


def excursion_cost(problem: Problem) -> Number:
    """(L + σ)²η, the right side of Lemma 10."""
    lipschitz, sigma = iid_constants(problem)
    return (lipschitz + sigma) ** 2 * problem.fixed_stepsize


@claim(
    "lemma-10",
    source=paper("Lemma 10"),
    indexing=f"Time is shifted so that k⋆ = 1 and k = n. {WORST_CHOICE}",
    given={"problem": problems(), "headroom": st.just(0) | rationals(0, 1)},
    uses=["eq-17", "claim-11", "proposition-6", "corollary-9"],
    draws=600,
)
def stays_near_its_level(problem: Problem, headroom: Number) -> Comparison:
    """If f(X_k⋆) ≤ q surely, then E[(f(X_k) − q)₊] ≤ (L + σ)²η for every k ≥ k⋆.

    `headroom` is q − f(X_k⋆). A random X_k⋆ is a mixture of fixed ones, so fixed ones are checked.
    """
    assuming(headroom >= 0, "f(X_k⋆) ≤ q")
    bound = excursion_cost(problem)
    level = problem.objective.gap(problem.start) + headroom
    return at_most(excess(problem, level), bound, ceiling=problem.objective.largest_gap - level)


# Planted errors

NO_SQUARE = {"(lipschitz + sigma) ** 2": "2 * lipschitz * sigma + sigma**2"}

decomposition.mutant(
    "less-margin", "With 0.99·ηL².", replace={"f.lipschitz**2": "0.99 * f.lipschitz**2"}
)
stays_near_its_level.mutant("no-square", "Without the L² of (L + σ)².", replace=NO_SQUARE)


# Proofs


@decomposition.proof
def _(facts: Facts, f: PiecewiseLinear, level: Number, stepsize: Number, x: Number) -> None:
    """Within ηL of the sublevel set, the tangent shows that f is at most ηL² above the level."""
    f.subdifferential(enlarged(f, level, stepsize * f.lipschitz).project(x))


def prove_by_domination(
    facts: Facts, problem: Problem, headroom: Number, bounded: Claim, unbounded: Claim
) -> None:
    """Each branch's chain dominates the iterate, as in Claim 11. Its mean is small by `bounded`
    or `unbounded`, which are forms of Proposition 6 and of Corollary 9. Then (17) adds them up."""
    f, stepsize = problem.piecewise_linear, problem.fixed_stepsize
    level = f.gap(problem.start) + headroom
    for branch in branches(f, level, stepsize):
        chain = coupled_chain(facts, problem, branch, level)
        facts.use(bounded if chain.domain.is_bounded else unbounded, chain)
    margin = stepsize * f.lipschitz**2
    facts.dominate(margin, because=lambda x: facts.use(decomposition, f, level, stepsize, x))


def coupled_chain(facts: Facts, problem: Problem, branch: Branch, level: Number) -> Excursion:
    """The chain (16), whose R_k is (−1)^i W_k, after showing that it dominates the iterate."""
    assert isinstance(problem.noise, Law)
    noise = problem.noise.map(lambda w: branch.side * w)
    chain = branch.descent.driven_by(noise, *iid_constants(problem))
    facts.couple(
        chain,
        branch.depth,
        because=lambda step, z: use_drifted(facts, branch, level, step.x, step.subgradient, z),
    )
    return chain


@stays_near_its_level.proof
def _(facts: Facts, problem: Problem, headroom: Number) -> None:
    prove_by_domination(facts, problem, headroom, bounded_chain, unbounded_chain)
