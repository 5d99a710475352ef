"""Sums over sequences. Each claim is true, and its planted error is a slip of a usual kind."""

from itertools import accumulate, pairwise

from hypothesis import strategies as st

from lastiterate import Rational, assuming, at_least, at_most, claim, log, minimum, sqrt
from lastiterate_strategies import positives, rationals


def lists(elements, longest):
    return st.lists(elements, min_size=1, max_size=longest)


@claim(given=lists(rationals(), 60))
def hardy(a, constant=4):
    """Σ (mean of a₁, …, a_t)² ≤ 4 Σ a_t²."""
    means = (total / t for t, total in enumerate(accumulate(a), 1))
    return at_most(sum(mean**2 for mean in means), constant * sum(x**2 for x in a))


@claim(given=lists(rationals(0, 1), 24))
def hilbert(a, constant=22 / 7):
    """Σ a_s a_t/(s + t − 1) ≤ π Σ a_t²."""
    form = sum(x * y / (s + t + 1) for s, x in enumerate(a) for t, y in enumerate(a))
    return at_most(form, constant * sum(x**2 for x in a))


@claim(given=lists(rationals(-1, 1), 40))
def drift_of_iterates(steps, constant=0.5):
    """Σ (x_t − x₀)² ≤ (T + 1)²/2 · Σ (x_t − x_{t−1})²."""
    drift = sum(x**2 for x in accumulate(steps))
    return at_most(drift, constant * (len(steps) + 1) ** 2 * sum(step**2 for step in steps))


@claim(given=lists(rationals(), 32))
def partial_sums(a, cap=32):
    """max S_t² ≤ T Σ a_t²."""
    largest = max(total**2 for total in accumulate(a))
    return at_most(largest, min(len(a), cap) * sum(x**2 for x in a))


@claim(given=st.integers(1, 1000))
def sum_of_steps(horizon, offset=1.5):
    """Σ 1/√t ≥ 2√T − 3/2."""
    return at_least(
        sum(sqrt(Rational(1, t)) for t in range(1, horizon + 1)) + offset, 2 * sqrt(horizon)
    )


@claim(given={"c": rationals(1, 4), "horizon": st.integers(2, 400)})
def chung(c, horizon, cap=400):
    """If e_t = (1 − c/t)e_{t−1} + 1/t² from e₁ = 0, with c ≥ 1, then T·e_T ≤ 1 + log T."""
    error = 0
    for t in range(2, horizon + 1):
        error = max(0, 1 - c / t) * error + Rational(1, t * t)
    return at_most(horizon * error, minimum(1 + log(horizon), cap))


@claim(given=lists(positives(), 30))
def steps_over_tails(steps, multiple=30):
    """For falling steps, Σ η_t / (η_t + … + η_T) ≤ 30(1 + log T) while T ≤ 30."""
    assuming(all(a >= b for a, b in pairwise(steps)), "the steps never rise")
    shares = (step / tail for step, tail in zip(steps[::-1], accumulate(steps[::-1]), strict=True))
    return at_most(sum(shares), multiple * (1 + log(len(steps))))


@claim(given={"x": positives(), "a": positives(), "b": positives()})
def self_bounding(x, a, b, factor=2):
    """If x ≤ a + b√x, then x ≤ 2a + b²."""
    assuming(x <= a + b * sqrt(x))
    return at_most(x, factor * a + b**2)


@claim(given=st.lists(rationals(0, 1), min_size=8, max_size=8))
def collision(weights, constant=1):
    """Eight weights that sum to 1 have Σ w² ≥ 1/8."""
    assuming(sum(weights) == 1)
    return at_least(sum(w**2 for w in weights), constant / 8)


hardy.mutant("constant", "With 2.2 for 4.", constant=2.2)
hilbert.mutant("constant", "With 1.85 for π.", constant=1.85)
drift_of_iterates.mutant("constant", "With 0.38 for 1/2.", constant=0.38)
partial_sums.mutant("no-horizon", "With 24 for T.", cap=24)
sum_of_steps.mutant("offset", "With 1.44 for 3/2.", offset=1.44)
chung.mutant("no-logarithm", "With 5 for the logarithm, as if c > 1.", cap=5)
steps_over_tails.mutant("as-if-constant", "With 4(1 + log T).", multiple=4)
self_bounding.mutant("factor", "With 1.95a.", factor=1.95)
collision.mutant("constant", "With 1.01/8.", constant=1.01)
