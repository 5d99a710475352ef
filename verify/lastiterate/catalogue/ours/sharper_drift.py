"""Lz serves in place of 2Lz in the potential B, and that halves the cross term of C."""

from collections.abc import Iterator

from lastiterate import Comparison, Excursion, Facts, Number, at_most, positive_part
from lastiterate.catalogue.ours import OURS
from lastiterate.catalogue.paper import claim_8, eq_30, eq_31
from lastiterate.catalogue.paper.eq_30 import potential
from lastiterate.catalogue.paper.eq_31 import CROSS_TERM
from lastiterate.catalogue.paper.proposition_5 import between_zero_and_z

SMALLER_C = {CROSS_TERM: f"{CROSS_TERM} / 2"}

descent_lowers_potential = eq_30.descent_lowers_potential.variant(
    "ours.eq-30",
    """B(T(z)) − B(z) ≤ −∫₀ᶻ m, with B(z) = z²/2η + Lz.

    No smaller coefficient of Lz serves. This follows from a step in the proof of (7), and not from
    (7) itself.
    """,
    source=OURS,
    uses=["proposition-5.2"],
    linear=1,
)


noise_raises_potential = eq_31.noise_raises_potential.variant(
    "ours.eq-31",
    "E[B(Π(s − ηR)) − B(s)] ≤ η(σ² + Lσ)/2, with B(z) = z²/2η + Lz.",
    source=OURS,
    linear=1,
    replace=SMALLER_C,
)


drift = claim_8.drift.variant(
    "ours.claim-8",
    "PB(z) − B(z) ≤ −∫₀ᶻ m + Cη, with B(z) = z²/2η + Lz and C = (σ² + Lσ)/2.",
    source=OURS,
    uses=["proposition-5.2", "ours.eq-30", "ours.eq-31"],
    linear=1,
    replace=SMALLER_C,
)


best_constant = claim_8.drift.variant(
    "ours.claim-8.best-constant",
    "With the paper's own B, Claim 8 holds with C = σ²/4 + σ√(σ²/16 + L²).",
    source=OURS,
    uses=["proposition-5.2", "eq-30"],
    draws=300,
    replace={
        "drift_constant(chain)": "chain.sigma**2 / 4"
        " + chain.sigma * sqrt(chain.sigma**2 / 16 + chain.lipschitz**2)"
    },
)

# Planted errors

drift.mutant(
    "smaller", "With C = σ²/2 + 0.49·Lσ.", replace={f"{CROSS_TERM} / 2": f"0.49 * {CROSS_TERM}"}
)


# Proofs


@descent_lowers_potential.proof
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


@noise_raises_potential.proof
def _(facts: Facts, chain: Excursion, s: Number) -> None:
    eq_31.prove_by_majorant(facts, chain, s, linear=1)


@drift.proof
def _(facts: Facts, chain: Excursion, z: Number) -> None:
    claim_8.prove_by_adding(facts, chain, z, descent_lowers_potential, noise_raises_potential)
