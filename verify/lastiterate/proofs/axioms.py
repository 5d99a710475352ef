"""Everything that a proof may take on trust, beyond the claim's hypotheses and real arithmetic."""

from enum import StrEnum


class Axiom(StrEnum):
    SUPREMUM = "a supremum is an upper bound, and no smaller number is one"
    INTEGRAL = "for non-decreasing m and a ≤ b: ∫₀⁰ m = 0, and m(a)(b − a) ≤ ∫ₐᵇ m ≤ m(b)(b − a)"
    EXPECTATION = "expectation is linear and monotone"
    FINITE = "each expectation that the claim takes is finite"
    SUBGRADIENT = "a subgradient g at x has f(y) ≥ f(x) + g(y − x) on the domain, by definition"
