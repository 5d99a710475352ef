"""Mini-batching divides the variance by B, and so lowers the noise floor and the rate."""

from collections.abc import Iterator

from hypothesis import strategies as st

from lastiterate import (
    Comparison,
    ContinuousLaw,
    Facts,
    Number,
    Problem,
    assuming,
    at_most,
    claim,
    equal,
    expectation,
    sqrt,
    squared_norm,
)
from lastiterate.catalogue.assumptions import squared_radius, variance
from lastiterate.catalogue.notes import AVERAGED, LAST, noise_floor, non_convex, notes
from lastiterate.catalogue.notes.non_convex import rate
from lastiterate_strategies import finite_sums, runs, smooth_objectives, smooth_runs

SOURCE = notes("Mini-batching reduces variance linearly")
SIZES = st.integers(1, 5)


def is_finite(problem: Problem) -> bool:
    """Whether the noise has finitely many values. A batch of continuous noise can only be sampled,
    and sampling cannot decide a bound that is tight."""
    return not isinstance(problem.noise, ContinuousLaw)


def batched(problem: Problem, size: int) -> Problem:
    """The same run, where each gradient is the mean of B independent ones."""
    assuming(size >= 1, "B ≥ 1")
    return problem.batched(size)


@claim(
    "notes.mini-batch.variance",
    source=SOURCE,
    given={"problem": runs(smooth_objectives(False) | finite_sums()), "size": SIZES},
    draws=120,
)
def batch_variance(problem: Problem, size: int) -> Iterator[Comparison]:
    """The mean of B conditionally i.i.d. unbiased gradients of variance σ² is unbiased, and has the
    variance σ²/B."""
    assuming(is_finite(problem), "the noise has finitely many values")
    batch, single = (run.noise_at(1, run.start) for run in (batched(problem, size), problem))
    assuming(squared_norm(single.mean) == 0, "each gradient is unbiased")
    yield equal(squared_norm(batch.mean), 0, "the bias")
    yield equal(batch.second_moment, single.second_moment / size, "the variance")


@claim(
    "notes.mini-batch.noise-floor",
    source=SOURCE,
    indexing=LAST,
    given={
        "problem": smooth_runs(smooth_objectives(True), "1/2", outcomes=4).filter(is_finite),
        "size": SIZES,
    },
    uses=["notes.mini-batch.variance", "notes.noise-floor"],
    draws=120,
)
def batch_floor(problem: Problem, size: int) -> Comparison:
    """With batches of B and η ≤ 1/(2L), E‖x_T − x⋆‖² ≤ (1 − ημ)ᵀ‖x_0 − x⋆‖² + ησ²/(μB)."""
    run = batched(problem, size)
    stepsize, mu = noise_floor.assume_setting(problem)
    floor = stepsize * variance(problem) / (mu * size)
    bound = (1 - stepsize * mu) ** (problem.horizon - 1) * squared_radius(problem) + floor
    return at_most(expectation(run, run.objective.squared_distance), bound)


@claim(
    "notes.mini-batch.non-convex",
    source=SOURCE,
    indexing=AVERAGED + " L is smoothness.",
    given={
        "setting": runs(smooth_objectives(False), outcomes=4).filter(is_finite),
        **non_convex.CONSTANTS,
        "size": SIZES,
    },
    uses=["notes.mini-batch.variance", "notes.non-convex", "notes.non-convex-rate.corrected"],
    draws=120,
)
def batch_rate(setting: Problem, smooth: Number, gap: Number, size: int) -> Comparison:
    """With batches of B and the step tuned to σ²/B, (1/T) Σ E‖∇f(x_t)‖² ≤ 2LΔ/T + √(8Lσ²Δ/(BT)).

    The notes give only the second term, up to a constant: see notes.non-convex-rate.as-written.
    """
    non_convex.assume_setting(setting, smooth, gap)
    run, noise, steps = batched(setting, size), variance(setting) / size, setting.horizon
    run = run.replace(stepsize=non_convex.tuned_step(smooth, noise, gap, steps))
    bound = rate(smooth, noise, gap, steps)
    return non_convex.gradients_within(run, bound)


# Planted errors

batch_variance.mutant(
    "squared",
    "With σ²/B².",
    replace={"single.second_moment / size": "single.second_moment / size**2"},
)
batch_floor.mutant("squared", "With ησ²/(μB²).", replace={"mu * size": "mu * size**2"})
batch_rate.mutant("no-transient", "Without 2LΔ/T.", replace={"2 * smooth * gap / steps": "0"})


# Proofs


@batch_floor.proof
def _(facts: Facts, problem: Problem, size: int) -> None:
    noise_floor.prove_by_contraction(facts, problem, variance(problem) / size)


@batch_rate.proof
def _(facts: Facts, setting: Problem, smooth: Number, gap: Number, size: int) -> None:
    noise = variance(setting) / size
    non_convex.prove_by_descent(facts, setting, smooth, gap, noise)
    facts.use(non_convex.simplified, smooth, sqrt(noise), gap, setting.horizon)
