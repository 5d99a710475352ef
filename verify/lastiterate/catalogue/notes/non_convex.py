"""SGD on smooth non-convex functions, and the inequality "≲" that ends the theorem.

The inputs `smooth` and `gap` are L and Δ = f(x_0) − f⋆, or any upper bounds on them.
"""

from lastiterate import (
    Comparison,
    Facts,
    Number,
    Problem,
    TimeAverage,
    assuming,
    at_most,
    claim,
    expectation,
    minimum,
    sqrt,
)
from lastiterate.catalogue.assumptions import assume_unconstrained, smoothness, variance
from lastiterate.catalogue.notes import AVERAGED, notes
from lastiterate_strategies import positives, rationals, runs, smooth_objectives, upper_bounds


def tuned_step(smooth: Number, noise: Number, gap: Number, steps: Number) -> Number:
    """η = min(1/L, √(2Δ/(Lσ²T))), where σ² is `noise`."""
    assuming(smooth > 0 and gap > 0 and steps >= 1, "L > 0, Δ > 0 and T ≥ 1")
    return minimum(1 / smooth, sqrt(2 * gap / (smooth * noise * steps))) if noise else 1 / smooth


def assume_setting(setting: Problem, smooth: Number, gap: Number) -> None:
    assume_unconstrained(setting)
    assuming(smooth >= smoothness(setting), "L ≥ the smoothness of f")
    assuming(gap >= setting.objective.gap(setting.start), "f ≥ f⋆, and Δ = f(x_0) − f⋆")


def gradients_within(run: Problem, bound: Number) -> Comparison:
    """(1/T) Σ_{t < T} E‖∇f(x_t)‖² ≤ `bound`."""
    f = run.objective
    mean = expectation(run, f.squared_gradient, iterate=TimeAverage())
    return at_most(mean, bound, ceiling=f.lipschitz**2)


CONSTANTS = {
    "smooth": lambda setting: upper_bounds(setting.objective.smoothness),
    "gap": lambda setting: upper_bounds(setting.objective.gap(setting.start)),
}


@claim(
    "notes.non-convex",
    source=notes("SGD on smooth non-convex functions"),
    indexing=AVERAGED + " L is smoothness.",
    given={"setting": runs(smooth_objectives(strongly_convex=False)), **CONSTANTS},
    draws=400,
)
def non_convex(setting: Problem, smooth: Number, gap: Number) -> Comparison:
    """With η = min(1/L, √(2Δ/(Lσ²T))), (1/T) Σ E‖∇f(x_t)‖² ≤ 2Δ/(ηT) + ηLσ²."""
    assume_setting(setting, smooth, gap)
    noise, steps = variance(setting), setting.horizon
    stepsize = tuned_step(smooth, noise, gap, steps)
    bound = 2 * gap / (stepsize * steps) + stepsize * smooth * noise
    return gradients_within(setting.replace(stepsize=stepsize), bound)


def rate(smooth: Number, noise: Number, gap: Number, steps: Number) -> Number:
    """2LΔ/T + √(8Lσ²Δ/T), where σ² is `noise`."""
    return 2 * smooth * gap / steps + sqrt(8 * smooth * noise * gap / steps)


@claim(
    "notes.non-convex-rate.corrected",
    source=notes('SGD on smooth non-convex functions, the step "≲" (corrected)'),
    given={"smooth": positives(), "sigma": rationals(0), "gap": positives(), "steps": rationals(1)},
    draws=150,
)
def simplified(smooth: Number, sigma: Number, gap: Number, steps: Number) -> Comparison:
    """At the tuned step, 2Δ/(ηT) + ηLσ² ≤ 2LΔ/T + √(8Lσ²Δ/T)."""
    stepsize = tuned_step(smooth, sigma**2, gap, steps)
    bound = 2 * gap / (stepsize * steps) + stepsize * smooth * sigma**2
    return at_most(bound, rate(smooth, sigma**2, gap, steps))


as_written = simplified.variant(
    "notes.non-convex-rate.as-written",
    """At the tuned step, 2Δ/(ηT) + ηLσ² ≲ √(Lσ²Δ/T).

    This drops LΔ/T, and fails as σ → 0. The hidden constant is taken as 1000. A witness with σ = 0
    refutes every constant.
    """,
    source=notes('SGD on smooth non-convex functions, the step "≲"'),
    replace={"rate(smooth, sigma**2, gap, steps)": "1000 * sqrt(smooth * sigma**2 * gap / steps)"},
    expected="refuted",
)

# Planted errors

non_convex.mutant(
    "half-descent",
    "With Δ/(ηT).",
    replace={"2 * gap / (stepsize * steps)": "gap / (stepsize * steps)"},
)
simplified.mutant("seven", "With √(7Lσ²Δ/T).", replace={"8": "7"})


# Proofs


@non_convex.proof
def _(facts: Facts, setting: Problem, smooth: Number, gap: Number) -> None:
    prove_by_descent(facts, setting, smooth, gap, variance(setting))


def prove_by_descent(
    facts: Facts, setting: Problem, smooth: Number, gap: Number, noise: Number
) -> None:
    """Each step lowers E f by η‖∇f‖²/2, less η²Lσ²/2, where σ² is `noise`."""
    stepsize = tuned_step(smooth, noise, gap, setting.horizon)
    facts.drift(
        lambda k, x: 2 * setting.objective.gap(x) / stepsize,
        bound=lambda k: 2 * gap / stepsize + (k - 1) * stepsize * smooth * noise,
    )
