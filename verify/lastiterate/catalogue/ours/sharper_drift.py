"""Lz serves in place of 2Lz in the potential B, and that halves the cross term of C."""

from collections.abc import Iterator

from lastiterate import Comparison, Excursion, Facts, Number, at_most, positive_part, sqrt
from lastiterate.catalogue.ours import OURS
from lastiterate.catalogue.paper import claim_8, eq_30, eq_31
from lastiterate.catalogue.paper.eq_30 import potential
from lastiterate.catalogue.paper.proposition_5 import between_zero_and_z

descent_pays = eq_30.descent_pays.variant(
    "ours.eq-30",
    """B(T(z)) − B(z) ≤ −∫₀ᶻ m, with B(z) = z²/2η + Lz.

    No smaller coefficient of Lz serves. It does not follow from (7), but from the step before it.
    """,
    source=OURS,
    uses=["proposition-5.2"],
    linear=1,
)


@descent_pays.proof
def _(facts: Facts, chain: Excursion, z: Number) -> Iterator[Comparison]:
    """Each candidate (s − ηm(s))₊ for T(z) meets the bound. Were T(z) to miss it by some amount,
    so would a candidate near enough, since B has slope at most z/η + L on [0, z]."""
    facts.use(between_zero_and_z, chain, z)
    envelope, allowed = chain.envelope(z), potential(chain, z, 1) - chain.area(z)
    steepest = z / chain.stepsize + chain.lipschitz
    s = facts.point_above(chain, z, envelope - (potential(chain, envelope, 1) - allowed) / steepest)
    candidate = positive_part(s - chain.stepsize * chain.slope(s))
    yield at_most(chain.area(s), s * chain.slope(s))
    yield at_most(chain.area(z), s * chain.slope(s) + chain.lipschitz * (z - s))
    yield at_most(potential(chain, candidate, 1), allowed)
    gap = potential(chain, envelope, 1) - potential(chain, candidate, 1)
    yield at_most(gap, steepest * (envelope - candidate))


noise_costs = eq_31.noise_costs.variant(
    "ours.eq-31",
    "E[B(Π(s − ηR)) − B(s)] ≤ η(σ² + Lσ)/2, with B(z) = z²/2η + Lz.",
    source=OURS,
    linear=1,
    cross="1/2",
)


@noise_costs.proof
def _(facts: Facts, chain: Excursion, s: Number) -> None:
    eq_31.dominate(facts, chain, s, linear=1)


drift = claim_8.drift.variant(
    "ours.claim-8",
    "PB(z) − B(z) ≤ −∫₀ᶻ m + Cη, with B(z) = z²/2η + Lz and C = (σ² + Lσ)/2.",
    source=OURS,
    uses=["proposition-5.2", "ours.eq-30", "ours.eq-31"],
    linear=1,
    cross="1/2",
)


@drift.proof
def _(facts: Facts, chain: Excursion, z: Number) -> None:
    facts.use(between_zero_and_z, chain, z)
    facts.use(descent_pays, chain, z)
    facts.use(noise_costs, chain, chain.envelope(z))


best_constant = claim_8.drift.variant(
    "ours.claim-8.best-constant",
    "With the paper's own B, Claim 8 holds with C = σ²/4 + σ√(σ²/16 + L²).",
    source=OURS,
    uses=["proposition-5.2", "eq-30"],
    draws=300,
    constant=lambda chain: (
        chain.sigma**2 / 4 + chain.sigma * sqrt(chain.sigma**2 / 16 + chain.lipschitz**2)
    ),
)

drift.mutant("smaller", "With C = σ²/2 + 0.49·Lσ.", cross="0.49")
