"""(18) and (19): the classical argument, which finds one good iterate."""

from collections.abc import Iterator
from typing import Any

from lastiterate import (
    Comparison,
    Facts,
    Law,
    Number,
    PiecewiseLinear,
    Problem,
    TimeAverage,
    assuming,
    at_most,
    claim,
)
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.setting import PARTS, WORST_CHOICE, iid_constants
from lastiterate.engines import worst_subgradient
from lastiterate_strategies import centred_laws, laws, objectives, points_in, positives, problems


@claim(
    "eq-18",
    source=paper("equation (18)"),
    given={
        "f": objectives(),
        "noise": centred_laws(),
        "stepsize": positives(),
        "start": lambda f: points_in(f.domain),
    },
    at={
        "x": lambda f, start: dict.fromkeys((start, *f.corners)),
        "g": lambda f, x: f.subgradient_grid(x, PARTS),
    },
    pointwise=True,
)
def one_step(
    f: PiecewiseLinear, noise: Law, stepsize: Number, start: Number, x: Number, g: Number
) -> Comparison:
    """2η·E[Δ(X_k)] ≤ E[(X_k − x⋆)²] − E[(X_{k+1} − x⋆)²] + (L² + σ²)η², for x⋆ nearest to x₁.

    The inequality is checked given X_k = x and G_k = g. Taking expectations then gives (18).
    """
    assuming(stepsize > 0, "η > 0")
    assuming(noise.mean == 0, "E[W] = 0")
    assuming(x in f.domain and g in f.subdifferential(x), "G ∈ ∂f(X) ∩ [−L, L]")
    best = f.nearest_minimiser(start)
    after = noise.expect(lambda w: (f.domain.project(x - stepsize * (g + w)) - best) ** 2)
    return at_most(
        2 * stepsize * f.gap(x) + after,
        (x - best) ** 2 + (f.lipschitz**2 + noise.second_moment) * stepsize**2,
    )


@claim(
    "eq-19",
    source=paper("equation (19)"),
    indexing=WORST_CHOICE,
    given=problems(),
    uses=["eq-18"],
    draws=200,
)
def good_iterate(problem: Problem) -> Comparison:
    """Some k⋆ ≤ n has E[Δ(X_k⋆)] ≤ dist(x₁, X⋆)²/2ηn + (L² + σ²)η/2.

    As in the paper, the bound is shown for the mean of E[Δ(X_k)] over k ≤ n. The least term is at
    most that mean.
    """
    lipschitz, sigma = iid_constants(problem)
    f, stepsize, n = problem.objective, problem.fixed_stepsize, problem.horizon
    bound = (
        f.squared_distance(problem.start) / (2 * stepsize * n)
        + (lipschitz**2 + sigma**2) * stepsize / 2
    )
    mean = worst_subgradient(problem, iterate=TimeAverage(), parts=PARTS)
    return at_most(mean, bound, ceiling=f.largest_gap)


# Planted errors

one_step.mutant("no-variance", "Without σ².", replace={"noise.second_moment": "0"})
one_step.mutant("less-square", "With 0.99·L².", replace={"f.lipschitz**2": "0.99 * f.lipschitz**2"})
one_step.mutant("biased", "Without E[W] = 0.", without="E[W] = 0", given={"noise": laws()})
good_iterate.mutant("fifth", "With dist²/5ηn.", replace={"2 * stepsize": "5 * stepsize"})


# Proofs


@one_step.proof
def _(
    facts: Facts,
    f: PiecewiseLinear,
    noise: Law,
    stepsize: Number,
    start: Number,
    x: Number,
    g: Number,
) -> Iterator[Comparison]:
    """Projection brings no point further from x⋆, f is convex, and |G| ≤ L."""
    best = f.nearest_minimiser(start)
    facts.majorant(noise, lambda w: (x - stepsize * (g + w) - best) ** 2)
    yield at_most(f.gap(x), g * (x - best))
    yield at_most(g**2, f.lipschitz**2)


@good_iterate.proof
def _(facts: Facts, problem: Problem) -> None:
    """Sum (18) over the steps, with (x − x⋆)²/2η as the potential that telescopes."""
    lipschitz, sigma = iid_constants(problem)
    f, stepsize = problem.objective, problem.fixed_stepsize
    best: Number = f.nearest_minimiser(problem.start)

    def potential(k: Number, x: Number) -> Number:
        return (x - best) ** 2 / (2 * stepsize)

    def because(step: Any) -> Iterator[Comparison]:
        yield at_most(f.gap(step.x), step.subgradient * (step.x - best))
        yield at_most(step.subgradient**2, lipschitz**2)

    cost = (lipschitz**2 + sigma**2) * stepsize / 2
    facts.drift(potential, lambda k: potential(1, problem.start) + (k - 1) * cost, because=because)
