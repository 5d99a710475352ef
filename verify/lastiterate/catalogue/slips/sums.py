"""Sums over sequences."""

from itertools import accumulate, pairwise

from hypothesis import strategies as st

from lastiterate import Comparison, Number, Rational, assuming, at_least, at_most, claim, log, sqrt
from lastiterate_strategies import positives, rationals


@claim("slips.hardy", given=st.lists(rationals(), min_size=1, max_size=60))
def hardy(a: list[Number]) -> Comparison:
    """Hardy's inequality: Σ (mean of a₁, …, a_t)² ≤ 4 Σ a_t²."""
    means = (total / t for t, total in enumerate(accumulate(a), 1))
    return at_most(sum(mean**2 for mean in means), 4 * sum(x**2 for x in a))


@claim("slips.hilbert", given=st.lists(rationals(0, 1), min_size=1, max_size=24))
def hilbert(a: list[Number]) -> Comparison:
    """Hilbert's inequality, with 22/7 for π: Σ a_s a_t/(s + t − 1) ≤ (22/7) Σ a_t²."""
    form = sum(x * y / (s + t - 1) for s, x in enumerate(a, 1) for t, y in enumerate(a, 1))
    return at_most(form, Rational(22, 7) * sum(x**2 for x in a))


@claim("slips.drift", given=st.lists(rationals(-1, 1), min_size=1, max_size=40))
def drift(steps: list[Number]) -> Comparison:
    """Σ (x_t − x₀)² ≤ (T + 1)²/2 · Σ (x_t − x_{t−1})²."""
    total = sum(x**2 for x in accumulate(steps))
    return at_most(total, Rational(1, 2) * (len(steps) + 1) ** 2 * sum(step**2 for step in steps))


@claim("slips.partial-sums", given=st.lists(rationals(), min_size=1, max_size=32))
def partial_sums(a: list[Number]) -> Comparison:
    """The partial sums have max S_t² ≤ T Σ a_t²."""
    return at_most(max(total**2 for total in accumulate(a)), len(a) * sum(x**2 for x in a))


@claim("slips.sum-of-steps", given=st.integers(1, 1000))
def sum_of_steps(horizon: int) -> Comparison:
    """Σ 1/√t + 3/2 ≥ 2√T."""
    total = sum(sqrt(Rational(1, t)) for t in range(1, horizon + 1))
    return at_least(total + 1.5, 2 * sqrt(horizon))


@claim("slips.chung", given={"c": rationals(1, 4), "horizon": st.integers(2, 400)})
def chung(c: Number, horizon: int) -> Comparison:
    """If e_t = (1 − c/t)₊ e_{t−1} + 1/t² from e₁ = 0, with c ≥ 1, then T·e_T ≤ 1 + log T."""
    error: Number = 0
    for t in range(2, horizon + 1):
        error = max(0, 1 - c / t) * error + Rational(1, t * t)
    return at_most(horizon * error, 1 + log(horizon))


@claim("slips.steps-over-tails", given=st.lists(positives(), min_size=1, max_size=30))
def steps_over_tails(steps: list[Number]) -> Comparison:
    """If the steps never rise, then Σ η_t/(η_t + … + η_T) ≤ T."""
    assuming(all(a >= b for a, b in pairwise(steps)), "the steps never rise")
    tails = accumulate(reversed(steps))
    total = sum(step / tail for step, tail in zip(reversed(steps), tails, strict=True))
    return at_most(total, len(steps))


@claim("slips.self-bounding", given={"x": positives(), "a": positives(), "b": positives()})
def self_bounding(x: Number, a: Number, b: Number) -> Comparison:
    """If x ≤ a + b√x, then x ≤ 2a + b²."""
    assuming(x <= a + b * sqrt(x), "x ≤ a + b√x")
    return at_most(x, 2 * a + b**2)


@claim("slips.collision", given=st.lists(rationals(0, 1), min_size=8, max_size=8))
def collision(weights: list[Number]) -> Comparison:
    """Eight weights that sum to 1 have Σ w² ≥ 1/8."""
    assuming(sum(weights) == 1, "the weights sum to 1")
    return at_least(sum(w**2 for w in weights), 1 / 8)


hardy.mutant("constant", "With 2.2 for 4.", replace={"4": "2.2"})
hilbert.mutant("constant", "With 1.85 for 22/7.", replace={"Rational(22, 7)": "1.85"})
drift.mutant("constant", "With 0.38 for 1/2.", replace={"Rational(1, 2)": "Rational(38, 100)"})
partial_sums.mutant("no-horizon", "With 24 for T.", replace={"len(a)": "24"})
sum_of_steps.mutant("offset", "With 1.44 for 3/2.", replace={"1.5": "1.44"})
chung.mutant("no-logarithm", "With the bound 5, as if c > 1.", replace={"1 + log(horizon)": "5"})
steps_over_tails.mutant(
    "as-if-constant",
    "With the bound 4(1 + log T), as if the steps were constant.",
    replace={"len(steps)": "4 * (1 + log(len(steps)))"},
)
self_bounding.mutant("factor", "With 1.95a for 2a.", replace={"2 * a": "1.95 * a"})
collision.mutant("constant", "With 1.01/8.", replace={"1 / 8": "Rational(101, 800)"})
