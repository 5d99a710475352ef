"""Tails and moments. Each claim is true, and its planted error is a slip of a usual kind."""

import math
from itertools import accumulate, pairwise

from hypothesis import strategies as st

from lastiterate import assuming, at_least, at_most, claim, exp, log, minimum, sqrt
from lastiterate_strategies import centred_laws, laws, positives, rationals


def chance(law, event):
    return sum(mass for value, mass in law.atoms if event(value))


@claim(given={"noise": centred_laws(), "level": positives()})
def cantelli(noise, level, factor=1):
    """P(W ≥ t) ≤ σ²/(σ² + t²)."""
    variance = noise.second_moment
    return at_most(chance(noise, lambda w: w >= level), factor * variance / (variance + level**2))


@claim(given=centred_laws())
def fourth_moment(noise, cap=math.inf):
    """E[W⁴] ≤ κσ⁴, with κ = max W²/σ²."""
    variance = noise.second_moment
    kurtosis = max(w**2 for w in noise.values) / variance
    return at_most(noise.expect(lambda w: w**4), min(kurtosis, cap) * variance**2)


@claim(given={"noise": centred_laws(), "rate": positives()})
def hoeffding(noise, rate, cap=math.inf):
    """E exp(λW) ≤ exp(λ²(b − a)²/8)."""
    width = noise.values[-1] - noise.values[0]
    assuming(rate * width <= 100)
    proxy = min(width**2 / 4 / noise.second_moment, cap) * noise.second_moment
    return at_most(noise.expect(lambda w: exp(rate * w)), exp(rate**2 * proxy / 2))


@claim(given={"noise": centred_laws(), "level": positives()})
def clipping_bias(noise, level, divisor=4):
    """|E clip(W, τ)| ≤ σ²/4τ."""
    bias = noise.expect(lambda w: max(-level, min(w, level)))
    return at_most(abs(bias), noise.second_moment / (divisor * level))


@claim(given={"law": laws(), "share": rationals(0, 1)})
def paley_zygmund(law, share, power=2):
    """P(|W| > θE|W|) ≥ (1 − θ)²(E|W|)²/E[W²]."""
    assuming(law.second_moment > 0)
    mean = law.expect(abs)
    bound = (1 - share) ** power * mean**2 / law.second_moment
    return at_least(chance(law, lambda w: abs(w) > share * mean), bound)


@claim(given=centred_laws(sigma=1))
def mean_deviation(noise, floor=0):
    """With unit variance, E|W| ≥ 1/max|W|."""
    return at_least(noise.expect(abs), max(1 / max(map(abs, noise.values)), floor))


@claim(given=rationals())
def quadratic_bound_on_exp(x, limit=1.79):
    """eˣ ≤ 1 + x + x² for x ≤ 1.79."""
    assuming(x <= limit)
    return at_most(exp(x), 1 + x + x**2)


@claim(given={"delta": rationals(0, 1), "n": st.integers(1, 1000)})
def bernstein_terms(delta, n, cap=math.inf):
    """With u = log(1/δ), √(2u/n) + u/n ≤ (2 + √u)·√(u/n)."""
    assuming(0 < delta < 1)
    u = log(1 / delta)
    factor = 2 + sqrt(u) if cap == math.inf else minimum(2 + sqrt(u), cap)
    return at_most(sqrt(2 * u / n) + u / n, factor * sqrt(u / n))


@claim(given={"noise": centred_laws(), "n": st.integers(2, 500)})
def expected_maximum(noise, n, multiple=500):
    """The largest of n draws has a mean of at most σ√n."""
    below = pairwise([0, *accumulate(mass for _, mass in noise.atoms)])
    mean = sum(w * (high**n - low**n) for w, (low, high) in zip(noise.values, below, strict=True))
    return at_most(mean, sqrt(noise.second_moment) * minimum(sqrt(n), multiple * sqrt(log(n))))


@claim(given=centred_laws())
def right_sign(noise, floor=0):
    """P(W ≥ 0) ≥ σ²/(4 max W²)."""
    bound = noise.second_moment / (4 * max(w**2 for w in noise.values))
    return at_least(chance(noise, lambda w: w >= 0), max(bound, floor))


cantelli.mutant("factor", "With 0.99 in front.", factor=0.99)
fourth_moment.mutant("bounded-kurtosis", "With κ ≤ 10⁹.", cap=10**9)
hoeffding.mutant("variance", "With 10⁷σ² as the variance proxy.", cap=10**7)
clipping_bias.mutant("divisor", "With σ²/4.1τ.", divisor=4.1)
paley_zygmund.mutant("power", "With 1 − θ not squared.", power=1)
mean_deviation.mutant("equivalent-norms", "With E|W| ≥ σ/10⁴.", floor=1e-4)
quadratic_bound_on_exp.mutant("range", "For x ≤ 1.7935.", limit=1.7935)
bernstein_terms.mutant("absorbed", "With the second term absorbed into a constant 7.", cap=7)
expected_maximum.mutant("sub-gaussian", "With 5σ√(log n).", multiple=5)
right_sign.mutant("constant-chance", "With P(W ≥ 0) ≥ 10⁻⁶.", floor=1e-6)
