"""Proposition 6: started from 0, the chain Z keeps E∫₀^Z m of order η."""

from collections.abc import Iterator

from lastiterate import Comparison, Excursion, Facts, Number, assuming, at_most, claim
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_31 import assume_centred, drift_constant, outcomes
from lastiterate.catalogue.paper.proposition_5 import (
    assume_definition_4,
    non_decreasing,
    points_from,
)
from lastiterate.engines.forward.chains import laws_from_zero
from lastiterate_strategies import excursions

CHAIN = (
    "Z_1 = 0, and Z_k comes after k − 1 steps. Its exact law is followed until 120 states in all."
)
_STATES = 120


def areas_along(chain: Excursion, cross: Number) -> Iterator[Comparison]:
    assume_definition_4(chain)
    assume_centred(chain)
    bound = drift_constant(chain, cross) * chain.stepsize
    states = 0
    for k, law in enumerate(laws_from_zero(chain), 1):
        yield at_most(law.expect(chain.area), bound, f"k = {k}", ceiling=chain.area(law.values[-1]))
        if (states := states + len(law.atoms)) >= _STATES:
            return


@claim(
    "proposition-6.coupling",
    source=paper("proof of Proposition 6"),
    given=excursions(),
    at={
        "x": Excursion.corners,
        "y": lambda chain, x: points_from(chain, x),
        "r": lambda chain, x: outcomes(chain, x),
    },
    uses=["proposition-5.1"],
    draws=100,
    pointwise=True,
)
def monotone_coupling(
    chain: Excursion, x: Number, y: Number, r: Number, *, mirror: Number = 1
) -> Comparison:
    """Φ(x, r) ≤ Φ(y, r) for x ≤ y, so two chains driven by the same noise stay in order."""
    assume_definition_4(chain, x, y)
    assuming(x <= y, "x ≤ y")
    return at_most(chain.step(x, r), chain.step(y, mirror * r))


@monotone_coupling.proof
def _(facts: Facts, chain: Excursion, x: Number, y: Number, r: Number) -> None:
    facts.use(non_decreasing, chain, x, y)


@claim(
    "proposition-6",
    source=paper("Proposition 6"),
    indexing=CHAIN,
    given=excursions(bounded=True),
    uses=["eq-14", "proposition-6.coupling"],
    draws=300,
)
def bounded_chain(chain: Excursion, *, cross: Number = 1) -> Iterator[Comparison]:
    """E[∫₀^{Z_k} m] ≤ (σ²/2 + Lσ)η for every k ≥ 1, on I = [0, D]."""
    assuming(chain.domain.is_bounded, "D is finite")
    yield from areas_along(chain, cross)


monotone_coupling.mutant("mirrored", "With the noise −r for the second chain.", mirror=-1)
bounded_chain.mutant("no-cross", "Without Lσ.", cross=0)
bounded_chain.mutant(
    "biased",
    "Without E[R] = 0.",
    without="E[R] = 0",
    given={"chain": excursions(bounded=True, centred=False)},
)
