"""(30) and (35): the step from z to T(z) lowers the potential B by at least ∫₀ᶻ m."""

from collections.abc import Iterator

from lastiterate import Comparison, Excursion, Facts, Number, at_most, claim, equal
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.proposition_5 import (
    area_bound,
    assume_definition_4,
    between_zero_and_z,
)
from lastiterate_strategies import excursions


def potential(chain: Excursion, z: Number, linear: Number = 2) -> Number:
    """B(z) = z²/2η + 2Lz, from (13)."""
    return z**2 / (2 * chain.stepsize) + linear * chain.lipschitz * z


@claim(
    "eq-35",
    source=paper("equation (35)"),
    given=excursions(),
    at=Excursion.critical_points,
    uses=["proposition-5.2", "proposition-5.4"],
    pointwise=True,
)
def surplus(chain: Excursion, z: Number, *, share: Number = 1) -> Iterator[Comparison]:
    """η(B(z) − B(T(z))) − η∫₀ᶻ m ≥ (z − T(z))(Lη − (z − T(z))/2) ≥ 0."""
    assume_definition_4(chain, z)
    stepsize, lipschitz, envelope = chain.stepsize, chain.lipschitz, chain.envelope(z)
    drop = z - envelope
    spare = stepsize * (potential(chain, z) - potential(chain, envelope) - chain.area(z))
    first = drop * (2 * lipschitz * stepsize + (z + envelope) / 2 - (z + stepsize * lipschitz))
    yield at_most(share * first, spare)
    yield equal(first, drop * (lipschitz * stepsize - drop / 2))
    yield at_most(0, first)


@surplus.proof
def _(facts: Facts, chain: Excursion, z: Number) -> None:
    facts.use(between_zero_and_z, chain, z)
    facts.use(area_bound, chain, z)


@claim(
    "eq-30",
    source=paper("equation (30)"),
    given=excursions(),
    at=Excursion.critical_points,
    uses=["eq-35"],
    pointwise=True,
)
def descent_pays(chain: Excursion, z: Number, *, linear: Number = 2) -> Comparison:
    """B(T(z)) − B(z) ≤ −∫₀ᶻ m, with B(z) = z²/2η + 2Lz."""
    assume_definition_4(chain, z)
    after = potential(chain, chain.envelope(z), linear)
    return at_most(chain.area(z), potential(chain, z, linear) - after)


@descent_pays.proof
def _(facts: Facts, chain: Excursion, z: Number) -> None:
    facts.use(surplus, chain, z)


surplus.mutant("larger", "With 1.01 times the right side.", share="1.01")
descent_pays.mutant("quadratic", "With B(z) = z²/2η.", linear=0)
descent_pays.mutant("below-one", "With 0.99·Lz in B.", linear="0.99")
