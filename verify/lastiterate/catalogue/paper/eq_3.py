"""(3) and the best constant c⋆: Theorem 2 for η = c/√n."""

from collections.abc import Iterator
from fractions import Fraction

from hypothesis import strategies as st

from lastiterate import Comparison, Facts, Number, Problem, assuming, at_most, claim, equal, sqrt
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.setting import PARTS, WORST_CHOICE, iid_constants
from lastiterate.catalogue.paper.theorem_2 import last_iterate
from lastiterate.engines import worst_subgradient
from lastiterate_strategies import centred_laws, positives, problems, rationals

SPREADS = st.just(1) | rationals(1, 4)
"""The ratios `below` = c/c_min and `above` = c_max/c."""


def coefficient(
    distance: Number, lipschitz: Number, sigma: Number, c_min: Number, c_max: Number
) -> Number:
    """The coefficient of 1/√n in (3)."""
    return (
        distance**2 / (2 * c_min)
        + ((lipschitz + sigma) ** 2 + (lipschitz**2 + sigma**2) / 2) * c_max
    )


def distance_of(problem: Problem) -> Number:
    """dist(x₁, X⋆)."""
    distance: Number = abs(problem.start - problem.objective.nearest_minimiser(problem.start))
    return distance


@claim(
    "eq-3",
    source=paper("Theorem 2, equation (3)"),
    indexing=WORST_CHOICE,
    given={"problem": problems(), "below": SPREADS, "above": SPREADS},
    uses=["theorem-2"],
    draws=150,
)
def standard_steps(problem: Problem, below: Number, above: Number) -> Comparison:
    """For η = c/√n with c_min ≤ c ≤ c_max:
    E[Δ(X_n)] ≤ (dist²/2c_min + ((L + σ)² + (L² + σ²)/2)c_max)/√n."""
    lipschitz, sigma = iid_constants(problem)
    assuming(problem.horizon >= 2, "n ≥ 2")
    assuming(below >= 1 and above >= 1, "c_min = c/below ≤ c ≤ c·above = c_max")
    root = sqrt(problem.horizon)
    c = problem.fixed_stepsize * root
    bound = coefficient(distance_of(problem), lipschitz, sigma, c / below, c * above) / root
    return at_most(
        worst_subgradient(problem, parts=PARTS), bound, ceiling=problem.objective.largest_gap
    )


def scale(lipschitz: Number, sigma: Number) -> Number:
    """√(3L² + 4Lσ + 3σ²)."""
    return sqrt(3 * lipschitz**2 + 4 * lipschitz * sigma + 3 * sigma**2)


@claim(
    "eq-3.optimiser",
    source=paper("the display after equation (3)"),
    given=dict.fromkeys(("distance", "lipschitz", "sigma", "c"), positives()),
)
def optimiser(
    distance: Number, lipschitz: Number, sigma: Number, c: Number
) -> Iterator[Comparison]:
    """c⋆ = dist/√(3L² + 4Lσ + 3σ²) minimises the bracket in (3), at dist·√(3L² + 4Lσ + 3σ²)."""
    assuming(distance > 0 and c > 0, "dist > 0 and c > 0")
    assuming(lipschitz >= 0 and sigma > 0, "L ≥ 0 and σ > 0")
    root = scale(lipschitz, sigma)
    best = distance / root
    yield equal(coefficient(distance, lipschitz, sigma, best, best), distance * root, "at c⋆")
    yield at_most(distance * root, coefficient(distance, lipschitz, sigma, c, c), "at c")


@claim(
    "eq-3.tuned",
    source=paper("the display after equation (3)"),
    indexing=f"The problem's own stepsize is replaced by c⋆/√n. {WORST_CHOICE}",
    given=problems(noise=centred_laws(sigma=positives()), horizon=st.integers(2, 10)),
    uses=["eq-3", "eq-3.optimiser"],
    draws=100,
)
def tuned(problem: Problem) -> Comparison:
    """For η = c⋆/√n: E[Δ(X_n)] ≤ dist·√(3L² + 4Lσ + 3σ²)/√n."""
    lipschitz, sigma = iid_constants(problem)
    distance, root = distance_of(problem), sqrt(problem.horizon)
    assuming(problem.horizon >= 2, "n ≥ 2")
    assuming(distance > 0, "dist > 0")
    assuming(lipschitz + sigma > 0, "L + σ > 0, so that c⋆ is finite")
    assuming(isinstance(sigma, Fraction), "σ is rational, so that η is exact")
    best = distance / scale(lipschitz, sigma)
    error = worst_subgradient(problem.replace(stepsize=best / root), parts=PARTS)
    bound = distance * scale(lipschitz, sigma) / root
    return at_most(error, bound, ceiling=problem.objective.largest_gap)


# Planted errors

standard_steps.mutant(
    "swapped",
    "With c outside [c_min, c_max].",
    without="c_min = c/below ≤ c ≤ c·above = c_max",
    given=dict.fromkeys(("below", "above"), rationals("1/16", 1)),
)
optimiser.mutant("two", "With 2Lσ for 4Lσ.", replace={"4 * lipschitz": "2 * lipschitz"})
tuned.mutant("quarter", "With a quarter of the bound.", replace={"bound": "bound / 4"})


# Proofs


@standard_steps.proof
def _(facts: Facts, problem: Problem, below: Number, above: Number) -> None:
    facts.use(last_iterate, problem)


@tuned.proof
def _(facts: Facts, problem: Problem) -> None:
    best = distance_of(problem) / scale(*iid_constants(problem))
    facts.use(last_iterate, problem.replace(stepsize=best / sqrt(problem.horizon)))
