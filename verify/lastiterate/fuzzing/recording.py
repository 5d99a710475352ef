"""Noise that was written down, and what can be told from it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from lastiterate.arithmetic import Attempt, Evidence, Number, NumberLike, Rational
from lastiterate.arithmetic.spelling import recorded_value
from lastiterate.engines.sample.confidence import Floats
from lastiterate.errors import InputError, TooLargeError
from lastiterate.fuzzing.findings import MEAN, NOT_IID, SYMMETRIES, Fault, Findings
from lastiterate.fuzzing.inference import distance, judge_mean, judge_variance
from lastiterate.model import Law, Problem

MAX_ATOMS = 100_000


class Recording:
    """Noise that was written down, in order: a sample, and not a law."""

    def __init__(self, values: Iterable[NumberLike]) -> None:
        self.typed: Any = values if isinstance(values, np.ndarray) else list(values)
        try:
            self.floats = np.asarray(self.typed, dtype=float)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"recorded noise: {error}") from error
        if self.floats.ndim != 1 or not self.floats.size:
            raise InputError(f"recorded noise: the shape {self.floats.shape} is not one column")
        if not (usable := np.abs(self.floats) < 1e100).all():
            place = int(usable.argmin())
            raise InputError(
                f"recorded noise: value {place + 1} is {self.floats[place]}, "
                "not a finite number below 1e100"
            )

    def law(self) -> Law:
        """Each value with the share that it has in the record."""
        counts = Counter(self.typed)
        if len(counts) > MAX_ATOMS:
            raise TooLargeError(
                f"data: {len(counts):,} distinct values are past the limit of {MAX_ATOMS:,} "
                "for an exact law; round them, or take fewer"
            )
        total = len(self.typed)
        return Law(
            (recorded_value(value), Rational(count, total)) for value, count in counts.items()
        )

    def centred(self) -> Law:
        """The record's own law, less its exact mean."""
        law = self.law()
        return law.map(lambda value: value - law.mean)


def judge_recording(recording: Recording, run: Problem, variance: Number | None) -> Findings:
    """Under Assumption 3 the bets on the moments are fair whether or not the values are i.i.d."""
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
    return found.merged(Findings(doubts=dict.fromkeys(SYMMETRIES, doubt), queries=len(values)))


def _signs_of_dependence(values: Floats) -> Iterator[str]:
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
    """An exact period that chance cannot explain. Independent values are as likely to come in any
    order, and with d distinct values at most d^p of the orders have the period p."""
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
