"""(31), (33) and (34): the noise raises the potential B by at most Cη.

`chain.shake(s, r)` is Π(s − ηr), the projection onto I of a step with the noise r.
"""

from lastiterate import (
    Comparison,
    Excursion,
    Facts,
    Number,
    assuming,
    at_most,
    claim,
    positive_part,
)
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_30 import potential
from lastiterate_strategies import excursions


def assume_centred(chain: Excursion) -> None:
    """Assume E[R] = 0. An `Excursion` has m ≤ L and E[R²] ≤ σ² by construction."""
    assuming(chain.noise.mean == 0, "E[R] = 0")


def drift_constant(chain: Excursion) -> Number:
    """C = σ²/2 + Lσ, from (13)."""
    return chain.sigma**2 / 2 + chain.lipschitz * chain.sigma


def outcomes(chain: Excursion, s: Number) -> list[Number]:
    """The values of r to visit: those of the noise, 0, and those that land s on an end of I."""
    return [*chain.noise.values, s * 0, *((s - end) / chain.stepsize for end in chain.domain.ends)]


OUTCOMES = {"s": Excursion.corners, "r": outcomes}


@claim("eq-33", source=paper("equation (33)"), given=excursions(), at=OUTCOMES, pointwise=True)
def square_after_noise(chain: Excursion, s: Number, r: Number) -> Comparison:
    """Π(s − ηr)² − s² ≤ η²r² − 2srη, for every outcome r."""
    assuming(s in chain.domain, "s lies in I")
    stepsize = chain.stepsize
    return at_most(chain.shake(s, r) ** 2, s**2 + stepsize**2 * r**2 - 2 * s * r * stepsize)


@claim("eq-34", source=paper("equation (34)"), given=excursions(), at=OUTCOMES, pointwise=True)
def position_after_noise(chain: Excursion, s: Number, r: Number) -> Comparison:
    """Π(s − ηr) − s ≤ ηr₋, for every outcome r."""
    assuming(s in chain.domain, "s lies in I")
    return at_most(chain.shake(s, r), s + chain.stepsize * positive_part(-r))


@claim(
    "eq-31",
    source=paper("equation (31)"),
    given=excursions(),
    at=Excursion.critical_points,
    uses=["eq-33", "eq-34"],
    pointwise=True,
)
def noise_raises_potential(chain: Excursion, s: Number, *, linear: Number = 2) -> Comparison:
    """E[B(Π(s − ηR)) − B(s)] ≤ η(σ²/2 + Lσ).

    The constant `linear` is the coefficient of Lz in B.
    """
    assuming(s in chain.domain, "s lies in I")
    assume_centred(chain)
    after = chain.noise.expect(lambda r: potential(chain, chain.shake(s, r), linear))
    return at_most(after - potential(chain, s, linear), chain.stepsize * drift_constant(chain))


# Planted errors

CROSS_TERM = "chain.lipschitz * chain.sigma"
"""The Lσ in `drift_constant`, which the planted errors of several results change."""

square_after_noise.mutant("less-square", "With 0.99·η²r².", replace={"r**2": "0.99 * r**2"})
position_after_noise.mutant("positive-part", "With r₊ for r₋.", replace={"-r": "r"})
noise_raises_potential.mutant(
    "half-cross", "With Lσ/2 for Lσ.", replace={CROSS_TERM: f"{CROSS_TERM} / 2"}
)


# Proofs


def prove_by_majorant(facts: Facts, chain: Excursion, s: Number, linear: Number) -> None:
    """Prove (31) for the B whose coefficient of Lz is `linear`.

    (33) and (34) are applied inside the expectation. In place of Jensen's inequality, r₋ is bounded
    by the quadratic (r − t)²/4t. The best t is σ. For σ = 0, any t serves that is small beside the
    amount by which (31) is supposed to fail.
    """
    stepsize, t = chain.stepsize, chain.sigma
    if t == 0:
        after = chain.noise.expect(lambda r: potential(chain, chain.shake(s, r), linear))
        t = (after - potential(chain, s, linear)) / (stepsize * (linear * chain.lipschitz + 1))
    if t <= 0:
        return

    def majorant(r: Number) -> Number:
        rise = (s - stepsize * r) ** 2 / (2 * stepsize)
        return rise + linear * chain.lipschitz * (s + stepsize * (r - t) ** 2 / (4 * t))

    facts.majorant(chain.noise, majorant)


@noise_raises_potential.proof
def _(facts: Facts, chain: Excursion, s: Number) -> None:
    prove_by_majorant(facts, chain, s, linear=2)
