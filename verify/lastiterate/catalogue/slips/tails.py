"""Tails and moments of a random variable W."""

from collections.abc import Callable
from itertools import accumulate, pairwise

from hypothesis import strategies as st

from lastiterate import Comparison, Law, Number, assuming, at_least, at_most, claim, exp, log, sqrt
from lastiterate_strategies import centred_laws, laws, positives, rationals


def chance(law: Law, event: Callable[[Number], bool]) -> Number:
    return sum(mass for value, mass in law.atoms if event(value))


@claim("slips.cantelli", given={"noise": centred_laws(), "level": positives()})
def cantelli(noise: Law, level: Number) -> Comparison:
    """Cantelli's inequality: if E[W] = 0, then P(W ≥ t) ≤ σ²/(σ² + t²)."""
    variance = noise.second_moment
    return at_most(chance(noise, lambda w: w >= level), variance / (variance + level**2))


@claim("slips.fourth-moment", given=centred_laws())
def fourth_moment(noise: Law) -> Comparison:
    """E[W⁴] ≤ σ² max W²."""
    largest = max(w**2 for w in noise.values)
    return at_most(noise.expect(lambda w: w**4), noise.second_moment * largest)


@claim("slips.hoeffding", given={"noise": centred_laws(), "rate": positives()})
def hoeffding(noise: Law, rate: Number) -> Comparison:
    """Hoeffding's lemma: if E[W] = 0 and a ≤ W ≤ b, then E exp(λW) ≤ exp(λ²(b − a)²/8)."""
    width = noise.values[-1] - noise.values[0]
    assuming(rate * width <= 100, "λ(b − a) ≤ 100")
    proxy = width**2 / 4
    return at_most(noise.expect(lambda w: exp(rate * w)), exp(rate**2 * proxy / 2))


@claim("slips.clipping-bias", given={"noise": centred_laws(), "level": positives()})
def clipping_bias(noise: Law, level: Number) -> Comparison:
    """If E[W] = 0, then |E clip(W, τ)| ≤ σ²/(4τ)."""
    bias = noise.expect(lambda w: max(-level, min(w, level)))
    return at_most(abs(bias), noise.second_moment / (4 * level))


@claim("slips.paley-zygmund", given={"law": laws(), "share": rationals(0, 1)})
def paley_zygmund(law: Law, share: Number) -> Comparison:
    """The Paley–Zygmund inequality: P(|W| > θE|W|) ≥ (1 − θ)²(E|W|)²/E[W²]."""
    assuming(law.second_moment > 0, "W is not always 0")
    mean = law.expect(abs)
    bound = (1 - share) ** 2 * mean**2 / law.second_moment
    return at_least(chance(law, lambda w: abs(w) > share * mean), bound)


@claim("slips.mean-deviation", given=centred_laws(sigma=1))
def mean_deviation(noise: Law) -> Comparison:
    """If E[W²] = 1, then E|W| ≥ 1/max|W|."""
    return at_least(noise.expect(abs), 1 / max(map(abs, noise.values)))


@claim("slips.bound-on-exp", given=rationals())
def bound_on_exp(x: Number) -> Comparison:
    """eˣ ≤ 1 + x + x² for x ≤ 1.79."""
    assuming(x <= 1.79, "x is small enough")
    return at_most(exp(x), 1 + x + x**2)


@claim("slips.bernstein-terms", given={"delta": rationals(0, 1), "n": st.integers(1, 1000)})
def bernstein_terms(delta: Number, n: int) -> Comparison:
    """With u = log(1/δ), √(2u/n) + u/n ≤ (2 + √u)·√(u/n)."""
    assuming(0 < delta < 1, "0 < δ < 1")
    u = log(1 / delta)
    return at_most(sqrt(2 * u / n) + u / n, (2 + sqrt(u)) * sqrt(u / n))


@claim("slips.expected-maximum", given={"noise": centred_laws(), "n": st.integers(2, 500)})
def expected_maximum(noise: Law, n: int) -> Comparison:
    """If E[W] = 0, then the largest of n independent draws has a mean of at most σ√n."""
    below = pairwise([0, *accumulate(mass for _, mass in noise.atoms)])
    mean = sum(w * (high**n - low**n) for w, (low, high) in zip(noise.values, below, strict=True))
    return at_most(mean, sqrt(noise.second_moment) * sqrt(n))


@claim("slips.right-sign", given=centred_laws())
def right_sign(noise: Law) -> Comparison:
    """If E[W] = 0, then P(W ≥ 0) ≥ σ²/(4 max W²)."""
    largest = max(w**2 for w in noise.values)
    return at_least(chance(noise, lambda w: w >= 0), noise.second_moment / (4 * largest))


cantelli.mutant(
    "factor",
    "With 0.99 in front.",
    replace={"variance / (variance + level**2)": "0.99 * variance / (variance + level**2)"},
)
fourth_moment.mutant(
    "bounded-kurtosis",
    "With the bound 10⁹σ⁴.",
    replace={"noise.second_moment * largest": "10**9 * noise.second_moment**2"},
)
hoeffding.mutant(
    "variance",
    "With 10⁷σ² for (b − a)²/4.",
    replace={"width**2 / 4": "10**7 * noise.second_moment"},
)
clipping_bias.mutant("divisor", "With 4.1 for 4.", replace={"4": "4.1"})
paley_zygmund.mutant("power", "With 1 − θ not squared.", replace={"(1 - share) ** 2": "1 - share"})
mean_deviation.mutant(
    "equivalent-norms", "With the bound 10⁻⁴.", replace={"1 / max(map(abs, noise.values))": "1e-4"}
)
bound_on_exp.mutant("range", "For x ≤ 1.7935.", replace={"1.79": "1.7935"})
bernstein_terms.mutant("absorbed", "With 7 for 2 + √u.", replace={"2 + sqrt(u)": "7"})
expected_maximum.mutant(
    "sub-gaussian",
    "With 5σ√(log n), as if W were sub-Gaussian.",
    replace={"sqrt(n)": "5 * sqrt(log(n))"},
)
right_sign.mutant(
    "constant-chance",
    "With the bound 10⁻⁶.",
    replace={"noise.second_moment / (4 * largest)": "1e-6"},
)
