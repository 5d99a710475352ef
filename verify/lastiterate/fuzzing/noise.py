"""Whatever a user calls an oracle, as one of the model's kinds of noise."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any, TypeAlias

from lastiterate.arithmetic import NumberLike, Rational
from lastiterate.arithmetic.spelling import recorded_value
from lastiterate.errors import InputError, TooLargeError
from lastiterate.fuzzing.scipy_laws import named_law
from lastiterate.model import ContinuousLaw, Law, Query, Value
from lastiterate.model.noise.continuous import BlackBox
from lastiterate.model.noise.oracle import consult
from lastiterate.model.problem import Noise

MAX_ATOMS = 100_000


class Recording:
    """Noise that was written down, in order: a sample, and not a law."""

    def __init__(self, values: Iterable[NumberLike]) -> None:
        import numpy as np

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


Subject: TypeAlias = Noise | Recording


def as_subject(given: Any) -> Subject:
    """Like `as_noise`, but a list or an array is taken too, as a recording."""
    if isinstance(given, list | tuple) or hasattr(given, "__array__"):
        return Recording(given)
    return given if isinstance(given, Recording) else as_noise(given)


def as_noise(given: Any) -> Noise:
    """A law, a mapping from values to probabilities, a function from a `Query` to a `Law`, a frozen
    `scipy.stats` law, or a sampler that is handed a NumPy generator (and perhaps the query)."""
    if isinstance(given, Law | ContinuousLaw):
        return given
    if isinstance(given, Mapping):
        return Law(given)
    if hasattr(given, "rvs"):
        return named_law(given) or BlackBox(given)
    if not callable(given) or isinstance(given, type):
        raise InputError(
            f"oracle: {repr(given)[:60]} is not a Law, a function that returns one, "
            "a frozen scipy.stats law or a sampler"
        )
    return BlackBox(given) if not isinstance(given, Value) and _is_sampler(given) else given


def _is_sampler(function: Any) -> bool:
    """Found by trying it. Whatever it raises here, it raises again in use, and is reported then."""
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return True
    except ValueError:  # Compiled functions may have no signature.
        pass
    try:
        consult(function, Query(1, Rational(0), Rational(0), Rational(1, 2), 4))
    except InputError as error:
        from numpy.random import Generator, default_rng

        if isinstance(cause := error.__cause__, AttributeError) and hasattr(
            Generator, cause.name or ""
        ):
            return True
        with suppress(Exception, SystemExit):
            return isinstance(function(default_rng(0)), Real)
    return False
