"""Judging recorded noise, which is one sample path with no record of its states."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from lastiterate.arithmetic import Attempt, Evidence, Number
from lastiterate.engines.sample.confidence import Floats
from lastiterate.fuzzing.findings import IID_ASSUMPTIONS, MEAN, NOT_IID, Fault, Findings
from lastiterate.fuzzing.judging.inference import distance, judge_mean, judge_variance
from lastiterate.fuzzing.noise.recording import Recording
from lastiterate.model import Problem


def judge_recording(recording: Recording, run: Problem, variance: Number | None) -> Findings:
    """Try to refute Assumption 3, and look for signs that the values are not i.i.d.

    The confidence bounds need only Assumption 3, so they are valid for dependent values too. A
    recording cannot show which of Assumptions 4, 5 and 6 fails, so those always stay in doubt.
    """
    values, blame = recording.floats, partial(Fault, run=run, evidence=Evidence.STATISTICAL)
    found = judge_variance(values, variance, "", blame)
    found = found.merged(judge_mean(values, variance, "E[W]", blame))
    if len(values) > 1 and MEAN not in found.faults:
        following = values[1:] * np.sign(values[:-1])
        found = found.merged(judge_mean(following, variance, "E[W_k·sign(W_{k−1})]", blame))
    doubt = "a recording does not say in which states it was made"
    if sign := next(_signs_of_dependence(values), ""):
        doubt = f"{NOT_IID}, as {sign}: so one of Assumptions 4, 5 and 6 fails, but it cannot "
        doubt += "show which"
    return found.merged(Findings(doubts=dict.fromkeys(IID_ASSUMPTIONS, doubt), queries=len(values)))


def _signs_of_dependence(values: Floats) -> Iterator[str]:
    """A clause for each test of independence that the values fail."""

    def differ(these: Floats, those: Floats, tries: int = 1) -> bool:
        return bool(these.size and those.size and distance(these, those, tries).lower > 0)

    if (count := len(values)) < 4:
        return
    products = _lagged_products(values)
    if (period := _period(values, products)) is not None:
        yield f"it repeats itself every {period:,} values"
    first, second = values[:-1:2], values[1::2]
    if differ(second[first > 0], second[first <= 0]):
        yield "a value depends on the sign of the one before"
    if differ(values[: count // 2], values[count // 2 :]):
        yield "its two halves differ"
    # The pairs share no value, so the later ones are independent of those that sort them.
    lag = 1 + int(np.abs(products[1:]).argmax())
    starts = np.flatnonzero(np.arange(count - lag) // lag % 2 == 0)
    is_high = values[starts] > np.median(values[starts])
    if differ(values[starts + lag][is_high], values[starts + lag][~is_high], tries=count):
        yield f"a value depends on the one {lag:,} steps before"


def _lagged_products(values: Floats) -> Floats:
    """Σ v_i·v_{i+lag} of the centred values, for each lag up to half their number."""
    spectrum = np.fft.rfft(values - values.mean(), 2 * len(values))
    return np.fft.irfft(np.abs(spectrum) ** 2)[: len(values) // 2 + 1]


def _period(values: Floats, products: Floats) -> int | None:
    """An exact period of the values that chance cannot explain, if there is one.

    Independent values are equally likely to come in any order. With d distinct values, at most d^p
    of those orders have the period p.
    """
    count, squares = len(values), np.cumsum(np.square(values - values.mean()))
    lags = np.arange(1, len(products))
    misfit = squares[count - 1 - lags] + squares[-1] - squares[lags - 1] - 2 * products[1:]
    for lag in map(int, lags[misfit <= 1e-9 * squares[-1]][:8]):
        if (values[lag:] == values[:-lag]).all():
            times = np.unique(values, return_counts=True)[1]
            orders = math.lgamma(count + 1) - sum(math.lgamma(n + 1) for n in times)
            surprise = orders - lag * math.log(len(times)) - math.log(count)
            return lag if surprise > 1 - math.log(Attempt.current().spend_sample()) else None
    return None
