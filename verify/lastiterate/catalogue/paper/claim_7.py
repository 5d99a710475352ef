"""Claim 7 and (14): the chain Z has an invariant law, under which ∫₀ᶻ m is small.

Existence on a continuum cannot be computed. Where finitely many states can be reached from 0, an
invariant law is computed exactly, and then verified by one step of the chain.
"""

from collections.abc import Iterator
from itertools import islice

from lastiterate import Comparison, Excursion, Law, Number, assuming, at_most, claim, equal
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_31 import assume_centred, drift_constant
from lastiterate.catalogue.paper.proposition_5 import assume_definition_4
from lastiterate.engines.forward.chains import advance, invariant_law, laws_from_zero
from lastiterate_strategies import finite_excursions


def equilibrium(chain: Excursion) -> Law:
    assume_definition_4(chain)
    assume_centred(chain)
    assuming(chain.domain.is_bounded, "D is finite")
    law = invariant_law(chain)
    assuming(law is not None, "at most 48 states can be reached from 0")
    assert law is not None
    return law


@claim(
    "claim-7",
    source=paper("Claim 7, equation (11)"),
    given=finite_excursions(),
    uses=["proposition-5.3"],
    draws=100,
)
def invariance(chain: Excursion, *, averaged_steps: int = 0) -> Iterator[Comparison]:
    """Some probability measure π on I has πP = π.

    The proof takes π as a limit of the averages ν_N of the first N laws. Every finite chain has
    an invariant law, so this checks the π on which (14) is tested; it is no evidence for the
    compactness argument.
    """
    law = equilibrium(chain)
    if averaged_steps:
        first = islice(laws_from_zero(chain), averaged_steps)
        law = Law((z, p / averaged_steps) for each in first for z, p in each.atoms)
    before, after = dict(law.atoms), dict(advance(chain, law).atoms)
    for z in before | after:
        yield equal(after.get(z, 0), before.get(z, 0), f"the mass at {z}")


@claim(
    "eq-14",
    source=paper("equation (14)"),
    given=finite_excursions(),
    uses=["claim-7", "claim-8"],
    draws=200,
)
def area_in_equilibrium(chain: Excursion, *, cross: Number = 1) -> Comparison:
    """∫ π(dz) ∫₀ᶻ m ≤ (σ²/2 + Lσ)η."""
    area = equilibrium(chain).expect(chain.area)
    bound = drift_constant(chain, cross) * chain.stepsize
    return at_most(area, bound, ceiling=chain.area(chain.domain.upper))


invariance.mutant("no-limit", "With ν₈ for π.", averaged_steps=8)
area_in_equilibrium.mutant("no-cross", "Without Lσ.", cross=0)
