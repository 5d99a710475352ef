"""The Robbins–Monro conditions, Σ η_t = ∞ and Σ η_t² < ∞.

Almost-sure convergence itself is not tested: no finite run can refute it, and the notes leave its
regularity conditions unstated.
"""

import math
from collections.abc import Iterator

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    Number,
    PowerLaw,
    Problem,
    assuming,
    at_least,
    at_most,
    claim,
    expectation,
    less_than,
)
from lastiterate.catalogue.assumptions import (
    assume_unconstrained,
    smoothness,
    squared_radius,
    strong_convexity,
    variance,
)
from lastiterate.catalogue.notes import LAST, notes
from lastiterate_strategies import positives, power_laws, rationals, runs, smooth_objectives

INDICES = st.integers(1, 2**40)


def condensation_test(
    schedule: PowerLaw, t: int, first: bool, second: bool
) -> Iterator[Comparison]:
    """Check that the schedule meets the `first` and the `second` condition, or that it does not.

    By Cauchy's condensation test, a series with the terms c/(t + t₀)ᵖ is finite exactly if doubling
    t + t₀ more than halves the term.
    """
    assuming(t >= 1, "t ≥ 1")
    step, later = schedule(t), schedule(2 * t + schedule.offset)
    if first:
        yield at_least(2 * later, step, "Σ η_t = ∞")
    else:
        yield less_than(2 * later, step, "Σ η_t < ∞")
    if second:
        yield less_than(2 * later**2, step**2, "Σ η_t² < ∞")
    else:
        yield at_least(2 * later**2, step**2, "Σ η_t² = ∞")


@claim(
    "notes.robbins-monro.conditions",
    source=notes("Robbins–Monro conditions"),
    indexing="The steps are η_1, η_2, …",
    given={"schedule": power_laws(exponent=rationals(0, 2)), "t": INDICES},
    draws=150,
)
def conditions(schedule: PowerLaw, t: int) -> Iterator[Comparison]:
    """η_t = c/(t + t₀)ᵖ meets the first condition exactly if p ≤ 1, and the second exactly if
    p > 1/2. So 1/t meets both, and 1/√t only the first. Cauchy's condensation test checks each."""
    p = schedule.exponent
    yield from condensation_test(schedule, t, first=p <= 1, second=2 * p > 1)


@claim(
    "notes.robbins-monro.constant-step.corrected",
    source=notes("Robbins–Monro conditions (corrected)"),
    given={"stepsize": positives(), "t": INDICES},
    draws=30,
)
def constant_step(stepsize: Number, t: int) -> Iterator[Comparison]:
    """A constant step meets only the first condition."""
    assuming(stepsize > 0, "η > 0")
    yield from condensation_test(PowerLaw(stepsize, exponent=0), t, first=True, second=False)


@claim(
    "notes.robbins-monro.constant-step.as-written",
    source=notes("Robbins–Monro conditions"),
    given={"stepsize": positives(), "t": INDICES},
    expected="refuted",
    draws=30,
)
def as_written(stepsize: Number, t: int) -> Iterator[Comparison]:
    """A constant step meets only the second condition.

    In truth it meets only the first.
    """
    assuming(stepsize > 0, "η > 0")
    yield from condensation_test(PowerLaw(stepsize, exponent=0), t, first=False, second=True)


@claim(
    "notes.robbins-monro.finite-horizon",
    source=notes("Robbins–Monro conditions (a consequence at a finite horizon)"),
    indexing=LAST,
    given={
        "f": smooth_objectives(strongly_convex=True),
        "problem": lambda f: runs(f, power_laws(1 / f.smoothness, exponent=st.integers(0, 2))),
    },
    at={"m": lambda problem: sorted({0, problem.horizon // 2})},
    draws=120,
)
def finite_horizon(problem: Problem, m: int) -> Comparison:
    """For a smooth strongly convex f, η_t ≤ 1/L and any m ≤ T, E‖x_T − x⋆‖² is at most
    Π_{m ≤ t < T}(1 − η_tμ)·(‖x_0 − x⋆‖² + σ²Σ_{t < m} η_t²) + σ²Σ_{m ≤ t < T} η_t².

    The first condition sends the product to 0 as T grows, and the second sends the last sum to 0 as
    m grows. So the two give convergence in mean square. Almost-sure convergence is not tested.
    """
    assume_unconstrained(problem)
    mu, noise = strong_convexity(problem), variance(problem)
    steps = [problem.stepsize_at(k) for k in range(1, problem.horizon)]
    assuming(max(steps, default=0) * smoothness(problem) <= 1, "η_t ≤ 1/L")
    assuming(0 <= m <= len(steps), "0 ≤ m ≤ T")
    decay = math.prod(1 - step * mu for step in steps[m:])
    early, late = (noise * sum(step**2 for step in part) for part in (steps[:m], steps[m:]))
    bound = decay * (squared_radius(problem) + early) + late
    return at_most(expectation(problem, problem.objective.squared_distance), bound)


# Planted errors

conditions.mutant(
    "boundary", "With p ≥ 1/2 for the second condition.", replace={"2 * p > 1": "2 * p >= 1"}
)
constant_step.mutant("both", "It meets both.", replace={"False": "True"})
finite_horizon.mutant("double-pull", "With 1 − 2η_tμ.", replace={"step * mu": "2 * step * mu"})
