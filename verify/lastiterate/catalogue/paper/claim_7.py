"""Claim 7 and (14): the chain Z has an invariant law, under which ∫₀ᶻ m is small.

That an invariant law exists on a continuum cannot be computed. Where finitely many states can be
reached from 0, one is computed exactly, and then verified by one step of the chain.
"""

from collections.abc import Iterator
from itertools import islice

from lastiterate import Comparison, Excursion, Law, assuming, at_most, claim, equal
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_31 import CROSS_TERM, assume_centred, drift_constant
from lastiterate.catalogue.paper.proposition_5 import assume_definition_4
from lastiterate.engines.forward.chains import advance, invariant_law, laws_from_zero
from lastiterate_strategies import finite_excursions


def assume_proposition_6(chain: Excursion) -> None:
    assume_definition_4(chain)
    assume_centred(chain)
    assuming(chain.domain.is_bounded, "D is finite")


def equilibrium(chain: Excursion) -> Law:
    """π, an invariant law of the chain."""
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
def invariance(chain: Excursion) -> Iterator[Comparison]:
    """Some probability measure π on I has πP = π.

    The paper takes π as a limit of the averages ν_N of the first N laws. Every finite chain has an
    invariant law, so this only checks the π on which (14) is tested. It is no evidence for the
    compactness argument.
    """
    assume_proposition_6(chain)
    law = equilibrium(chain)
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
def area_in_equilibrium(chain: Excursion) -> Comparison:
    """∫ π(dz) ∫₀ᶻ m ≤ (σ²/2 + Lσ)η."""
    assume_proposition_6(chain)
    area = equilibrium(chain).expect(chain.area)
    bound = drift_constant(chain) * chain.stepsize
    return at_most(area, bound, ceiling=chain.area(chain.domain.upper))


# Planted errors


def averaged_law(chain: Excursion, count: int) -> Law:
    """ν_N for N = `count`: the average of the laws of Z_1, ..., Z_N."""
    laws = islice(laws_from_zero(chain), count)
    return Law((z, p / count) for law in laws for z, p in law.atoms)


invariance.mutant(
    "no-limit", "With ν₈ for π.", replace={"equilibrium(chain)": "averaged_law(chain, 8)"}
)
area_in_equilibrium.mutant("no-cross", "Without Lσ.", replace={CROSS_TERM: "0"})
