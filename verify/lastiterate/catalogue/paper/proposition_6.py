"""Proposition 6: started from 0, the chain Z keeps E∫₀^Z m of order η.

An `Excursion` is the chain (10), and `chain.step(z, r)` is Φ(z, r) = Π(T(z) − ηr).
"""

import math

from lastiterate import Claim, Comparison, Excursion, Facts, Number, assuming, at_most, claim
from lastiterate.catalogue.paper import claim_8, paper
from lastiterate.catalogue.paper.eq_30 import potential
from lastiterate.catalogue.paper.eq_31 import CROSS_TERM, assume_centred, drift_constant, outcomes
from lastiterate.catalogue.paper.proposition_5 import (
    assume_definition_4,
    non_decreasing,
    points_after,
)
from lastiterate.engines.forward.chains import largest_mean
from lastiterate_strategies import excursions

CHAIN = (
    "Z_1 = 0, and Z_k comes after k − 1 steps. The search follows its exact law until 120 states "
    "have been visited in all."
)
_STATES = 120


def area_stays_small(chain: Excursion) -> Comparison:
    """The largest E[∫₀^{Z_k} m] over k is at most (σ²/2 + Lσ)η."""
    assume_definition_4(chain)
    assume_centred(chain)
    bound = drift_constant(chain) * chain.stepsize
    ceiling = chain.area(chain.domain.upper) if chain.domain.is_bounded else math.inf
    return at_most(largest_mean(chain, chain.area, _STATES), bound, ceiling=ceiling)


@claim(
    "proposition-6.coupling",
    source=paper("proof of Proposition 6"),
    given=excursions(),
    at={
        "x": Excursion.corners,
        "y": lambda chain, x: points_after(chain, x),
        "r": lambda chain, x: outcomes(chain, x),
    },
    uses=["proposition-5.1"],
    draws=100,
    pointwise=True,
)
def monotone_coupling(chain: Excursion, x: Number, y: Number, r: Number) -> Comparison:
    """Φ(x, r) ≤ Φ(y, r) for x ≤ y, so two chains driven by the same noise stay in order."""
    assume_definition_4(chain, x, y)
    assuming(x <= y, "x ≤ y")
    return at_most(chain.step(x, r), chain.step(y, r))


@claim(
    "proposition-6",
    source=paper("Proposition 6"),
    indexing=CHAIN,
    given=excursions(bounded=True),
    uses=["eq-14", "proposition-6.coupling"],
    draws=300,
)
def bounded_chain(chain: Excursion) -> Comparison:
    """E[∫₀^{Z_k} m] ≤ (σ²/2 + Lσ)η for every k ≥ 1, on I = [0, D]."""
    assuming(chain.domain.is_bounded, "D is finite")
    return area_stays_small(chain)


# Planted errors

monotone_coupling.mutant(
    "mirrored",
    "With the noise −r for the second chain.",
    replace={"chain.step(y, r)": "chain.step(y, -r)"},
)
bounded_chain.mutant("no-cross", "Without Lσ.", replace={CROSS_TERM: "0"})
bounded_chain.mutant(
    "biased",
    "Without E[R] = 0.",
    without="E[R] = 0",
    given={"chain": excursions(bounded=True, centred=False)},
)


# Proofs


@monotone_coupling.proof
def _(facts: Facts, chain: Excursion, x: Number, y: Number, r: Number) -> None:
    facts.use(non_decreasing, chain, x, y)


def prove_by_drift(
    facts: Facts, chain: Excursion, drift: Claim, linear: Number, constant: Number
) -> None:
    """Prove the bound Cη from `drift`, a form of Claim 8 in which C is `constant`, and the
    coefficient of Lz in B is `linear`.

    By the drift, the first N means sum to at most NCη. By the coupling they never fall, so each is
    at most Cη. Neither the invariant law of Claim 7 nor a finite D is needed.
    """
    facts.monotone(because=lambda x, y, r: facts.use(monotone_coupling, chain, x, y, r))
    facts.limit(
        lambda z: potential(chain, z, linear),
        constant * chain.stepsize,
        because=lambda z: facts.use(drift, chain, z),
    )


@bounded_chain.proof
def prove_by_claim_8(facts: Facts, chain: Excursion) -> None:
    prove_by_drift(facts, chain, claim_8.drift, linear=2, constant=drift_constant(chain))
