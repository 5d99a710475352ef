"""SGD with a decaying step. The notes give no C or C′: these are C = 4/3 and C′ = (L/μ)⁴."""

from collections.abc import Iterator
from typing import Any

from lastiterate import (
    Comparison,
    Facts,
    Number,
    Objective,
    Point,
    PowerLaw,
    Problem,
    Rational,
    assuming,
    at_most,
    claim,
    equal,
    expectation,
)
from lastiterate.catalogue.assumptions import (
    assume_unconstrained,
    smoothness,
    squared_radius,
    strong_convexity,
    variance,
)
from lastiterate.catalogue.notes import LAST, notes
from lastiterate_strategies import (
    lower_bounds,
    points_in,
    rationals,
    runs,
    smooth_objectives,
    upper_bounds,
)


@claim(
    "notes.decaying-step",
    source=notes("SGD with decaying step size (with explicit constants)"),
    indexing=LAST,
    given={
        "setting": runs(smooth_objectives(strongly_convex=True)),
        "mu": lambda setting: lower_bounds(setting.objective.strong_convexity),
        "smooth": lambda setting: upper_bounds(setting.objective.smoothness),
    },
    uses=["notes.decaying-step.contraction", "notes.decaying-step.induction"],
    draws=400,
)
def decaying_step(
    setting: Problem, mu: Number, smooth: Number, *, constant: Number = Rational(4, 3)
) -> Comparison:
    """With η_t = 2/(μ(t + γ)) and γ = 4L²/μ², E‖x_T − x⋆‖² ≤ Cσ²/(μ²T) + C′‖x_0 − x⋆‖²/T², where
    C = 4/3 and C′ = (L/μ)⁴.

    The notes leave both constants open. `constant` is C.
    """
    assume_unconstrained(setting)
    assuming(0 < mu <= strong_convexity(setting), "0 < μ ≤ the strong convexity of f")
    assuming(smooth >= smoothness(setting), "L ≥ the smoothness of f")
    steps, ratio = setting.horizon - 1, smooth / mu
    assuming(steps >= 1, "T ≥ 1")
    # The update numbered k is the notes' t = k − 1.
    run = setting.replace(stepsize=PowerLaw(2 / mu, offset=4 * ratio**2 - 1))
    noise = constant * variance(run) / (mu**2 * steps)
    transient = ratio**4 * squared_radius(run) / steps**2
    return at_most(expectation(run, run.objective.squared_distance), noise + transient)


@claim(
    "notes.decaying-step.induction",
    source=notes("SGD with decaying step size (the derivation of C and C′)"),
    given={"gamma": rationals(4), "t": rationals(0)},
    pointwise=True,
    draws=100,
)
def induction(
    gamma: Number, t: Number, *, constant: Number = Rational(4, 3)
) -> Iterator[Comparison]:
    """If e_{t+1} ≤ (1 − 2/u)²e_t + 4s/u², with u = t + γ and s = σ²/μ², then
    e_t ≤ A(t)e_0 + Cs/(u − 2), where √A(t) = (γ − 1)(γ − 2)/((u − 1)(u − 2)) ≤ γ/4t."""
    assuming(gamma >= 4 and t >= 0, "γ ≥ 4 and t ≥ 0")
    u, first = t + gamma, (gamma - 1) * (gamma - 2)
    shrink, root = 1 - 2 / u, first / ((u - 1) * (u - 2))
    yield equal(shrink * root, first / (u * (u - 1)), "the step for A")
    yield at_most(shrink**2 * constant / (u - 2) + 4 / u**2, constant / (u - 1), "the step for C")
    yield at_most(4 * t * root, gamma, "A ≤ C′/t²")


@claim(
    "notes.decaying-step.contraction",
    source=notes("SGD with decaying step size (the derivation of C and C′)"),
    given={
        "f": smooth_objectives(strongly_convex=True),
        "mu": lambda f: lower_bounds(f.strong_convexity),
        "smooth": lambda f: upper_bounds(f.smoothness),
        "stepsize": lambda smooth: rationals(0, 1 / (2 * smooth)),
        "x": lambda f: points_in(f.domain),
    },
    draws=100,
)
def contraction(f: Objective, mu: Number, smooth: Number, stepsize: Number, x: Point) -> Comparison:
    """With η ≤ 1/(2L), ‖x − η∇f(x) − x⋆‖² ≤ (1 − ημ)²‖x − x⋆‖²."""
    assuming(f.is_unconstrained, "there is no projection")
    assuming(0 < mu <= f.strong_convexity, "0 < μ ≤ the strong convexity of f")
    assuming(smooth >= f.smoothness, "L ≥ the smoothness of f")
    assuming(0 <= 2 * stepsize * smooth <= 1, "0 ≤ η ≤ 1/(2L)")
    moved = f.squared_distance(x - stepsize * f.subgradient(x))
    return at_most(moved, (1 - stepsize * mu) ** 2 * f.squared_distance(x))


# Planted errors

decaying_step.mutant("small-c", "With C = 1.", constant=1)
decaying_step.mutant("small-c-prime", "With C′ = (L/μ)².", replace={"ratio**4": "ratio**2"})
induction.mutant("small-c", "With C = 1.3.", constant="1.3")
contraction.mutant(
    "cubed", "With (1 − ημ)³.", replace={"(1 - stepsize * mu) ** 2": "(1 - stepsize * mu) ** 3"}
)


# Proofs


@decaying_step.proof
def _(facts: Facts, setting: Problem, mu: Number, smooth: Number) -> Iterator[Comparison]:
    """The induction of `notes.decaying-step.induction`, with the contraction at each step."""
    f, gamma = setting.objective, 4 * (smooth / mu) ** 2
    start, noise = squared_radius(setting), variance(setting) / mu**2
    yield at_most(4, gamma)

    def bound(k: Number) -> Number:
        u = k - 1 + gamma
        root = (gamma - 1) * (gamma - 2) / (u - 1) / (u - 2)
        return root**2 * start + 4 * noise / 3 / (u - 2)

    def because(step: Any) -> Iterator[Comparison]:
        yield at_most(0, 2 * step.stepsize * smooth)
        yield at_most(2 * step.stepsize * smooth, 1)
        facts.use(contraction, f, mu, smooth, step.stepsize, step.x)

    facts.drift(
        lambda k, x: f.squared_distance(x),
        bound,
        contraction=lambda k: (1 - 2 / (k - 1 + gamma)) ** 2,
        because=because,
    )
