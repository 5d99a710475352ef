"""Everything that a proof may take on trust, beyond the claim's hypotheses and real arithmetic."""

from enum import StrEnum


class Axiom(StrEnum):
    SUPREMUM = "a supremum is an upper bound, and no smaller number is one"
    INTEGRAL = "for non-decreasing m and a ≤ b: ∫₀⁰ m = 0, and m(a)(b − a) ≤ ∫ₐᵇ m ≤ m(b)(b − a)"
    EXPECTATION = "expectation is linear and monotone"
    FINITE = "each expectation that the claim takes is finite"
    SUBGRADIENT = "a subgradient g at x has f(y) ≥ f(x) + g(y − x) on the domain, by definition"
    INNER_PRODUCT = "an inner product is a sum of products, one for each coordinate"
    PROJECTION = "the nearest point p to x of a closed convex set has ⟨x − p, y − p⟩ ≤ 0 on the set"
    CONVEXITY = "μ-convexity: f(y) ≥ f(x) + ⟨g, y − x⟩ + μ‖y − x‖²/2, for a subgradient g at x"
    SMOOTHNESS = (
        "L-smoothness: ‖∇f(y) − ∇f(x)‖ ≤ L‖y − x‖, and |f(y) − f(x) − ⟨∇f(x), y − x⟩| ≤ L‖y − x‖²/2"
    )
    LIPSCHITZ = "G-Lipschitz: |f(y) − f(x)| ≤ G‖y − x‖, and each subgradient has ‖g‖ ≤ G"
    MINIMISER = "0 is a subgradient at a minimiser, and none is nearer than the nearest"
    BATCH = "the mean of B independent copies of a centred vector has 1/B of its variance"
    NOISE = "given the past, E‖W‖² ≤ σ² and E‖G + W‖² ≤ G², where those bounds are finite"
    DERIVATIVE = "a convex Lipschitz function is the integral of its one-sided derivative"
    INVARIANT = "the rule invariant: what holds at the start and is kept by each step always holds"
    INDUCTION = "the rule induction: a claim at a whole number n may rest on the claim at n − 1"
    DRIFT = "the rule drift: one-step bounds on a potential add up, by the tower property"
    JENSEN = "the rule Jensen: a convex function of an average is at most the average of its values"
    MONOTONE = "the rule monotone: a monotone chain rises in law from its least state"
    LIMIT = "the rule limit: if terms never fall and N of them sum to at most V + Nb, each is ≤ b"
    RESTART = "the rule restart: under i.i.d. noise, a run from step j on is itself a run"
