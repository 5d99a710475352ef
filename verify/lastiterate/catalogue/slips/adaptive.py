"""AdaGrad's sums, and tuned steps. The a_t are squared gradients, and S_t = a_1 + … + a_t."""

from itertools import accumulate

from hypothesis import strategies as st

from lastiterate import Comparison, Number, Rational, assuming, at_most, claim, log, sqrt
from lastiterate_strategies import positives, rationals


def squares(longest: int) -> st.SearchStrategy[list[Number]]:
    return st.lists(positives(), min_size=1, max_size=longest)


@claim("slips.adagrad-sum", given=squares(60))
def adagrad_sum(a: list[Number]) -> Comparison:
    """Σ a_t/√S_t ≤ 2√S_T."""
    total = sum(x / sqrt(s) for x, s in zip(a, accumulate(a), strict=True))
    return at_most(total, 2 * sqrt(sum(a)))


@claim("slips.rmsprop-sum", given={"a": squares(60), "epsilon": positives()})
def rmsprop_sum(a: list[Number], epsilon: Number) -> Comparison:
    """With b_t = βb_{t−1} + a_t and β = 0.99, Σ a_t/(ε + b_t) ≤ log(1 + b_T/ε) − T log β."""
    beta = Rational(99, 100)
    b = list(accumulate(a, lambda b, x: beta * b + x))
    total = sum(x / (epsilon + s) for x, s in zip(a, b, strict=True))
    return at_most(total, log(1 + b[-1] / epsilon) - len(a) * log(beta))


@claim("slips.delayed-sum", given={"a": squares(12), "epsilon": positives()})
def delayed_sum(a: list[Number], epsilon: Number) -> Comparison:
    """Σ a_t/√(ε + S_{t−1}) ≤ 2√S_T + (max a_t)/√ε."""
    before = accumulate(a, initial=0)
    total = sum(x / sqrt(epsilon + s) for x, s in zip(a, before, strict=False))
    return at_most(total, 2 * sqrt(sum(a)) + max(a) / sqrt(epsilon))


@claim("slips.summable-steps", given={"a": squares(60), "epsilon": positives()})
def summable_steps(a: list[Number], epsilon: Number) -> Comparison:
    """Σ a_t/(ε + S_t)^{3/2} ≤ 2/√ε."""
    sums = (epsilon + s for s in accumulate(a))
    total = sum(x / (s * sqrt(s)) for x, s in zip(a, sums, strict=True))
    return at_most(total, 2 / sqrt(epsilon))


@claim("slips.solved-logarithm", given={"x": positives(), "a": positives(), "b": positives()})
def solved_logarithm(x: Number, a: Number, b: Number) -> Comparison:
    """If x ≤ a + b log x with b ≥ 1, then x ≤ 2a + 2b log 2b."""
    assuming(b >= 1 and x <= a + b * log(x), "b ≥ 1 and x ≤ a + b log x")
    return at_most(x, 2 * a + 2 * b * log(2 * b))


@claim(
    "slips.tuned-step",
    given={"gap": positives(), "variance": positives(), "smoothness": positives()},
)
def tuned_step(gap: Number, variance: Number, smoothness: Number) -> Comparison:
    """With η = min(1/L, √(Δ/σ²)), Δ/η + σ²η ≤ LΔ + 2√(Δσ²)."""
    step, root = min(1 / smoothness, sqrt(gap / variance)), sqrt(gap * variance)
    return at_most(gap / step + variance * step, smoothness * gap + 2 * root)


@claim("slips.elliptical-potential", given=st.lists(rationals(0, 1), min_size=1, max_size=50))
def elliptical_potential(a: list[Number]) -> Comparison:
    """If every a_t ≤ 1, then Σ a_t/(1 + S_{t−1}) ≤ log(1 + S_T) + 1."""
    before = accumulate(a, initial=1)
    return at_most(sum(x / s for x, s in zip(a, before, strict=False)), log(1 + sum(a)) + 1)


@claim("slips.ratios", given=squares(40))
def ratios(a: list[Number]) -> Comparison:
    """Σ a_t/S_t ≤ T."""
    return at_most(sum(x / s for x, s in zip(a, accumulate(a), strict=True)), len(a))


adagrad_sum.mutant("constant", "With 1.88 for 2.", replace={"2": "1.88"})
rmsprop_sum.mutant(
    "half-decay",
    "With half of the term in T.",
    replace={"len(a) * log(beta)": "len(a) * log(beta) / 2"},
)
delayed_sum.mutant(
    "no-epsilon",
    "With 1000√(max a_t) as the last term.",
    replace={"max(a) / sqrt(epsilon)": "1000 * sqrt(max(a))"},
)
summable_steps.mutant("constant", "With 1.8 for 2.", replace={"2": "1.8"})
solved_logarithm.mutant("no-logarithm", "With 10 for log 2b.", replace={"log(2 * b)": "10"})
tuned_step.mutant(
    "absorbed", "With 10⁶√(Δσ²) for LΔ.", replace={"smoothness * gap": "10**6 * root"}
)
elliptical_potential.mutant(
    "offset", "With 0.56 for 1.", replace={"log(1 + sum(a)) + 1": "log(1 + sum(a)) + 0.56"}
)
ratios.mutant("bounded", "With 25 for T.", replace={"len(a)": "25"})
