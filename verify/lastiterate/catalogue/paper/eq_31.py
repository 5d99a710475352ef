"""(31), (33) and (34): the noise raises the potential B by at most Cη."""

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
    """An `Excursion` has m ≤ L and E[R²] ≤ σ² by construction."""
    assuming(chain.noise.mean == 0, "E[R] = 0")


def drift_constant(chain: Excursion, cross: Number = 1) -> Number:
    """C = σ²/2 + Lσ, from (13)."""
    return chain.sigma**2 / 2 + cross * chain.lipschitz * chain.sigma


def outcomes(chain: Excursion, s: Number) -> list[Number]:
    """The noise's values, 0, and the values that land exactly on an end of I."""
    return [*chain.noise.values, s * 0, *((s - end) / chain.stepsize for end in chain.domain.ends)]


OUTCOMES = {"s": Excursion.corners, "r": outcomes}


@claim("eq-33", source=paper("equation (33)"), given=excursions(), at=OUTCOMES, pointwise=True)
def square_grows(chain: Excursion, s: Number, r: Number, *, square: Number = 1) -> Comparison:
    """Π(s − ηr)² − s² ≤ η²r² − 2srη, for every outcome r."""
    assuming(s in chain.domain, "s lies in I")
    move = chain.stepsize * r
    return at_most(chain.shake(s, r) ** 2, s**2 + square * move**2 - 2 * s * move)


@claim("eq-34", source=paper("equation (34)"), given=excursions(), at=OUTCOMES, pointwise=True)
def position_grows(chain: Excursion, s: Number, r: Number, *, sign: Number = -1) -> Comparison:
    """Π(s − ηr) − s ≤ ηr₋, for every outcome r."""
    assuming(s in chain.domain, "s lies in I")
    return at_most(chain.shake(s, r), s + chain.stepsize * positive_part(sign * r))


@claim(
    "eq-31",
    source=paper("equation (31)"),
    given=excursions(),
    at=Excursion.critical_points,
    uses=["eq-33", "eq-34"],
    pointwise=True,
)
def noise_costs(
    chain: Excursion, s: Number, *, linear: Number = 2, cross: Number = 1
) -> Comparison:
    """E[B(Π(s − ηR)) − B(s)] ≤ η(σ²/2 + Lσ)."""
    assuming(s in chain.domain, "s lies in I")
    assume_centred(chain)
    after = chain.noise.expect(lambda r: potential(chain, chain.shake(s, r), linear))
    rise = after - potential(chain, s, linear)
    return at_most(rise, chain.stepsize * drift_constant(chain, cross))


def dominate(facts: Facts, chain: Excursion, s: Number, linear: Number) -> None:
    """(33) and (34) inside the expectation, with r₋ ≤ (r − t)²/4t in place of Jensen. The best t
    is σ; for σ = 0, any t that is small beside a supposed excess serves."""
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


@noise_costs.proof
def _(facts: Facts, chain: Excursion, s: Number) -> None:
    dominate(facts, chain, s, linear=2)


square_grows.mutant("less-square", "With 0.99·η²r².", square="0.99")
position_grows.mutant("positive-part", "With r₊ for r₋.", sign=1)
noise_costs.mutant("half-cross", "With Lσ/2 for Lσ.", cross="1/2")
