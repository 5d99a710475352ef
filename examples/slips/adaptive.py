"""AdaGrad's sums, and tuned steps. Each claim is true, and its planted error is a usual slip."""

import math
from itertools import accumulate

from hypothesis import strategies as st

from lastiterate import Rational, assuming, at_most, claim, log, minimum, sqrt
from lastiterate_strategies import positives, rationals


def squares(longest):
    return st.lists(positives(), min_size=1, max_size=longest)


@claim(given=squares(60))
def adagrad_sum(a, constant=2):
    """Σ a_t/√S_t ≤ 2√S_T."""
    total = sum(x / sqrt(s) for x, s in zip(a, accumulate(a), strict=True))
    return at_most(total, constant * sqrt(sum(a)))


@claim(given={"a": squares(60), "epsilon": positives()})
def rmsprop_sum(a, epsilon, share=1):
    """With b_t = βb_{t−1} + a_t and β = 0.99, Σ a_t/(ε + b_t) ≤ log(1 + b_T/ε) − T log β."""
    beta = Rational(99, 100)
    b = list(accumulate(a, lambda b, x: beta * b + x))
    total = sum(x / (epsilon + s) for x, s in zip(a, b, strict=True))
    return at_most(total, log(1 + b[-1] / epsilon) - share * len(a) * log(beta))


@claim(given={"a": squares(12), "epsilon": positives()})
def delayed_sum(a, epsilon, cap=10**60):
    """Σ a_t/√(ε + S_{t−1}) ≤ 2√S_T + max a/√ε."""
    before = accumulate(a, initial=0)
    total = sum(x / sqrt(epsilon + s) for x, s in zip(a, before, strict=False))
    excess = min(max(a) / epsilon, cap**2)
    assuming(max(a) / epsilon <= 10**120)
    return at_most(total, 2 * sqrt(sum(a)) + sqrt(max(a) * excess))


@claim(given={"a": squares(60), "epsilon": positives()})
def summable_steps(a, epsilon, constant=2):
    """Σ a_t/(ε + S_t)^{3/2} ≤ 2/√ε."""
    sums = (epsilon + s for s in accumulate(a))
    total = sum(x / (s * sqrt(s)) for x, s in zip(a, sums, strict=True))
    return at_most(total, constant / sqrt(epsilon))


@claim(given={"x": positives(), "a": positives(), "b": positives()})
def solved_logarithm(x, a, b, cap=1000):
    """If x ≤ a + b log x with b ≥ 1, then x ≤ 2a + 2b log 2b."""
    assuming(b >= 1 and x <= a + b * log(x))
    return at_most(x, 2 * a + 2 * b * minimum(log(2 * b), cap))


@claim(given={"gap": positives(), "variance": positives(), "smoothness": positives()})
def tuned_step(gap, variance, smoothness, cap=math.inf):
    """With η = min(1/L, √(Δ/σ²)), Δ/η + σ²η ≤ LΔ + 2√(Δσ²)."""
    step, root = min(1 / smoothness, sqrt(gap / variance)), sqrt(gap * variance)
    return at_most(gap / step + variance * step, (2 + min(smoothness * gap / root, cap)) * root)


@claim(given=st.lists(rationals(0, 1), min_size=1, max_size=50))
def elliptical_potential(a, offset=1):
    """With a_t ≤ 1, Σ a_t/(1 + S_{t−1}) ≤ log(1 + S_T) + 1."""
    before = accumulate(a, initial=1)
    return at_most(sum(x / s for x, s in zip(a, before, strict=False)), log(1 + sum(a)) + offset)


@claim(given=squares(40))
def ratios(a, cap=math.inf):
    """Σ a_t/S_t ≤ T."""
    return at_most(sum(x / s for x, s in zip(a, accumulate(a), strict=True)), min(len(a), cap))


adagrad_sum.mutant("constant", "With 1.88.", constant=1.88)
rmsprop_sum.mutant("half-decay", "With half of the term in T.", share=0.5)
delayed_sum.mutant("no-epsilon", "With 1000√(max a) as the last term.", cap=1000)
summable_steps.mutant("constant", "With 1.8.", constant=1.8)
solved_logarithm.mutant("no-logarithm", "With 20b for 2b log 2b.", cap=10)
tuned_step.mutant("absorbed", "With LΔ absorbed into a constant.", cap=10**6)
elliptical_potential.mutant("offset", "With 0.56 for 1.", offset=0.56)
ratios.mutant("bounded", "With 25 for T.", cap=25)
