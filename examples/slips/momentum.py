"""Momentum and moving averages. Each claim is true, and its planted error is a usual slip."""

import math
from itertools import accumulate, pairwise

from hypothesis import strategies as st

from lastiterate import Rational, assuming, at_least, at_most, claim, log, minimum, sqrt
from lastiterate_strategies import positives, rationals


def gradients(longest):
    return st.lists(rationals(-1, 1), min_size=2, max_size=longest)


def averages(terms, beta, first=0):
    return list(accumulate(terms, lambda m, g: beta * m + (1 - beta) * g, initial=first))[1:]


@claim(given=gradients(80))
def energy_of_momentum(g, constant=1):
    """With β = 0.9, Σ m_t² ≤ Σ g_t²."""
    return at_most(sum(m**2 for m in averages(g, Rational(9, 10))), constant * sum(x**2 for x in g))


@claim(given={"beta": rationals(0, 1), "step": positives(), "horizon": st.integers(1, 50)})
def heavy_ball_peak(beta, step, horizon, cap=math.inf):
    """On x²/2 from rest at 1, with a stable step, the heavy ball has |x_T| ≤ 2T + 1."""
    assuming(beta < 1 and step < 2 * (1 + beta))
    last = x = 1
    for _ in range(horizon):
        last, x = x, x - step * x + beta * (x - last)
    return at_most(abs(x), min(2 * horizon + 1, cap))


@claim(given=gradients(40))
def adam_step(g, constant=53):
    """With β₁ = 0.9 and β₂ = 0.999, m_T² ≤ 53·v_T."""
    m, v = averages(g, Rational(9, 10)), averages([x**2 for x in g], Rational(999, 1000))
    return at_most(m[-1] ** 2, constant * v[-1])


@claim(given=gradients(64))
def corrected_adam_step(g, constant=6):
    """With β₁ = 0.9 and β₂ = 0.99, the corrected averages have m̂_T² ≤ 6·v̂_T."""
    first, second = Rational(9, 10), Rational(99, 100)
    m = averages(g, first)[-1] / (1 - first ** len(g))
    v = averages([x**2 for x in g], second)[-1] / (1 - second ** len(g))
    return at_most(m**2, constant * v)


@claim(given=st.integers(2, 1000))
def nesterov_weights(k, cap=1000):
    """Nesterov's t_k is at most (k + 1)/2 + (log k)/4."""
    t = 1
    for _ in range(k - 1):
        t = (1 + sqrt(1 + 4 * t * t)) / 2
    return at_most(t, (k + 1) / 2 + minimum(log(k) / 4, cap))


@claim(given={"g": gradients(40), "beta": rationals(0, 1)})
def lag_of_momentum(g, beta, cap=math.inf):
    """Started at g₁, |m_T − g_T| ≤ β/(1 − β) · max |g_t − g_{t−1}|."""
    assuming(beta < 1)
    change = max(abs(b - a) for a, b in pairwise(g))
    lag = abs(averages(g, beta, g[0])[-1] - g[-1])
    return at_most(lag, min(beta / (1 - beta), cap) * change)


@claim(given={"curvature": rationals(0, 1), "horizon": st.integers(1, 200)})
def descent_on_a_quadratic(curvature, horizon, divisor=5.43):
    """h(1 − h)^{2T} ≤ 1/(2eT)."""
    return at_most(curvature * (1 - curvature) ** (2 * horizon), 1 / (divisor * horizon))


@claim(given=gradients(128))
def adam_steps_fall(g, limit=100):
    """With β₂ = 0.99, t·v_t never falls up to t = 100."""
    assuming(len(g) <= limit)
    v = averages([x**2 for x in g], Rational(99, 100))
    return at_least(len(g) * v[-1], (len(g) - 1) * v[-2])


@claim(given={"beta": rationals(0, 1), "horizon": st.integers(1, 300)})
def mean_delay(beta, horizon, cap=math.inf):
    """Σ t·βᵗ ≤ 1/(1 − β)²."""
    assuming(beta < 1)
    total = sum(t * beta**t for t in range(1, horizon + 1))
    return at_most(total, min(1 / (1 - beta), cap) / (1 - beta))


energy_of_momentum.mutant("contraction", "With 0.8 in front.", constant=0.8)
heavy_ball_peak.mutant("no-peak", "With |x_T| ≤ 40.", cap=40)
adam_step.mutant("constant", "With 50.", constant=50)
corrected_adam_step.mutant("constant", "With 2.", constant=2)
nesterov_weights.mutant("no-logarithm", "With a constant for the logarithm.", cap=1.1)
lag_of_momentum.mutant("any-beta", "With 10 for β/(1 − β).", cap=10)
descent_on_a_quadratic.mutant("rounded", "With 2e rounded to 5.5.", divisor=5.5)
adam_steps_fall.mutant("for-ever", "At every t.", limit=math.inf)
mean_delay.mutant("one-power", "With 60/(1 − β).", cap=60)
