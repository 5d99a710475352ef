"""Claim 8: the Foster–Lyapunov drift of the chain Z."""

from lastiterate import Claim, Comparison, Excursion, Facts, Number, at_most, claim
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_30 import descent_lowers_potential, potential
from lastiterate.catalogue.paper.eq_31 import (
    CROSS_TERM,
    assume_centred,
    drift_constant,
    noise_raises_potential,
)
from lastiterate.catalogue.paper.proposition_5 import assume_definition_4, between_zero_and_z
from lastiterate_strategies import excursions, positives


@claim(
    "claim-8",
    source=paper("Claim 8, equations (12), (13) and (29)"),
    given={
        "lipschitz": positives(),
        "sigma": positives(),
        "chain": lambda lipschitz, sigma: excursions(lipschitz, sigma),
    },
    at={"z": lambda chain: chain.critical_points()},
    uses=["proposition-5.2", "eq-30", "eq-31"],
    draws=900,
    pointwise=True,
)
def drift(
    chain: Excursion, z: Number, *, linear: Number = 2, constant: Number | None = None
) -> Comparison:
    """PB(z) − B(z) ≤ −∫₀ᶻ m + Cη, with B(z) = z²/2η + 2Lz and C = σ²/2 + Lσ.

    The paper needs it for a finite D; it is checked for D = ∞ too. The claim allows any B and C:
    `linear` is the coefficient of Lz in B, and `constant` replaces C.
    """
    assume_definition_4(chain, z)
    assume_centred(chain)
    constant = drift_constant(chain) if constant is None else constant
    after = chain.noise.expect(lambda r: potential(chain, chain.step(z, r), linear))
    rise = after - potential(chain, z, linear)
    return at_most(rise + chain.area(z), constant * chain.stepsize)


# Planted errors

drift.mutant("no-cross", "With C = σ²/2.", replace={CROSS_TERM: "0"})
drift.mutant(
    "small-constant",
    "With C = 1.27 at L = σ = 1.",
    constant="1.27",
    fix={"lipschitz": 1, "sigma": 1},
)
drift.mutant(
    "biased",
    "Without E[R] = 0.",
    without="E[R] = 0",
    given={"chain": lambda lipschitz, sigma: excursions(lipschitz, sigma, centred=False)},
)


# Proofs


def prove_by_adding(facts: Facts, chain: Excursion, z: Number, eq_30: Claim, eq_31: Claim) -> None:
    """Add (30) at z to (31) at s = T(z), which lies in I by Proposition 5.2."""
    facts.use(between_zero_and_z, chain, z)
    facts.use(eq_30, chain, z)
    facts.use(eq_31, chain, chain.envelope(z))


@drift.proof
def _(facts: Facts, chain: Excursion, z: Number) -> None:
    prove_by_adding(facts, chain, z, descent_lowers_potential, noise_raises_potential)
