"""Noise that a training run wrote down."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from lastiterate.arithmetic import NumberLike, Rational
from lastiterate.arithmetic.spelling import recorded_value
from lastiterate.errors import InputError, TooLargeError
from lastiterate.model import Law

MAX_ATOMS = 100_000


class Recording:
    """Values of the noise in the order in which they occurred. They are a sample, and not a law."""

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
        """The empirical law: each value, with its share of the recording."""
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
        """The empirical law, shifted so that its mean is exactly 0."""
        law = self.law()
        return law.map(lambda value: value - law.mean)
