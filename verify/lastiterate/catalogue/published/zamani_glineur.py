"""The last iterate under the fixed step hR/G. The bound for short steps is tight, on |x|."""

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Estimate,
    Law,
    Number,
    Problem,
    Rational,
    assuming,
    at_most,
    claim,
    expectation,
)
from lastiterate.catalogue.assumptions import RADIUS_AND_BOUND, assume_lipschitz_setting
from lastiterate.catalogue.published import ITERATES
from lastiterate_strategies import lipschitz_objectives, objectives, positives, problems, runs

SOURCE = "after Zamani, Glineur (2025), arXiv:2307.11134; derived in this form"
NOISELESS = problems(objectives(max_kinks=1), Law({0: 1}), stepsize=1)
SETTING = {
    "setting": runs(lipschitz_objectives()) | problems(stepsize=1) | NOISELESS,
    **RADIUS_AND_BOUND,
}


def growth(updates: int) -> Number:
    """S = s²_{N+1}, where s_1 = 1 and s_{k+1} = s_k + 1/s_k. As a fraction s_k doubles in length at
    each step, so after a few it is enclosed."""
    s: Number = Rational(1)
    for k in range(updates):
        s = Estimate.between(s, s) if k == 8 else s
        s += 1 / s
    return s**2


def error(setting: Problem, radius: Number, bound: Number, h: Number) -> Number:
    """E f(x_{N+1}) − f⋆, with η = hR/G."""
    assume_lipschitz_setting(setting, radius, bound)
    assuming(h > 0, "h > 0")
    return expectation(setting.replace(stepsize=h * radius / bound))


@claim(
    "published.zamani-glineur.any-step",
    source=SOURCE,
    indexing=ITERATES,
    given={**SETTING, "h": positives()},
    draws=400,
)
def any_step(setting: Problem, radius: Number, bound: Number, h: Number) -> Comparison:
    """With η = hR/G, E f(x_{N+1}) − f⋆ ≤ GR((S/2 − N)h + 1/(2Sh)), where S = s²_{N+1}, s_1 = 1 and
    s_{k+1} = s_k + 1/s_k."""
    gap, updates = error(setting, radius, bound, h), setting.horizon - 1
    s = growth(updates)
    factor = (s / 2 - updates) * h + 1 / (2 * s * h)
    return at_most(gap, bound * radius * factor, ceiling=setting.objective.largest_gap)


@claim(
    "published.zamani-glineur.short-step",
    source=SOURCE,
    indexing=ITERATES,
    given={
        **SETTING,
        "h": lambda setting: st.integers(2 * setting.horizon, 200).map(lambda n: Rational(1, n)),
    },
    draws=400,
)
def short_step(setting: Problem, radius: Number, bound: Number, h: Number) -> Comparison:
    """With η = hR/G and h ≤ 1/S, E f(x_{N+1}) − f⋆ ≤ GR(1 − Nh)."""
    updates = setting.horizon - 1
    assuming(h <= 1 / growth(updates), "h ≤ 1/S")
    factor = 1 - updates * h
    gap = error(setting, radius, bound, h)
    return at_most(gap, bound * radius * factor, ceiling=setting.objective.largest_gap)


any_step.mutant("earlier-s", "With S = s²_N.", replace={"growth(updates)": "growth(updates - 1)"})
short_step.mutant("one-more", "With 1 − (N + 1)h.", replace={"updates * h": "(updates + 1) * h"})
