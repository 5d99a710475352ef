"""What a sample can show about the noise.

A sample can refute. It can never show that a mean is exactly 0, that no rare value spoils the
variance, or that two laws are equal, so those stay in doubt.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from lastiterate.arithmetic import Attempt, Estimate, Evidence, Number, Rational, brief
from lastiterate.checking.comparison import Comparison, at_most, equal
from lastiterate.engines.sample.confidence import Floats, Known, Sample, mean_bounds
from lastiterate.fuzzing.findings import MEAN, VARIANCE, Fault, Findings

Blame = Callable[[Comparison], Fault]
"""Makes the fault for a failed comparison, by adding the run and the queries."""


def judge_variance(values: Floats, variance: Number | None, at: str, blame: Blame) -> Findings:
    """Refute E[W²] ≤ σ² if a lower confidence bound exceeds σ². Each value may be a vector.

    `at` says in words where the values were drawn.
    """
    squares = np.square(values).reshape(len(values), -1).sum(axis=1)
    moment, faults = mean_bounds(squares, lower=0), {}
    if variance is not None and moment.lower > variance:
        faults[VARIANCE] = blame(at_most(moment, variance, f"E[W²]{at}, against σ²"))
    doubt = (
        f"{len(values):,} values{at} have mean square {squares.mean():.4g}, but no sample rules "
        "out a rare large one"
    )
    return Findings(
        faults=faults,
        doubts={VARIANCE: doubt},
        largest_variance=max(Rational(0), moment.lower),
        evidence=Evidence.STATISTICAL,
    )


def judge_mean(values: Floats, variance: Number | None, name: str, blame: Blame) -> Findings:
    """Refute E[W] = 0 if a confidence interval for the mean excludes 0.

    One rare, huge value could balance any sample, so the interval must assume a limit on E[W²]. It
    assumes σ². If the sample's mean square is over twice σ², the interval must also exclude 0 under
    a limit of four times that mean square.
    """
    ample = Rational(4 * float(np.square(values).mean()))
    limit = ample if variance is None or 8 * variance < ample else variance
    limits = {limit, limit if variance is None else variance}
    means = [mean for each in limits if (mean := _mean_given(values, each)) is not None]
    lower = min((mean.lower for mean in means), default=-math.inf)
    upper = max((mean.upper for mean in means), default=math.inf)
    proviso = f"if E[W²] ≤ {brief(limit) if limit == variance else f'{float(limit):.4g}'}"
    faults = {}
    if variance is not None and not lower <= 0 <= upper:
        mean = Estimate.between(lower, upper, Evidence.STATISTICAL)
        faults[MEAN] = blame(equal(mean, 0, f"{name}, {proviso}"))
    advice = "give σ to have that judged" if variance is None else "no sample shows that it is 0"
    doubt = f"{name} is in [{float(lower):.3g}, {float(upper):.3g}] {proviso}; {advice}"
    return Findings(faults=faults, doubts={MEAN: doubt})


def _mean_given(values: Floats, second_moment: Number) -> Estimate | None:
    """A confidence interval for the mean if E[W²] ≤ `second_moment`.

    It is None if its ends cross, as they can when that limit is false.
    """
    sample = Sample(Known(spread=second_moment))
    sample.add(values)
    try:
        return sample.mean()
    except ArithmeticError:
        return None


def gap_between(these: Floats, those: Floats) -> float:
    """The largest gap between the empirical distribution functions of two sorted samples."""
    points = np.concatenate([these, those])
    first, second = (np.searchsorted(s, points, "right") / len(s) for s in (these, those))
    return float(np.abs(first - second).max())


def distance(these: Floats, those: Floats, tries: int = 1) -> Estimate:
    """A confidence interval for the Kolmogorov distance between the laws of two samples.

    It rests on the Dvoretzky–Kiefer–Wolfowitz inequality with Massart's constant, and is widened by
    10⁻⁹ to cover rounding. If the samples were picked as the best of several `tries`, a union bound
    allows for that.
    """
    surprise = math.log(4 * tries / Attempt.current().spend_sample())
    slack = sum(math.sqrt(surprise / (2 * len(sample))) for sample in (these, those)) + 1e-9
    gap = gap_between(np.sort(these), np.sort(those))
    return Estimate.between(max(0, gap - slack), min(1, gap + slack), Evidence.STATISTICAL)
