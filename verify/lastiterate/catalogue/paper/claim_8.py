"""Claim 8: the Foster–Lyapunov drift of the chain Z."""

from collections.abc import Callable

from lastiterate import Comparison, Excursion, Facts, Number, at_most, claim
from lastiterate.catalogue.paper import paper
from lastiterate.catalogue.paper.eq_30 import descent_pays, potential
from lastiterate.catalogue.paper.eq_31 import assume_centred, drift_constant, noise_costs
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
    chain: Excursion,
    z: Number,
    *,
    linear: Number = 2,
    cross: Number = 1,
    constant: Number | Callable[[Excursion], Number] | None = None,
) -> Comparison:
    """PB(z) − B(z) ≤ −∫₀ᶻ m + Cη, with B(z) = z²/2η + 2Lz and C = σ²/2 + Lσ.

    The paper needs it for a finite D; it is checked for D = ∞ too. `constant` replaces C.
    """
    assume_definition_4(chain, z)
    assume_centred(chain)
    if constant is None:
        constant = drift_constant(chain, cross)
    elif callable(constant):
        constant = constant(chain)
    next_potential = chain.noise.expect(lambda r: potential(chain, chain.step(z, r), linear))
    rise = next_potential - potential(chain, z, linear)
    return at_most(rise + chain.area(z), constant * chain.stepsize)


@drift.proof
def _(facts: Facts, chain: Excursion, z: Number) -> None:
    facts.use(between_zero_and_z, chain, z)
    facts.use(descent_pays, chain, z)
    facts.use(noise_costs, chain, chain.envelope(z))


drift.mutant("no-cross", "With C = σ²/2.", cross=0)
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
