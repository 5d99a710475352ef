"""Momentum, and Adam's moving averages m_t of the gradients and v_t of their squares."""

from itertools import accumulate, pairwise

from hypothesis import strategies as st

from lastiterate import Comparison, Number, Rational, assuming, at_least, at_most, claim, log, sqrt
from lastiterate_strategies import positives, rationals


def gradients(longest: int) -> st.SearchStrategy[list[Number]]:
    return st.lists(rationals(-1, 1), min_size=2, max_size=longest)


def averages(terms: list[Number], beta: Number, first: Number = 0) -> list[Number]:
    """m_1, m_2, …, where m_t = βm_{t−1} + (1 − β)·(term t), and m_0 is `first`."""
    return list(accumulate(terms, lambda m, g: beta * m + (1 - beta) * g, initial=first))[1:]


@claim("slips.energy-of-momentum", given=gradients(80))
def energy_of_momentum(g: list[Number]) -> Comparison:
    """With β = 0.9, Σ m_t² ≤ Σ g_t²."""
    return at_most(sum(m**2 for m in averages(g, Rational(9, 10))), sum(x**2 for x in g))


@claim(
    "slips.heavy-ball-peak",
    given={"beta": rationals(0, 1), "step": positives(), "horizon": st.integers(1, 50)},
)
def heavy_ball_peak(beta: Number, step: Number, horizon: int) -> Comparison:
    """On x²/2, from rest at 1 and with a stable step, the heavy ball has |x_T| ≤ 2T + 1."""
    assuming(beta < 1 and step < 2 * (1 + beta), "the step is stable")
    last: Number = 1
    x = last
    for _ in range(horizon):
        last, x = x, x - step * x + beta * (x - last)
    return at_most(abs(x), 2 * horizon + 1)


@claim("slips.adam-step", given=gradients(40))
def adam_step(g: list[Number]) -> Comparison:
    """With β₁ = 0.9 and β₂ = 0.999, m_T² ≤ 53·v_T."""
    m, v = averages(g, Rational(9, 10)), averages([x**2 for x in g], Rational(999, 1000))
    return at_most(m[-1] ** 2, 53 * v[-1])


@claim("slips.corrected-adam-step", given=gradients(64))
def corrected_adam_step(g: list[Number]) -> Comparison:
    """With β₁ = 0.9 and β₂ = 0.99, the bias-corrected averages have m̂_T² ≤ 6·v̂_T."""
    first, second = Rational(9, 10), Rational(99, 100)
    m = averages(g, first)[-1] / (1 - first ** len(g))
    v = averages([x**2 for x in g], second)[-1] / (1 - second ** len(g))
    return at_most(m**2, 6 * v)


@claim("slips.nesterov-weights", given=st.integers(2, 1000))
def nesterov_weights(k: int) -> Comparison:
    """If t_1 = 1 and t_{k+1} = (1 + √(1 + 4t_k²))/2, then t_k ≤ (k + 1)/2 + (log k)/4."""
    t: Number = 1
    for _ in range(k - 1):
        t = (1 + sqrt(1 + 4 * t * t)) / 2
    return at_most(t, (k + 1) / 2 + log(k) / 4)


@claim("slips.lag-of-momentum", given={"g": gradients(40), "beta": rationals(0, 1)})
def lag_of_momentum(g: list[Number], beta: Number) -> Comparison:
    """If m_0 = g_1, then |m_T − g_T| ≤ β/(1 − β) · max |g_t − g_{t−1}|."""
    assuming(beta < 1, "β < 1")
    change = max(abs(b - a) for a, b in pairwise(g))
    return at_most(abs(averages(g, beta, g[0])[-1] - g[-1]), beta / (1 - beta) * change)


@claim("slips.descent", given={"curvature": rationals(0, 1), "horizon": st.integers(1, 200)})
def descent(curvature: Number, horizon: int) -> Comparison:
    """For h in [0, 1], h(1 − h)^{2T} ≤ 1/(5.43·T), where 5.43 is just under 2e."""
    return at_most(curvature * (1 - curvature) ** (2 * horizon), 1 / (5.43 * horizon))


@claim("slips.adam-steps-fall", given=gradients(128))
def adam_steps_fall(g: list[Number]) -> Comparison:
    """With β₂ = 0.99, t·v_t never falls up to t = 100, so the step 1/√(t·v_t) never rises."""
    assuming(len(g) <= 100, "t ≤ 100")
    v = averages([x**2 for x in g], Rational(99, 100))
    return at_least(len(g) * v[-1], (len(g) - 1) * v[-2])


@claim("slips.mean-delay", given={"beta": rationals(0, 1), "horizon": st.integers(1, 300)})
def mean_delay(beta: Number, horizon: int) -> Comparison:
    """Σ t·βᵗ ≤ 1/(1 − β)²."""
    assuming(beta < 1, "β < 1")
    return at_most(sum(t * beta**t for t in range(1, horizon + 1)), 1 / (1 - beta) ** 2)


energy_of_momentum.mutant(
    "contraction",
    "With 0.8 in front.",
    replace={"sum(x**2 for x in g)": "0.8 * sum(x**2 for x in g)"},
)
heavy_ball_peak.mutant("no-peak", "With the bound 40.", replace={"2 * horizon + 1": "40"})
adam_step.mutant("constant", "With 50 for 53.", replace={"53": "50"})
corrected_adam_step.mutant("constant", "With 2 for 6.", replace={"6": "2"})
nesterov_weights.mutant("no-logarithm", "With 1.1 for (log k)/4.", replace={"log(k) / 4": "1.1"})
lag_of_momentum.mutant("any-beta", "With 10 for β/(1 − β).", replace={"beta / (1 - beta)": "10"})
descent.mutant("rounded", "With 2e rounded to 5.5.", replace={"5.43": "5.5"})
adam_steps_fall.mutant("for-ever", "At every t.", without="t ≤ 100")
mean_delay.mutant(
    "one-power", "With the bound 60/(1 − β).", replace={"1 / (1 - beta) ** 2": "60 / (1 - beta)"}
)
