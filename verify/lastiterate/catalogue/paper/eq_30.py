"""(30) and (35): the step from z to T(z) lowers the potential B by at least ∫₀ᶻ m."""

from collections.abc import Iterator

from lastiterate import Comparison, Excursion, Facts, Number, at_least, at_most, claim, equal
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.proposition_5 import (
    area_bound,
    assume_definition_4,
    between_zero_and_z,
)
from lastiterate_strategies import excursions


def potential(chain: Excursion, z: Number, linear: Number = 2) -> Number:
    """B(z) = z²/2η + 2Lz, from (13). `linear` is the coefficient of Lz."""
    return z**2 / (2 * chain.stepsize) + linear * chain.lipschitz * z


@claim(
    "eq-35",
    source=paper("equation (35)"),
    given=excursions(),
    at=Excursion.critical_points,
    uses=["proposition-5.2", "proposition-5.4"],
    pointwise=True,
)
def slack_of_descent(chain: Excursion, z: Number) -> Iterator[Comparison]:
    """η(B(z) − B(T(z))) − η∫₀ᶻ m ≥ (z − T(z))(Lη − (z − T(z))/2) ≥ 0."""
    assume_definition_4(chain, z)
    stepsize, lipschitz, envelope = chain.stepsize, chain.lipschitz, chain.envelope(z)
    drop = z - envelope
    left = stepsize * (potential(chain, z) - potential(chain, envelope) - chain.area(z))
    right = drop * (2 * lipschitz * stepsize + (z + envelope) / 2 - (z + stepsize * lipschitz))
    yield at_least(left, right)
    yield equal(right, drop * (lipschitz * stepsize - drop / 2))
    yield at_least(right, 0)


@claim(
    "eq-30",
    source=paper("equation (30)"),
    given=excursions(),
    at=Excursion.critical_points,
    uses=["eq-35"],
    pointwise=True,
)
def descent_lowers_potential(chain: Excursion, z: Number, *, linear: Number = 2) -> Comparison:
    """B(T(z)) − B(z) ≤ −∫₀ᶻ m, with B(z) = z²/2η + 2Lz.

    The constant `linear` is the coefficient of Lz in B.
    """
    assume_definition_4(chain, z)
    after = potential(chain, chain.envelope(z), linear)
    return at_most(chain.area(z), potential(chain, z, linear) - after)


# Planted errors

slack_of_descent.mutant(
    "larger",
    "With 1.01 times the right side.",
    replace={"at_least(left, right)": "at_least(left, 1.01 * right)"},
)
descent_lowers_potential.mutant("quadratic", "With B(z) = z²/2η.", linear=0)
descent_lowers_potential.mutant("below-one", "With 0.99·Lz in B.", linear="0.99")


# Proofs


@slack_of_descent.proof
def _(facts: Facts, chain: Excursion, z: Number) -> None:
    facts.use(between_zero_and_z, chain, z)
    facts.use(area_bound, chain, z)


@descent_lowers_potential.proof
def _(facts: Facts, chain: Excursion, z: Number) -> None:
    facts.use(slack_of_descent, chain, z)
